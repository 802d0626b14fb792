// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two captures are a table of figures with their ratios. More would not fit
 * that way, so each gets a row in a few tables instead.
 */
#include "report/comparison.h"
#include "report/functions.h"
#include "report/table.h"
#include "system/text.h"

#define BAR_COLUMNS	12

static struct quantity value_of(const struct comparison *comparison, enum metric metric,
				size_t side)
{
	const struct metric_row *row = comparison_row(comparison, metric);

	return row ? row_value(row, side) : units_number(NAN);
}

/* An interval speaks for itself, so a clear difference needs no word. */
static void add_judgement(struct text_table *table, const struct metric_row *row, size_t side)
{
	const struct figure *figure = &row->figures[side];
	bool has_ratio = !isnan(figure->ratio);

	table_more(table, has_ratio ? units_ratio(figure->ratio).text :
			  figure_is_clear(figure) ? row_change(row, side).text : "");
	if (!figure_is_clear(figure))
		table_more(table, side ? verdict_names[figure->verdict] : "");
	else if (has_ratio)
		table_cell(table, "%s to %s", units_ratio(figure->ratio_low).text,
			   units_ratio(figure->ratio_high).text);
	else
		table_more(table, row_change_interval(row, side).text);
}

static void add_ratio(struct text_table *table, const struct metric_row *row, size_t side)
{
	table_more(table, row_value(row, 0).text, row_value(row, side).text);
	add_judgement(table, row, side);
}

static int print_pair(FILE *out, const struct comparison *comparison, size_t side, bool verbose)
{
	struct text_table *table = table_new("lrrrl");

	table_add(table, "", comparison->sides[0].name, comparison->sides[side].name, "ratio",
		  "95% interval");
	array_for_each(row, &comparison->rows) {
		bool is_part = row->metric == METRIC_DRIVER_PART || row->metric == METRIC_LAYER;

		if (row->says_nothing || (!verbose && row_is(row, METRIC_DETAIL)))
			continue;
		table_row(table);
		table_cell(table, "%s%s", is_part ? "  " : "", row->title);
		add_ratio(table, row, side);
		for_each_point_row(point, comparison, row) {
			if (!verbose)
				break;
			table_row(table);
			table_cell(table, "    %s", row_point_name(comparison, point).text);
			add_ratio(table, point, side);
		}
	}
	fputc('\n', out);
	return table_print(table, out);
}

static void add_point(struct text_table *table, const struct comparison *comparison,
		      const struct metric_row *whole, const struct sweep_point *point)
{
	for_each_point_row(row, comparison, whole) {
		const struct figure *figure = &row->figures[1];

		if (row->point != point)
			continue;
		table_more(table, row_value(row, 0).text, row_value(row, 1).text);
		table_cell(table, "%s%s", figure->verdict == VERDICT_UNCLEAR ? "~" : "",
			   isnan(figure->delta_ci95) ? "n/a" : row_change(row, 1).text);
		return;
	}
	table_more(table, "n/a", "n/a", "n/a");
}

/* The figures that the verdict rests on, at each point. */
static int print_points(FILE *out, const struct comparison *comparison)
{
	const struct metric_row *rows[] = {
		comparison_row(comparison, METRIC_DRIVER_CPU), comparison_row(comparison, METRIC_CPU)
	};
	struct text_table *table;
	int err;

	if (!comparison->axes)
		return 0;
	table = table_new("lrrrrrr");
	table_add(table, "");
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		table_cell(table, "%s: %s", i ? "all" : "driver", comparison->sides[0].name);
		table_more(table, comparison->sides[1].name, "change");
	}
	array_for_each(point, &comparison->points) {
		table_add(table, point_name(point, comparison->axes).text);
		for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
			if (rows[i])
				add_point(table, comparison, rows[i], point);
			else
				table_more(table, "", "", "");
		}
	}
	fputs("\nDriver CPU and all CPU at each point\n", out);
	err = table_print(table, out);
	text_line(out, "~ no clear difference. --verbose gives the intervals.");
	return err;
}

static int print_ranking(FILE *out, const struct comparison *comparison,
			 const struct metric_row *row)
{
	struct text_table *table;

	if (!row)
		return 0;
	table = table_new("lrrlL");
	table_add(table, "", row->title, "ratio", "95% interval", "");
	for_each_side(i, comparison) {
		table_add(table, comparison->sides[i].name, row_value(row, i).text);
		add_judgement(table, row, i);
		table_more(table, table_bar(row->figures[i].share, BAR_COLUMNS).text);
	}
	fputc('\n', out);
	return table_print(table, out);
}

