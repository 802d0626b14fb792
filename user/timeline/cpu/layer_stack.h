/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The traced functions that a task is in, those of the contexts on top of it included. A border is
 * a function through which a layer is entered, and the innermost border owns the time.
 */
#ifndef DPERF_TIMELINE_CPU_LAYER_STACK_H
#define DPERF_TIMELINE_CPU_LAYER_STACK_H

#include "timeline/function_tree.h"

#define NO_LAYER		DPERF_LAYER_COUNT
#define LAYER_STACK_DEPTH	128

struct layer_frame {
	u16 function;
	u8 layer;		/* of which it is a border, or NO_LAYER */
	u8 contexts;		/* how many lie below it */
	bool tail;		/* it returns together with its caller */
	bool hidden;		/* it is on the kernel's way into an interrupt, or out of it */
};

struct layer_stack {
	unsigned int depth;
	unsigned int contexts;	/* that the task is in now. Only the innermost one's frames count. */
	struct layer_frame frames[LAYER_STACK_DEPTH];
};

/* Drops the frames of contexts that have ended. */
void layer_stack_set_contexts(struct layer_stack *stack, unsigned int contexts);
/* Returns whether the call has a node of its own in the tree. */
bool layer_stack_enter(struct layer_stack *stack, struct layer_frame frame);
void layer_stack_exit(struct layer_stack *stack, u32 function);
/* The layer of the innermost border that is not one of @except, or else @outside. */
u8 layer_stack_layer(const struct layer_stack *stack, u8 except, u8 outside);
/* Adds the calls since the present layer was entered below node @top, and returns the innermost. */
int layer_stack_descend(const struct layer_stack *stack, struct function_tree *tree, int top);

#endif /* DPERF_TIMELINE_CPU_LAYER_STACK_H */
