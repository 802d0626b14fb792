/* SPDX-License-Identifier: GPL-2.0-only */
/* The length of a union of intervals that come roughly in order. All zeroes is an empty one. */
#ifndef DPERF_ANALYSIS_STATS_COVERAGE_H
#define DPERF_ANALYSIS_STATS_COVERAGE_H

#include "system/array.h"

#define COVERAGE_MAX_EXTENTS (1U << 14)

struct extent {
	u64 start, end;
	u64 covered;		/* all of it, unless extents had to be joined to save room */
};

struct coverage {
	ARRAY(struct extent) extents;	/* in order, and apart */
	u64 retired;
};

int coverage_insert(struct coverage *coverage, u64 start, u64 end);

/* Nearly all lie beyond the last extent, or lengthen it. */
static inline int coverage_add(struct coverage *coverage, u64 start, u64 end)
{
	size_t count = coverage->extents.count;
	struct extent *last = count ? &coverage->extents.at[count - 1] : NULL;

	if (end <= start)
		return 0;
	if (last && start > last->end &&
	    count < min(coverage->extents.room, COVERAGE_MAX_EXTENTS)) {
		last[1] = (struct extent) { start, end, end - start };
		coverage->extents.count++;
	} else if (last && start >= last->start && start <= last->end &&
		   last->covered == last->end - last->start) {
		last->end = max(last->end, end);
		last->covered = last->end - last->start;
	} else {
		return coverage_insert(coverage, start, end);
	}
	return 0;
}

/* @to is empty. */
int coverage_copy(struct coverage *to, const struct coverage *from);
/* Nothing that is yet to be added starts before @time. */
void coverage_retire(struct coverage *coverage, u64 time);
/* Frees the extents, and returns the length so far. */
u64 coverage_close(struct coverage *coverage);

#endif /* DPERF_ANALYSIS_STATS_COVERAGE_H */
