// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/cpu/layer_stack.h"

static bool in_innermost_context(const struct layer_stack *stack, unsigned int depth)
{
	return depth && stack->frames[depth - 1].contexts == stack->contexts;
}

void layer_stack_set_contexts(struct layer_stack *stack, unsigned int contexts)
{
	stack->contexts = contexts;
	while (stack->depth && stack->frames[stack->depth - 1].contexts > contexts)
		stack->depth--;
}

bool layer_stack_enter(struct layer_stack *stack, struct layer_frame frame)
{
	if (stack->depth == LAYER_STACK_DEPTH)
		return false;
	frame.contexts = stack->contexts;
	if (in_innermost_context(stack, stack->depth))
		frame.hidden |= stack->frames[stack->depth - 1].hidden;
	if (frame.hidden)
		frame.layer = NO_LAYER;
	stack->frames[stack->depth++] = frame;
	return !frame.hidden;
}

void layer_stack_exit(struct layer_stack *stack, u32 function)
{
	for (unsigned int depth = stack->depth; depth--;) {
		if (stack->frames[depth].function == function && !stack->frames[depth].tail) {
			stack->depth = depth;
			return;
		}
	}
	/* Its entry was not seen, so all that was lies within it. */
	while (in_innermost_context(stack, stack->depth))
		stack->depth--;
}

u8 layer_stack_layer(const struct layer_stack *stack, u8 except, u8 outside)
{
	for (unsigned int depth = stack->depth; in_innermost_context(stack, depth); depth--) {
		u8 layer = stack->frames[depth - 1].layer;

		if (layer != NO_LAYER && layer != except)
			return layer;
	}
	return outside;
}

int layer_stack_descend(const struct layer_stack *stack, struct function_tree *tree, int top)
{
	u8 layer = layer_stack_layer(stack, NO_LAYER, NO_LAYER);
	unsigned int first = stack->depth;

	for (unsigned int depth = stack->depth; in_innermost_context(stack, depth); depth--) {
		if (stack->frames[depth - 1].layer == layer)
			first = depth - 1;
		else if (stack->frames[depth - 1].layer != NO_LAYER)
			break;
	}
	for (; top >= 0 && first < stack->depth && !stack->frames[first].hidden; first++)
		top = function_tree_descend(tree, top, stack->frames[first].function);
	return top;
}
