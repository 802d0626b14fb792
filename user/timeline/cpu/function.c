// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/cpu/function.h"

static const enum pseudo_function kinds[STAGE_COUNT] = {
	[STAGE_SUBMIT]		= FUNCTION_SUBMIT,
	[STAGE_WORKER]		= FUNCTION_WORKER,
	[STAGE_IRQ]		= FUNCTION_IRQ,
	[STAGE_COMPLETE]	= FUNCTION_COMPLETE,
	[STAGE_POLL]		= FUNCTION_POLL,
};

static struct function_stack *stack_of(struct timeline *tl, struct context *ctx)
{
	if (!ctx || !tl->setup->functions)
		return NULL;
	if (!ctx->functions)
		ctx->functions = calloc(1, sizeof(*ctx->functions));
	if (ensure(tl, ctx->functions) && !ctx->has_functions)
		function_stack_reset(ctx->functions);
	ctx->has_functions = ctx->functions;
	return ctx->functions;
}

void function_on_call(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct function_stack *stack = stack_of(tl, cpu->top);
	u32 function = event->body->pair.a;
	s64 now;

	if (event->body->pair.b & DPERF_FUNCTION_IRQS_ON)
		cpu->probe_after += cpu->costs[DPERF_EV_IRQ_ENABLE].after_ns;
	if (!stack || function >= DPERF_MAX_FUNCTIONS)
		return;
	now = context_cpu_ns(tl, cpu);
	if (event->type == DPERF_EV_FUNCTION_EXIT)
		ensure(tl, !function_stack_exit(stack, now, function));
	else
		ensure(tl, !function_stack_enter(stack, now, function, event->arg,
						 event->type != DPERF_EV_FUNCTION_ENTER));
}

/* A timer's sample is taken in the timer's own interrupt, and is of whatever that has struck. */
static struct context *sampled(const struct timeline *tl, const struct cpu *cpu)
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

	if (sample->cpu >= tl->nr_cpus)
		return;
	if (tl->cpus[sample->cpu].top)
		probe_add(tl, &tl->cpus[sample->cpu], sample->cost_ns, 0);
	if (event->arg & SAMPLE_COST_ONLY)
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

void functions_note_callback(struct timeline *tl, struct cpu *cpu, bool begins)
{
	struct function_stack *stack = stack_of(tl, cpu->top);

	if (stack)
		ensure(tl, !function_stack_callback(stack, context_cpu_ns(tl, cpu), begins,
						    tl->sees_freed));
}

void functions_charge(struct timeline *tl, struct context *ctx, enum stage stage,
		      struct function_tree *tree, double share)
{
	struct function_stack *stack = stack_of(tl, ctx);
	int node;

	if (!stack)
		return;
	node = function_tree_descend(tree, 0, kinds[stage]);
	ensure(tl, node >= 0 && !function_stack_finish(stack, ctx->cpu_ns) &&
		   !function_tree_add(tree, node, &stack->tree, 0, share, NULL));
}

void functions_charge_unseen(struct timeline *tl, enum stage in, struct function_tree *tree, u64 ns)
{
	int node = tl->setup->functions ? function_tree_descend(tree, 0, kinds[in]) : 0;

	if (ensure(tl, node >= 0) && node)
		tree->nodes.at[node].parts[PART_OWN].self_ns += ns;
}
