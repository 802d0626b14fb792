/* SPDX-License-Identifier: GPL-2.0-only */
/* How throughput grows with the transfers in flight, and what stops it. */
#ifndef DPERF_ANALYSIS_FIT_SCALING_H
#define DPERF_ANALYSIS_FIT_SCALING_H

#include "analysis/sweep.h"

extern const char *const limit_names[LIMIT_COUNT];

/* Puts each point on a curve, if the sweep varies the depth, the threads or the API. */
int curves_find(struct sweep_result *sweep);

#define curve_for_each(point, curve) \
	for (const struct point_result *point = (curve)->first; point; point = point->next)

#endif /* DPERF_ANALYSIS_FIT_SCALING_H */
