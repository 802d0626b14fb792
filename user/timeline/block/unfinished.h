/* SPDX-License-Identifier: GPL-2.0-only */
/* What is still in flight: the horizon that it sets, and what can be said of it. */
#ifndef DPERF_TIMELINE_BLOCK_UNFINISHED_H
#define DPERF_TIMELINE_BLOCK_UNFINISHED_H

#include "timeline/cpu/context.h"

/* Gives @each all that began by @time. */
int unfinished_each(struct timeline *tl, u64 time, unfinished_fn each, void *context);
/* Tells the sink of what is overdue, and moves the horizon on. */
void unfinished_advance_horizon(struct timeline *tl);

#endif /* DPERF_TIMELINE_BLOCK_UNFINISHED_H */
