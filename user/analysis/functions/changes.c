// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/functions/changes.h"
#include "analysis/units.h"
#include "system/error.h"
#include "system/text.h"

/*
 * Repeats cannot show what differs from one capture to the next, such as the
 * tracer's calibration, which each call carries. So no interval is tighter than
 * this share of the stages or layers that the function runs in, plus so much
 * for each call.
 */
#define RESOLUTION_SHARE	0.01
#define RESOLUTION_NS_PER_CALL	2

/* Independent estimates of one side's time per request: its captures, or the batches of one. */
struct side_trees {
	ARRAY(struct function_tree) estimates;
	struct function_tree mean;
};

static void side_trees_free(struct side_trees *side)
{
	array_for_each(tree, &side->estimates)
		function_tree_free(tree);
	array_free(&side->estimates);
	function_tree_free(&side->mean);
}

static int renaming_fill(struct function_changes *changes, const struct profile *profile,
			 u32 *renaming)
{
	array_for_each(name, &profile->names.list) {
		int index = function_names_find(&changes->names, name->name, name->module);

		if (index < 0)
			return index;
		renaming[name - profile->names.list.at] = index;
	}
	return 0;
}

static int estimates_add(struct side_trees *side, const struct profile *profile, bool pooled,
			 const u32 *renaming)
{
	struct function_tree sum __cleanup(function_tree_free) = {};
	int batches = 0;

	for (size_t batch = 0; batch < ESTIMATE_BATCHES; batch++) {
		int added = profile_batch_add(profile, batch, &sum, 1, renaming);

		if (added < 0)
			return added;
		batches += added;
		if (!batches || (pooled && batch + 1 < ESTIMATE_BATCHES))
			continue;
		if (!array_add(&side->estimates) ||
		    function_tree_add(&side->estimates.at[side->estimates.count - 1], 0, &sum, 0,
				      1.0 / batches, NULL))
			return -ENOMEM;
		sum.nodes.count = 0;
		batches = 0;
	}
	return 0;
}

static int side_gather(struct function_changes *changes, struct side_trees *side,
		       const struct profile_pool *pool, double *mapping_ns)
{
	u32 *renaming __autofree = function_renaming_new();
	int err = renaming ? 0 : error_nomem();

	for (size_t i = 0; !err && i < pool->count; i++) {
		*mapping_ns += pool->at[i]->mapping_ns / pool->count;
		err = renaming_fill(changes, pool->at[i], renaming) ?:
		      estimates_add(side, pool->at[i], pool->count > 1, renaming);
	}
	return err;
}

static struct function_cost function_sum(const struct function_tree *tree, u32 function)
{
	struct function_cost sum = {};

	for (size_t node = 1; node < tree->nodes.count; node++) {
		if (tree->nodes.at[node].function == function)
			function_cost_add(&sum, &tree->nodes.at[node].parts[PART_OWN], 1);
	}
	return sum;
}

static bool runs_below(const struct function_tree *tree, u32 top, u32 function)
{
	for_each_callee(callee, tree, top) {
		if (runs_below(tree, callee, function))
			return true;
	}
	return tree->nodes.at[top].function == function;
}

/* The time of the stages or layers that the function runs in. */
static double surrounding_ns(const struct function_tree *tree, u32 function)
{
	double ns = 0;

	for_each_callee(root, tree, 0) {
		if (runs_below(tree, root, function))
			ns += function_tree_total(tree, root, PART_OWN).self_ns;
	}
	return ns;
}

static int function_estimate(const struct side_trees *side, u32 function, struct estimate *estimate)
{
	struct sample *samples __autofree = calloc(side->estimates.count, sizeof(*samples));

	if (!samples)
		return error_nomem();
	for (size_t i = 0; i < side->estimates.count; i++)
		samples[i] = (struct sample) {
			function_sum(&side->estimates.at[i], function).self_ns, 1
		};
	*estimate = estimate_mean(samples, side->estimates.count);
	return 0;
}

static int change_add(struct function_changes *changes, const struct side_trees sides[2],
		      u32 function)
{
	struct function_change change = { .name = function_name_of(&changes->names, function) };
	struct estimate estimates[2];
	bool seen[2];

	for (int i = 0; i < 2; i++) {
		struct function_cost mean = function_sum(&sides[i].mean, function);

		seen[i] = mean.self_ns || mean.calls;
		change.ns[i] = fmax(mean.self_ns, 0);
		change.calls[i] = mean.calls;
	}
	if (!seen[0] && !seen[1])
		return 0;
	if (function_estimate(&sides[0], function, &estimates[0]) ||
	    function_estimate(&sides[1], function, &estimates[1]) || !array_add(&changes->list))
		return -ENOMEM;

	change.fate = !seen[0] ? "new" : !seen[1] ? "gone" : NULL;
	change.delta_ns = change.ns[1] - change.ns[0];
	change.ci95_ns = min(estimates[0].batches, estimates[1].batches) < 2 ? NAN :
			 fmax(estimate_gap_ci95(&estimates[0], 1, &estimates[1], 1, 1),
			      RESOLUTION_SHARE * surrounding_ns(&sides[0].mean, function) +
			      RESOLUTION_NS_PER_CALL * fmin(change.calls[0], change.calls[1]));
	change.clear = fabs(change.delta_ns) > change.ci95_ns;
	changes->list.at[changes->list.count - 1] = change;
	return 0;
}

static int change_compare(const void *left, const void *right)
{
	const struct function_change *a = left, *b = right;

	if (fabs(a->delta_ns) != fabs(b->delta_ns))
		return fabs(a->delta_ns) < fabs(b->delta_ns) ? 1 : -1;
	return strcmp(a->name.name, b->name.name);
}

