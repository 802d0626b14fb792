/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's small files, under /sys, /proc and /lib/modules. Paths are
 * printf formats. What is missing is not an error: it is false, empty or 0.
 */
#ifndef DPERF_SYSTEM_SYSFS_H
#define DPERF_SYSTEM_SYSFS_H

#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "system/base.h"

#define SYSFS_BLOCK "/sys/class/block/"

/* Put in front of every path. Tests point it at a fixture; it has no symbolic link in it. */
extern const char *sysfs_root;

bool __printf(1, 2) sysfs_exists(const char *fmt, ...);
/* Whether anyone may read it. */
bool __printf(1, 2) sysfs_is_public(const char *fmt, ...);
__printf(1, 2) FILE *sysfs_open(const char *fmt, ...);
/* The first line, without blanks at either end. */
bool __printf(3, 4) sysfs_text(char *text, size_t size, const char *fmt, ...);
u64 __printf(1, 2) sysfs_number(const char *fmt, ...);
/* No two folders that have had one name under /sys have the same. */
u64 __printf(1, 2) sysfs_inode(const char *fmt, ...);
/* The word in brackets, as in "none [mq-deadline]", or else the whole line. */
bool __printf(3, 4) sysfs_choice(char *text, size_t size, const char *fmt, ...);
/* The value of the first line that reads "@key : value". */
bool sysfs_field(char *text, size_t size, const char *path, const char *key);
/* Where the links lead, again without the root. */
bool __printf(2, 3) sysfs_resolve(char path[PATH_MAX], const char *fmt, ...);
/* The last part of that. */
bool __printf(3, 4) sysfs_link_name(char *name, size_t size, const char *fmt, ...);
/* Climbs from the folder @path to the nearest one that holds @entry, which may be itself. */
bool sysfs_climb(char *path, const char *entry);

/* Paths that match a pattern, without the root, in order. */
struct sysfs_list {
	glob_t glob;
	size_t next;
};

void __printf(2, 3) sysfs_list(struct sysfs_list *list, const char *fmt, ...);
const char *sysfs_list_next(struct sysfs_list *list);
void sysfs_list_free(struct sysfs_list *list);

#define SYSFS_LIST(name) __cleanup(sysfs_list_free) struct sysfs_list name = {}
#define sysfs_for_each(path, list) for (const char *path; (path = sysfs_list_next(list));)

static inline void close_file(FILE **file)
{
	if (*file)
		fclose(*file);
}

#define __autofclose __cleanup(close_file)

#endif /* DPERF_SYSTEM_SYSFS_H */
