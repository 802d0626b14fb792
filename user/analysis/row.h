/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one table in which each I/O is tallied. I/O that no other table tells apart shares a row.
 * The other tables are sums of rows, and are brought up to date only when the rows are folded
 * into them: at the end, or when there are too many rows.
 */
#ifndef DPERF_ANALYSIS_ROW_H
#define DPERF_ANALYSIS_ROW_H

#include "analysis/group.h"

struct row {
	struct io io;		/* the first, which has the keys of all */
	struct tally tally;
	u64 private[];		/* @private_bytes of zeroes, for the table's owner */
};

/* A row's I/O has one kind, window, disk, operation, size class and system call. */
struct rows {
	const struct grouping *by;	/* it has one key in each of these dimensions too, */
	bool by_process;		/* and in this one, which is cheaper to tell this way */
	int (*fold)(void *context, const struct row *row);
	void *context;
	size_t private_bytes;
	MAP(struct row) all;
};

/* I/O of different @slices of time stays apart. Returns NULL with the error set. */
struct row *rows_add(struct rows *rows, const struct io *io, u32 slice);
/* Gives each row to @fold, and empties the table. */
int rows_fold(struct rows *rows);
void rows_free(struct rows *rows);

#endif /* DPERF_ANALYSIS_ROW_H */
