// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/fit/cost.h"
#include "report/functions.h"
#include "report/table.h"
#include "system/text.h"

/* What has less of driver CPU is left out: by default, and with --verbose. */
#define LEAST_SHARE		0.02
#define LEAST_SHARE_VERBOSE	0.002
#define MOST_CHANGES		8

static void name_cell(struct text_table *table, int indent, struct function_name name)
{
	table_row(table);
	table_cell(table, name.module ? "%*s%s [%s]" : "%*s%s", indent, "", name.name, name.module);
}

static int tree_print(FILE *out, const char *title, const struct function_lines *lines,
		      double least)
{
	struct text_table *table = table_new("lrrrRL");

	table_add(table, title, "calls", "self ns", "total ns", "share", "");
	array_for_each(line, &lines->list) {
		if (line->depth && !(line->share >= least))
			continue;
		name_cell(table, 2 + line->depth, line->name);
		table_more(table, isnan(line->calls) ? "" : units_number(line->calls).text,
			   line->depth ? units_count(line->self_ns).text : "",
			   units_count(line->total_ns).text, units_percent(line->share).text,
			   table_bar(line->share, 10).text);
	}
	fputc('\n', out);
	return table_print(table, out);
}

static int fits_print(FILE *out, const struct profile *profile, double least)
{
	const struct function_fit *fit = profile->fits.at;
	const struct function_fit *end = fit ? fit + profile->fits.count : NULL;
	int err = 0;

	while (!err && fit < end) {
		const struct sweep_point *series = fit->series;
		struct text_table *table = table_new("llrr");

		table_row(table);
		table_cell(table, "Cost per transfer, %s", series_name(series).text);
		table_more(table, "in", "fixed ns", "ns per page");
		for (; fit < end && fit->series == series; fit++) {
			if (fit->share < least)
				continue;
			name_cell(table, 2, fit->name);
			table_cell(table, "%s", fit->activity);
			/* Adding zero keeps a minus sign off it. */
			table_cell(table, "%.0f", round(fit->fixed_ns) + 0);
			table_cell(table, "%.1f", round(fit->per_page_ns * 10) / 10 + 0);
		}
		fputc('\n', out);
		err = table_print(table, out);
	}
	return err;
}

int functions_print(FILE *out, const struct profile *profile, bool verbose)
{
	double least = verbose ? LEAST_SHARE_VERBOSE : LEAST_SHARE;
	int err;

	if (!profile->functions.count)
		return 0;
	err = tree_print(out, profile->meta->setup.layers ? "All CPU per request, by function" :
			 "Driver CPU per request, by function", &profile->own, least);
	if (!isnan(profile->mapping_ns))
		text_line(out, "DMA mapping, unmapping and bounce copies: %s per request.",
			  units_time(profile->mapping_ns).text);
	text_paragraph(out, 0, "%s", profile->note);
	if (!err && verbose && profile->upper.list.count)
		err = tree_print(out, "After completion, which is not driver CPU", &profile->upper,
				 LEAST_SHARE);
	return err ?: fits_print(out, profile, least);
}

int function_changes_print(FILE *out, const struct function_changes *changes,
			   const char *const names[2], bool verbose)
{
	struct text_table *table;
	size_t rows = 0;

	if (!changes->measured)
		return 0;
	fputc('\n', out);
	if (!changes->top) {
		text_line(out, "No function's self time differs clearly.");
		return 0;
	}
	table = table_new("lRRrrl");
	table_add(table, "Self time per request, in ns", names[0], names[1], "change", "95%", "");
	array_for_each(change, &changes->list) {
		if (!change->clear || (!verbose && rows++ >= MOST_CHANGES))
			continue;
		name_cell(table, 2, change->name);
		table_more(table, units_count(change->ns[0]).text, units_count(change->ns[1]).text);
		table_cell(table, "%c%s", change->delta_ns > 0 ? '+' : '-',
			   units_count(fabs(change->delta_ns)).text);
		table_cell(table, "± %s", units_count(change->ci95_ns).text);
		table_cell(table, "%s", change->fate ?: "");
	}
	return table_print(table, out);
}

/* @path keeps the callers. A semicolon would part a name, and a blank end it. */
static void folded_print(FILE *out, const char **path, unsigned int depth, const char *name,
			 const double *ns, int columns)
{
	path[depth] = name;
	if (!llround(ns[0]) && !llround(ns[columns - 1]))
		return;
	for (unsigned int i = 0; i <= depth; i++) {
		for (const char *at = path[i]; *at; at++)
			fputc(*at > ' ' && *at < 0x7f && *at != ';' ? *at : '_', out);
		fputc(i < depth ? ';' : ' ', out);
	}
	for (int i = 0; i < columns; i++)
		fprintf(out, "%lld%c", llround(ns[i]), i + 1 < columns ? ' ' : '\n');
}

void functions_print_folded(FILE *out, const struct profile *profile)
{
	const char *path[FUNCTION_MAX_DEPTH];

	array_for_each(line, &profile->own.list)
		folded_print(out, path, line->depth, line->name.name, &line->self_ns, 1);
}

void function_changes_print_folded(FILE *out, const struct function_changes *changes)
{
	const char *path[FUNCTION_MAX_DEPTH];

	array_for_each(line, &changes->lines)
		folded_print(out, path, line->depth, line->name.name, line->self_ns, 2);
}
