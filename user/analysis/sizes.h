/* SPDX-License-Identifier: GPL-2.0-only */
/* How often each request size occurs, in bounded memory. All zeroes is an empty table. */
#ifndef DPERF_ANALYSIS_SIZES_H
#define DPERF_ANALYSIS_SIZES_H

#include "analysis/result.h"

struct size_table {
	ARRAY(struct request_size) list;	/* in order of size */
	u64 requests;				/* those of sizes that found no room, too */
};

int sizes_add(struct size_table *table, u32 bytes);
/* Gives the result the commonest sizes. Nothing can be added afterwards. */
int sizes_finish(struct size_table *table, struct result *result);

#endif /* DPERF_ANALYSIS_SIZES_H */
