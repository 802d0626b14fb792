// SPDX-License-Identifier: GPL-2.0-only
/* Names the function behind each clear change in register accesses, after those that took time. */
#include "analysis/compare/compare.h"
#include "system/error.h"
#include "system/text.h"

/* Adds the mean of a side's captures, at one point or with NULL overall, times @sign. */
static int side_add(struct register_functions *changes, const struct comparison *comparison,
		    size_t side, const struct sweep_point *point, double sign)
{
	const struct capture_list *captures = captures_with(comparison, PROBED_FOR_FUNCTIONS);
	size_t count = 0;

	array_for_each(capture, captures)
		count += capture->side == side;
	array_for_each(capture, captures) {
		const struct register_functions *own = &capture->result.registers.functions;

		if (capture->side != side)
			continue;
		array_for_each(measured, &capture->result.sweep.points)
			if (point && point_equal(point, &measured->point))
				own = &measured->register_functions;
		array_for_each(function, own) {
			struct register_function *change;

			change = register_function_find(changes, function->name);
			if (!change)
				return -ENOMEM;
			for (int access = 0; access < ACCESS_COUNT; access++)
				change->per_request[access] += sign * function->per_request[access] / count;
		}
	}
	return 0;
}

/* A row with no point is of the mean of the points that all sweeps have, if there are any. */
static int changes_make(struct register_functions *changes, const struct comparison *comparison,
			const struct metric_row *row)
{
	const struct sweep_point *points = row->point ?: comparison->points.at;
	size_t count = row->point || !points ? 1 : comparison->points.count;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		err = side_add(changes, comparison, 0, points ? &points[i] : NULL, -1.0 / count) ?:
		      side_add(changes, comparison, 1, points ? &points[i] : NULL, 1.0 / count);
	return err;
}

static int change_say(struct comparison *comparison, enum access access, enum verdict verdict)
{
	const struct metric_row *whole = comparison_row(comparison, METRIC_REGISTER_READS + access);
	const struct metric_row *row = whole ? row_extreme(comparison, whole, 1, verdict) : NULL;
	double sign = verdict == VERDICT_HIGHER ? 1 : -1;
	const struct register_function *top = NULL;
	struct register_functions changes = {};
	int err = row ? changes_make(&changes, comparison, row) : 0;
	char sentence[512];

	array_for_each(change, &changes)
		if (sign * change->per_request[access] > (top ? sign * top->per_request[access] : 0))
			top = change;
	if (!err && top) {
		snprintf(sentence, sizeof(sentence),
			 "Register %s %s most in %.200s: %s %s per request%s%.128s.",
			 access_names[access], sign > 0 ? "rose" : "fell", top->name.name,
			 units_number(fabs(top->per_request[access])).text, sign > 0 ? "more" : "fewer",
			 row->point ? " at " : "", row->point ? row_point_name(comparison, row).text : "");
		string_append(comparison->functions.sentence, sizeof(comparison->functions.sentence),
			      " ", sentence);
	}
	array_free(&changes);
	return err;
}

int registers_compare(struct comparison *comparison)
{
	const struct capture_list *captures = captures_with(comparison, PROBED_FOR_FUNCTIONS);
	int err = 0;

	array_for_each(capture, captures)
		if (capture->side > 1 || !capture->result.setup->functions)
			return 0;
	for (enum access access = 0; !err && access < ACCESS_COUNT; access++)
		err = change_say(comparison, access, VERDICT_HIGHER) ?:
		      change_say(comparison, access, VERDICT_LOWER);
	return err;
}
