// SPDX-License-Identifier: GPL-2.0-only
#include "report/calls.h"
#include "report/table.h"
#include "system/text.h"

#define BAR_COLUMNS	10
#define BRIEF_FILES	8
/* A part with less of its whole has no row. */
#define LEAST_SHARE	0.005

static void cell(struct text_table *table, struct quantity (*format)(double value), double value)
{
	table_cell(table, "%s", isnan(value) ? "" : format(value).text);
}

static void part_add(struct text_table *table, const char *indent, const char *phrase, u64 ns,
		     double share)
{
	table_row(table);
	table_cell(table, "%s%s", indent, phrase);
	table_more(table, units_time(ns).text, units_percent(share).text,
		   table_bar(share, BAR_COLUMNS).text);
}

static int program_print(FILE *out, const struct program_account *account)
{
	struct text_table *table;

	if (!account->threads)
		return 0;
	table = table_new("lrrL");
	table_add(table, "The program's time", "in all", "share", "");
	for (enum program_part part = 0; part < PROGRAM_PART_COUNT; part++) {
		if (part == PROGRAM_DISK + 1)
			part_add(table, "  ", "the rest", account->other_ns, account->other_share);
		if (part <= PROGRAM_DISK || account->shares[part] >= LEAST_SHARE)
			part_add(table, part <= PROGRAM_DISK ? "  " : "    ", program_parts[part].phrase,
				 account->ns[part], account->shares[part]);
	}
	table_row(table);
	if (account->threads == 1)
		table_cell(table, "  total");
	else
		table_cell(table, "  total, over %s threads", units_count(account->threads).text);
	table_more(table, units_time(account->elapsed_ns).text);
	fputc('\n', out);
	return table_print(table, out);
}

static int needs_print(FILE *out, const struct group_list *list)
{
	struct text_table *table = table_new("lrrrrRrRr");
	int err;

	table_add(table, "By call", "in all", "count", "cached", "mean", "p99", "requests", "flushes",
		  "in disk");
	array_for_each(row, list) {
		const struct call_means *means = &row->breakdown.calls;

		table_row(table);
		table_cell(table, "  %s", row->key->text);
		cell(table, units_time, row->breakdown.call.total.sum_ns);
		cell(table, units_count, means->count);
		cell(table, units_count, means->cached);
		cell(table, units_time, row->breakdown.call.total.mean_ns);
		cell(table, units_time, row->breakdown.call.total.p99_ns);
		cell(table, units_number, means->requests);
		cell(table, units_number, means->flushes);
		cell(table, units_percent, means->device_share);
	}
	fputc('\n', out);
	err = table_print(table, out);
	array_for_each(row, list) {
		if (row->breakdown.call.left_out)
			text_paragraph(out, 2, "  %s leaves out %s more, whose stages are not known.",
				       row->key->text, units_count(row->breakdown.call.left_out).text);
	}
	return err;
}

static int waits_print(FILE *out, const struct group_list *list)
{
	struct text_table *table = NULL;

	array_for_each(row, list) {
		for (enum wait wait = WAIT_COUNT; wait--;) {
			double ns = row->breakdown.calls.wait_ns[wait];
			double share = ns / row->breakdown.call.total.mean_ns;

			if (!(share >= LEAST_SHARE))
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

static const char *file_name(const struct group_row *row)
{
	return row->is_rest ? "(others)" : row->key->text;
}

static int files_print(FILE *out, const struct group_list *list, size_t rows)
{
	struct text_table *table;
	int err;

	if (!list->count)
		return 0;
	table = table_new("lrr");
	table_add(table, "Bytes of", "asked for", "moved");
	for (size_t i = 0; i < min(rows, list->count); i++) {
		const struct breakdown *file = &list->at[i].breakdown;

		table_row(table);
		table_cell(table, "  %s", file_name(&list->at[i]));
		cell(table, units_bytes, file->calls.asked_bytes ?: NAN);
		cell(table, units_bytes, file->data_bytes);
	}
	fputc('\n', out);
	err = table_print(table, out);
	if (rows < list->count)
		text_line(out, "  and more, which --verbose lists");
	return err;
}

int calls_print(FILE *out, const struct result *result, bool verbose)
{
	int err = program_print(out, &result->program);

	if (!err && result->syscalls.count)
		err = needs_print(out, &result->syscalls) ?: waits_print(out, &result->syscalls);
	return err ?: files_print(out, &result->files, verbose ? SIZE_MAX : BRIEF_FILES);
}

static void put_files(struct json_object *array, const struct group_list *list)
{
	array_for_each(row, list) {
		struct json_object *to = json_put_object(array, NULL);

		json_put_text(to, "file", file_name(row));
		json_put_number(to, "asked_bytes", row->breakdown.calls.asked_bytes);
		json_put_number(to, "data_bytes", row->breakdown.data_bytes);
	}
}

void json_put_program(struct json_object *to, const struct result *result)
{
	const struct program_account *account = &result->program;
	struct json_object *other;

	put_files(json_put_array(to, "files"), &result->files);
	if (!account->threads) {
		json_put_null(to, "program");
		return;
	}
	to = json_put_object(to, "program");
	json_put_count(to, "threads", account->threads);
	json_put_count(to, "elapsed_ns", account->elapsed_ns);
	json_put_count(to, "other_ns", account->other_ns);
	other = json_put_object(to, "other");
	for (enum program_part part = 0; part < PROGRAM_PART_COUNT; part++)
		json_put_count(part <= PROGRAM_DISK ? to : other, program_parts[part].key,
			       account->ns[part]);
	json_put_text(other, "asleep_most_in", *account->asleep_in ? account->asleep_in : NULL);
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
