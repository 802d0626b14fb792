// SPDX-License-Identifier: GPL-2.0-only
#include "report/comparison.h"
#include "report/json.h"

static void put_side(struct json_object *to, const struct side *side)
{
	const struct result *result = &side->result;
	struct json_object *object;

	json_put_text(to, "name", side->name);
	json_put_text(to, "file", side->path);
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
	json_put_text(to, "verdict", verdict_names[figure->verdict]);
}

static void put_row(struct json_object *to, const struct comparison *comparison,
		    const struct metric_row *row)
{
	struct json_object *array;

	json_put_text(to, "metric", metric_kinds[row->metric].key);
	if (row->metric == METRIC_STAGE)
		json_put_text(to, "stage", stage_name(row->stage));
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

struct json_object *comparison_to_json(const struct comparison *comparison)
{
	struct json_object *to = json_document("compare", NULL, &comparison->notes);
	struct json_object *array, *points;

	json_put_text(to, "conclusion", comparison->conclusion);
	json_put_text(to, "kind", command_names[comparison->command]);
	json_put_text(to, "cpu_source", !comparison->kind->own_workload ? "driver" :
					cpu_source_names[comparison->cpu_source]);
	array = json_put_array(to, "metrics");
	points = json_put_array(to, "point_metrics");
	array_for_each(row, &comparison->rows)
		put_row(json_put_object(row->point ? points : array, NULL), comparison, row);
	array = json_put_array(to, "differences");
	array_for_each(difference, &comparison->differences) {
		struct json_object *object = json_put_object(array, NULL), *values;

		json_put_text(object, "what", difference->key);
		values = json_put_array(object, "values");
		for (size_t i = 0; i < comparison->count; i++)
			json_put_text(values, NULL,
				      *difference->values[i] ? difference->values[i] : NULL);
	}
	array = json_put_array(to, "captures");
	for (size_t i = 0; i < comparison->count; i++)
		put_side(json_put_object(array, NULL), &comparison->sides[i]);
	return to;
}

struct json_object *comparison_put_page(struct json_object *to, const struct comparison *comparison)
{
	struct json_object *result = json_put(to, "result", comparison_to_json(comparison));
	struct json_object *array = json_put_array(to, "rows");

	if (result)
		json_object_object_del(result, "point_metrics");
	array_for_each(row, &comparison->rows) {
		struct json_object *object, *values;

		if (row->point)
			continue;
		object = json_put_object(array, NULL);
		json_put_text(object, "title", row->title.text);
		values = json_put_array(object, "values");
		for_each_side(i, comparison)
			json_put_text(values, NULL, comparison_value(row, i).text);
	}
	array = json_put_array(to, "sides");
	for_each_side(i, comparison)
		json_put_fits(json_put_object(array, NULL), &comparison->sides[i].result);
	return array;
}
