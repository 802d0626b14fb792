// SPDX-License-Identifier: GPL-2.0-only
#include <blkid.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <string.h>
#include <sys/ioctl.h>

#include "system/disk.h"
#include "system/error.h"
#include "system/guard.h"
#include "system/mount.h"
#include "system/sysfs.h"

#define PROBE_BYTES 4096

static struct stat node_of(const struct disk *disk)
{
	return (struct stat){ .st_mode = S_IFBLK, .st_rdev = disk_device(disk) };
}

/*
 * What a loop device reads and writes. The path in sysfs may have been deleted
 * since, or belong to another mount namespace. So if @ask, the device itself is.
 */
static bool backing_find(struct stat *file, char path[PATH_MAX], const char *loop, bool ask)
{
	__autoclose int fd = -1;
	struct loop_info64 info;
	struct disk disk;

	if (!sysfs_text(path, PATH_MAX, SYSFS_BLOCK "%s/loop/backing_file", loop))
		return false;
	if (ask && !disk_describe(&disk, loop))
		fd = disk_open(&disk);
	if (fd < 0 || ioctl(fd, LOOP_GET_STATUS64, &info))
		return !stat(path, file);
	*file = (struct stat){ .st_mode = info.lo_rdevice ? S_IFBLK : S_IFREG,
			       .st_rdev = info.lo_rdevice, .st_dev = info.lo_device,
			       .st_ino = info.lo_inode };
	return true;
}

/* A loop device does not claim what lies behind it, so O_EXCL knows nothing of it. */
static int loops_check(const char *what, const struct stat *file, const char *own_loop)
{
	SYSFS_LIST(loops);

	sysfs_list(&loops, SYSFS_BLOCK "loop*");
	sysfs_for_each(folder, &loops) {
		const char *loop = basename(folder);
		char path[PATH_MAX];
		struct stat backing;

		if (strcmp(loop, own_loop) &&
		    backing_find(&backing, path, loop, S_ISBLK(file->st_mode)) &&
		    file_is_same(&backing, file))
			return error_set(-EBUSY, "%s is behind the loop device %s", what, loop);
	}
	return 0;
}

static int file_check(const char *what, const struct stat *file, const char *own_loop)
{
	if (swap_uses(file))
		return error_set(-EBUSY, "%s is in use as swap", what);
	return loops_check(what, file, own_loop);
}

static int device_check(const char *what, const struct disk *disk, const char *own_loop)
{
	struct stat node = node_of(disk);
	char point[PATH_MAX];
	SYSFS_LIST(holders);

	if (mount_point_of(point, node.st_rdev))
		return error_set(-EBUSY, "%s is mounted on %s", what, point);
	sysfs_list(&holders, SYSFS_BLOCK "%s/holders/*", disk->name);
	sysfs_for_each(holder, &holders)
		return error_set(-EBUSY, "%s is a member of %s", what, basename(holder));
	return file_check(what, &node, own_loop);
}

/* The device, and all that shares sectors with it: its partitions, or its whole disk. */
static int relatives_check(const char *what, const struct disk *disk, const char *own_loop)
{
	int err = device_check(what, disk, own_loop);
	SYSFS_LIST(relatives);

	if (disk->partition)
		sysfs_list(&relatives, SYSFS_BLOCK "%s", disk->whole);
	else
		sysfs_list(&relatives, SYSFS_BLOCK "%1$s/%1$s*", disk->name);
	sysfs_for_each(folder, &relatives) {
		char relation[DISK_NAME_MAX + 16];
		struct disk relative;

		if (err || disk_describe(&relative, basename(folder)))
			continue;
		snprintf(relation, sizeof(relation), "its %s %s",
			 disk->partition ? "disk" : "partition", relative.name);
		err = device_check(relation, &relative, own_loop);
	}
	return err;
}

static int usage_check(const char *what, const struct stat *file, const char *own_loop)
{
	char name[DISK_NAME_MAX], path[PATH_MAX];
	struct stat backing;
	struct disk disk;
	int err;

	if (!S_ISBLK(file->st_mode))
		return file_check(what, file, own_loop);
	if (!disk_name_of(name, file->st_rdev) || disk_describe(&disk, name))
		return error_set(-EBUSY,
				 "sysfs does not list %s, so nothing says that it is unused",
				 what);
	err = relatives_check(what, &disk, own_loop);
	/* To write to a loop device is to write to what lies behind it. */
	if (!err && backing_find(&backing, path, disk.whole, true))
		err = usage_check(path, &backing, disk.whole);
	return err;
}

int guard_check_unused(const char *path, const struct stat *file)
{
	int err = usage_check("it", file, "");

	return err ? error_prefix(err, "will not overwrite %s", path) : 0;
}

/* libblkid takes some read errors for the absence of a signature. */
static bool ends_are_readable(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	ssize_t len = min_t(off_t, size, PROBE_BYTES);
	char block[PROBE_BYTES];

	return size >= 0 && pread(fd, block, len, 0) == len &&
	       pread(fd, block, len, size - len) == len;
}

static int signature_check(int fd)
{
	blkid_probe probe = blkid_new_probe();
	const char *type = "unknown";
	int found = -1, err;

	if (probe && ends_are_readable(fd) && !blkid_probe_set_device(probe, fd, 0, 0)) {
		blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_BADCSUM);
		blkid_probe_enable_partitions(probe, true);
		blkid_probe_set_partitions_flags(probe, BLKID_PARTS_FORCE_GPT);
		found = blkid_do_probe(probe);
	}
	if (found > 0)
		err = 0;
	else if (found < 0)
		err = error_set(-EEXIST, "it cannot be read to see what it holds");
	else if (!blkid_probe_lookup_value(probe, "PTTYPE", &type, NULL))
		err = error_set(-EEXIST, "it holds a partition table (%s)", type);
	else if (!blkid_probe_lookup_value(probe, "TYPE", &type, NULL))
		err = error_set(-EEXIST, "it holds a signature (%s)", type);
	else
		err = error_set(-EEXIST, "it holds a signature");
	blkid_free_probe(probe);
	return err;
}

static int opened_check(const char *path, int fd, const struct stat *expected, bool force)
{
	struct stat file;
	int err;

	if (fstat(fd, &file) || !file_is_same(&file, expected))
		return error_set(-EBUSY, "will not overwrite %s: it has just been replaced", path);
	err = force ? 0 : signature_check(fd);
	if (err)
		return error_set(err,
				 "will not overwrite %s: %s. Add --force if that may be destroyed",
				 path, error_last()->text);
	return 0;
}

int guard_open(const char *path, bool force)
{
	struct stat file;
	int fd, err;

	if (stat(path, &file))
		return error_errno("%s", path);
	err = guard_check_unused(path, &file);
	if (err)
		return err;
	fd = open(path, O_RDWR | O_CLOEXEC | (S_ISBLK(file.st_mode) ? O_EXCL : 0));
	if (fd < 0 && errno == EBUSY)
		return error_set(-EBUSY,
				 "will not overwrite %s: the kernel or another program is using it",
				 path);
	if (fd < 0)
		return error_errno("cannot open %s for writing", path);
	err = opened_check(path, fd, &file, force);
	if (err)
		close(fd);
	return err ?: fd;
}
