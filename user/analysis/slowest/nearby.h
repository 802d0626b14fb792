/* SPDX-License-Identifier: GPL-2.0-only */
/* What threads, disks and CPUs were doing around one slow call or request. Its size is bounded. */
#ifndef DPERF_ANALYSIS_SLOWEST_NEARBY_H
#define DPERF_ANALYSIS_SLOWEST_NEARBY_H

#include "analysis/stats/shortlist.h"
#include "analysis/io.h"

/* All zeroes takes nothing in. Its activities do not say what they served. */
struct nearby {
	u64 from, to;
	SHORTLIST(struct io) ios;	/* the longest, in order of their starts */
	SHORTLIST(struct activity) activities;
	u64 left_out;
};

int nearby_open(struct nearby *nearby, const struct io *subject);
/* What is @essential stays, however short it is. */
int nearby_add_io(struct nearby *nearby, const struct io *io, bool essential);
void nearby_add_activity(struct nearby *nearby, const struct activity *activity, bool essential);
void nearby_close(struct nearby *nearby);
void nearby_free(struct nearby *nearby);

/* For qsort(). */
int activity_compare_starts(const void *left, const void *right);

#endif /* DPERF_ANALYSIS_SLOWEST_NEARBY_H */
