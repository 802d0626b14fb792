// SPDX-License-Identifier: GPL-2.0-only
/* The sentences that close a comparison. */
#include <stdio.h>

#include "analysis/compare/compare.h"
#include "system/error.h"

static void say_pair(FILE *out, const struct comparison *comparison, const char *what)
{
	const char *first = comparison->sides[0].name, *second = comparison->sides[1].name;
	const struct figure *figure = &comparison->leading->figures[1];

	if (figure->verdict == VERDICT_TOO_FEW)
		fprintf(out, "There are too few repeats to judge %s", what);
	else if (figure->verdict == VERDICT_UNCLEAR)
		fprintf(out, "There is no clear difference in %s", what);
	else
		fprintf(out, "There is a clear %s in %s",
			figure->verdict == VERDICT_HIGHER ? "rise" : "fall", what);
	if (!isnan(figure->ratio))
		fprintf(out, ": %s has %s times that of %s", second,
			units_ratio(figure->ratio).text, first);
	if (!isnan(figure->ratio_low))
		fprintf(out, " (95%% interval %s to %s)", units_ratio(figure->ratio_low).text,
			units_ratio(figure->ratio_high).text);
	fputc('.', out);
}

/* Where a change lies, or what has changed although the total has not. */
static void say_others(FILE *out, const struct comparison *comparison)
{
	const char *lead_in = figure_is_clear(&comparison->leading->figures[1]) ? " Also clear:" :
										  " But these are clear:";
	bool any = false;

	array_for_each(row, &comparison->rows) {
		if (row == comparison->leading || row->point || !row_is(row, METRIC_HEADLINE) ||
		    !figure_is_clear(&row->figures[1]))
			continue;
		fprintf(out, "%s %s %s", any ? ";" : lead_in, row->title, row_change(row, 1).text);
		any = true;
	}
	if (any)
		fputc('.', out);
}

static void find_extremes(const struct comparison *comparison, const struct figure *figures,
			  size_t *least, size_t *most)
{
	*least = 0;
	*most = 0;
	for (size_t i = 1; i < comparison->count; i++) {
		if (figures[i].estimate.value < figures[*least].estimate.value)
			*least = i;
		if (figures[i].estimate.value > figures[*most].estimate.value)
			*most = i;
	}
}

static void say_range(FILE *out, const struct comparison *comparison, const char *what)
{
	const struct figure *figures = comparison->leading->figures;
	struct figure extreme;
	size_t least, most;

	find_extremes(comparison, figures, &least, &most);
	extreme = figures[most];
	figure_judge(&extreme, &figures[least]);
	if (extreme.verdict == VERDICT_TOO_FEW)
		fprintf(out, "There are too few repeats to judge %s.", what);
	else if (extreme.verdict == VERDICT_UNCLEAR)
		fprintf(out, "There is no clear difference in %s, even between the extremes.",
			what);
	else if (isnan(extreme.ratio))
		fprintf(out, "The least %s is %s's, and the most is %s's.", what,
			comparison->sides[least].name, comparison->sides[most].name);
	else
		fprintf(out, "The least %s is %s's; the most, %s times as much, is %s's.",
			what, comparison->sides[least].name, units_ratio(extreme.ratio).text,
			comparison->sides[most].name);
}

/* Where requests differ in size, the cheapest request need not be the cheapest way to move data. */
static void say_per_byte(FILE *out, const struct comparison *comparison)
{
	const struct metric_row *row = comparison_row(comparison, METRIC_CPU_PER_MB_S);
	size_t least, most;
	bool differ = false;

	array_for_each(difference, &comparison->differences)
		differ |= !strcmp(difference->key, "mean_request_bytes");
	if (!row || !differ)
		return;
	find_extremes(comparison, row->figures, &least, &most);
	fprintf(out, " But request sizes differ: CPU per MB/s runs from %s%% (%s) to %s%% (%s).",
		units_number(row->figures[least].estimate.value).text,
		comparison->sides[least].name, units_number(row->figures[most].estimate.value).text,
		comparison->sides[most].name);
}

static int caveat_make(struct comparison *comparison)
{
	int len = comparison->between_captures ?
		asprintf(&comparison->caveat,
			 "The intervals come from the spread between each side's captures, and cover only what varied between those.") :
		asprintf(&comparison->caveat,
			 "The intervals come from %s within a capture, and cannot cover what changes between captures or boots. So no difference within %g%% is called clear; --pool measures that spread.",
			 comparison->kind->repeats, 100 * COMPARE_UNCHANGED_SHARE);

	if (len >= 0)
		return 0;
	comparison->caveat = NULL;
	return error_nomem();
}

int comparison_conclude(struct comparison *comparison)
{
	const struct metric_row *row = comparison->leading;
	size_t len;
	FILE *out = open_memstream(&comparison->conclusion, &len);

	if (!out)
		return error_nomem();
	if (!row)
		fputs("The captures have no figure in common.", out);
	else if (comparison->count == 2)
		say_pair(out, comparison, metric_kinds[row->metric].title);
	else
		say_range(out, comparison, metric_kinds[row->metric].title);
	if (row && comparison->count == 2)
		say_others(out, comparison);
	say_per_byte(out, comparison);
	if (*comparison->functions.sentence)
		fprintf(out, " %s", comparison->functions.sentence);
	return fclose(out) ? error_nomem() : caveat_make(comparison);
}
