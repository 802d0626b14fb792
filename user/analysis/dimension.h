/* SPDX-License-Identifier: GPL-2.0-only */
/* The properties by which I/O is grouped and filtered. */
#ifndef DPERF_ANALYSIS_DIMENSION_H
#define DPERF_ANALYSIS_DIMENSION_H

#include "analysis/io.h"
#include "analysis/units.h"

/* An I/O's value in one dimension. All zeroes says that it has none. */
struct key {
	bool known;
	bool is_numbered;	/* the text only names the number, and need not be compared */
	u64 number;		/* rows are sorted by it */
	const char *text;	/* or NULL */
	const struct process *task;	/* KEY_PROCESS: for filters, and not part of the value */
};

enum key_type {
	KEY_NUMBER,
	KEY_NAME,	/* the text */
	KEY_SIZE,	/* the number is a class's largest size, or UINT32_MAX */
	KEY_PROCESS,	/* key_origin() and key_pid(), with the name as the text if there is one */
};

#define KIND(kind)	(1U << IO_##kind)
#define ALL_KINDS	((1U << IO_KIND_COUNT) - 1)

/* The code names these. Those after them need only their row. */
enum {
	DIM_DISK, DIM_OP, DIM_SIZE, DIM_PROCESS, DIM_EXACT_OP, DIM_SYSCALL, DIM_CPU, DIM_QUEUE, DIM_IRQ,
	DIM_FILE
};

/* The table ends with an empty row. */
extern const struct dimension {
	const char *name, *title;
	enum key_type type;
	unsigned int kinds;	/* those of which it can be told */
	struct key (*key_of)(const struct io *io);
	/* Its values are many and mean nothing as numbers, so rows are not in their order. */
	bool busiest_first;
	const char *const *names;	/* KEY_NAME: all that there are, if they are fixed */
	unsigned int nr_names;
	bool needs_calls;		/* only `trace --calls` records it */
} dimensions[];

#define KEY(number_, text_) ((struct key) { .known = true, .number = number_, .text = text_ })

#define NUMBERED_KEY(number_, text_) ((struct key) { true, true, number_, .text = text_ })

#define key_origin(key)	((enum origin_kind)((key)->number >> 32))
#define key_pid(key)	((u32)(key)->number)

struct name_list {
	char text[256];
};

/* "disk, op, size, ..." */
struct name_list dimension_names(void);
/* NULL, with a usage error that lists the known ones, if there is none of that name. */
const struct dimension *dimension_find(const char *name);
/* What a user wrote. The key borrows @text. "none" stands for having no value. */
int key_parse(const struct dimension *dimension, const char *text, struct key *key);

int key_compare(const struct key *a, const struct key *b);
/* What a table calls it. The text may be in @buffer, and is not yet made printable. */
const char *key_label(const struct dimension *dimension, const struct key *key,
		      struct quantity *buffer);
/* The same for programs: a size in bytes, and no text if it is not known. NULL is the rest. */
const char *key_word(const struct dimension *dimension, const struct key *key,
		     struct quantity *buffer);
/* The smallest size in a key's class. */
u32 key_least_bytes(const struct key *key);

#endif /* DPERF_ANALYSIS_DIMENSION_H */
