// SPDX-License-Identifier: GPL-2.0-only
#include "report/comparison.h"
#include "report/functions.h"
#include "report/json.h"

static void put_side(struct json_object *to, const struct comparison *comparison, size_t index)
{
	const struct side *side = &comparison->sides[index];
	const struct result *result = side->result;
	struct json_object *object;

	json_put_text(to, "name", side->name);
	json_put_text(to, "file", side->path);
	object = json_put_array(to, "files");
	array_for_each(capture, &comparison->captures)
		if (capture->side == index)
			json_put_text(object, NULL, capture->path);
	json_put_text(to, "verdict", side->verdict);
	json_put_text(to, "label", result->setup->label);
	json_put_text(to, "protocol", side->protocol ? protocol_names[side->protocol] : NULL);
	if (side->bystander) {
		object = json_put_object(to, "bystander");
		json_put_count(object, "pid", side->bystander->process.pid);
		json_put_text(object, "comm", side->bystander->process.comm);
		json_put_count(object, "irq_ns", side->bystander->irq_ns);
		json_put_number(object, "irq_ns_per_request", side->bystander_ns_per_request);
		json_put_number(object, "share", side->bystander_share);
	} else {
		json_put_null(to, "bystander");
	}
	json_put_environment(to, &result->setup->environment);
	json_put_breakdown(to, &result->all);
}

static void put_figure(struct json_object *to, const struct figure *figure)
{
	json_put_number(to, "value", figure->estimate.value);
	json_put_number(to, "ci95", figure->ci95);
	json_put_count(to, "batches", figure->estimate.batches);
	json_put_number(to, "ratio", figure->ratio);
	json_put_number(to, "ratio_low", figure->ratio_low);
	json_put_number(to, "ratio_high", figure->ratio_high);
	json_put_number(to, "delta", figure->delta);
	json_put_number(to, "delta_ci95", figure->delta_ci95);
	json_put_number(to, "probe_allowance", figure->allowance);
	json_put_text(to, "verdict", verdict_names[figure->verdict]);
}

static void put_row(struct json_object *to, const struct comparison *comparison,
		    const struct metric_row *row)
{
	struct json_object *array;

	json_put_text(to, "metric", metric_kinds[row->metric].key);
	if (row_has_stage(row))
		json_put_text(to, row->metric == METRIC_STAGE ? "stage" : "part",
			      stage_name(row->stage));
	if (row->metric == METRIC_LAYER)
		json_put_text(to, "layer", cpu_layer_names[row->layer]);
	if (row->fit && comparison->kind->fixed_work)
		json_put_text(to, "op", op_names[row->fit->series.op]);
	else if (row->fit || row->point)
		json_put_series(to, row->point ?: &row->fit->series);
	if (row->point)
		json_put_count(to, "bytes", row->point->bytes);
	array = json_put_array(to, "figures");
	for (size_t i = 0; i < comparison->count; i++)
		put_figure(json_put_object(array, NULL), &row->figures[i]);
}

/* Programs pick metrics by their place, so a new one goes to the end. */
static void put_rows(struct json_object *to, const struct comparison *comparison)
{
	static const enum metric order[METRIC_COUNT] = {
		METRIC_DRIVER_AND_CALLBACKS, METRIC_INTERRUPTS, METRIC_FIXED, METRIC_PER_PAGE,
		METRIC_STAGE, METRIC_REQUEST, METRIC_CALL, METRIC_ELAPSED, METRIC_RAW_DISK,
		METRIC_THROUGHPUT, METRIC_ACCOUNTED, METRIC_CPU, METRIC_UTILISATION,
		METRIC_CLOCKS_PER_BYTE, METRIC_CPU_PER_MB_S, METRIC_DRIVER_CPU, METRIC_DRIVER_PART,
		METRIC_SUBMIT_CALLS, METRIC_HARD_IRQ, METRIC_LAYER,
		METRIC_REGISTER_READS, METRIC_REGISTER_WRITES,
	};

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		array_for_each(row, &comparison->rows)
			if (row->metric == order[i])
				put_row(json_put_object(to, NULL), comparison, row);
}

static void put_difference(struct json_object *to, const struct comparison *comparison,
			   const struct difference *difference)
{
	struct json_object *values;

	json_put_text(to, "what", difference->key);
	if (difference->name)
		json_put_text(to, "name", difference->name);
	values = json_put_array(to, "values");
	for_each_side(i, comparison)
		json_put_text(values, NULL, *difference->values[i] ? difference->values[i] : NULL);
}

