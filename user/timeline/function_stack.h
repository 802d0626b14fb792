/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions that one activity is in, and the tree that they leave behind.
 *
 * Every @cpu_ns is the activity's own clock: its CPU time so far, less the probes'
 * and that of whatever interrupted it. So the self times add up to what the
 * activity costs. Functions that return an int can fail with -ENOMEM.
 */
#ifndef DPERF_TIMELINE_FUNCTION_STACK_H
#define DPERF_TIMELINE_FUNCTION_STACK_H

#include "timeline/function_tree.h"

struct function_stack {
	struct function_tree tree;	/* its root is the activity */
	s64 clock_ns;			/* up to which the time has been given out */
	enum function_part part;
	unsigned int completion_depth;	/* of the function that completed a request */
	u32 struck;			/* the node that was last interrupted */
	unsigned int depth;
	struct function_frame {
		u32 function, node;
		u8 level;		/* task, softirq or hard interrupt */
		bool tail;		/* it returns together with its caller */
	} frames[FUNCTION_MAX_DEPTH];
};

/* Whether it is the kernel's way into or out of some interrupt that runs. */
static inline bool function_stack_is_interrupted(const struct function_stack *stack)
{
	return stack->depth && stack->frames[stack->depth - 1].level > stack->frames[0].level;
}

/* Starts a new activity, and keeps the memory of the last. */
void function_stack_reset(struct function_stack *stack);
int function_stack_enter(struct function_stack *stack, s64 cpu_ns, u32 function, u8 level,
			 bool tail);
int function_stack_exit(struct function_stack *stack, s64 cpu_ns, u32 function);
/* The activity has completed a request. */
int function_stack_complete(struct function_stack *stack, s64 cpu_ns);
void function_stack_note_interrupt(struct function_stack *stack);
/* Sets the clock back by @ns, which an interrupt had added to the function that it struck. */
int function_stack_refund(struct function_stack *stack, u64 ns);
/* @functions are the callers first. @in_callback: it is within the block layer's completion. */
int function_stack_sample(struct function_stack *stack, const u16 *functions, size_t count,
			  bool in_callback);
int function_stack_finish(struct function_stack *stack, s64 cpu_ns);

#endif /* DPERF_TIMELINE_FUNCTION_STACK_H */
