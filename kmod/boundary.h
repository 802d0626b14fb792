/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Entering and leaving an interrupt, a timer, a softirq or a work item. The fast
 * paths are for a context that lies within no other. They are inlined, since most
 * of their conditions are constant in any one probe.
 */
#ifndef _DPERF_BOUNDARY_H
#define _DPERF_BOUNDARY_H

#include <linux/hardirq.h>

#include "fast.h"

struct irqaction;

void __dperf_context_enter(enum dperf_context context, u32 number, bool ours);
void __dperf_context_exit(enum dperf_context context, const struct irqaction *action,
			  const struct task_struct *thread);

static __always_inline bool dperf_context_is_usually_hard(enum dperf_context context)
{
	return context < DPERF_CONTEXT_SOFTIRQ;
}

static __always_inline bool dperf_only_unannounced(const struct dperf_cpu *cpu, u8 context)
{
	return cpu->depth == 1 && !cpu->announced && cpu->frames[0].context == context;
}

static __always_inline bool dperf_try_enter(struct dperf_cpu *cpu, u8 context, u32 number,
					    bool ours)
{
	struct dperf_frame *frame = cpu->frames;
	u64 now;

	if (likely(!cpu->depth)) {
		if (!dperf_clock_try_read(&cpu->clock, &now))
			return false;
	} else if (context == (DPERF_CONTEXT_IRQ | DPERF_CONTEXT_HARD) &&
		   dperf_only_unannounced(cpu, DPERF_CONTEXT_TIMER | DPERF_CONTEXT_HARD) &&
		   !frame->foreign && !frame->flags) {
		now = frame->time;
	} else {
		return false;
	}

	if (ours || dperf_traces_irqs(current)) {
		if (!dperf_ring_fits(&cpu->ring, sizeof(struct dperf_ev_pair)) ||
		    (current->pid && !dperf_context_has_named(cpu, current, now)))
			return false;
		dperf_write_fast(cpu, struct dperf_ev_pair,
				 DPERF_HEAD(DPERF_EV_ENTER, context, now), current->pid, number);
		cpu->announced = 1;
		cpu->clock.fast_span = cpu->clock.span;
	} else {
		cpu->clock.fast_span = 0;
	}
	*frame = (struct dperf_frame) { .time = now, .number = number, .context = context };
	cpu->depth = 1;
	return true;
}

static __always_inline bool dperf_enter_fast(enum dperf_context context, u32 number, bool ours)
{
	if (!dperf_context_is_usually_hard(context))
		return dperf_try(dperf_try_enter, context, number, ours);
	return likely(in_hardirq()) &&
	       dperf_try_enter(dperf_this_cpu(), context | DPERF_CONTEXT_HARD, number, ours);
}

/*
 * A context counts from the start if it is known to be @ours, or if it takes
 * time away from something that is being measured.
 */
static __always_inline void dperf_context_enter(enum dperf_context context, u32 number, bool ours)
{
	if (!dperf_enter_fast(context, number, ours))
		__dperf_context_enter(context, number, ours);
}

/* The context had nothing to do with the traced disks. */
static __always_inline bool dperf_try_drop(struct dperf_cpu *cpu, u8 context)
{
	if (!dperf_only_unannounced(cpu, context))
		return false;
	cpu->drops++;
	cpu->depth = 0;
	cpu->clock.fast_span = cpu->clock.span;
	return true;
}

static __always_inline bool dperf_try_exit(struct dperf_cpu *cpu, u8 context,
					   const struct irqaction *action)
{
	const struct dperf_frame *frame = cpu->frames;
	u32 handler = action ? dperf_id(action) : 0;
	u64 now;

	if (!(context & DPERF_CONTEXT_HARD) && dperf_try_drop(cpu, context))
		return true;
	if (cpu->depth != 1 || frame->context != context || frame->flags & DPERF_FRAME_CALLED ||
	    !dperf_try_stamp(cpu, sizeof(struct dperf_ev_exit), &now))
		return false;
	if (action && (*dperf_named_handler(cpu, handler) != dperf_handler_key(handler, now) ||
		       (!dperf_filter_knows(handler) && frame->flags & DPERF_FRAME_OURS)))
		return false;
	dperf_write_fast(cpu, struct dperf_ev_exit,
			 DPERF_HEAD(DPERF_EV_EXIT, context & ~DPERF_CONTEXT_HARD, now), handler, 0,
			 frame->foreign, 0);
	cpu->depth = 0;
	cpu->announced = 0;
	return true;
}

/* @action is the handler that claimed an interrupt, and @thread is to go on with it. */
static __always_inline void dperf_context_exit(enum dperf_context context,
					       const struct irqaction *action,
					       const struct task_struct *thread)
{
	u8 hard = context | DPERF_CONTEXT_HARD;
	bool done;

	/* A faulty handler may have turned interrupts on, which only a write has to fear. */
	if (dperf_context_is_usually_hard(context))
		done = likely(in_hardirq()) &&
		       (dperf_try_drop(dperf_this_cpu(), hard) ||
			(likely(!thread) && dperf_try(dperf_try_exit, hard, action)));
	else
		done = dperf_try(dperf_try_exit, context, NULL);
	if (!done)
		__dperf_context_exit(context, action, thread);
}

#endif /* _DPERF_BOUNDARY_H */
