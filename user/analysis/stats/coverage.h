/* SPDX-License-Identifier: GPL-2.0-only */
/* The length of a union of intervals that come roughly in order. All zeroes is an empty one. */
#ifndef DPERF_ANALYSIS_STATS_COVERAGE_H
#define DPERF_ANALYSIS_STATS_COVERAGE_H

#include "system/array.h"

#define COVERAGE_MAX_EXTENTS (1U << 16)

struct extent {
	u64 start, end;
	u64 covered;		/* all of it, unless extents had to be joined to save room */
};

struct coverage {
	ARRAY(struct extent) extents;	/* in order, and apart */
	u64 retired;
};

int coverage_add(struct coverage *coverage, u64 start, u64 end);
/* Nothing that is yet to be added starts before @time. */
void coverage_retire(struct coverage *coverage, u64 time);
/* Frees the extents, and returns the length so far. */
u64 coverage_close(struct coverage *coverage);

#endif /* DPERF_ANALYSIS_STATS_COVERAGE_H */
