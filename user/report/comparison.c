// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two captures are a table of figures with their ratios. More would not fit
 * that way, so each gets a row in a few tables instead.
 */
#include "analysis/fit/cost.h"
#include "report/comparison.h"
#include "report/table.h"
#include "system/text.h"

#define BAR_COLUMNS	12
#define TOPIC_INDENT	18

struct quantity comparison_value(const struct metric_row *row, size_t side)
{
	return metric_kinds[row->metric].format(row->figures[side].estimate.value);
}

static struct quantity value_of(const struct comparison *comparison, enum metric metric,
				size_t side)
{
	const struct metric_row *row = comparison_row(comparison, metric);

	return row ? comparison_value(row, side) : units_number(NAN);
}

/* A ratio with a wide interval speaks for itself, so a clear difference needs no word. */
static void add_judgement(struct table *table, const struct figure *figure)
{
	table_more(table, isnan(figure->ratio) ? "" : units_ratio(figure->ratio).text);
	if (figure->verdict == VERDICT_UNCLEAR || isnan(figure->ratio_low))
		table_more(table, figure->verdict == VERDICT_REFERENCE ? "" :
				  verdict_names[figure->verdict]);
	else
		table_cell(table, "%s to %s", units_ratio(figure->ratio_low).text,
			   units_ratio(figure->ratio_high).text);
}

static int print_pair(FILE *out, const struct comparison *comparison, size_t side, bool verbose)
{
	struct table *table = table_new("lrrrl");

	table_add(table, "", comparison->sides[0].name, comparison->sides[side].name, "ratio",
		  "95% interval");
	array_for_each(row, &comparison->rows) {
		if (!verbose && (row->point || row->empty))
			continue;
		table_add(table, row->title.text, comparison_value(row, 0).text,
			  comparison_value(row, side).text);
		add_judgement(table, &row->figures[side]);
	}
	fputc('\n', out);
	return table_print(table, out);
}

static int print_leading(FILE *out, const struct comparison *comparison)
{
	const struct metric_row *row = comparison->leading;
	struct table *table;

	if (!row)
		return 0;
	table = table_new("lrrlL");
	table_add(table, "", metric_kinds[row->metric].title, "ratio", "95% interval", "");
	for_each_side(i, comparison) {
		table_add(table, comparison->sides[i].name, comparison_value(row, i).text);
		add_judgement(table, &row->figures[i]);
		table_more(table, table_bar(row->figures[i].share, BAR_COLUMNS).text);
	}
	fputc('\n', out);
	return table_print(table, out);
}

static void add_marked(struct table *table, const struct metric_row *row, size_t side)
{
	const struct figure *figure = &row->figures[side];

	table_cell(table, "%s%s",
		   figure->verdict == VERDICT_UNCLEAR && figure->estimate.value ? "~" : "",
		   units_number(figure->estimate.value / metric_kinds[row->metric].unit).text);
}

static int print_stages(FILE *out, const struct comparison *comparison)
{
	struct table *table = table_new("lRRrrrrrrRr");

	if (!comparison_row(comparison, METRIC_REQUEST))
		return table_print(table, out);
	for (size_t i = 0; i <= comparison->count; i++) {
		table_add(table, i ? comparison->sides[i - 1].name : "Request, µs");
		array_for_each(row, &comparison->rows) {
			if (row->metric != METRIC_STAGE && row->metric != METRIC_REQUEST)
				continue;
			if (row->empty)
				table_more(table, "");
			else if (i)
				add_marked(table, row, i - 1);
			else
				table_more(table, row->metric == METRIC_STAGE ?
						  stage_name(row->stage) : "total");
		}
	}
	fputc('\n', out);
	return table_print(table, out);
}

static int print_costs(FILE *out, const struct comparison *comparison)
{
	static const struct {
		enum metric metric;
		const char *title;
	} columns[] = {
		{ METRIC_INTERRUPTS, "irqs" }, { METRIC_FIXED, "fixed µs" },
		{ METRIC_PER_PAGE, "µs/page" }, { METRIC_THROUGHPUT, "MB/s" },
		{ METRIC_CLOCKS_PER_BYTE, "clocks/byte" },
		{ METRIC_CPU_PER_MB_S, "% CPU per MB/s" },
	};
	struct table *table = table_new("lrrrrrR");

	for (size_t i = 0; i <= comparison->count; i++) {
		table_add(table, i ? comparison->sides[i - 1].name : "Cost");
		for (size_t j = 0; j < ARRAY_SIZE(columns); j++) {
			const struct metric_row *row = comparison_row(comparison,
								      columns[j].metric);

			if (i && row)
				add_marked(table, row, i - 1);
			else
				table_more(table, i ? "" : columns[j].title);
		}
	}
	fputc('\n', out);
	return table_print(table, out);
}

static int print_many(FILE *out, const struct comparison *comparison)
{
	int err = print_leading(out, comparison) ?: print_stages(out, comparison) ?:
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
	struct table *table = table_new("llrrrR");

	table_add(table, "PIO against DMA", "", "throughput", "CPU", "clocks per byte",
		  "interrupts");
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
	}
	fputc('\n', out);
	return table_print(table, out);
}

static int print_payers(FILE *out, const struct comparison *comparison)
{
	bool transfers = comparison->kind->own_workload;
	struct table *table = table_new("lrrlrr");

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

/* Each value once, followed by the captures that have it. */
static void print_difference(FILE *out, const struct comparison *comparison,
			     const struct difference *difference)
{
	__autofree char *text = NULL;
	size_t len;
	FILE *line = open_memstream(&text, &len);

	if (!line)
		return;
	for_each_side(i, comparison) {
		const char *value = difference->values[i], *separator = " (";
		bool seen = false;

		for (size_t j = 0; j < i; j++)
			seen |= !strcmp(value, difference->values[j]);
		if (seen)
			continue;
		fprintf(line, "%s%s", i ? ", " : "", *value ? value : "-");
		for (size_t j = i; j < comparison->count; j++) {
			if (strcmp(value, difference->values[j]))
				continue;
			fprintf(line, "%s%s", separator, comparison->sides[j].name);
			separator = ", ";
		}
		fputc(')', line);
	}
	if (!fclose(line))
		text_paragraph(out, TOPIC_INDENT, "  %-*s%s", TOPIC_INDENT - 2, difference->title,
			       text);
}

static void print_heading(FILE *out, const struct comparison *comparison)
{
	const struct sweep_point *points = comparison->points.at;
	char work[256] = "";

	if (comparison->points.count == 1)
		snprintf(work, sizeof(work), " (%s, %s)", series_name(points).text,
			 units_bytes(points->bytes).text);
	else if (comparison->points.count)
		snprintf(work, sizeof(work), " (the mean of %zu points)", comparison->points.count);
	text_paragraph(out, 2, "%zu %ss%s against %s; CPU: %s", comparison->count,
		       command_names[comparison->command], work, comparison->sides[0].name,
		       !comparison->kind->own_workload ? "the driver's" :
		       cpu_source_names[comparison->cpu_source]);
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
	fputs(comparison->differences.count ? "\nWhat else differs\n" : "\nNothing else differs.\n",
	      out);
	array_for_each(difference, &comparison->differences)
		print_difference(out, comparison, difference);
	if (!err && comparison->pio_against_dma)
		err = print_transfer_modes(out, comparison) ?: print_payers(out, comparison);
	fputc('\n', out);
	text_paragraph(out, 0, "%s", comparison->conclusion);
	return err;
}
