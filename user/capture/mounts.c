// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <libmount.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "capture/mounts.h"
#include "system/error.h"
#include "system/text.h"

#define MOUNTINFO "/proc/self/mountinfo"

struct mount_follower {
	const struct setup *setup;
	struct mount_list mounts;
	int table_fd, stop_fd;
	pthread_t thread;
};

/* The traced disk that is, or holds, the block device at @path; or else -1. */
static int disk_of_source(const struct disk_set *disks, const char *path)
{
	char name[DISK_NAME_MAX];
	struct disk source;
	struct stat status;
	int found = -1;

	if (!path || *path != '/' || stat(path, &status) || !S_ISBLK(status.st_mode) ||
	    !disk_name_of(name, status.st_rdev) || disk_describe(&source, name))
		return -1;
	for (unsigned int i = 0; i < disks->count; i++) {
		if (!strcmp(disks->at[i].name, source.name))
			return i;
		if (!strcmp(disks->at[i].name, source.whole))
			found = i;
	}
	return found;
}

static int disk_of_mount(const struct disk_set *disks, struct libmnt_fs *fs)
{
	return mnt_fs_is_netfs(fs) ? -1 : disk_of_source(disks, mnt_fs_get_srcpath(fs));
}

/* @fs is mounted now. It is added to @list, unless an entry that was @open until now is its own. */
static int mount_note(struct mount_list *list, struct libmnt_fs *fs, int disk, u64 open)
{
	const char *root = mnt_fs_get_root(fs) ?: "/", *target = mnt_fs_get_target(fs) ?: "/";
	struct mount_setup added = { .device = mnt_fs_get_devno(fs), .disk = disk };

	array_for_each(mount, list) {
		if (mount->until_ns == open && mount->device == added.device &&
		    !strcmp(mount->root, root) && !strcmp(mount->target, target)) {
			mount->until_ns = 0;
			return 0;
		}
	}
	if (list->count == DPERF_MAX_FILE_SYSTEMS)
		return 0;
	if (text_keep(&added.root, root) || text_keep(&added.target, target) || !array_add(list)) {
		free(added.root);
		free(added.target);
		return -ENOMEM;
	}
	list->at[list->count - 1] = added;
	return 0;
}

/* Adds the mounts that are new, and gives an end to those that have gone. */
static int mounts_update(struct mount_list *list, const struct disk_set *disks)
{
	u64 now = clock_now();
	struct libmnt_table *table = mnt_new_table_from_file(MOUNTINFO);
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	int err = table && iter ? 0 : error_errno("cannot read " MOUNTINFO);
	struct libmnt_fs *fs;

	array_for_each(mount, list) {
		if (!err && !mount->until_ns)
			mount->until_ns = now;
	}
	while (!err && !mnt_table_next_fs(table, iter, &fs)) {
		int disk = disk_of_mount(disks, fs);

		if (disk >= 0)
			err = mount_note(list, fs, disk, now);
	}
	mnt_free_iter(iter);
	mnt_unref_table(table);
	return err;
}

int mounts_find(struct setup *setup)
{
	return mounts_update(&setup->mounts, &setup->environment.disks);
}

static void *follow(void *context)
{
	struct mount_follower *follower = context;
	struct pollfd fds[] = { { follower->table_fd, POLLPRI }, { follower->stop_fd, POLLIN } };

	pthread_setname_np(pthread_self(), "dperf-mounts");
	/* The time at which this thread wakes stands for the time of the change. */
	setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
	while (!fds[1].revents) {
		if (poll(fds, ARRAY_SIZE(fds), -1) > 0 && fds[0].revents)
			mounts_update(&follower->mounts, &follower->setup->environment.disks);
	}
	return NULL;
}

static void follower_free(struct mount_follower *follower)
{
	array_for_each(mount, &follower->mounts) {
		free(mount->root);
		free(mount->target);
	}
	array_free(&follower->mounts);
	close_fd(&follower->table_fd);
	close_fd(&follower->stop_fd);
	free(follower);
}

int mounts_follow(struct mount_follower **out, const struct setup *setup)
{
	struct mount_follower *follower = calloc(1, sizeof(*follower));
	int err;

	if (!follower)
		return error_nomem();
	follower->setup = setup;
	follower->table_fd = open(MOUNTINFO, O_RDONLY | O_CLOEXEC);
	follower->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (follower->table_fd < 0 || follower->stop_fd < 0)
		err = error_errno("cannot follow " MOUNTINFO);
	else
		err = mounts_update(&follower->mounts, &setup->environment.disks);
	if (!err && pthread_create(&follower->thread, NULL, follow, follower))
		err = error_set(-EAGAIN, "cannot start a thread");
	if (err)
		follower_free(follower);
	else
		*out = follower;
	return err;
}

void mounts_unfollow(struct mount_follower *follower, struct outcome *outcome)
{
	bool changed;

	eventfd_write(follower->stop_fd, 1);
	pthread_join(follower->thread, NULL);
	changed = follower->mounts.count != follower->setup->mounts.count;
	array_for_each(mount, &follower->mounts)
		changed |= mount->until_ns != 0;
	if (changed) {
		outcome->mounts = follower->mounts;
		follower->mounts = (struct mount_list) {};
	}
	follower_free(follower);
}
