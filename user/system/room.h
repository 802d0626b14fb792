/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How large a file may grow without harm to others. Its file system keeps a reserve: a twentieth,
 * but at most 256 MiB, and at most half of what was free at first. A file on tmpfs is memory too,
 * and takes at most half of the memory that would be available without it.
 */
#ifndef DPERF_SYSTEM_ROOM_H
#define DPERF_SYSTEM_ROOM_H

#include "system/base.h"

struct room {
	int fd;
	u64 reserve_bytes;
	bool in_memory;
	u64 memory_bytes;	/* the size that memory allows, as of the last look */
	u64 next_look;		/* the file's size at which to look again */
	bool memory_binds;	/* memory, not the file system, gave the last answer */
};

/* For @fd, an empty file in @folder. It stays the caller's. */
void room_init(struct room *room, int fd, const char *folder);
/* How many more bytes the file may take, now that it has @size. It is cheap to ask often. */
s64 room_left(struct room *room, u64 size);

/* Whether what is written there stays in memory: on tmpfs, or an overlay that writes to one. */
bool folder_is_in_memory(const char *folder);
/* How many bytes a new file in @folder may take. */
u64 folder_room(const char *folder);

#endif /* DPERF_SYSTEM_ROOM_H */
