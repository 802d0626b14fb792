// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/breakdown.h"
#include "analysis/functions/profile.h"
#include "system/error.h"
#include "system/text.h"

#define NORMAL_975 1.96

/* The DMA API. What IOMMUs and bounce buffers cost lies below these. */
static const char *const mappers[] = {
	"dma_map_*", "__dma_map_*", "dma_unmap_*", "dma_sync_*", "dma_iova_*", "blk_rq_dma_*map*",
	"iommu_dma_*map*", "swiotlb_*", NULL
};

int profile_init(struct profile *profile, const struct meta *meta)
{
	size_t cells = max_t(size_t, meta->setup.sweep.points.count, 1) * ESTIMATE_BATCHES;

	*profile = (struct profile) {
		.meta = meta, .method = meta->setup.functions, .mapping_ns = NAN,
	};
	if (!profile->method)
		return 0;
	profile->renaming = function_renaming_new();
	if (!profile->renaming || !array_reserve(&profile->cells, cells))
		return error_nomem();
	memset(profile->cells.at, 0, cells * sizeof(*profile->cells.at));
	profile->cells.count = cells;

	for (size_t id = 0; id < min_t(size_t, meta->functions.count, DPERF_MAX_FUNCTIONS); id++) {
		const char *symbol = meta->functions.at[id];
		int index = symbol ? function_names_find(&profile->names, symbol, NULL) :
				     FUNCTION_UNKNOWN;

		if (index < 0)
			return index;
		profile->renaming[id] = index;
	}
	array_for_each(window, &meta->windows)
		profile->nr_repeats = max_t(size_t, profile->nr_repeats, window->repeat + 1ULL);
	return 0;
}

static struct profile_cell *cell_at(const struct profile *profile, const struct window *window,
				    size_t batch)
{
	size_t first = (size_t)window->point * ESTIMATE_BATCHES;

	return &profile->cells.at[(first < profile->cells.count ? first : 0) +
				  min_t(size_t, batch, ESTIMATE_BATCHES - 1)];
}

static struct profile_cell *window_cell(const struct profile *profile, const struct window *window)
{
	return cell_at(profile, window, estimate_batch_of(window->repeat, profile->nr_repeats));
}

static int cell_move(struct profile_cell *to, struct profile_cell *from)
{
	int err = function_tree_add(&to->tree, 0, &from->tree, 0, 1, NULL);

	to->requests += from->requests;
	function_tree_free(&from->tree);
	*from = (struct profile_cell) {};
	return err;
}

/*
 * A capture that is one window has no repeats, and its requests may all come in
 * one burst. So they are batched by their order, not by time. They fill runs of
 * one length, and when all runs are full, each two neighbours become one.
 */
static struct profile_cell *run_next(struct profile_runs *runs)
{
	if (runs->requests >> runs->shift == PROFILE_RUNS) {
		for (size_t i = 1; i < PROFILE_RUNS; i++) {
			if (cell_move(&runs->at[i / 2], &runs->at[i]))
				return NULL;
		}
		runs->shift++;
	}
	return &runs->at[runs->requests++ >> runs->shift];
}

/* From the last backwards: that run may be short, and so gets the batch that has the most runs. */
static int runs_batch(struct profile *profile)
{
	struct profile_runs *runs = &profile->runs;
	size_t used = runs->requests ? ((runs->requests - 1) >> runs->shift) + 1 : 0;
	int err = 0;

	for (size_t i = 0; !err && i < used; i++)
		err = cell_move(cell_at(profile, profile->meta->windows.at,
					ESTIMATE_BATCHES - 1 - estimate_batch_of(i, used)),
				&runs->at[used - 1 - i]);
	return err;
}

int profile_add(struct profile *profile, const struct request *request)
{
	const struct meta *meta = profile->meta;
	struct profile_cell *cell;

	if (!profile->method)
		return 0;
	cell = meta->windows.count == 1 ? run_next(&profile->runs) :
					  window_cell(profile, &meta->windows.at[request->window]);
	if (!cell)
		return -ENOMEM;
	cell->requests++;
	if (meta->setup.layers)
		return 0;
	return function_tree_add(&cell->tree, 0, request->functions, 0, 1, profile->renaming);
}

int profile_add_layers(struct profile *profile, const struct layer_time *time)
{
	const struct meta *meta = profile->meta;
	struct profile_runs *runs = &profile->runs;
	struct profile_cell *cell;

	if (!profile->method || !time->tree)
		return 0;
	cell = meta->windows.count == 1 ? &runs->at[((runs->requests ?: 1) - 1) >> runs->shift] :
					  window_cell(profile, &meta->windows.at[time->window]);
	return function_tree_add(&cell->tree, 0, time->tree, 0, time->share, profile->renaming);
}

