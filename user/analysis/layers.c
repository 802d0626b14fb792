// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/fit/series.h"
#include "analysis/result.h"
#include "analysis/units.h"

const char *const cpu_layer_names[DPERF_LAYER_COUNT] = {
	[DPERF_LAYER_SYSCALL]		= "syscall",
	[DPERF_LAYER_FILESYSTEM]	= "filesystem",
	[DPERF_LAYER_STACK]		= "stack",
	[DPERF_LAYER_BLOCK]		= "block",
	[DPERF_LAYER_IOSCHED]		= "iosched",
	[DPERF_LAYER_DRIVER]		= "driver",
	[DPERF_LAYER_COMPLETION]	= "completion",
	[DPERF_LAYER_WAKEUP]		= "wakeup",
};

void repeat_add_layers(struct repeat *repeat, const struct layer_time *time)
{
	const struct function_tree *tree = time->tree;

	if (!tree) {
		repeat->layers_lost = true;
		return;
	}
	for_each_callee(node, tree, 0)
		repeat->layer_ns[tree->nodes.at[node].function - FUNCTION_LAYER] +=
			time->share * function_tree_total(tree, node, PART_OWN).self_ns;
}

/* CPU time outside the driver belongs to no one request, so no filter can pick a part of it. */
double repeat_layer_transfers(const struct result *result, const struct repeat *repeat)
{
	if (!result->setup->layers || repeat->layers_lost || filter_is_set(&result->filter))
		return 0;
	return result->has_workload ? repeat->transfers : repeat->requests;
}

double repeat_layers_ns(const struct repeat *repeat)
{
	double sum = 0;

	for_each_layer(layer)
		sum += repeat->layer_ns[layer];
	return sum;
}

/* Of one point of a sweep, or of all transfers if that is NULL. */
static struct layers layers_of(const struct result *result, const struct sweep_point *point)
{
	struct layers layers = {};
	double transfers = 0;

	array_for_each(repeat, &result->repeats) {
		double count = repeat_layer_transfers(result, repeat);

		/* A slice of a trace may have no request, and still have worked for later ones. */
		if (repeat->layers_lost || (result->has_workload && !count) ||
		    (point && !point_equal(point, &result->setup->sweep.points.at[repeat->point])))
			continue;
		transfers += count;
		for_each_layer(layer)
			layers.ns[layer] += repeat->layer_ns[layer];
	}
	for_each_layer(layer) {
		layers.ns[layer] = quotient(fmax(layers.ns[layer], 0), transfers);
		layers.total_ns += layers.ns[layer];
	}
	for_each_layer(layer)
		layers.shares[layer] = quotient(layers.ns[layer], layers.total_ns);
	return layers;
}

int layers_finish(struct result *result)
{
	result->layers = layers_of(result, NULL);
	array_for_each(point, &result->sweep.points)
		point->layers = layers_of(result, &point->point);
	if (!result->setup->layers || !isnan(result->layers.total_ns))
		return 0;
	return outcome_warn(&result->notes, "no_layers", "CPU by layer is not known, since %s.",
			    filter_is_set(&result->filter) ?
			    "it cannot be had for a part of the I/O. Report without the filter" :
			    result->lost_events ? "events were lost. Try a larger --ring-size" :
						  "there was no request to divide it by");
}

void layers_conclude(FILE *out, const struct result *result)
{
	const struct layers *layers = &result->layers;
	enum dperf_layer most = 0;

	for_each_layer(layer) {
		if (layers->ns[layer] > layers->ns[most])
			most = layer;
	}
	if (layers->total_ns > 0)
		fprintf(out, " The dearest layer is %s, with %s of all CPU; the driver has %s.",
			cpu_layer_names[most], units_percent(layers->shares[most]).text,
			units_percent(layers->shares[DPERF_LAYER_DRIVER]).text);
}
