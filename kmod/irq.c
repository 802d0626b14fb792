// SPDX-License-Identifier: GPL-2.0-only
/* Interrupt handlers, timer callbacks, completion IPIs and softirqs. */
#include <linux/interrupt.h>

#include "boundary.h"
#include "probes.h"

/* Those in which a driver can go on with what its handler began. */
#define DRIVER_SOFTIRQS (BIT(HI_SOFTIRQ) | BIT(IRQ_POLL_SOFTIRQ) | BIT(TASKLET_SOFTIRQ))

#define FIRST_INTERRUPTS 128

/* Except on x86, the CPU's own timer and IPIs are handlers too. No disk's is one per CPU. */
static __always_inline bool is_cpus_own(const struct irqaction *action)
{
	return !IS_ENABLED(CONFIG_X86) && action->flags & IRQF_PERCPU;
}

/* Every tick comes by here, and strcmp() would be a call. */
static __always_inline bool is_ipi(const struct irqaction *action)
{
	const char *name = action->name;

	return name && name[0] == 'I' && name[1] == 'P' && name[2] == 'I' && !name[3];
}

/* The first interrupts are all recorded: a handler that fires with no request around is shared. */
static bool is_among_first(void)
{
	return this_cpu_read(dperf_cpus.first_interrupts) < FIRST_INTERRUPTS &&
	       this_cpu_inc_return(dperf_cpus.first_interrupts);
}

/* A line can be shared, so a handler is known by its action. */
void dperf_on_irq_handler_entry(void *data, int irq, struct irqaction *action)
{
	if (dperf_is_paused())
		return;
	if (is_cpus_own(action)) {
		if (is_ipi(action))
			dperf_on_call_function_single_entry(data, irq);
		return;
	}
	dperf_context_enter(DPERF_CONTEXT_IRQ, irq,
			    dperf_filter_knows(dperf_id(action)) || dperf_filter_is_learning() ||
			    (action->thread && dperf_traces_irqs(action->thread)) ||
			    is_among_first());
}

void dperf_on_irq_handler_exit(void *data, int irq, struct irqaction *action, int ret)
{
	if (dperf_context_exits_in_pause())
		return;
	if (is_cpus_own(action)) {
		if (is_ipi(action))
			dperf_on_call_function_single_exit(data, irq);
		return;
	}
	dperf_context_exit(DPERF_CONTEXT_IRQ, ret == IRQ_NONE ? NULL : action,
			   ret & IRQ_WAKE_THREAD ? action->thread : NULL);
}

void dperf_on_hrtimer_expire_entry(void *data, struct hrtimer *timer, dperf_hrtimer_now_t now)
{
	if (dperf_is_paused())
		return;
	dperf_context_enter(DPERF_CONTEXT_TIMER, 0, false);
}

void dperf_on_hrtimer_expire_exit(void *data, struct hrtimer *timer)
{
	if (dperf_context_exits_in_pause())
		return;
	/* A handler that it called has taken its frame over, and left. */
	if (in_hardirq() && !this_cpu_read(dperf_cpus.depth))
		return;
	dperf_context_exit(DPERF_CONTEXT_TIMER, NULL, NULL);
}

void dperf_on_timer_expire_entry(void *data, struct timer_list *timer, unsigned long now)
{
	if (dperf_is_paused())
		return;
	dperf_context_enter(DPERF_CONTEXT_TIMER, 0, false);
}

void dperf_on_timer_expire_exit(void *data, struct timer_list *timer)
{
	if (dperf_context_exits_in_pause())
		return;
	dperf_context_exit(DPERF_CONTEXT_TIMER, NULL, NULL);
}

void dperf_on_call_function_single_entry(void *data, int vector)
{
	if (dperf_is_paused())
		return;
	dperf_context_enter(DPERF_CONTEXT_IPI, 0, false);
}

