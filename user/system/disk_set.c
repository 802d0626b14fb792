// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/sysmacros.h>

#include "system/disk.h"
#include "system/error.h"
#include "system/mount.h"
#include "system/sysfs.h"

int disk_set_find(const struct disk_set *set, const char *name)
{
	for (unsigned int i = 0; i < set->count; i++)
		if (!strcmp(set->at[i].name, name))
			return i;
	return -1;
}

/* Returns the disk's index. */
static int name_add(struct disk_set *set, const char *name, enum disk_scope scope)
{
	int index = disk_set_find(set, name);
	unsigned int subsystem, namespace;
	SYSFS_LIST(members);
	struct disk disk;
	int err;

	err = disk_describe(&disk, name);
	if (err)
		return err;
	if (disk.partition && scope == SCOPE_WHOLE)
		return name_add(set, disk.whole, scope);
	if (index >= 0)
		return index;
	index = set->count;
	if (index == DPERF_MAX_DISKS)
		return error_set(-E2BIG,
				 "at most %d disks can be traced at once, counting the members of stacks",
				 DPERF_MAX_DISKS);
	set->at[set->count++] = disk;

	if (disk.bio_based && sscanf(disk.whole, "nvme%un%u", &subsystem, &namespace) == 2)
		sysfs_list(&members, SYSFS_BLOCK "nvme%uc*n%u", subsystem, namespace);
	else
		sysfs_list(&members, SYSFS_BLOCK "%s/slaves/*", disk.whole);
	sysfs_for_each(member, &members) {
		int below = name_add(set, basename(member), scope);

		if (below < 0)
			return below;
		disk_mask_set(&set->at[index].below, below);
	}
	return index;
}

static int device_add(struct disk_set *set, dev_t device, enum disk_scope scope)
{
	char name[DISK_NAME_MAX];

	if (!disk_name_of(name, device))
		return error_set(-ENOTBLK, "sysfs knows no block device %u:%u", major(device),
				 minor(device));
	return min(name_add(set, name, scope), 0);
}

/* The mount table names one device of a btrfs, and sysfs the others. */
static int btrfs_add(struct disk_set *set, dev_t device, enum disk_scope scope)
{
	char name[DISK_NAME_MAX];
	SYSFS_LIST(siblings);
	SYSFS_LIST(found);
	int err = device_add(set, device, scope);

	if (err || !disk_name_of(name, device))
		return err;
	sysfs_list(&found, "/sys/fs/btrfs/*/devices/%s", name);
	sysfs_for_each(path, &found)
		sysfs_list(&siblings, "%.*s*", (int)(basename(path) - path), path);
	sysfs_for_each(path, &siblings) {
		err = name_add(set, basename(path), scope);
		if (err < 0)
			return err;
	}
	return 0;
}

/* In a container, an overlay's upper folder is out of sight, or the path means another place. */
static bool upper_is_visible(const struct mount *mount)
{
	struct mount below;

	return *mount->upper && !mount_find(&below, mount->upper) && !*below.upper;
}

int disk_set_add_path(struct disk_set *set, const char *path, enum disk_scope scope)
{
	struct stat file, source;
	struct mount mount;

	if (stat(path, &file))
		return error_errno("%s", path);
	if (S_ISBLK(file.st_mode))
		return device_add(set, file.st_rdev, scope);
	if (!S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode))
		return error_set(-EINVAL, "%s is not a block device, a folder or a file", path);
	if (major(file.st_dev))
		return device_add(set, file.st_dev, scope);

	if (mount_find(&mount, path))
		return -ENOTBLK;
	if (mount.in_memory)
		return error_set(-ENOTBLK, "%s is on %s, which is memory and has no disk", path,
				 mount.type);
	if (mount.remote)
		return error_set(-ENOTBLK, "%s is on %s, whose disks belong to another machine",
				 path, mount.type);
	if (upper_is_visible(&mount))
		return disk_set_add_path(set, mount.upper, scope);
	if (*mount.source == '/' && !stat(mount.source, &source) && S_ISBLK(source.st_mode))
		return btrfs_add(set, source.st_rdev, scope);
	return error_set(-ENOTBLK, "%s is on %s, which does not say what disks it uses", path,
			 mount.type);
}

int disk_set_add(struct disk_set *set, const char *word, enum disk_scope scope)
{
	if (!strchr(word, '/') &&
	    ((*word != '.' && sysfs_exists(SYSFS_BLOCK "%s/size", word)) || access(word, F_OK)))
		return min(name_add(set, word, scope), 0);
	return disk_set_add_path(set, word, scope);
}

void disk_set_remove(struct disk_set *set, unsigned int index)
{
	set->count--;
	memmove(&set->at[index], &set->at[index + 1], (set->count - index) * sizeof(*set->at));
	for (struct disk *disk = set->at; disk < set->at + set->count; disk++) {
		const struct disk_mask before = disk->below;

		disk->below = (struct disk_mask) {};
		disk_mask_for_each(member, &before)
			if (member != index)
				disk_mask_set(&disk->below, member - (member > index));
	}
}

const struct disk *disk_set_vanished(const struct disk_set *set)
{
	for (const struct disk *disk = set->at; disk < set->at + set->count; disk++)
		if (!disk_is_present(disk))
			return disk;
	return NULL;
}
