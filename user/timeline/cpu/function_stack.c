// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a completion until its request is freed, the time is the upper layers'. Where the
 * freeing is not stamped, their time lasts until the completing function returns. What
 * follows is then open: the driver's if another completion comes, and else the way out.
 */
#include <errno.h>

#include "timeline/cpu/function_stack.h"

void function_stack_reset(struct function_stack *stack)
{
	stack->tree.nodes.count = 0;
	stack->clock_ns = 0;
	stack->part = PART_OWN;
	stack->completion_depth = 0;
	stack->depth = 0;
}

static u32 current_node(const struct function_stack *stack)
{
	return stack->depth ? stack->frames[stack->depth - 1].node : 0;
}

static int advance(struct function_stack *stack, s64 cpu_ns)
{
	struct function_tree *tree = &stack->tree;

	if (!tree->nodes.count && !array_add(&tree->nodes))
		return -ENOMEM;
	/* A step can be negative where the probes' cost was overrated. The sums even that out. */
	tree->nodes.at[current_node(stack)].parts[stack->part].self_ns += cpu_ns - stack->clock_ns;
	stack->clock_ns = cpu_ns;
	return 0;
}

static void close_open_part(struct function_stack *stack, enum function_part part)
{
	array_for_each(node, &stack->tree.nodes) {
		function_cost_add(&node->parts[part], &node->parts[PART_OPEN], 1);
		node->parts[PART_OPEN] = (struct function_cost) {};
	}
}

int function_stack_enter(struct function_stack *stack, s64 cpu_ns, u32 function, u8 level,
			 bool tail)
{
	u32 caller = current_node(stack);
	int node = advance(stack, cpu_ns);

	if (node || stack->depth == FUNCTION_MAX_DEPTH)
		return node;
	/* The functions on the kernel's way into an interrupt get no nodes. */
	if (stack->depth && stack->frames[stack->depth - 1].level > stack->frames[0].level)
		level = max(level, stack->frames[stack->depth - 1].level);
	node = stack->depth && level > stack->frames[0].level ? (int)caller :
	       function_tree_descend(&stack->tree, caller, function);
	if (node < 0)
		return node;
	stack->tree.nodes.at[node].parts[stack->part].calls += (u32)node != caller;
	stack->frames[stack->depth++] = (struct function_frame) { function, node, level, tail };
	return 0;
}

/* A thread was inside @function when the context began, so all that it did so far was too. */
static int put_below(struct function_stack *stack, u32 function)
{
	struct function_tree inner = stack->tree;
	int node;

	stack->tree = (struct function_tree) {};
	node = function_tree_descend(&stack->tree, 0, function);
	if (node > 0)
		node = function_tree_add(&stack->tree, node, &inner, 0, 1, NULL);
	function_tree_free(&inner);
	return node;
}

int function_stack_exit(struct function_stack *stack, s64 cpu_ns, u32 function)
{
	unsigned int depth = stack->depth;
	int err = advance(stack, cpu_ns);

	while (depth && (stack->frames[depth - 1].tail ||
			 stack->frames[depth - 1].function != function))
		depth--;
	if (depth)
		stack->depth = depth - 1;
	else if (!err && !stack->depth)
		err = put_below(stack, function);
	if (stack->part == PART_UPPER && stack->depth < stack->completion_depth)
		stack->part = PART_OPEN;
	return err;
}

int function_stack_callback(struct function_stack *stack, s64 cpu_ns, bool begins, bool sees_end)
{
	int err = advance(stack, cpu_ns);

	if (sees_end) {
		stack->part = begins ? PART_UPPER : PART_OWN;
		return err;
	}
	close_open_part(stack, PART_OWN);
	/* An upper layer's callback can complete a request of its own. */
	if (stack->part != PART_UPPER)
		stack->completion_depth = stack->depth;
	stack->part = stack->completion_depth ? PART_UPPER : PART_OPEN;
	return err;
}

int function_stack_sample(struct function_stack *stack, const u16 *functions, size_t count,
			  bool in_callback)
{
	int node = advance(stack, stack->clock_ns);

	for (size_t i = 0; node >= 0 && i < count; i++)
		node = function_tree_descend(&stack->tree, node, functions[i]);
	if (node < 0)
		return node;
	stack->tree.nodes.at[node].parts[in_callback ? PART_UPPER : stack->part].samples++;
	return 0;
}

int function_stack_finish(struct function_stack *stack, s64 cpu_ns)
{
	int err = advance(stack, cpu_ns);

	close_open_part(stack, PART_UPPER);
	return err;
}