static void add_marked(struct text_table *table, const struct metric_row *row, size_t side)
{
	const struct figure *figure = &row->figures[side];

	if (figure->unresolved)
		table_more(table, row_value(row, side).text);
	else
		table_cell(table, "%s%s",
			   figure->verdict == VERDICT_UNCLEAR && figure->estimate.value ? "~" : "",
			   units_number(figure->estimate.value /
					metric_kinds[row->metric].unit).text);
}

/* A column for each stage in which some side spent time, and one for their total. */
static int print_parts(FILE *out, const struct comparison *comparison, const char *title,
		       enum metric part, enum metric whole)
{
	const struct metric_row *total = comparison_row(comparison, whole);
	char columns[STAGE_COUNT + 3] = "l";
	struct text_table *table;

	if (!total)
		return 0;
	array_for_each(row, &comparison->rows)
		if (row->metric == part && !row->says_nothing)
			strcat(columns, stage_table[row->stage].owner == OWNER_BLOCK_LAYER ||
					stage_table[row->stage].owner == OWNER_DPERF ? "R" : "r");
	table = table_new(strcat(columns, "r"));
	table_add(table, title);
	array_for_each(row, &comparison->rows)
		if (row->metric == part && !row->says_nothing)
			table_more(table, stage_name(row->stage));
	table_more(table, "total");
	for_each_side(i, comparison) {
		table_add(table, comparison->sides[i].name);
		array_for_each(row, &comparison->rows)
			if (row->metric == part && !row->says_nothing)
				add_marked(table, row, i);
		add_marked(table, total, i);
	}
	fputc('\n', out);
	return table_print(table, out);
}

static int print_layers(FILE *out, const struct comparison *comparison)
{
	char columns[DPERF_LAYER_COUNT + 2] = "l";
	struct text_table *table;

	if (!comparison_row(comparison, METRIC_LAYER))
		return 0;
	memset(columns + 1, 'r', DPERF_LAYER_COUNT);
	table = table_new(columns);
	table_add(table, "All CPU, µs");
	table_cells(table, cpu_layer_names, DPERF_LAYER_COUNT);
	for_each_side(i, comparison) {
		table_add(table, comparison->sides[i].name);
		array_for_each(row, &comparison->rows) {
			if (row->metric == METRIC_LAYER && row->says_nothing)
				table_more(table, "");
			else if (row->metric == METRIC_LAYER)
				add_marked(table, row, i);
		}
	}
	fputc('\n', out);
	return table_print(table, out);
}

/* A side whose cost is not a line has no terms to show, which does not keep the others' back. */
static void add_cost(struct text_table *table, const struct comparison *comparison,
		     const struct metric_row *row, size_t side)
{
	array_for_each(capture, &comparison->captures) {
		const struct cost_fit *fit = row_fit(comparison, &capture->result, row);

		if (capture->side == side && fit && fit->linearity == LINEARITY_BENT) {
			table_more(table, "no line");
			return;
		}
	}
	add_marked(table, row, side);
}

static int print_costs(FILE *out, const struct comparison *comparison)
{
	static const struct {
		enum metric metric;
		const char *title;
	} columns[] = {
		{ METRIC_INTERRUPTS, "irqs" }, { METRIC_REGISTER_READS, "reg reads" },
		{ METRIC_REGISTER_WRITES, "reg writes" }, { METRIC_FIXED, "fixed µs" },
		{ METRIC_PER_PAGE, "µs/page" }, { METRIC_THROUGHPUT, "MB/s" },
		{ METRIC_CLOCKS_PER_BYTE, "clocks/byte" },
		{ METRIC_CPU_PER_MB_S, "% CPU per MB/s" },
	};
	struct text_table *table = table_new("lrrrrrRRR");

	for (size_t i = 0; i <= comparison->count; i++) {
		table_add(table, i ? comparison->sides[i - 1].name : "Cost");
		for (size_t j = 0; j < ARRAY_SIZE(columns); j++) {
			const struct metric_row *row = comparison_row(comparison,
								      columns[j].metric);

			if (i && row && (row->fit || !row->says_nothing))
				add_cost(table, comparison, row, i - 1);
			else
				table_more(table, i ? "" : columns[j].title);
		}
	}
	fputc('\n', out);
	return table_print(table, out);
}

