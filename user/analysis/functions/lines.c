// SPDX-License-Identifier: GPL-2.0-only
/* A call tree as a list, in the order in which it is printed and drawn. */
#include "analysis/breakdown.h"
#include "analysis/functions/profile.h"
#include "system/error.h"

struct lister {
	struct function_lines *lines;
	const struct function_tree *tree;
	const struct function_names *names;
	enum function_part part;
	struct function_cost *totals;	/* by node */
};

/* Activities come in the order of a request's life, and functions by their time. */
static int node_compare(const void *left, const void *right, void *context)
{
	const struct lister *lister = context;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;
	const struct function_node *nodes = lister->tree->nodes.at;

	if (nodes[a].parent && lister->totals[a].self_ns != lister->totals[b].self_ns)
		return lister->totals[a].self_ns < lister->totals[b].self_ns ? 1 : -1;
	return (int)nodes[a].function - (int)nodes[b].function;
}

static int list_callees(struct lister *lister, u32 caller)
{
	ARRAY(u32) callees = {};
	int err = 0;

	for_each_callee(callee, lister->tree, caller) {
		if (!lister->totals[callee].self_ns && !lister->totals[callee].calls)
			continue;
		if (!array_add(&callees))
			err = -ENOMEM;
		else
			callees.at[callees.count - 1] = callee;
	}
	if (callees.count)
		qsort_r(callees.at, callees.count, sizeof(*callees.at), node_compare, lister);
	for (size_t i = 0; !err && i < callees.count; i++) {
		const struct function_node *node = &lister->tree->nodes.at[callees.at[i]];
		struct function_line *line = array_add(&lister->lines->list);
		double total_ns = lister->totals[callees.at[i]].self_ns;

		if (line)
			*line = (struct function_line) {
				.name = function_name_of(lister->names, node->function),
				.node = callees.at[i],
				.depth = node->depth - 1,
				.calls = node->function < DPERF_MAX_FUNCTIONS ?
					 node->parts[lister->part].calls : NAN,
				.self_ns = fmax(node->parts[lister->part].self_ns, 0),
				.total_ns = total_ns,
				.share = quotient(total_ns, lister->totals[0].self_ns),
			};
		err = line ? list_callees(lister, callees.at[i]) : -ENOMEM;
	}
	array_free(&callees);
	return err;
}

int function_lines_make(struct function_lines *lines, const struct function_tree *tree,
			enum function_part part, const struct function_names *names)
{
	struct function_cost *totals __autofree = calloc(tree->nodes.count + 1, sizeof(*totals));
	struct lister lister = { lines, tree, names, part, totals };

	if (!totals)
		return error_nomem();
	/* A node always comes after its caller. */
	for (size_t node = tree->nodes.count; node-- > 1;) {
		struct function_cost self = tree->nodes.at[node].parts[part];

		/* Where more was taken out for the probes than a tiny function took. */
		self.self_ns = fmax(self.self_ns, 0);
		function_cost_add(&totals[node], &self, 1);
		function_cost_add(&totals[tree->nodes.at[node].parent], &totals[node], 1);
	}
	return list_callees(&lister, 0);
}
