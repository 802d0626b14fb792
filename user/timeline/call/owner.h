/* SPDX-License-Identifier: GPL-2.0-only */
/* The files and cgroups that events have named, and who has dirtied each file. */
#ifndef DPERF_TIMELINE_CALL_OWNER_H
#define DPERF_TIMELINE_CALL_OWNER_H

#include "timeline/task.h"

/* Beyond this many of either kind, the half that has gone unused for longest is forgotten. */
#define OWNER_MAX_NAMES 32768

struct named {
	u64 key, seen;
	char *path;
	/* Of a file. */
	char *within;			/* its path from the root of its file system */
	u8 disk;			/* or NO_DISK, if it is on a partition that is not traced */
	bool is_device;
	enum { DIRTIED_BY_NONE, DIRTIED_BY_ONE, DIRTIED_BY_SEVERAL } dirtied;
	struct process dirtier;
};

event_handler owner_on_name, owner_on_file, owner_on_cgroup, owner_on_data, owner_on_dirty;
/* NULL if it is not known. */
struct named *owner_find_file(const struct timeline *tl, u64 key);
/* Whether a file system on this disk is mounted. */
bool owner_disk_is_mounted(const struct timeline *tl, u8 disk);
/* Fills in the texts, just before a record is delivered. */
void owner_resolve(const struct timeline *tl, struct owner *owner);
void owners_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_CALL_OWNER_H */
