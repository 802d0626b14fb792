/* SPDX-License-Identifier: GPL-2.0-only */
/* A temporary folder that stands for the root, with a sysfs made up in it. Failures abort. */
#ifndef DPERF_TESTS_TREE_H
#define DPERF_TESTS_TREE_H

#include "system/sysfs.h"

/* Also makes it the current folder and sysfs_root, until tree_leave() removes it. */
void tree_enter(void);
void tree_leave(void);

/* Paths are relative to the tree. Folders are made as needed. */
void __printf(2, 3) tree_file(const char *text, const char *fmt, ...);
void __printf(2, 3) tree_link(const char *to, const char *fmt, ...);
/* The whole of a small file, until the next call; NULL if it is not there. */
const char *tree_read(const char *path);
unsigned int tree_count(const char *folder);

/* A block device in @folder, below sys/devices. @number is "8:0", or NULL for a hidden one. */
void tree_disk(const char *folder, const char *number, bool has_requests);
void tree_partition(const char *disk_folder, const char *name, const char *number,
		    const char *index);

#endif /* DPERF_TESTS_TREE_H */