struct json_object *comparison_to_json(const struct comparison *comparison)
{
	struct json_object *to = json_document("compare", NULL, &comparison->notes);
	struct json_object *array, *others;

	json_put_text(to, "conclusion", comparison->conclusion);
	json_put_text(to, "kind", command_names[comparison->command]);
	json_put_text(to, "cpu_source", !comparison->kind->own_workload ? "driver" :
					cpu_source_names[comparison->cpu_source]);
	json_put_text(to, "intervals_from", comparison->between_captures ? "captures" : "repeats");
	json_put_text(to, "caveat", comparison->caveat);
	put_rows(json_put_array(to, "metrics"), comparison);
	array = json_put_array(to, "point_metrics");
	array_for_each(row, &comparison->point_rows)
		put_row(json_put_object(array, NULL), comparison, row);
	array = json_put_array(to, "differences");
	array_for_each(difference, &comparison->differences)
		put_difference(json_put_object(array, NULL), comparison, difference);
	array = json_put_array(to, "compared");
	others = json_put_array(to, "not_compared");
	array_for_each(aspect, &comparison->aspects)
		json_put_text(aspect->compared ? array : others, NULL, aspect->key);
	array = json_put_array(to, "captures");
	for_each_side(i, comparison)
		put_side(json_put_object(array, NULL), comparison, i);
	json_put_text(to, "layer_conclusion",
		      *comparison->layer_sentence ? comparison->layer_sentence : NULL);
	json_put_function_changes(to, &comparison->functions);
	json_put_text(to, "function_conclusion",
		      *comparison->functions.sentence ? comparison->functions.sentence : NULL);
	return to;
}

static void put_page_row(struct json_object *to, const struct comparison *comparison,
			 const struct metric_row *row)
{
	struct json_object *array = json_put_array(to, "figures");

	json_put_text(to, "metric", metric_kinds[row->metric].key);
	json_put_text(to, "title", row->title);
	json_put_text(to, "point", row->point ? row_point_name(comparison, row).text : NULL);
	json_put_text(to, "stage", row_has_stage(row) ? stage_name(row->stage) : NULL);
	json_put_text(to, "layer", row->metric == METRIC_LAYER ? cpu_layer_names[row->layer] : NULL);
	json_put_bool(to, "headline", row_is(row, METRIC_HEADLINE));
	for_each_side(i, comparison) {
		struct json_object *figure = json_put_object(array, NULL);

		put_figure(figure, &row->figures[i]);
		json_put_text(figure, "text", row_value(row, i).text);
		json_put_text(figure, "change", row_change(row, i).text);
		json_put_text(figure, "interval", row_change_interval(row, i).text);
	}
}

struct json_object *comparison_put_page(struct json_object *to, const struct comparison *comparison)
{
	struct json_object *result = json_put(to, "result", comparison_to_json(comparison));
	struct json_object *array = json_put_array(to, "rows");

	if (result)
		json_object_object_del(result, "point_metrics");
	json_put_bool(to, "cpu_only", comparison->cpu_only);
	array_for_each(row, &comparison->rows)
		if (!row->says_nothing && !row_is(row, METRIC_DETAIL))
			put_page_row(json_put_object(array, NULL), comparison, row);
	array = json_put_array(to, "point_rows");
	array_for_each(row, &comparison->point_rows)
		if (row_is(row, METRIC_TOTAL) || (row->metric == METRIC_LAYER && !row->says_nothing))
			put_page_row(json_put_object(array, NULL), comparison, row);
	array = json_put_array(to, "differences");
	array_for_each(difference, &comparison->differences) {
		struct json_object *object = json_put_object(array, NULL);
		char title[128];

		snprintf(title, sizeof(title), "%s%s%s", difference->title,
			 difference->name ? " " : "", difference->name ?: "");
		json_put_text(object, "title", title);
		put_difference(object, comparison, difference);
	}
	array = json_put_array(to, "uncompared");
	array_for_each(aspect, &comparison->aspects)
		if (!aspect->compared)
			json_put_text(array, NULL, aspect->title);
	array = json_put_array(to, "sides");
	for_each_side(i, comparison)
		json_put_fits(json_put_object(array, NULL), comparison->sides[i].result);
	return array;
}
