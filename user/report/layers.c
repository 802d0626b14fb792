// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/fit/series.h"
#include "report/layers.h"
#include "report/table.h"

#define BAR_COLUMNS 15

static struct text_table *one_column(const struct result *result)
{
	const struct layers *layers = &result->layers;
	struct text_table *table = table_new("lrrL");

	table_add(table, result->has_workload ? "CPU per transfer, by layer" :
						"CPU per request, by layer", "ns", "share", "");
	for_each_layer(layer) {
		table_row(table);
		table_cell(table, "  %s", cpu_layer_names[layer]);
		table_more(table, units_count(layers->ns[layer]).text,
			   units_percent(layers->shares[layer]).text,
			   table_bar(layers->shares[layer], BAR_COLUMNS).text);
	}
	table_add(table, "  all", units_count(layers->total_ns).text);
	return table;
}

/* A layer that no point has spent time in gets no cells, and so no column. */
static struct text_table *one_row_per_point(const struct result *result)
{
	unsigned int axes = sweep_axes(&result->sweep);
	char columns[DPERF_LAYER_COUNT + 3] = "l";
	struct text_table *table;

	memset(columns + 1, 'r', DPERF_LAYER_COUNT + 1);
	table = table_new(columns);
	table_add(table, "");
	table_cells(table, cpu_layer_names, DPERF_LAYER_COUNT);
	table_more(table, "all");
	array_for_each(point, &result->sweep.points) {
		table_add(table, point_name(&point->point, axes).text);
		for_each_layer(layer)
			table_more(table, result->layers.ns[layer] ?
					  units_count(point->layers.ns[layer]).text : "");
		table_more(table, units_count(point->layers.total_ns).text);
	}
	return table;
}

int layers_print(FILE *out, const struct result *result)
{
	if (isnan(result->layers.total_ns))
		return 0;
	fputc('\n', out);
	if (result->sweep.points.count <= 1)
		return table_print(one_column(result), out);
	fputs("CPU per transfer in ns, by layer\n", out);
	return table_print(one_row_per_point(result), out);
}

void json_put_layers(struct json_object *to, const struct layers *layers)
{
	struct json_object *array;

	if (isnan(layers->total_ns)) {
		json_put_null(to, "layers");
		return;
	}
	array = json_put_array(to, "layers");
	for_each_layer(layer) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_text(object, "name", cpu_layer_names[layer]);
		json_put_number(object, "cpu_ns_per_transfer", layers->ns[layer]);
	}
}
