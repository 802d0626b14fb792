/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files that dperf writes. None is ever a device, a symbolic link or one of
 * the command's own inputs. @inputs is a list of paths that ends with NULL, or
 * is NULL itself.
 */
#ifndef DPERF_SYSTEM_OUTPUT_H
#define DPERF_SYSTEM_OUTPUT_H

#include <sys/statvfs.h>
#include <sys/types.h>

#include "system/base.h"

#define OUTPUT_PRIVATE	0600	/* captures */
#define OUTPUT_PUBLIC	0666	/* less the umask */

/* It has no name until it is committed, so a crash leaves nothing behind. */
struct output {
	int fd;			/* for reading and writing */
	char *path;		/* NULL for a scratch file */
	char *temporary;	/* its name meanwhile, where the file system insists on one */
	bool short_lived;	/* it is replaced without waiting for the disk */
};

#define OUTPUT_NONE { .fd = -1 }

int output_open(struct output *output, const char *path, mode_t mode, const char *const *inputs);
/* One that never gets a name, in $TMPDIR or else in a folder that is not on device @avoid. */
int output_open_scratch(struct output *output, dev_t avoid);

/* Gives the whole file its name in one step, replacing what had it. @output->fd stays open. */
int output_commit(struct output *output);
/*
 * Keeps a file that could not be finished, and replaces nothing: if its name
 * is taken, it becomes NAME.partial. @output->path then says which.
 */
int output_salvage(struct output *output);
/* Discards the file unless it was committed or salvaged. */
void output_close(struct output *output);

/* Opens or creates a log, and returns its descriptor. */
int output_open_append(const char *path, const char *const *inputs);
/* Whether output_open() or output_open_append() would object to what is at @path. */
int output_check(const char *path, const char *const *inputs);
int output_check_writable(const char *path);
/* Whether the two name one file, or would once it is created. */
bool paths_collide(const char *first, const char *second);

/* What to leave free: a twentieth, but at most 256 MiB, and half of what is free now. */
u64 output_spare_bytes(const struct statvfs *system);

/* Returns the descriptor of a new file in @folder that has no name. @flags are open()'s. */
int unnamed_file_open(const char *folder, int flags);

#endif /* DPERF_SYSTEM_OUTPUT_H */
