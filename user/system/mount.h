/* SPDX-License-Identifier: GPL-2.0-only */
/* What is mounted, and what is used as swap. */
#ifndef DPERF_SYSTEM_MOUNT_H
#define DPERF_SYSTEM_MOUNT_H

#include <limits.h>
#include <sys/stat.h>

#include "system/base.h"

struct mount {
	char type[64];
	char source[PATH_MAX];
	char upper[PATH_MAX];	/* where an overlay keeps what is written */
	bool in_memory, remote;
};

/* The file system that @path is on. */
int mount_find(struct mount *mount, const char *path);
/* Where @cgroup is mounted, in the hierarchy of version 1's @controller, or of version 2 if NULL. */
bool mount_cgroup_folder(char folder[PATH_MAX], const char *controller, const char *cgroup);
/* A place where @device is mounted. */
bool mount_point_of(char point[PATH_MAX], dev_t device);
bool swap_uses(const struct stat *file);

/* Two nodes of one block device are the same too. */
bool file_is_same(const struct stat *first, const struct stat *second);

#endif /* DPERF_SYSTEM_MOUNT_H */
