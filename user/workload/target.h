/* SPDX-License-Identifier: GPL-2.0-only */
/* What a workload reads and writes: unnamed files in a folder, or part of a device or file. */
#ifndef DPERF_WORKLOAD_TARGET_H
#define DPERF_WORKLOAD_TARGET_H

#include <sys/stat.h>

#include "capture/meta.h"

#define TARGET_MAX_TRANSFER_BYTES (64U << 20)

struct target {
	const char *path;
	enum target_kind kind;
	struct stat file;
	bool writable;
	bool remote;		/* its storage is neither local disks nor memory */
	int fd;			/* a device, held exclusively if writable; a file; or -1 */
	u64 bytes;		/* its size; of a folder, the free space, or 0 if not known */
	u32 alignment;		/* of direct I/O; 0 if there is none here */
};

#define TARGET_CLOSED { .fd = -1 }

/* Fills in path, kind and file, and opens nothing. */
int target_identify(struct target *target, const char *path);
/* Nothing is written yet. */
int target_open(struct target *target, bool overwrite, bool force);
void target_close(struct target *target);

/* A descriptor with @flags of its own: in a folder, of a new empty file. */
int target_file_open(const struct target *target, int flags);
/* A further descriptor for the same file, with its own read-ahead where that can be had. */
int file_reopen(int fd);
int file_set_direct(int fd, bool direct);
/* Writes every block, and leaves none of them in the cache. Ctrl-C ends it. */
int file_lay_out(const struct target *target, int fd, u64 offset, u64 bytes);
/* Of this file alone. Dirty pages stay. */
void file_drop_cache(int fd, u64 offset, u64 bytes);

/* For a transfer that returned @done, a count or a negative errno value, instead of @bytes. */
int transfer_failed(const struct target *target, enum op op, u64 offset, u32 bytes, s64 done);

#endif /* DPERF_WORKLOAD_TARGET_H */
