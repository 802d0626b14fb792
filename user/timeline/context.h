/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that begin, end and defer activities. */
#ifndef DPERF_TIMELINE_CONTEXT_H
#define DPERF_TIMELINE_CONTEXT_H

#include "timeline/activity.h"

event_handler context_on_submit_enter, context_on_submit_exit, context_on_enter, context_on_exit;
event_handler context_on_switch, context_on_wake;
/* The innermost activity, if any, works for @rq. */
struct open_activity *context_serve(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq);
void context_complete(struct timeline *tl, struct cpu *cpu, const struct inflight_rq *rq);
void contexts_reset(struct timeline *tl);

/* deferral.c */
event_handler deferral_on_raise, deferral_on_work;
/* Where the activity waits that this context was asked for with, if it can have been. */
struct open_activity **deferral_slot(struct timeline *tl, struct cpu *cpu,
				     enum dperf_context context, u32 number);
void deferrals_expire(struct timeline *tl, u64 time);

#endif /* DPERF_TIMELINE_CONTEXT_H */