/* Both means get the nodes of @both first, so that a node has one index in all three. */
static int means_make(struct side_trees sides[2], struct function_tree *both)
{
	int err = 0;

	for (int i = 0; i < 2; i++) {
		array_for_each(tree, &sides[i].estimates)
			err = err ?: function_tree_add(both, 0, tree, 0,
						       1.0 / sides[i].estimates.count, NULL);
	}
	for (int i = 0; !err && i < 2; i++) {
		if (!array_reserve(&sides[i].mean.nodes, both->nodes.count))
			return -ENOMEM;
		array_for_each(node, &both->nodes) {
			struct function_node *copy = array_add(&sides[i].mean.nodes);

			*copy = *node;
			memset(copy->parts, 0, sizeof(copy->parts));
		}
		array_for_each(tree, &sides[i].estimates)
			err = err ?: function_tree_add(&sides[i].mean, 0, tree, 0,
						       1.0 / sides[i].estimates.count, NULL);
	}
	return err;
}

static int lines_make(struct function_changes *changes, const struct side_trees sides[2],
		      const struct function_tree *both)
{
	struct function_lines lines = {};
	int err = function_lines_make(&lines, both, PART_OWN, &changes->names);

	if (!err && !array_reserve(&changes->lines, lines.list.count))
		err = -ENOMEM;
	for (size_t n = 0; !err && n < lines.list.count; n++) {
		const struct function_line *line = &lines.list.at[n];
		struct function_change_line *to = array_add(&changes->lines);

		*to = (struct function_change_line) { .name = line->name, .depth = line->depth };
		for (int i = 0; i < 2; i++) {
			const struct function_tree *mean = &sides[i].mean;

			to->self_ns[i] = fmax(mean->nodes.at[line->node].parts[PART_OWN].self_ns, 0);
			to->total_ns[i] = fmax(function_tree_total(mean, line->node, PART_OWN).self_ns,
					       0);
		}
	}
	array_free(&lines.list);
	return err;
}

/* The largest clear change that has the sign of @sign, or NULL. */
static const struct function_change *largest(const struct function_changes *changes, double sign)
{
	array_for_each(change, &changes->list)
		if (change->clear && change->delta_ns * sign >= 0)
			return change;
	return NULL;
}

static void change_say(struct function_changes *changes, const struct function_change *change,
		       const char *how)
{
	char part[512];

	snprintf(part, sizeof(part), "The function that %s most is %.320s%s: %s %s per request.", how,
		 change->name.name,
		 !change->fate ? "" : change->delta_ns > 0 ? ", which is new" : ", which is gone",
		 units_time(fabs(change->delta_ns)).text, change->delta_ns > 0 ? "more" : "less");
	string_append(changes->sentence, sizeof(changes->sentence), " ", part);
}

/* A rise is explained by what rose, and a fall by what fell. @sign is 0 if there is neither. */
static void sentence_write(struct function_changes *changes, double sign, double resolution_ns)
{
	const struct function_change *top = changes->top, *cause = largest(changes, sign);
	double mapping = changes->mapping_ns[1] - changes->mapping_ns[0];
	char part[128];

	if (cause)
		change_say(changes, cause, cause == top ? "changed" : sign > 0 ? "rose" : "fell");
	else
		sprintf(changes->sentence, "No one function explains the %s.",
			sign > 0 ? "rise" : "fall");
	if (cause != top)
		change_say(changes, top, sign > 0 ? "fell" : "rose");
	snprintf(part, sizeof(part), "DMA mapping in all takes %s %s.",
		 units_time(fabs(mapping)).text, mapping > 0 ? "more" : "less");
	if (fabs(mapping) > fmax(resolution_ns, top->ci95_ns))
		string_append(changes->sentence, sizeof(changes->sentence), " ", part);
}

static int changes_find(struct function_changes *changes, struct side_trees sides[2], bool rose)
{
	struct function_tree both __cleanup(function_tree_free) = {};
	int err = means_make(sides, &both) ?: lines_make(changes, sides, &both);
	double driver_ns = function_tree_total(&sides[0].mean, 0, PART_OWN).self_ns;
	double delta_ns = function_tree_total(&sides[1].mean, 0, PART_OWN).self_ns - driver_ns;
	double resolution_ns = RESOLUTION_SHARE * driver_ns;

	for (u32 function = 0; !err && function < FUNCTION_COUNT; function++) {
		if (function < changes->names.list.count || function > FUNCTION_LAST_ROOT)
			err = change_add(changes, sides, function);
	}
	if (changes->list.count)
		qsort(changes->list.at, changes->list.count, sizeof(*changes->list.at),
		      change_compare);
	changes->top = largest(changes, 0);
	if (changes->top)
		sentence_write(changes, rose ? 1 : fabs(delta_ns) > resolution_ns ? delta_ns : 0,
			       resolution_ns);
	changes->measured = !err;
	return err;
}

int function_changes_make(struct function_changes *changes, const struct profile_pool sides[2],
			  bool rose)
{
	struct side_trees trees[2] = {};
	int err = side_gather(changes, &trees[0], &sides[0], &changes->mapping_ns[0]) ?:
		  side_gather(changes, &trees[1], &sides[1], &changes->mapping_ns[1]);

	if (!err && trees[0].estimates.count && trees[1].estimates.count)
		err = changes_find(changes, trees, rose);
	side_trees_free(&trees[0]);
	side_trees_free(&trees[1]);
	return err;
}

void function_changes_free(struct function_changes *changes)
{
	function_names_free(&changes->names);
	array_free(&changes->list);
	array_free(&changes->lines);
}