static void spread_below(struct function_tree *tree, u32 caller, enum function_part part,
			 double ns_per_sample)
{
	struct function_cost *cost = &tree->nodes.at[caller].parts[part];

	cost->self_ns = cost->samples * ns_per_sample;
	for_each_callee(callee, tree, caller)
		spread_below(tree, callee, part, ns_per_sample);
}

/*
 * An activity's time is known exactly, and samples only say how to divide it.
 * Whatever is then left to the activity itself gets a node with a name.
 */
static int activity_divide(struct function_tree *tree, u32 activity, enum function_part part,
			   bool sampled)
{
	struct function_cost total = function_tree_total(tree, activity, part), rest;
	int node;

	if (total.samples)
		spread_below(tree, activity, part, total.self_ns / total.samples);
	rest = tree->nodes.at[activity].parts[part];
	if (!rest.self_ns)
		return 0;
	node = function_tree_descend(tree, activity, sampled && !total.samples ?
				     FUNCTION_UNSAMPLED : FUNCTION_OUTSIDE);
	if (node < 0)
		return node;
	tree->nodes.at[activity].parts[part] = (struct function_cost) {};
	function_cost_add(&tree->nodes.at[node].parts[part], &rest, 1);
	return 0;
}

static int tree_divide(struct function_tree *tree, bool sampled)
{
	int err = 0;

	for_each_callee(activity, tree, 0)
		err = err ?: activity_divide(tree, activity, PART_OWN, sampled) ?:
		      activity_divide(tree, activity, PART_UPPER, sampled);
	return err;
}

int profile_batch_add(const struct profile *profile, size_t batch, struct function_tree *tree,
		      double share, const u32 *renaming)
{
	size_t points = profile->cells.count / ESTIMATE_BATCHES, used = 0;
	int err = 0;

	for (size_t point = 0; point < points; point++) {
		const struct profile_cell *cells = &profile->cells.at[point * ESTIMATE_BATCHES];
		bool any = false;

		for (size_t i = 0; i < ESTIMATE_BATCHES; i++)
			any |= cells[i].requests > 0;
		if (any && !cells[batch].requests)
			return 0;
		used += any;
	}
	for (size_t i = batch; !err && i < profile->cells.count; i += ESTIMATE_BATCHES) {
		const struct profile_cell *cell = &profile->cells.at[i];

		if (cell->requests)
			err = function_tree_add(tree, 0, &cell->tree, 0,
						share / used / cell->requests, renaming);
	}
	return err ?: used > 0;
}

static u32 function_node_kind(const struct function_tree *tree, u32 node)
{
	while (tree->nodes.at[node].parent)
		node = tree->nodes.at[node].parent;
	return tree->nodes.at[node].function;
}

static struct function_figure *figure_get(struct profile *profile, u32 function, u32 kind)
{
	struct function_figure *added;

	array_for_each(figure, &profile->functions) {
		if (figure->function == function && figure->kind == kind)
			return figure;
	}
	added = array_add(&profile->functions);
	if (added)
		*added = (struct function_figure) {
			.name = function_name_of(&profile->names, function),
			.activity = function_name_of(&profile->names, kind).name,
			.function = function, .kind = kind,
		};
	return added;
}

static bool is_mapper(const struct profile *profile, u32 function)
{
	return text_matches(function_name_of(&profile->names, function).name, mappers);
}

/* A function that is among its own callers has its total counted there. So has a mapper's. */
static int figures_add(struct profile *profile, const struct function_tree *tree,
		       const struct function_line *line)
{
	const struct function_node *node = &tree->nodes.at[line->node];
	struct function_figure *figure = figure_get(profile, node->function,
						    function_node_kind(tree, line->node));
	bool recursive = false, maps = is_mapper(profile, node->function);

	if (!figure)
		return -ENOMEM;
	for (u32 caller = node->parent; caller; caller = tree->nodes.at[caller].parent) {
		recursive |= tree->nodes.at[caller].function == node->function;
		maps = maps && !is_mapper(profile, tree->nodes.at[caller].function);
	}
	figure->calls += line->calls;
	figure->self_ns += line->self_ns;
	figure->total_ns += recursive ? 0 : line->total_ns;
	profile->mapping_ns += maps ? line->total_ns : 0;
	if (node->function == FUNCTION_MASKED || node->function == FUNCTION_UNSAMPLED)
		profile->unseen_share += line->share;
	return 0;
}

