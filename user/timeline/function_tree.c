// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "timeline/function_tree.h"

static bool has_root(struct function_tree *tree)
{
	return tree->nodes.count || array_add(&tree->nodes);
}

int function_tree_descend(struct function_tree *tree, u32 caller, u32 function)
{
	struct function_node *node, *parent;

	if (!has_root(tree))
		return -ENOMEM;
	for_each_callee(callee, tree, caller) {
		if (tree->nodes.at[callee].function == function)
			return callee;
	}
	if (caller && (tree->nodes.at[caller].depth >= FUNCTION_MAX_DEPTH ||
		       tree->nodes.count >= FUNCTION_MAX_NODES))
		return caller;

	node = array_add(&tree->nodes);
	if (!node)
		return -ENOMEM;
	parent = &tree->nodes.at[caller];
	node->function = function;
	node->parent = caller;
	node->sibling = parent->child;
	node->depth = parent->depth + 1;
	parent->child = node - tree->nodes.at;
	return parent->child;
}

static int add_node(struct function_tree *tree, u32 to, bool counts_calls,
		    const struct function_tree *from, u32 top, double share, const u32 *rename)
{
	int err = 0;

	for (int part = 0; part < PART_COUNT; part++) {
		struct function_cost cost = from->nodes.at[top].parts[part];

		cost.calls *= counts_calls;
		function_cost_add(&tree->nodes.at[to].parts[part], &cost, share);
	}
	for_each_callee(callee, from, top) {
		u32 function = from->nodes.at[callee].function;
		int node = to;

		/* The compiler splits f() into f() and f.part.0(), which get one name. */
		if (!rename || !top || function == from->nodes.at[top].function ||
		    rename[function] != tree->nodes.at[to].function)
			node = function_tree_descend(tree, to, rename ? rename[function] : function);
		err = node < 0 ? node : add_node(tree, node, (u32)node != to, from, callee, share,
						 rename);
		if (err)
			break;
	}
	return err;
}

int function_tree_add(struct function_tree *tree, u32 under, const struct function_tree *from,
		      u32 top, double share, const u32 *rename)
{
	if (!from->nodes.count)
		return 0;
	return has_root(tree) ? add_node(tree, under, true, from, top, share, rename) : -ENOMEM;
}

struct function_cost function_tree_total(const struct function_tree *tree, u32 top,
					 enum function_part part)
{
	struct function_cost total = {};

	if (tree->nodes.count)
		total = tree->nodes.at[top].parts[part];
	for_each_callee(callee, tree, top) {
		struct function_cost below = function_tree_total(tree, callee, part);

		function_cost_add(&total, &below, 1);
	}
	return total;
}
