/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files that dperf writes. An output replaces or extends only an empty file, or one of its own
 * kind, which is known by its content. None is ever a device, a symbolic link or one of the
 * command's own inputs. @inputs is a list of paths that ends with NULL, or is NULL itself.
 */
#ifndef DPERF_SYSTEM_OUTPUT_H
#define DPERF_SYSTEM_OUTPUT_H

#include <sys/types.h>

#include "system/base.h"

enum output_kind { OUTPUT_CAPTURE, OUTPUT_METRICS, OUTPUT_LOG };

/* It has no name until it is committed, so a crash leaves nothing behind. */
struct output {
	int fd;			/* for reading and writing */
	enum output_kind kind;
	char *folder;
	char *path;		/* NULL for a scratch file */
	char *temporary;	/* its name meanwhile, where the file system insists on one */
	bool short_lived;	/* it is replaced without waiting for the disk */
};

#define OUTPUT_NONE { .fd = -1 }

/* Whether an output of this kind may be saved as @path, and could be. It changes nothing. */
int output_check_usable(const char *path, enum output_kind kind, const char *const *inputs);

/* Begins with that check. */
int output_open(struct output *output, const char *path, enum output_kind kind,
		const char *const *inputs);
/* One that never gets a name. */
int output_open_unnamed(struct output *output, const char *folder);

/*
 * Gives the whole file its name in one step. What had the name is checked again, and passes on
 * its mode and owner. @output->fd stays open.
 */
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
/* Whether the two name one file, or would once it is created. */
bool paths_collide(const char *first, const char *second);

/* Returns the descriptor of a new file in @folder that has no name. @flags are open()'s. */
int unnamed_file_open(const char *folder, int flags);

#endif /* DPERF_SYSTEM_OUTPUT_H */