double function_self_sum(const struct function_tree *tree, const struct function_figure *figure)
{
	double sum = 0;

	for (u32 node = 1; node < tree->nodes.count; node++) {
		if (tree->nodes.at[node].function == figure->function &&
		    function_node_kind(tree, node) == figure->kind)
			sum += tree->nodes.at[node].parts[PART_OWN].self_ns;
	}
	return sum;
}

/* Agresti and Coull's interval for a share of its activity's samples. */
static double sampled_ci95(const struct function_tree *tree, double requests,
			   const struct function_figure *figure)
{
	for_each_callee(activity, tree, 0) {
		struct function_cost total = function_tree_total(tree, activity, PART_OWN);
		double count = total.samples * requests, share;

		if (tree->nodes.at[activity].function != figure->kind || !count)
			continue;
		share = (figure->self_ns / total.self_ns * count + 2) / (count + 4);
		return total.self_ns * NORMAL_975 * sqrt(share * (1 - share) / (count + 4));
	}
	return NAN;
}

static double traced_ci95(const struct profile *profile, const struct function_figure *figure)
{
	struct sample samples[ESTIMATE_BATCHES] = {};
	struct estimate estimate;

	for (size_t i = 0; i < profile->cells.count; i++) {
		samples[i % ESTIMATE_BATCHES].sum += function_self_sum(&profile->cells.at[i].tree, figure);
		samples[i % ESTIMATE_BATCHES].weight += profile->cells.at[i].requests;
	}
	estimate = estimate_mean(samples, ESTIMATE_BATCHES);
	return estimate_ci95(&estimate);
}

static int figure_compare(const void *left, const void *right)
{
	const struct function_figure *a = left, *b = right;

	if (a->self_ns != b->self_ns)
		return a->self_ns < b->self_ns ? 1 : -1;
	return strcmp(a->name.name, b->name.name) ?: (int)(a->kind - b->kind);
}

static int figures_make(struct profile *profile, const struct function_tree *tree, double requests)
{
	bool sampled = profile->method != FUNCTIONS_TRACE;
	int err = 0;

	profile->mapping_ns = 0;
	array_for_each(line, &profile->own.list) {
		if (sampled)
			line->calls = NAN;
		if (line->depth)
			err = err ?: figures_add(profile, tree, line);
	}
	array_for_each(line, &profile->upper.list)
		line->calls = sampled ? NAN : line->calls;
	array_for_each(figure, &profile->functions)
		figure->self_ci95_ns = sampled ? sampled_ci95(tree, requests, figure) :
						 traced_ci95(profile, figure);
	/* Mapping is often done with interrupts off, so any part that was not seen may be that. */
	if (profile->unseen_share > 0)
		profile->mapping_ns = NAN;
	if (profile->functions.count)
		qsort(profile->functions.at, profile->functions.count,
		      sizeof(*profile->functions.at), figure_compare);
	return err;
}

int profile_finish(struct profile *profile)
{
	struct function_tree tree __cleanup(function_tree_free) = {};
	bool sampled = profile->method != FUNCTIONS_TRACE;
	double requests = 0;
	int err = runs_batch(profile);

	array_for_each(cell, &profile->cells)
		requests += cell->requests;
	if (err || !requests)
		return err;
	array_for_each(window, &profile->meta->windows)
		window_cell(profile, window)->transfers += window->transfers;
	array_for_each(cell, &profile->cells)
		err = err ?: function_tree_add(&tree, 0, &cell->tree, 0, 1 / requests, NULL) ?:
		      tree_divide(&cell->tree, sampled);
	err = err ?: tree_divide(&tree, sampled);

	profile->own_ns = function_tree_total(&tree, 0, PART_OWN).self_ns;
	profile->upper_ns = function_tree_total(&tree, 0, PART_UPPER).self_ns;
	profile->samples = sampled ? function_tree_total(&tree, 0, PART_OWN).samples * requests : NAN;
	err = err ?: function_lines_make(&profile->own, &tree, PART_OWN, &profile->names) ?:
	      function_lines_make(&profile->upper, &tree, PART_UPPER, &profile->names) ?:
	      figures_make(profile, &tree, requests) ?: function_fits_make(profile);
	profile_note_write(profile);
	return err;
}

void profile_free(struct profile *profile)
{
	array_for_each(cell, &profile->cells)
		function_tree_free(&cell->tree);
	array_free(&profile->cells);
	for (size_t i = 0; i < PROFILE_RUNS; i++)
		function_tree_free(&profile->runs.at[i].tree);
	array_free(&profile->functions);
	array_free(&profile->own.list);
	array_free(&profile->upper.list);
	array_free(&profile->fits);
	function_names_free(&profile->names);
	free(profile->renaming);
}
