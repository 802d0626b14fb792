/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions that one context is in, and the tree that they leave behind.
 *
 * Every @cpu_ns is the context's own clock: its CPU time so far, less the probes'
 * and that of whatever interrupted it. So the self times add up to what the
 * context costs. Functions that return an int can fail with -ENOMEM.
 */
#ifndef DPERF_TIMELINE_CPU_FUNCTION_STACK_H
#define DPERF_TIMELINE_CPU_FUNCTION_STACK_H

#include "timeline/function_tree.h"

struct function_stack {
	struct function_tree tree;	/* its root is the context */
	s64 clock_ns;			/* up to which the time has been given out */
	enum function_part part;
	unsigned int completion_depth;	/* of the function that completed a request */
	unsigned int depth;
	struct function_frame {
		u32 function, node;
		u8 level;		/* task, softirq or hard interrupt */
		bool tail;		/* it returns together with its caller */
	} frames[FUNCTION_MAX_DEPTH];
};

/* Starts a new context, and keeps the memory of the last. */
void function_stack_reset(struct function_stack *stack);
int function_stack_enter(struct function_stack *stack, s64 cpu_ns, u32 function, u8 level,
			 bool tail);
int function_stack_exit(struct function_stack *stack, s64 cpu_ns, u32 function);
/* The upper layers' callbacks begin or end. Without @sees_end, only the beginning is told. */
int function_stack_callback(struct function_stack *stack, s64 cpu_ns, bool begins, bool sees_end);
/* @functions are the callers first. @in_callback: it is within the block layer's completion. */
int function_stack_sample(struct function_stack *stack, const u16 *functions, size_t count,
			  bool in_callback);
int function_stack_finish(struct function_stack *stack, s64 cpu_ns);

#endif /* DPERF_TIMELINE_CPU_FUNCTION_STACK_H */
