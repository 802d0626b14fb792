// SPDX-License-Identifier: GPL-2.0-only
#include "report/comparison.h"
#include "report/group.h"
#include "report/html.h"
#include "report/slowest.h"
#include "system/error.h"

/* A larger sweep gets its figures and fits, but no stages for each point. */
#define MAX_STAGED_POINTS 128

#define PAGE_PROCESSES 12

#define ASSET(file) ".incbin \"user/report/html/" file "\"\n"
#define EMBED(name, assets)							\
	extern const char name[] __attribute__((__visibility__("hidden")));	\
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n"	\
		#name ":\n" assets ".byte 0\n.popsection")

EMBED(html_markup, ASSET("page.html"));
EMBED(html_style, ASSET("page.css"));
EMBED(html_script, ASSET("elements.js") ASSET("chart.js") ASSET("stages.js") ASSET("latency.js")
		   ASSET("timeline.js") ASSET("fits.js") ASSET("scaling.js") ASSET("flame.js")
		   ASSET("layers.js") ASSET("comparison.js") ASSET("page.js"));

/* Prints the markup up to @mark, and returns what follows that. */
static const char *markup_print(FILE *out, const char *markup, const char *mark)
{
	const char *found = strstr(markup, mark);

	fwrite(markup, 1, found - markup, out);
	return found + strlen(mark);
}

static int page_print(FILE *out, struct json_object *data)
{
	__autofree char *json = NULL;
	const char *markup;
	size_t size;
	FILE *memory = open_memstream(&json, &size);
	int err;

	if (!memory) {
		json_object_put(data);
		return error_nomem();
	}
	err = json_print_line(memory, data);
	if (fclose(memory) || err)
		return error_nomem();

	markup = markup_print(out, html_markup, "@STYLE@");
	fputs(html_style, out);
	markup = markup_print(out, markup, "@DATA@");
	/* JSON has a "<" only in strings, where it could end the script element. */
	for (const char *at = json; *at; at++) {
		if (*at == '<')
			fputs("\\u003c", out);
		else
			fputc(*at, out);
	}
	markup = markup_print(out, markup, "@SCRIPT@");
	fputs(html_script, out);
	fputs(markup, out);
	return 0;
}

static struct json_object *data_new(void)
{
	struct json_object *data = json_object_new_object();
	struct json_object *array = json_put_array(data, "stages");

	for (size_t i = 0; i < STAGE_COUNT; i++) {
		struct json_object *object = json_put_object(array, NULL);
		enum stage stage = stage_at(i);

		json_put_text(object, "name", stage_name(stage));
		json_put_text(object, "owner", stage_is_drivers(stage) ? "driver" :
					       stage == STAGE_DEVICE ? "disk" : NULL);
	}
	return data;
}

static void put_rows(struct json_object *to, const struct heatmaps *maps,
		     const struct heatmap *map, bool with_cells)
{
	struct json_object *rows = json_put_array(to, "rows");

	for (unsigned int row = map->first_row; row < map->end_row; row++) {
		struct json_object *object = json_put_object(rows, NULL), *cells;

		json_put_count(object, "from_ns", maps->edges_ns[row]);
		json_put_count(object, "to_ns", maps->edges_ns[row + 1]);
		json_put_count(object, "count", map->row_counts[row]);
		json_put_number(object, "share", map->row_shares[row]);
		cells = json_put_array(object, "cells");
		for (unsigned int column = 0; with_cells && column < HEATMAP_COLUMNS; column++)
			json_put_count(cells, NULL, map->cells[row][column]);
	}
}

static void put_heatmaps(struct json_object *to, const struct heatmaps *maps, bool with_cells)
{
	struct json_object *array = json_put_array(to, "maps");

	json_put_count(to, "from_ns", maps->from_ns);
	json_put_count(to, "column_ns", maps->column_ns);
	for (enum io_kind kind = 0; kind < IO_KIND_COUNT; kind++) {
		struct json_object *object;

		if (!maps->of[kind].count)
			continue;
		object = json_put_object(array, NULL);
		json_put_text(object, "kind", io_kind_names[kind]);
		put_rows(object, maps, &maps->of[kind], with_cells);
	}
}

static void keys_remove(struct json_object *object, const char *const *keys)
{
	for (; object && *keys; keys++)
		json_object_object_del(object, *keys);
}

/* Leaves out what the page does not show, and what grows with the capture. */
static void result_trim(struct json_object *result)
{
	struct json_object *points = json_object_object_get(result, "points");
	struct json_object *threads = json_object_object_get(result, "threads");
	size_t nr_points = points ? json_object_array_length(points) : 0;

	keys_remove(result, (const char *[]){ "blocks", "size_classes", "request_sizes",
					      "processes", "groups", "exact_ops", NULL });
	for (size_t i = 0; threads && i < json_object_array_length(threads); i++)
		keys_remove(json_object_array_get_idx(threads, i),
			    (const char *[]){ "read", "write", NULL });
	for (size_t i = 0; nr_points > MAX_STAGED_POINTS && i < nr_points; i++)
		keys_remove(json_object_array_get_idx(points, i),
			    (const char *[]){ "call", "request", "driver", "interrupted", NULL });
}

int html_print_result(FILE *out, const struct result *result, const struct heatmaps *heatmaps,
		      const struct slowest *slowest)
{
	struct json_object *data = data_new(), *tables = json_put_array(data, "tables");

	if (result->groups.by.count)
		json_put_cells(tables, &result->groups, SIZE_MAX);
	json_put_cells(tables, &result->disks, SIZE_MAX);
	json_put_cells(tables, result_ops(result), SIZE_MAX);
	json_put_cells(tables, &result->processes, PAGE_PROCESSES);
	result_trim(json_put(data, "result", result_to_json(result)));
	put_heatmaps(json_put_object(data, "latency"), heatmaps, true);
	json_put_slowest(data, slowest);
	return page_print(out, data);
}

int html_print_comparison(FILE *out, const struct comparison *comparison,
			  struct heatmaps *const *heatmaps)
{
	struct json_object *data = data_new(), *sides = comparison_put_page(data, comparison);

	for (size_t i = 0; sides && i < json_object_array_length(sides); i++)
		put_heatmaps(json_put_object(json_object_array_get_idx(sides, i), "latency"),
			     heatmaps[i], false);
	return page_print(out, data);
}
