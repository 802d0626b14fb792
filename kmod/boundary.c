// SPDX-License-Identifier: GPL-2.0-only
/* The general paths behind boundary.h. */
#include "boundary.h"
#include "function/function.h"

static u8 hard_flag(void)
{
	return in_hardirq() ? DPERF_CONTEXT_HARD : 0;
}

static noinline void write_enter(enum dperf_context context, u32 number, bool ours)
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
	if (ours || cpu->announced || dperf_traces_irqs(current))
		dperf_context_announce(cpu);
	dperf_cpu_put(flags);
}

static noinline void retry_enter(enum dperf_context context, u32 number, bool ours)
{
	if (!dperf_enter_fast(context, number, ours))
		write_enter(context, number, ours);
}

static noinline void renew_clock(void)
{
	unsigned long flags;

	dperf_clock_read(&dperf_cpu_get(flags)->clock);
	__this_cpu_inc(dperf_cpus.renewals);
	dperf_cpu_put(flags);
}

/*
 * After an idle millisecond the fast path fails for the clock alone. Only its cost is
 * calibrated, so it runs again: else a handler would seem dearer the slower its disk is.
 */
void __dperf_context_enter(enum dperf_context context, u32 number, bool ours)
{
	if (this_cpu_read(dperf_cpus.depth) || !this_cpu_read(dperf_cpus.clock.span)) {
		write_enter(context, number, ours);
		return;
	}
	renew_clock();
	retry_enter(context, number, ours);
}

void __dperf_context_exit(enum dperf_context context, const struct irqaction *action,
			  const struct task_struct *thread)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	/* A resumed task can be in more contexts than its one frame stands for. */
	bool beyond = !in_hardirq() && !cpu->depth && dperf_traces_irqs(current);
	const struct dperf_frame *frame = dperf_context_pop(cpu, context | hard_flag());

	if (frame || beyond) {
		u64 now = dperf_clock_read(&cpu->clock);
		u32 handler = action ? dperf_id(action) : 0;

		if (unlikely(cpu->sectors))
			dperf_context_end_copy(cpu, now);
		if (action &&
		    unlikely(*dperf_named_handler(cpu, handler) != dperf_handler_key(handler, now)))
			dperf_context_write_handler(cpu, action, now);
		if (action && frame && frame->flags & DPERF_FRAME_OURS)
			dperf_filter_learn(handler);
		if (frame && unlikely(frame->flags & DPERF_FRAME_CALLED))
			dperf_functions_learn(cpu, frame);
		/* Once the disks' handlers are known, this is one that merely got in the way. */
		if (unlikely(thread) && dperf_filter_is_learning())
			dperf_trace_irqs(thread);
		if (unlikely(thread) && !dperf_traces_irqs(thread))
			thread = NULL;
		dperf_write(cpu, struct dperf_ev_exit, DPERF_HEAD(DPERF_EV_EXIT, context, now),
			    handler, thread ? thread->pid : 0, frame ? frame->foreign : 0);
	}
	dperf_cpu_put(flags);
}
