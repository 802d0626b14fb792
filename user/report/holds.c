// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/units.h"
#include "report/holds.h"
#include "report/section.h"
#include "system/text.h"

#define NEGLIGIBLE_SHARE 0.01

void holds_print(FILE *out, const struct result *result, bool verbose)
{
	const struct hold_list *list = &result->all.request.holds;
	const struct hold_row *said = hold_that_matters(list, result->measured_ns);
	size_t shown = 0;

	array_for_each(row, list) {
		if (!verbose &&
		    (row == said || hold_weight(row, result->measured_ns) < NEGLIGIBLE_SHARE))
			continue;
		text_paragraph(out, FACT_INDENT, FACT "%s: %s per request (%s), in %s request%s%s%s",
			       shown++ ? "" : "Held by", hold_kinds[row->by].name,
			       units_time(row->mean_ns).text, units_percent(row->share).text,
			       units_count(row->count).text, units_plural(row->count),
			       *row->setting ? "; " : "", row->setting);
	}
}

static struct json_object *put_row(struct json_object *array, const struct hold_row *row)
{
	struct json_object *to = json_put_object(array, NULL);

	json_put_text(to, "by", hold_kinds[row->by].name);
	json_put_text(to, "setting", *row->setting ? row->setting : NULL);
	return to;
}

static void put_mean(struct json_object *array, const struct hold_row *row, const char *unit)
{
	struct json_object *to = put_row(array, row);
	char key[32];

	snprintf(key, sizeof(key), "ns_per_%s", unit);
	json_put_number(to, key, row->mean_ns);
	json_put_number(to, "held", row->count ? (double)row->count : NAN);
}

void json_put_holds(struct json_object *to, const struct hold_list *list, const char *unit)
{
	if (!list->measured) {
		json_put_null(to, "holds");
		return;
	}
	to = json_put_array(to, "holds");
	array_for_each(row, list)
		put_mean(to, row, unit);
	for_each_hold(by) {
		if (isnan(hold_list_mean_ns(list, by)))
			put_mean(to, &(struct hold_row) { by, .mean_ns = NAN }, unit);
	}
}

void json_put_io_holds(struct json_object *to, const struct io *io, const struct setup *setup)
{
	if (!io->staged || !holds_are_measured(setup)) {
		json_put_null(to, "holds");
		return;
	}
	to = json_put_array(to, "holds");
	for_each_hold(by) {
		struct hold_row row;

		if (!io->holds || !io->holds->ns[by])
			continue;
		row = hold_row_of(io->holds, by, setup);
		json_put_count(put_row(to, &row), "total_ns", row.ns);
	}
}
