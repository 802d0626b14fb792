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
	struct context *stack;	/* its innermost context, while it is switched out */
	enum { TASK_OTHER, TASK_DRIVER_THREAD, TASK_IRQ_THREAD } role;
	bool in_workload;
	/* The workload's: its CPU time that no call has taken yet, up to a time and a probe clock. */
	struct run_time { u64 ns, since, probe; u16 cpu; } run;
	struct open_call *call;		/* that it is in, or is issuing */
	/* Submitted, and not handed over yet. */
	ARRAY(struct held { struct inflight_rq *rq; u64 probe; u16 cpu; }) batch;
	/* Its latest call of a poll routine. That is held until all it found has been completed. */
	struct { struct context *call; u32 unfinished; u64 last_look; } poll;
	struct { u64 file_key; u32 work; } writes_back;	/* a worker's latest */
	u32 last_bio;			/* that it queued */
	u64 woken, woken_by;
	u64 preempted;			/* the first time since it slept */
};

/* A worker submits bios on behalf of the process that queued its work item. */
struct work {
	struct process process;
	enum origin_kind kind;
	u64 queued;
};

event_handler task_on_name;
struct task *__cold task_add(struct timeline *tl, u32 tid);
enum origin_kind task_origin_kind(const struct timeline *tl, const struct task *task);
void works_expire(struct timeline *tl, u64 time);
void tasks_expire(struct timeline *tl, u64 time);
void tasks_free(struct timeline *tl);

static inline struct task *task_get(struct timeline *tl, u32 tid)
{
	struct task *task = tid ? table_get(&tl->tasks, tid) ?: task_add(tl, tid) : tl->idle;

	task->seen = tl->now;
	return task;
}

/* Switches between tasks of no interest are not recorded, so events say who runs. */
static inline struct task *task_make_current(struct timeline *tl, struct cpu *cpu, u32 tid)
{
	if (cpu->task->process.tid != tid) {
		cpu->task->seen = tl->now;
		cpu->task = task_get(tl, tid);
	}
	cpu->task->cpu = cpu->id;
	return cpu->task;
}

#endif /* DPERF_TIMELINE_TASK_H */