void dperf_on_call_function_single_exit(void *data, int vector)
{
	if (dperf_context_exits_in_pause())
		return;
	dperf_context_exit(DPERF_CONTEXT_IPI, NULL, NULL);
}

static bool raise_counts(struct dperf_cpu *cpu, const struct dperf_frame *frame,
			 unsigned int vector)
{
	/* The thread of an interrupt handler has no frame. */
	if (!frame)
		return vector != NET_RX_SOFTIRQ && current->flags & PF_KTHREAD &&
		       dperf_traces_irqs(current);
	/* On a loopback device it is sending that raises this one. */
	if (vector == NET_RX_SOFTIRQ)
		return dperf_frame_context(frame) == DPERF_CONTEXT_IRQ;
	if (dperf_frame_context(frame) == DPERF_CONTEXT_IPI)
		return vector == BLOCK_SOFTIRQ && xchg(&cpu->ipi_due, 0);
	/* A request that was marked as done needs no other tie to its softirq. */
	if (vector == BLOCK_SOFTIRQ && (frame->flags & (DPERF_FRAME_OURS | DPERF_FRAME_FINISHED) ||
					frame->foreign))
		return false;
	return cpu->announced == cpu->depth || READ_ONCE(dperf_filter.deferring) ||
	       dperf_filter_is_learning();
}

/*
 * Some interrupts, such as Hyper-V's, fire no tracepoint, and an IPI is nobody's. Their
 * softirq is the first sign.
 */
static bool in_unseen_interrupt(const struct dperf_frame *frame, unsigned int vector)
{
	bool seen = frame && frame->context & DPERF_CONTEXT_HARD &&
		    dperf_frame_context(frame) != DPERF_CONTEXT_IPI;

	return in_hardirq() && !seen && BIT(vector) & DRIVER_SOFTIRQS &&
	       (READ_ONCE(dperf_filter.deferring) || dperf_filter_is_learning());
}

void dperf_on_softirq_raise(void *data, unsigned int vector)
{
	struct dperf_frame *frame;
	struct dperf_cpu *cpu;
	unsigned long flags;
	bool unseen;

	if (dperf_is_paused())
		return;
	if (!(BIT(vector) & (DRIVER_SOFTIRQS | BIT(BLOCK_SOFTIRQ))) &&
	    !(vector == NET_RX_SOFTIRQ && READ_ONCE(dperf_filter.networked)))
		return;
	cpu = dperf_cpu_get(flags);
	frame = dperf_context_top(cpu);
	unseen = in_unseen_interrupt(frame, vector);
	if (unseen || raise_counts(cpu, frame, vector)) {
		u64 now = dperf_stamp(cpu);

		if (frame && !unseen)
			frame->flags |= DPERF_FRAME_OURS;
		cpu->raised |= BIT(vector);
		dperf_write_bare(cpu, DPERF_EV_RAISE, vector | (unseen ? DPERF_CONTEXT_HARD : 0),
				 now);
	} else if (vector == BLOCK_SOFTIRQ && frame && frame->flags == DPERF_FRAME_OURS) {
		/* It will complete a request that is done, so its entry may as well announce it. */
		cpu->raised |= BIT(vector);
	}
	dperf_cpu_put(flags);
}

/* A softirq does not leave its CPU, even where it can be preempted. */
void dperf_on_softirq_entry(void *data, unsigned int vector)
{
	bool raised;

	if (dperf_is_paused())
		return;
	raised = this_cpu_read(dperf_cpus.raised) & BIT(vector);
	if (raised)
		this_cpu_and(dperf_cpus.raised, ~(1U << vector));
	dperf_context_enter(DPERF_CONTEXT_SOFTIRQ, vector, raised);
}

void dperf_on_softirq_exit(void *data, unsigned int vector)
{
	if (dperf_context_exits_in_pause())
		return;
	dperf_context_exit(DPERF_CONTEXT_SOFTIRQ, NULL, NULL);
}
