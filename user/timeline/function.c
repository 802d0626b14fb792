// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/function.h"

static const enum pseudo_function kinds[STAGE_COUNT] = {
	[STAGE_SUBMIT]		= FUNCTION_SUBMIT,
	[STAGE_WORKER]		= FUNCTION_WORKER,
	[STAGE_IRQ]		= FUNCTION_IRQ,
	[STAGE_COMPLETE]	= FUNCTION_COMPLETE,
	[STAGE_POLL]		= FUNCTION_POLL,
};

static struct function_stack *stack_of(struct timeline *tl, struct open_activity *act)
{
	if (!act || !tl->setup->functions)
		return NULL;
	if (!act->functions)
		act->functions = calloc(1, sizeof(*act->functions));
	if (ensure(tl, act->functions) && !act->has_functions)
		function_stack_reset(act->functions);
	act->has_functions = act->functions;
	return act->functions;
}

/* Tracing makes an activity long, so the interrupts that strike it are the probes' doing. */
static s64 clock_read(struct timeline *tl, struct cpu *cpu, const struct function_stack *stack)
{
	if (function_stack_is_interrupted(stack)) {
		u64 ns = time_since(max(stack->clock_ns, (s64)cpu->top->cpu_ns),
				    activity_cpu_ns(tl, cpu->top));

		cpu->probe += ns;
		cpu->probe_after += ns;
	}
	return activity_cpu_ns(tl, cpu->top);
}

void function_on_call(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct function_stack *stack = stack_of(tl, cpu->top);
	u32 function = event->body->pair.a;
	s64 now;

	if (event->body->pair.b)
		cpu->probe_after += tl->setup->probe.costs[DPERF_EV_IRQ_ENABLE].after_ns;
	if (!stack || function >= DPERF_MAX_FUNCTIONS)
		return;
	now = clock_read(tl, cpu, stack);
	if (event->type == DPERF_EV_FUNCTION_EXIT)
		ensure(tl, !function_stack_exit(stack, now, function));
	else
		ensure(tl, !function_stack_enter(stack, now, function, event->arg,
						 event->type != DPERF_EV_FUNCTION_ENTER));
}

/* A timer's sample is taken in the timer's own interrupt, and is of whatever that has struck. */
static struct open_activity *sampled(const struct timeline *tl, const struct cpu *cpu)
{
	if (tl->setup->samples_by_nmi)
		return cpu->top;
	return cpu->top && cpu->top->hard ? cpu->top->outer : NULL;
}

void function_on_sample(struct timeline *tl, const struct event *event)
{
	const struct ev_sample *sample = &event->body->sample;
	u16 functions[SAMPLE_MAX_DEPTH + 1];
	struct function_stack *stack;
	size_t depth;

	if (sample->cpu >= tl->setup->probe.cpus)
		return;
	stack = stack_of(tl, sampled(tl, &tl->cpus[sample->cpu]));
	for (depth = 0; depth < min_t(size_t, sample->depth, SAMPLE_MAX_DEPTH); depth++)
		functions[depth] = min(sample->functions[depth], DPERF_MAX_FUNCTIONS - 1);
	if (event->arg & SAMPLE_MASKED)
		functions[depth++] = FUNCTION_MASKED;
	if (stack)
		ensure(tl, !function_stack_sample(stack, functions, depth,
						  event->arg & SAMPLE_IN_CALLBACK));
}

void functions_note_completion(struct timeline *tl, struct open_activity *act)
{
	struct function_stack *stack = stack_of(tl, act);

	if (stack)
		ensure(tl, !function_stack_complete(stack, activity_cpu_ns(tl, act)));
}

void functions_note_interrupt(struct timeline *tl, struct open_activity *act)
{
	struct function_stack *stack = stack_of(tl, act);

	if (stack)
		function_stack_note_interrupt(stack);
}

void functions_refund(struct timeline *tl, struct open_activity *act, u64 ns)
{
	struct function_stack *stack = stack_of(tl, act);

	if (stack)
		ensure(tl, !function_stack_refund(stack, ns));
}

void functions_charge(struct timeline *tl, struct open_activity *act, enum stage stage,
		      struct function_tree *tree, double share)
{
	struct function_stack *stack = stack_of(tl, act);
	int node;

	if (!stack)
		return;
	node = function_tree_descend(tree, 0, kinds[stage]);
	ensure(tl, node >= 0 && !function_stack_finish(stack, act->cpu_ns) &&
		   !function_tree_add(tree, node, &stack->tree, 0, share, NULL));
}

void functions_charge_unseen(struct timeline *tl, enum stage in, struct function_tree *tree, u64 ns)
{
	int node = tl->setup->functions ? function_tree_descend(tree, 0, kinds[in]) : 0;

	if (ensure(tl, node >= 0) && node)
		tree->nodes.at[node].parts[PART_OWN].self_ns += ns;
}
