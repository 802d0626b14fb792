/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events that begin and end activities. Each CPU has a stack of them, of
 * which the innermost owns the time. The stack belongs to the running task, and
 * leaves the CPU with it.
 */
#ifndef DPERF_TIMELINE_CONTEXT_H
#define DPERF_TIMELINE_CONTEXT_H

#include "timeline/deferral.h"

event_handler context_on_enter, context_on_exit, context_on_raise, context_on_work;
/* NULL if the stack is too deep. */
struct open_activity *context_push(struct timeline *tl, struct cpu *cpu, enum activity_kind kind,
				   u32 deferral);
void context_pop(struct timeline *tl, struct cpu *cpu);
/* Makes the innermost activity of @context the top. False if the capture began inside it. */
bool context_unwind(struct timeline *tl, struct cpu *cpu, enum dperf_context context);
/* Ends the innermost activity, and begins another that goes on in its place. */
void context_split(struct timeline *tl, struct cpu *cpu, bool sleeps);
/* The innermost activity, if any, which is about to serve a request. */
struct open_activity *context_current(struct timeline *tl, struct cpu *cpu);
void context_serve(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq);
void context_complete(struct timeline *tl, struct cpu *cpu, const struct inflight_rq *rq);
void context_update_call(struct timeline *tl, const struct cpu *cpu);
/*
 * For when the events stop. A worker is often preempted by the task that it has just woken,
 * and the requests that it has ended by then are whole.
 */
void contexts_end_preempted(struct timeline *tl);
/* The activities themselves are gone. */
void contexts_reset(struct timeline *tl);

/* sched.c */
event_handler sched_on_schedule, sched_on_switch, sched_on_wake;
/* The running task has finished a request outside any context. It may be the driver's thread. */
void sched_note_finish(struct timeline *tl, struct cpu *cpu, const struct inflight_rq *rq);
/* The running task is a driver's thread no longer. */
void sched_end_thread(struct timeline *tl, struct cpu *cpu);

/* submit.c */
event_handler submit_on_enter, submit_on_exit;
/* @act slept, and runs again. */
void submit_resume(struct timeline *tl, struct open_activity *act);
void submit_drop_batch(struct timeline *tl, struct task *task);

/* poll.c */
event_handler poll_on_return;
/* @rq is completed after the call that found it has returned. */
void poll_note_finish(struct timeline *tl, struct inflight_rq *rq);

#endif /* DPERF_TIMELINE_CONTEXT_H */
