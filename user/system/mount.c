// SPDX-License-Identifier: GPL-2.0-only
#include <libmount.h>
#include <string.h>

#include "system/error.h"
#include "system/mount.h"
#include "system/sysfs.h"
#include "system/text.h"

static void table_put(struct libmnt_table **table)
{
	mnt_unref_table(*table);
}

#define __autoput __cleanup(table_put)

static struct libmnt_table *table_read(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", sysfs_root, name);
	return mnt_new_table_from_file(path);
}

bool file_is_same(const struct stat *first, const struct stat *second)
{
	if (S_ISBLK(first->st_mode) || S_ISBLK(second->st_mode))
		return S_ISBLK(first->st_mode) && S_ISBLK(second->st_mode) &&
		       first->st_rdev == second->st_rdev;
	return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

int mount_find(struct mount *mount, const char *path)
{
	__autoput struct libmnt_table *table = table_read("/proc/self/mountinfo");
	struct libmnt_fs *fs = NULL;
	char real[PATH_MAX];
	char *upper;
	size_t len;

	*mount = (struct mount){};
	if (!realpath(path, real))
		return error_errno("%s", path);
	if (table)
		fs = mnt_table_find_mountpoint(table, real, MNT_ITER_BACKWARD);
	if (!fs)
		return error_set(-ENOENT, "/proc/self/mountinfo does not say what %s is on", path);

	string_copy(mount->type, sizeof(mount->type), mnt_fs_get_fstype(fs) ?: "");
	string_copy(mount->source, sizeof(mount->source), mnt_fs_get_source(fs) ?: "");
	if (!mnt_fs_get_option(fs, "upperdir", &upper, &len) && upper)
		snprintf(mount->upper, sizeof(mount->upper), "%.*s", (int)len, upper);
	mount->in_memory = mnt_fs_match_fstype(fs, "tmpfs,ramfs,rootfs,devtmpfs,hugetlbfs");
	mount->remote = mnt_fs_is_netfs(fs) || mnt_fs_match_fstype(fs, "virtiofs,ceph,vboxsf");
	return 0;
}

bool mount_cgroup_folder(char folder[PATH_MAX], const char *controller, const char *cgroup)
{
	__autoput struct libmnt_table *table = table_read("/proc/self/mountinfo");
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *fs;
	bool found = false;

	while (table && iter && !found && !mnt_table_next_fs(table, iter, &fs)) {
		/* A container may have only a part of the hierarchy mounted. */
		const char *root = mnt_fs_get_root(fs) ?: "/";
		size_t len = strcmp(root, "/") ? strlen(root) : 0;

		found = mnt_fs_match_fstype(fs, controller ? "cgroup" : "cgroup2") &&
			(!controller || mnt_fs_match_options(fs, controller)) &&
			!strncmp(cgroup, root, len) && (!cgroup[len] || cgroup[len] == '/');
		if (found)
			snprintf(folder, PATH_MAX, "%s%s", mnt_fs_get_target(fs), cgroup + len);
	}
	mnt_free_iter(iter);
	return found;
}

static int source_matches(struct libmnt_fs *fs, void *file)
{
	const char *path = mnt_fs_get_srcpath(fs);
	struct stat source;

	return path && *path == '/' && !mnt_fs_is_netfs(fs) && !stat(path, &source) &&
	       file_is_same(&source, file);
}

static struct libmnt_fs *source_find(struct libmnt_table *table, const struct stat *file)
{
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *fs = NULL;

	if (!table || !iter ||
	    mnt_table_find_next_fs(table, iter, source_matches, (void *)file, &fs))
		fs = NULL;
	mnt_free_iter(iter);
	return fs;
}

bool mount_point_of(char point[PATH_MAX], dev_t device)
{
	__autoput struct libmnt_table *table = table_read("/proc/self/mountinfo");
	struct libmnt_fs *fs = table ? mnt_table_find_devno(table, device, MNT_ITER_FORWARD) : NULL;

	/* btrfs gives its mounts numbers of their own. */
	if (!fs)
		fs = source_find(table, &(struct stat){ .st_mode = S_IFBLK, .st_rdev = device });
	if (fs)
		string_copy(point, PATH_MAX, mnt_fs_get_target(fs) ?: "");
	return fs;
}

bool swap_uses(const struct stat *file)
{
	__autoput struct libmnt_table *table = table_read("/proc/swaps");

	return source_find(table, file);
}