static int print_many(FILE *out, const struct comparison *comparison)
{
	const struct metric_row *cpu = comparison_row(comparison, METRIC_CPU);
	int err = print_ranking(out, comparison, comparison->leading) ?:
		  print_ranking(out, comparison, cpu != comparison->leading ? cpu : NULL) ?:
		  print_parts(out, comparison, "Driver CPU, µs", METRIC_DRIVER_PART,
			      METRIC_DRIVER_CPU) ?:
		  print_layers(out, comparison) ?:
		  print_parts(out, comparison, "Request, µs", METRIC_STAGE, METRIC_REQUEST) ?:
		  print_costs(out, comparison);

	text_paragraph(out, 2, "~ no clear difference from %s. --verbose gives every ratio.",
		       comparison->sides[0].name);
	return err;
}

/* Chung's table. */
static int print_transfer_modes(FILE *out, const struct comparison *comparison)
{
	static const char *const modes[PROTOCOL_COUNT] = {
		[DPERF_PROTOCOL_PIO] = "PIO", [DPERF_PROTOCOL_DMA] = "DMA",
		[DPERF_PROTOCOL_NCQ] = "DMA",
	};
	struct text_table *table = table_new("llrrrRrr");

	table_add(table, "PIO against DMA", "", "throughput", "CPU", "clocks/byte", "irqs",
		  "reg reads", "reg writes");
	for_each_side(i, comparison) {
		const char *name = comparison->sides[i].name;
		const char *mode = modes[comparison->sides[i].protocol] ?: "";

		table_row(table);
		table_cell(table, "  %s", name);
		table_more(table, strcasestr(name, mode) ? "" : mode,
			   value_of(comparison, METRIC_THROUGHPUT, i).text,
			   value_of(comparison, METRIC_UTILISATION, i).text,
			   value_of(comparison, METRIC_CLOCKS_PER_BYTE, i).text,
			   value_of(comparison, METRIC_INTERRUPTS, i).text);
		if (comparison_row(comparison, METRIC_REGISTER_READS))
			table_more(table, value_of(comparison, METRIC_REGISTER_READS, i).text,
				   value_of(comparison, METRIC_REGISTER_WRITES, i).text);
	}
	fputc('\n', out);
	return table_print(table, out);
}

static int print_payers(FILE *out, const struct comparison *comparison)
{
	bool transfers = comparison->kind->own_workload;
	struct text_table *table = table_new("lrrlrr");

	table_add(table, "Who paid", transfers ? "CPU per transfer" : "CPU per request",
		  "caller's bill", "bystander", "lost", "of its time");
	for_each_side(i, comparison) {
		const struct side *side = &comparison->sides[i];

		table_row(table);
		table_cell(table, "  %s", side->name);
		table_more(table,
			   value_of(comparison, transfers ? METRIC_CPU : METRIC_DRIVER_CPU, i).text,
			   transfers ? value_of(comparison, METRIC_ACCOUNTED, i).text : "");
		if (side->bystander)
			table_more(table, side->bystander->process.comm,
				   units_time(side->bystander_ns_per_request).text,
				   units_percent(side->bystander_share).text);
		else
			table_more(table, "none");
	}
	fputc('\n', out);
	return table_print(table, out);
}

static void print_heading(FILE *out, const struct comparison *comparison)
{
	char sides[32] = "";

	if (comparison->pool)
		snprintf(sides, sizeof(sides), " pooled into %zu sides", comparison->count);
	text_paragraph(out, 2, "%zu %ss (%s)%s against %s; CPU: %s", comparison->captures.count,
		       command_names[comparison->command], comparison->workload, sides,
		       comparison->sides[0].name,
		       comparison->kind->own_workload ? cpu_source_names[comparison->cpu_source] :
							"the driver's");
}

int comparison_print(FILE *out, const struct comparison *comparison, bool verbose)
{
	int err = 0;

	print_heading(out, comparison);
	if (comparison->count > 2 && !verbose)
		err = print_many(out, comparison);
	else
		for (size_t i = 1; !err && i < comparison->count; i++)
			err = print_pair(out, comparison, i, verbose);
	if (!err && comparison->count == 2 && !verbose)
		err = print_points(out, comparison);
	fputc('\n', out);
	text_paragraph(out, 0, "%s", comparison->caveat);
	err = err ?: function_changes_print(out, &comparison->functions, (const char *[]) {
		comparison->sides[0].name, comparison->sides[1].name }, verbose);
	err = err ?: comparison_print_differences(out, comparison, verbose);
	if (!err && comparison->pio_against_dma)
		err = print_transfer_modes(out, comparison) ?: print_payers(out, comparison);
	fputc('\n', out);
	text_paragraph(out, 0, "%s", comparison->conclusion);
	return err;
}
