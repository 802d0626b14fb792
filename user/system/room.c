// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>

#include "system/memory.h"
#include "system/mount.h"
#include "system/output.h"
#include "system/room.h"

#define MAX_RESERVE_BYTES	(256U << 20)
#define LOOK_STEP_BYTES		(256U << 10)

bool folder_is_in_memory(const char *folder)
{
	struct fiemap extents = { .fm_length = 1 };
	__autoclose int fd = -1;
	struct mount mount;

	if (mount_find(&mount, folder) || !*mount.upper)
		return mount.in_memory;
	/* An overlay's upper folder is often out of sight. But only files on a disk have extents. */
	fd = unnamed_file_open(folder, 0);
	return fd >= 0 && ioctl(fd, FS_IOC_FIEMAP, &extents);
}

void room_init(struct room *room, int fd, const char *folder)
{
	struct statvfs system = {};
	u64 blocks;

	fstatvfs(fd, &system);
	blocks = min(system.f_blocks / 20, system.f_bavail / 2);
	*room = (struct room) {
		.fd = fd,
		.reserve_bytes = min(blocks * system.f_frsize, MAX_RESERVE_BYTES),
		.in_memory = folder_is_in_memory(folder),
	};
	room_left(room, 0);
}

s64 room_left(struct room *room, u64 size)
{
	struct statvfs system;
	s64 left = INT64_MAX;

	/* ramfs, and a tmpfs without a size, have no blocks to count. */
	if (!fstatvfs(room->fd, &system) && system.f_blocks)
		left = (u64)system.f_bavail * system.f_frsize - room->reserve_bytes;
	if (!room->in_memory)
		return left;
	if (size >= room->next_look) {
		room->memory_bytes = memory_available() / 2 + size / 2;
		room->next_look = size + LOOK_STEP_BYTES;
	}
	room->memory_binds = (s64)(room->memory_bytes - size) < left;
	return room->memory_binds ? (s64)(room->memory_bytes - size) : left;
}

u64 folder_room(const char *folder)
{
	__autoclose int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct room room;

	if (fd < 0)
		return 0;
	room_init(&room, fd, folder);
	return max_t(s64, room_left(&room, 0), 0);
}
