/* SPDX-License-Identifier: GPL-2.0-only */
/* The tasks that events have named. */
#ifndef DPERF_TIMELINE_TASK_H
#define DPERF_TIMELINE_TASK_H

#include "timeline/state.h"

struct task {
	struct process process;
	u8 flags;			/* DPERF_TASK_* */
	u16 cpu;
	u64 seen;
	struct open_activity *stack;	/* its innermost activity, while it is switched out */
	enum { TASK_OTHER, TASK_DRIVER_THREAD, TASK_IRQ_THREAD } role;
	bool in_workload;
	struct open_call *call;		/* that it is in */
	u64 submitting;			/* the id of its latest io_uring or aio call */
	/* Submitted, and not handed over yet. */
	ARRAY(struct held { struct inflight_rq *rq; u64 probe; u16 cpu; }) batch;
	u64 woken, woken_by;
	u64 preempted;			/* the first time since it slept or began a work item */
};

/* A worker submits bios on behalf of the process that queued its work item. */
struct work {
	struct origin origin;
	u64 queued;			/* by a process, or 0 */
};

event_handler task_on_name;
struct task *task_get(struct timeline *tl, u32 tid);
struct task *task_make_current(struct timeline *tl, struct cpu *cpu, u32 tid);
struct origin task_origin(const struct timeline *tl, const struct task *task);
void task_run(struct timeline *tl, const struct cpu *cpu, struct task *task);
void works_expire(struct timeline *tl, u64 time);
void tasks_expire(struct timeline *tl, u64 time);
void tasks_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_TASK_H */
