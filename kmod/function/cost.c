// SPDX-License-Identifier: GPL-2.0-only
/*
 * What tracing one call costs. A lean driver makes dozens of calls in a microsecond,
 * so this has to be right to the instruction: a traced dummy is timed against a twin
 * that is not traced. Only the dummies in this file are open to the tracer.
 *
 * Whether a call is a tail call is up to the compiler, and with frame pointers none is.
 * So the tracer is made to take the dummy's plain call for one.
 */
#include "../calibrate.h"
#include "../kprobe.h"
#include "function.h"
#include "function_hook.h"

/* From the caller to the dummy's body, and from there back. */
enum leg { LEG_IN, LEG_OUT, LEG_COUNT };

struct stopwatch {
	struct dperf_clock *clock;
	u64 mark;
	unsigned long returns_to;
	u32 to_stamp[LEG_COUNT], total[LEG_COUNT];
};

static __always_inline void start(struct stopwatch *watch)
{
	watch->mark = dperf_clock_read(watch->clock);
	barrier();
}

static __always_inline void stop(struct stopwatch *watch, enum leg leg)
{
	u64 stamp, now;

	barrier();
	stamp = watch->clock->last;
	now = dperf_clock_read(watch->clock);
	watch->to_stamp[leg] = stamp - watch->mark;
	watch->total[leg] = now - watch->mark;
}

static noinline notrace void turn_round(struct stopwatch *watch, unsigned long returns_to)
{
	stop(watch, LEG_IN);
	watch->returns_to = returns_to;
	start(watch);
}

static noinline void dummy(struct stopwatch *watch)
{
	turn_round(watch, _RET_IP_);
}

/* The tracer's hook lets it pass, as it does all of dperf but the dummy above. */
static noinline void ignored_dummy(struct stopwatch *watch)
{
	barrier_data(watch);
	turn_round(watch, _RET_IP_);
}

/* It has a no-op where ftrace would. */
static noinline notrace void twin(struct stopwatch *watch)
{
	nop();
	turn_round(watch, _RET_IP_);
}

/* Is called with interrupts off. Only calls within an announced frame are traced. */
static noinline notrace void time_call(struct stopwatch *watch, void (*callee)(struct stopwatch *),
				       bool irqs_on)
{
	struct dperf_cpu *cpu = this_cpu_ptr(&dperf_cpus);

	watch->clock = &cpu->clock;
	dperf_context_push(cpu, DPERF_CONTEXT_SUBMIT, 0, 0);
	dperf_context_top(cpu)->flags = DPERF_FRAME_CALLED;
	cpu->announced = cpu->depth;
	if (irqs_on)
		local_irq_enable();
	start(watch);
	callee(watch);
	stop(watch, LEG_OUT);
	if (irqs_on)
		local_irq_disable();
	dperf_context_pop(cpu, DPERF_CONTEXT_SUBMIT);
	dperf_ring_rewind(&cpu->ring);
}

/* Through hidden pointers, or the compiler could give the dummy and its twin a clone each. */
static __always_inline void time_hidden(struct stopwatch *watch, void (*callee)(struct stopwatch *),
					bool irqs_on)
{
	typeof(&time_call) timer = time_call;

	OPTIMIZER_HIDE_VAR(timer);
	timer(watch, callee, irqs_on);
}

static noinline void probed_dummy(struct stopwatch *watch)
{
	barrier_data(watch);
}

static notrace int on_probed_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return 0;
}

int dperf_function_dummies_attach(void)
{
	return dperf_kretprobe_add(AT_ADDRESS(probed_dummy), NULL, on_probed_return);
}

unsigned long dperf_function_dummy_address(void)
{
	return (unsigned long)dummy;
}

notrace unsigned long dperf_function_dummies_call(void)
{
	struct stopwatch traced;

	time_hidden(&traced, probed_dummy, false);
	time_hidden(&traced, dummy, false);
	return within_module(traced.returns_to, THIS_MODULE) ? 0 : traced.returns_to;
}

/* No other CPU is in a frame yet, so none looks at the trampoline's address. */
static notrace struct dperf_cost cost_of(void (*callee)(struct stopwatch *),
					 enum dperf_event_type type, bool irqs_on)
{
	u32 before[DPERF_CALIBRATION_ROUNDS], total[DPERF_CALIBRATION_ROUNDS];
	enum leg leg = type == DPERF_EV_FUNCTION_EXIT ? LEG_OUT : LEG_IN;
	unsigned long trampoline = dperf_function_trampoline;
	struct dperf_cost cost;

	for (unsigned int round = 0; round < DPERF_CALIBRATION_ROUNDS; round++) {
		struct stopwatch traced, plain;

		preempt_disable();
		local_irq_disable();
		time_hidden(&plain, twin, irqs_on);
		if (type == DPERF_EV_FUNCTION_TAIL)
			dperf_function_trampoline = plain.returns_to;
		time_hidden(&traced, callee, irqs_on);
		dperf_function_trampoline = trampoline;
		local_irq_enable();
		preempt_enable();
		total[round] = traced.total[leg] - min(traced.total[leg], plain.total[leg]);
		before[round] = traced.to_stamp[leg] - min(traced.to_stamp[leg], plain.total[leg] / 2);
	}
	cost.after_ns = dperf_calibration_mean(total);
	cost.before_ns = min(dperf_calibration_mean(before), cost.after_ns);
	cost.after_ns -= cost.before_ns;
	return cost;
}

/*
 * These probes sit on functions that are traced too. Their own dummies have passed the tracer's
 * hook as well, which would so be taken out twice. One that costs less is a tracepoint's.
 */
static notrace void leave_out_hook(struct dperf_cost *costs)
{
	static const u8 types[] = {
		DPERF_EV_SUBMIT_INNER, DPERF_EV_DONE, DPERF_EV_FREED, DPERF_EV_DMA,
	};
	struct dperf_cost hook = cost_of(ignored_dummy, DPERF_EV_FUNCTION_ENTER, false);
	u32 hook_ns = hook.before_ns + hook.after_ns;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (costs[types[i]].before_ns >= hook_ns)
			costs[types[i]].before_ns -= hook_ns;
	}
}

notrace void dperf_functions_calibrate(struct dperf_cost *costs)
{
	u32 on = cost_of(dummy, DPERF_EV_FUNCTION_EXIT, true).after_ns;

	costs[DPERF_EV_FUNCTION_ENTER] = cost_of(dummy, DPERF_EV_FUNCTION_ENTER, false);
	costs[DPERF_EV_FUNCTION_TAIL] = cost_of(dummy, DPERF_EV_FUNCTION_TAIL, false);
	costs[DPERF_EV_FUNCTION_EXIT] = cost_of(dummy, DPERF_EV_FUNCTION_EXIT, false);
	costs[DPERF_EV_IRQ_ENABLE].after_ns = on - min(on, costs[DPERF_EV_FUNCTION_EXIT].after_ns);
	if (dperf_filter.functions)
		leave_out_hook(costs);
}
