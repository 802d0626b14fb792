// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hardirq.h>
#include <linux/interrupt.h>

#include "context.h"

static_assert(DPERF_SOFTIRQ_BLOCK == BLOCK_SOFTIRQ);

DEFINE_PER_CPU(struct dperf_cpu, dperf_cpus);

void dperf_context_write_name(struct dperf_cpu *cpu, const struct task_struct *task, u64 time)
{
	struct dperf_name *name = &cpu->names[task->pid & (DPERF_NAMES - 1)];
	struct dperf_ev_task *event = dperf_ring_reserve(&cpu->ring);
	u8 flags = (task->flags & PF_KTHREAD ? DPERF_TASK_KERNEL : 0) |
		   (task->flags & PF_WQ_WORKER ? DPERF_TASK_WORKER : 0);

	memcpy(name->comm, task->comm, sizeof(name->comm));
	event->head = DPERF_HEAD(DPERF_EV_TASK, flags, time);
	event->pid = task->pid;
	event->tgid = task->tgid;
	memcpy(event->comm, name->comm, sizeof(event->comm));
	dperf_ring_commit(&cpu->ring, event, sizeof(*event));
	name->key = cpu->ring.dropping ? 0 : dperf_name_key(task, time);
}

static __always_inline void write_enter(struct dperf_cpu *cpu, const struct dperf_frame *frame)
{
	if (current->pid)
		dperf_context_name(cpu, current, frame->time);
	dperf_write_pair(cpu, DPERF_EV_ENTER, frame->context, frame->time, current->pid,
			 frame->number);
}

static __always_inline void announce(struct dperf_cpu *cpu)
{
	while (cpu->announced < cpu->depth)
		write_enter(cpu, &cpu->frames[cpu->announced++]);
}

void dperf_context_announce(struct dperf_cpu *cpu)
{
	announce(cpu);
}

static __always_inline u8 hard_flag(void)
{
	return in_hardirq() ? DPERF_CONTEXT_HARD : 0;
}

void dperf_context_overflow(struct dperf_cpu *cpu)
{
	WRITE_ONCE(cpu->missed, cpu->missed + cpu->depth);
	cpu->depth = 0;
	cpu->announced = 0;
}

/* Not in a submit routine or an interrupt handler. Whatever it is needs watching. */
void dperf_context_finish_elsewhere(struct dperf_cpu *cpu, u64 time)
{
	const struct dperf_frame *frame = dperf_context_top(cpu);

	if (frame && dperf_frame_context(frame) == DPERF_CONTEXT_SOFTIRQ &&
	    frame->number == BLOCK_SOFTIRQ)
		return;
	if (!frame && !in_task())
		return;
	/* No switch to it was recorded, so the task that was last seen here would get the credit. */
	if (!frame && current->pid && !dperf_filter_watches(current))
		dperf_context_write_name(cpu, current, time);
	if (!frame && !(current->flags & PF_KTHREAD))
		return;

	if (!READ_ONCE(dperf_filter.deferring))
		WRITE_ONCE(dperf_filter.deferring, true);
	if (!frame && !(current->flags & PF_WQ_WORKER) && !dperf_filter_guards(current)) {
		dperf_filter_guard(current);
		dperf_context_write_name(cpu, current, time);
	}
}

/* An interrupt that serves another disk is not all ours, and may not be ours at all. */
void dperf_context_count_foreign(const struct request *rq)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	struct dperf_frame *frame = dperf_context_top(cpu);

	if (frame && frame->foreign < U16_MAX && (!frame->foreign || cpu->foreign != rq))
		frame->foreign++;
	cpu->foreign = rq;
	dperf_cpu_put(flags);
}

void dperf_context_end_copy(struct dperf_cpu *cpu, u64 time)
{
	dperf_write_pair(cpu, DPERF_EV_COPY_END, 0, time, 0, cpu->sectors - 1);
	cpu->sectors = 0;
}

/*
 * A context counts from the start if it is known to be @ours, or if it takes
 * time away from something that is being measured.
 */
void dperf_context_enter(enum dperf_context context, u32 number, bool ours)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	struct dperf_frame *frame = dperf_context_top(cpu);

	/* A handler that a timer calls is the same interrupt, and takes over its frame. */
	if (cpu->announced < cpu->depth && frame->context & DPERF_CONTEXT_HARD &&
	    dperf_frame_context(frame) == DPERF_CONTEXT_TIMER) {
		frame->context = context | DPERF_CONTEXT_HARD;
		frame->number = number;
	} else {
		u64 now = dperf_clock_read(&cpu->clock);

		if (unlikely(cpu->sectors))
			dperf_context_end_copy(cpu, now);
		dperf_context_push(cpu, context | hard_flag(), number, now);
	}
	if (ours || cpu->announced || dperf_filter_guards(current))
		announce(cpu);
	dperf_cpu_put(flags);
}

/* @source is the handler that claimed an interrupt, and @thread is to go on with it. */
void dperf_context_exit(enum dperf_context context, u32 source, const struct task_struct *thread)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	/* A resumed task can be in more contexts than its one frame stands for. */
	bool beyond = !in_hardirq() && !cpu->depth && dperf_filter_guards(current);
	const struct dperf_frame *frame = dperf_context_pop(cpu, context | hard_flag());

	if (frame || beyond) {
		u64 now = dperf_clock_read(&cpu->clock);

		if (unlikely(cpu->sectors))
			dperf_context_end_copy(cpu, now);
		if (source && frame && frame->flags & DPERF_FRAME_OURS)
			dperf_filter_learn(source);
		/* Once the disks' handlers are known, this is one that merely got in the way. */
		if (unlikely(thread) && dperf_filter_is_learning())
			dperf_filter_guard(thread);
		if (unlikely(thread) && !dperf_filter_guards(thread))
			thread = NULL;
		dperf_write(cpu, struct dperf_ev_exit, DPERF_HEAD(DPERF_EV_EXIT, context, now),
			    source, thread ? thread->pid : 0, frame ? frame->foreign : 0);
	}
	dperf_cpu_put(flags);
}
