// SPDX-License-Identifier: GPL-2.0-only
/*
 * What tracing one call costs. A lean driver makes dozens of calls in a microsecond,
 * so this has to be right to the instruction: a traced dummy is timed against a twin
 * that is not traced. Only the two dummies in this file are open to the tracer.
 */
#include "calibrate.h"
#include "context.h"
#include "function.h"

enum leg { LEG_ENTER, LEG_TAIL, LEG_EXIT, LEG_COUNT };

struct stopwatch {
	struct dperf_clock *clock;
	enum leg leg;
	u64 mark;
	u32 to_stamp[LEG_COUNT], total[LEG_COUNT];
};

static __always_inline void start(struct stopwatch *watch, enum leg leg)
{
	watch->leg = leg;
	watch->mark = dperf_clock_read(watch->clock);
	barrier();
}

static __always_inline void stop(struct stopwatch *watch)
{
	u64 stamp, now;

	barrier();
	stamp = watch->clock->last;
	now = dperf_clock_read(watch->clock);
	watch->to_stamp[watch->leg] = stamp - watch->mark;
	watch->total[watch->leg] = now - watch->mark;
}

static noinline notrace void next_leg(struct stopwatch *watch, enum leg leg)
{
	stop(watch);
	start(watch, leg);
}

/* Each pair is a call, a tail call and a return. The twins have a no-op where ftrace would. */
static noinline void dummy_inner(struct stopwatch *watch)
{
	next_leg(watch, LEG_EXIT);
}

static noinline void dummy_outer(struct stopwatch *watch)
{
	next_leg(watch, LEG_TAIL);
	dummy_inner(watch);
}

static noinline notrace void twin_inner(struct stopwatch *watch)
{
	nop();
	next_leg(watch, LEG_EXIT);
}

static noinline notrace void twin_outer(struct stopwatch *watch)
{
	nop();
	next_leg(watch, LEG_TAIL);
	twin_inner(watch);
}

/* Is called with interrupts off. Only calls within an announced frame are traced. */
static noinline notrace void time_call(struct stopwatch *watch, void (*outer)(struct stopwatch *),
				       bool irqs_on)
{
	struct dperf_cpu *cpu = this_cpu_ptr(&dperf_cpus);

	OPTIMIZER_HIDE_VAR(outer);
	watch->clock = &cpu->clock;
	dperf_context_push(cpu, DPERF_CONTEXT_SUBMIT, 0, 0);
	dperf_context_top(cpu)->flags = DPERF_FRAME_CALLED;
	cpu->announced = cpu->depth;
	if (irqs_on)
		local_irq_enable();
	start(watch, LEG_ENTER);
	outer(watch);
	stop(watch);
	if (irqs_on)
		local_irq_disable();
	dperf_context_pop(cpu, DPERF_CONTEXT_SUBMIT);
	dperf_ring_rewind(&cpu->ring);
}

notrace void dperf_function_dummies_call(void)
{
	time_call(&(struct stopwatch) {}, dummy_outer, false);
}

static notrace struct dperf_cost leg_cost(enum leg leg, bool irqs_on)
{
	u32 before[DPERF_CALIBRATION_ROUNDS], total[DPERF_CALIBRATION_ROUNDS];
	struct dperf_cost cost;

	for (unsigned int round = 0; round < DPERF_CALIBRATION_ROUNDS; round++) {
		struct stopwatch traced, twin;

		preempt_disable();
		local_irq_disable();
		time_call(&twin, twin_outer, irqs_on);
		time_call(&traced, dummy_outer, irqs_on);
		local_irq_enable();
		preempt_enable();
		total[round] = traced.total[leg] - min(traced.total[leg], twin.total[leg]);
		before[round] = traced.to_stamp[leg] - min(traced.to_stamp[leg], twin.total[leg] / 2);
	}
	cost.after_ns = dperf_calibration_mean(total);
	cost.before_ns = min(dperf_calibration_mean(before), cost.after_ns);
	cost.after_ns -= cost.before_ns;
	return cost;
}

notrace void dperf_functions_calibrate(struct dperf_cost *costs)
{
	u32 on = leg_cost(LEG_EXIT, true).after_ns;

	costs[DPERF_EV_FUNCTION_ENTER] = leg_cost(LEG_ENTER, false);
	costs[DPERF_EV_FUNCTION_TAIL] = leg_cost(LEG_TAIL, false);
	costs[DPERF_EV_FUNCTION_EXIT] = leg_cost(LEG_EXIT, false);
	costs[DPERF_EV_IRQ_ENABLE].after_ns = on - min(on, costs[DPERF_EV_FUNCTION_EXIT].after_ns);
}
