/* SPDX-License-Identifier: GPL-2.0-only */
/* What threads, disks and CPUs were doing around one slow call or request. Its size is bounded. */
#ifndef DPERF_ANALYSIS_SLOWEST_SCENE_H
#define DPERF_ANALYSIS_SLOWEST_SCENE_H

#include "analysis/stats/shortlist.h"
#include "analysis/slowest/span.h"

/* All zeroes is one that takes nothing in. Its activities do not say what they served. */
struct scene {
	u64 from, to;
	SHORTLIST(struct span) spans;		/* the longest, in order of their starts */
	SHORTLIST(struct activity) activities;
	u64 left_out;
};

int scene_open(struct scene *scene, const struct span *subject);
/* What is @essential stays, however short it is. */
int scene_add_span(struct scene *scene, const struct span *span, bool essential);
void scene_add_activity(struct scene *scene, const struct activity *activity, bool essential);
void scene_close(struct scene *scene);
void scene_free(struct scene *scene);

/* For qsort(). */
int activity_compare_starts(const void *left, const void *right);

#endif /* DPERF_ANALYSIS_SLOWEST_SCENE_H */
