// SPDX-License-Identifier: GPL-2.0-only
#include "report/calls.h"
#include "report/table.h"

static void cell(struct table *table, struct quantity (*format)(double value), double value)
{
	table_cell(table, "%s", isnan(value) ? "" : format(value).text);
}

static int needs_print(FILE *out, const struct group_list *list)
{
	struct table *table = table_new("lrrrRrRr");

	table_add(table, "By call", "count", "cached", "mean", "p99", "requests", "flushes", "in disk");
	array_for_each(row, list) {
		const struct call_means *means = &row->breakdown.calls;

		table_row(table);
		table_cell(table, "  %s", row->key->text);
		cell(table, units_count, means->count);
		cell(table, units_count, means->cached);
		cell(table, units_time, row->breakdown.call.total.mean_ns);
		cell(table, units_time, row->breakdown.call.total.p99_ns);
		cell(table, units_number, means->requests);
		cell(table, units_number, means->flushes);
		cell(table, units_percent, means->device_share);
	}
	fputc('\n', out);
	return table_print(table, out);
}

static int waits_print(FILE *out, const struct group_list *list)
{
	struct table *table = NULL;

	array_for_each(row, list) {
		for (enum wait wait = WAIT_COUNT; wait--;) {
			double ns = row->breakdown.calls.wait_ns[wait];
			double share = ns / row->breakdown.call.total.mean_ns;

			if (!(share >= 0.005))
				continue;
			if (!table) {
				table = table_new("llrr");
				table_add(table, "Asleep in", "waiting for", "per call", "share");
			}
			table_row(table);
			table_cell(table, "  %s", row->key->text);
			table_more(table, wait_kinds[wait].phrase, units_time(ns).text,
				   units_percent(share).text);
		}
	}
	if (!table)
		return 0;
	fputc('\n', out);
	return table_print(table, out);
}

int calls_print(FILE *out, const struct result *result)
{
	if (!result->syscalls.count)
		return 0;
	return needs_print(out, &result->syscalls) ?: waits_print(out, &result->syscalls);
}

void json_put_call_means(struct json_object *to, const struct call_means *means)
{
	json_put_number(to, "cached", means->cached);
	json_put_number(to, "requests_per_call", means->requests);
	json_put_number(to, "flushes_per_call", means->flushes);
	json_put_number(to, "journal_requests_per_call", means->journal_requests);
	json_put_number(to, "device_share", means->device_share);
	if (isnan(means->cached)) {
		json_put_null(to, "waits_ns_per_call");
		return;
	}
	to = json_put_object(to, "waits_ns_per_call");
	for (enum wait wait = 0; wait < WAIT_COUNT; wait++)
		json_put_number(to, wait_kinds[wait].key, means->wait_ns[wait]);
}
