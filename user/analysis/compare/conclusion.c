// SPDX-License-Identifier: GPL-2.0-only
/* The sentences that close a comparison. */
#include <stdio.h>

#include "analysis/compare/compare.h"
#include "system/error.h"

static const char *word_for(const struct metric_row *row, enum verdict verdict)
{
	if (row_is(row, METRIC_COUNTED))
		return verdict == VERDICT_HIGHER ? "higher" : "lower";
	if (row_is(row, METRIC_WAITS) || row->metric == METRIC_HARD_IRQ)
		return verdict == VERDICT_HIGHER ? "longer" : "shorter";
	return verdict == VERDICT_HIGHER ? "dearer" : "cheaper";
}

/* " at depth 16": names the points that have the verdict of @extreme, by what they share. */
static void say_where(FILE *out, const struct comparison *comparison,
		      const struct metric_row *extreme, size_t side)
{
	unsigned int shared = comparison->axes;
	size_t found = 0, alike = 0;

	for_each_point_row(row, comparison, extreme)
		if (row->figures[side].verdict == extreme->figures[side].verdict) {
			shared &= ~points_differ(row->point, extreme->point);
			found++;
		}
	array_for_each(point, &comparison->points)
		alike += !(points_differ(point, extreme->point) & shared);
	if (found < alike)
		fprintf(out, " at %zu of the %zu points%s", found, alike, shared ? " of " : "");
	else
		fputs(shared ? " at " : " at every point", out);
	fprintf(out, "%s (%s%s)", point_name(extreme->point, shared).text, found > 1 ? "up to " : "",
		row_change(extreme, side).text);
}

/* "CPU in irq is cheaper at depth 16 (-20%), dearer at depth 1 (+25%)" */
static void say_row(FILE *out, const struct comparison *comparison, const struct metric_row *row,
		    size_t side)
{
	const char *joint = row_is(row, METRIC_COUNTED) ? " are" : " is";
	enum verdict verdict = row->figures[side].verdict;

	fputs(row->title, out);
	if (!row_changed(comparison, row, side)) {
		fputs(verdict == VERDICT_TOO_FEW ? " has too few repeats to judge" :
		      verdict == VERDICT_UNCLEAR ? " shows no clear difference" : " was not measured",
		      out);
		return;
	}
	for (verdict = VERDICT_LOWER; verdict <= VERDICT_HIGHER; verdict++) {
		const struct metric_row *extreme = row_extreme(comparison, row, side, verdict);

		if (!extreme)
			continue;
		fprintf(out, "%s %s", joint, word_for(row, verdict));
		if (extreme->point)
			say_where(out, comparison, extreme, side);
		else
			fprintf(out, "%s (%s)", comparison->axes && !row->fit ? " in the mean" : "",
				row_change(row, side).text);
		joint = ",";
	}
}

static void say_verdict(FILE *out, struct comparison *comparison, size_t index)
{
	struct side *side = &comparison->sides[index];
	bool all_unclear = true;
	const char *joint = ":";

	array_for_each(row, &comparison->rows) {
		if (!row_is_total(comparison, row) && !row_is(row, METRIC_COUNTED))
			continue;
		side->rose |= !!row_extreme(comparison, row, index, VERDICT_HIGHER);
		side->fell |= !!row_extreme(comparison, row, index, VERDICT_LOWER);
		all_unclear &= !row_is_total(comparison, row) ||
			       row->figures[index].verdict == VERDICT_UNCLEAR;
	}
	all_unclear &= !side->rose && !side->fell;
	fprintf(out, "%s from %s to %s",
		side->rose && side->fell ? "There are gains and losses" :
		side->rose ? "There is a clear rise" : side->fell ? "There is a clear fall" :
		all_unclear ? "There is no clear difference" : "There is no verdict",
		comparison->sides[0].name, side->name);
	array_for_each(row, &comparison->rows) {
		if (!row_is_total(comparison, row) &&
		    !(row_is(row, METRIC_COUNTED) && row_changed(comparison, row, index)))
			continue;
		if (all_unclear) {
			fprintf(out, *joint == ':' ? " in %s" : " or in %s", row->title);
		} else {
			fprintf(out, "%s ", joint);
			say_row(out, comparison, row, index);
		}
		joint = ";";
	}
	fputc('.', out);
}

int verdicts_make(struct comparison *comparison)
{
	for (size_t i = 1, len; comparison->leading && i < comparison->count; i++) {
		FILE *out = open_memstream(&comparison->sides[i].verdict, &len);

		if (out)
			say_verdict(out, comparison, i);
		if (!out || fclose(out))
			return error_nomem();
	}
	return 0;
}

/* Where a change lies, or what has changed although the total has not. */
static void say_parts(FILE *out, const struct comparison *comparison)
{
	const struct metric_row *driver = comparison_row(comparison, METRIC_DRIVER_CPU);
	const struct metric_row *all = comparison_row(comparison, METRIC_CPU);
	bool any = false;

	if (driver && all && driver == comparison->leading && !*comparison->layer_sentence &&
	    row_extreme(comparison, all, 1, VERDICT_HIGHER) &&
	    !row_extreme(comparison, driver, 1, VERDICT_HIGHER))
		fputs(" The rise in all CPU lies outside the driver.", out);
	array_for_each(row, &comparison->rows) {
		if (!row_is(row, METRIC_EXPLAINS) || row->fit || row->metric == METRIC_LAYER ||
		    !row_changed(comparison, row, 1))
			continue;
		fputs(any ? "; " : " In the driver, ", out);
		say_row(out, comparison, row, 1);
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

static void say_range(FILE *out, const struct comparison *comparison, const struct metric_row *row)
{
	const char *what = row->title;
	struct figure extreme;
	size_t least, most;

	find_extremes(comparison, row->figures, &least, &most);
	extreme = row->figures[most];
	figure_judge(&extreme, &row->figures[least]);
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

/* Of more than two sides: those that no ranking does justice to, and then the extremes. */
static void say_ranking(FILE *out, const struct comparison *comparison)
{
	const char *joint = "";

	for_each_side(i, comparison) {
		if (!comparison->sides[i].rose || !comparison->sides[i].fell)
			continue;
		if (!*joint)
			fprintf(out, "Cheaper than %s in one figure or point, and dearer in another:",
				comparison->sides[0].name);
		fprintf(out, "%s %s", joint, comparison->sides[i].name);
		joint = ",";
	}
	joint = *joint ? ". " : "";
	array_for_each(row, &comparison->rows) {
		if (!row_is_total(comparison, row))
			continue;
		fputs(joint, out);
		say_range(out, comparison, row);
		joint = " ";
	}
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
	size_t len;
	FILE *out = open_memstream(&comparison->conclusion, &len);

	if (!out)
		return error_nomem();
	if (!comparison->leading) {
		fputs("The captures have no figure in common.", out);
	} else if (comparison->count == 2) {
		fputs(comparison->sides[1].verdict, out);
		say_parts(out, comparison);
	} else {
		say_ranking(out, comparison);
	}
	if (!comparison->kind->own_workload && !comparison_row(comparison, METRIC_CPU))
		fputs(" A trace does not measure all CPU per transfer without --layers, so work that moved out of the driver would not show.",
		      out);
	say_per_byte(out, comparison);
	say_disturbance(out, comparison);
	if (*comparison->layer_sentence)
		fprintf(out, " %s", comparison->layer_sentence);
	if (*comparison->functions.sentence)
		fprintf(out, " %s", comparison->functions.sentence);
	return fclose(out) ? error_nomem() : caveat_make(comparison);
}
