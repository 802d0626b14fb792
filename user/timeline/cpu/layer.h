/* SPDX-License-Identifier: GPL-2.0-only */
/* All CPU time that goes into the traced disks' I/O, by layer. Only with --layers. */
#ifndef DPERF_TIMELINE_CPU_LAYER_H
#define DPERF_TIMELINE_CPU_LAYER_H

#include "timeline/cpu/context.h"

/* Passes @event to @handle, the rest of the timeline, and gives out the time since the last one. */
int layers_on_event(struct timeline *tl, const struct event *event,
		    int (*handle)(void *tl, const struct event *event));
/* @ctx is over, and it is known which requests it has served. */
void layers_charge(struct timeline *tl, const struct context *ctx);
void layers_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_CPU_LAYER_H */
