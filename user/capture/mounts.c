// SPDX-License-Identifier: GPL-2.0-only
#include <libmount.h>

#include "capture/mounts.h"
#include "system/error.h"
#include "system/mount.h"
#include "system/text.h"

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
	char *upper, *folder __autofree = NULL;
	struct mount below;
	size_t len;

	if (mnt_fs_get_option(fs, "upperdir", &upper, &len) || !upper)
		return mnt_fs_is_netfs(fs) ? -1 : disk_of_source(disks, mnt_fs_get_srcpath(fs));
	folder = strndup(upper, len);
	return folder && !mount_find(&below, folder) ? disk_of_source(disks, below.source) : -1;
}

int mounts_find(struct setup *setup)
{
	struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	int err = table && iter ? 0 : error_errno("cannot read /proc/self/mountinfo");
	struct libmnt_fs *fs;

	while (!err && setup->mounts.count < DPERF_MAX_FILE_SYSTEMS &&
	       !mnt_table_next_fs(table, iter, &fs)) {
		int disk = disk_of_mount(&setup->environment.disks, fs);
		struct mount_setup *mount;

		if (disk < 0)
			continue;
		mount = array_add(&setup->mounts);
		if (mount)
			*mount = (struct mount_setup) { .device = mnt_fs_get_devno(fs), .disk = disk };
		err = !mount ? -ENOMEM : text_keep(&mount->root, mnt_fs_get_root(fs) ?: "/") ?:
		      text_keep(&mount->target, mnt_fs_get_target(fs) ?: "/");
	}
	mnt_free_iter(iter);
	mnt_unref_table(table);
	return err;
}
