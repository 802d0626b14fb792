// SPDX-License-Identifier: GPL-2.0-only
/* Which layers a change from the first side to the second lies in. */
#include "analysis/compare/compare.h"
#include "system/text.h"

/* Layers differ much in size, so it is the change in time that counts, not the ratio. */
static const struct metric_row *larger(const struct metric_row *most, const struct metric_row *row,
				       enum verdict verdict)
{
	if (row->metric != METRIC_LAYER || row->figures[1].alone != verdict)
		return most;
	return !most || fabs(row->figures[1].delta) > fabs(most->figures[1].delta) ? row : most;
}

static const struct metric_row *largest(const struct comparison *comparison, enum verdict verdict)
{
	const struct metric_row *most = NULL;

	array_for_each(row, &comparison->point_rows)
		most = larger(most, row, verdict);
	array_for_each(row, &comparison->rows)
		most = larger(most, row, verdict);
	return most;
}

static void change_say(struct comparison *comparison, const struct metric_row *row)
{
	char part[256];

	if (!row)
		return;
	snprintf(part, sizeof(part), "The layer that %s most is %s: %s %s per %s%s%s.",
		 row->figures[1].delta > 0 ? "rose" : "fell", cpu_layer_names[row->layer],
		 units_time(fabs(row->figures[1].delta)).text,
		 row->figures[1].delta > 0 ? "more" : "less",
		 comparison->kind->own_workload ? "transfer" : "request", row->point ? " at " : "",
		 row->point ? row_point_name(comparison, row).text : "");
	string_append(comparison->layer_sentence, sizeof(comparison->layer_sentence), " ", part);
}

/* The larger change comes first. More than two sides have a table instead. */
void layer_changes_say(struct comparison *comparison)
{
	const struct metric_row *rise = largest(comparison, VERDICT_HIGHER);
	const struct metric_row *fall = largest(comparison, VERDICT_LOWER);
	bool fall_leads = fall && larger(rise, fall, VERDICT_LOWER) == fall;

	if (comparison->count != 2)
		return;
	change_say(comparison, fall_leads ? fall : rise);
	change_say(comparison, fall_leads ? rise : fall);
}
