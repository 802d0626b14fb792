/* SPDX-License-Identifier: GPL-2.0-only */
/* Time by function and by the chain of its callers. Both tracing and sampling fill one. */
#ifndef DPERF_TIMELINE_FUNCTION_TREE_H
#define DPERF_TIMELINE_FUNCTION_TREE_H

#include "system/array.h"
#include "uapi/event.h"

/* A call that would go deeper, or need one more node, counts as its caller's own time. */
#define FUNCTION_MAX_DEPTH	48
#define FUNCTION_MAX_NODES	8192

/* A function is its id in the capture, or one of these. */
enum pseudo_function {
	/* The root's children: the kinds of a driver's activity. */
	FUNCTION_SUBMIT = DPERF_MAX_FUNCTIONS,
	FUNCTION_WORKER,
	FUNCTION_IRQ,
	FUNCTION_COMPLETE,
	FUNCTION_POLL,
	/* With --layers, these are in their place: one for each of enum dperf_layer. */
	FUNCTION_LAYER,
	FUNCTION_LAST_ROOT = FUNCTION_LAYER + DPERF_LAYER_COUNT - 1,
	/* Code that ran with interrupts off, where a timer cannot sample. */
	FUNCTION_MASKED,
	/* What the analysis calls an activity's time that no function has. */
	FUNCTION_OUTSIDE,
	FUNCTION_UNSAMPLED,
	/* One whose name is not in the capture. */
	FUNCTION_UNKNOWN,
	FUNCTION_COUNT
};

enum function_part {
	PART_OWN,		/* driver CPU */
	PART_UPPER,		/* after a completion: the upper layers' callbacks, and the wake-up */
	PART_OPEN,		/* the timeline's own: not yet known to be either */
	PART_COUNT
};

struct function_cost {
	double calls, self_ns, samples;
};

struct function_node {
	u32 function;
	u32 parent, child, sibling;	/* indices; 0 is the root, which is nobody's child */
	u32 depth;
	struct function_cost parts[PART_COUNT];
};

/* All zeroes is an empty one. */
struct function_tree {
	ARRAY(struct function_node) nodes;
};

#define for_each_callee(index, tree, caller)						\
	for (u32 index = (tree)->nodes.count ? (tree)->nodes.at[caller].child : 0; index;	\
	     index = (tree)->nodes.at[index].sibling)

/* Finds or adds the node of a call. That is @caller itself at the limits, and -ENOMEM. */
int function_tree_descend(struct function_tree *tree, u32 caller, u32 function);
/*
 * Adds @share of node @top of @from, and of all below it, to node @under. With
 * @rename, each function of @from becomes its element of that array.
 */
int function_tree_add(struct function_tree *tree, u32 under, const struct function_tree *from,
		      u32 top, double share, const u32 *rename);
/* The sum over a node and all below it. */
struct function_cost function_tree_total(const struct function_tree *tree, u32 top,
					 enum function_part part);

static inline void function_cost_add(struct function_cost *sum, const struct function_cost *cost,
				     double share)
{
	sum->calls += cost->calls * share;
	sum->self_ns += cost->self_ns * share;
	sum->samples += cost->samples * share;
}

static inline void function_tree_free(struct function_tree *tree)
{
	array_free(&tree->nodes);
}

#endif /* DPERF_TIMELINE_FUNCTION_TREE_H */
