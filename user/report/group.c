// SPDX-License-Identifier: GPL-2.0-only
#include "report/disturbance.h"
#include "report/group.h"
#include "report/table.h"
#include "system/text.h"

#define BRIEF_ROWS 20

/* A column in which all is blank is left out. */
static struct quantity count_unless_none(double count)
{
	return count ? units_count(count) : (struct quantity) {};
}

#define AT(field) .offset = offsetof(struct breakdown, field)

/* Each is a double of the breakdown. Those with a title make up a table of groups. */
static const struct column {
	const char *parent, *key;	/* in JSON and CSV; the parent is "" at the top */
	size_t offset;
	const char *title;
	struct quantity (*format)(double value);
	unsigned int place;		/* in the table, from 1 */
	bool optional;			/* a narrow terminal can do without it */
} columns[] = {
	{ "", "requests", AT(requests), "count", units_count, 1 },
	{ "", "request_bytes", AT(bytes) },
	{ "", "data_bytes", AT(data_bytes) },
	{ "", "mean_request_bytes", AT(mean_bytes), "size", units_bytes, 2, true },
	/* In the JSON, the next five are parts of a STAT. */
	{ NULL, "mean_ns", AT(request.total.mean_ns), "mean", units_time, 3 },
	{ NULL, "p50_ns", AT(request.total.p50_ns) },
	{ NULL, "p99_ns", AT(request.total.p99_ns), "p99", units_time, 4, true },
	{ NULL, "max_ns", AT(request.total.max_ns) },
	{ NULL, NULL, AT(request.stages[STAGE_DEVICE].mean_ns), "device", units_time, 5 },
	{ "driver", "own_ns_per_request", AT(driver.own_ns), "driver CPU", units_time, 6 },
	{ "driver", "cpu_ns_per_request", AT(driver.cpu_ns) },
	{ "driver", "irq_ns_per_request", AT(driver.irq_ns) },
	{ "driver", "poll_ns_per_request", AT(driver.poll_ns) },
	{ "driver", "after_completion_ns_per_request", AT(driver.after_completion_ns) },
	{ "driver", "copy_ns_per_request", AT(driver.copy_ns) },
	{ "driver", "bounces_per_request", AT(driver.bounces) },
	{ "driver", "mapping_ns_per_request", AT(driver.mapping_ns) },
	{ "driver", "probe_ns_per_request", AT(driver.probe_ns) },
	{ "driver", "interrupts_per_request", AT(driver.interrupts), "irqs", units_number, 7, true },
	{ "driver", "register_reads_per_request", AT(driver.registers[ACCESS_READ]) },
	{ "driver", "register_writes_per_request", AT(driver.registers[ACCESS_WRITE]) },
	{ "driver", "own_ns", AT(driver.total_own_ns) },
	{ "driver", "cpu_ns", AT(driver.total_cpu_ns) },
	{ "", "segments_per_request", AT(segments) },
	{ "", "requests_per_submit", AT(requests_per_submit) },
	{ "", "merges", AT(merges) },
	{ "", "splits", AT(splits) },
	{ "", "flushes", AT(flushes) },
	{ "", "requeues", AT(requeues) },
	{ "", "timeouts", AT(timeouts) },
	{ "", "errors", AT(errors), "errors", count_unless_none, 8 },
	{ "", "polled", AT(polled) },
	{ "depth_at_issue", "mean", AT(depth_at_issue) },
	{ "depth_at_issue", "max", AT(max_depth) },
	{ NULL, "calls", AT(calls.count), "calls", units_count, 9, true },
	{ NULL, "call_mean_ns", AT(call.total.mean_ns), "per call", units_time, 10, true },
	{ "", "asked_bytes", AT(calls.asked_bytes) },
};

static double value_of(const struct column *column, const struct breakdown *breakdown)
{
	return ((const double *)(const void *)breakdown)[column->offset / sizeof(double)];
}

static const struct column *column_at(unsigned int place)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (columns[i].place == place)
			return &columns[i];
	return NULL;
}

#define for_each_titled(c) \
	for (const struct column *c = column_at(1); c; c = column_at(c->place + 1))

void json_put_columns(struct json_object *to, const struct breakdown *breakdown, const char *parent)
{
	to = *parent ? json_put_object(to, parent) : to;
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (columns[i].parent && !strcmp(columns[i].parent, parent))
			json_put_number(to, columns[i].key, value_of(&columns[i], breakdown));
	if (!strcmp(parent, "driver"))
		json_put_range(to, "own_range_ns", breakdown->driver.own_range_ns[0],
			       breakdown->driver.own_range_ns[1]);
}

/* Cells are counted from the first key. @row is NULL for the heading. */
static const char *cell_of(const struct group_list *list, const struct group_row *row,
			   unsigned int at, struct quantity *buffer)
{
	const struct column *column;

	if (at < list->by.count && row)
		return !row->is_rest ? key_label(list->by.at[at], &row->key[at], buffer) :
		       at ? "" : "(others)";
	if (at < list->by.count)
		return list->by.at[at]->title;
	column = column_at(at - list->by.count + 1);
	if (!column || !row)
		return column ? column->title : NULL;
	*buffer = column->format(value_of(column, &row->breakdown));
	return isnan(value_of(column, &row->breakdown)) ? "" : buffer->text;
}

static void row_print(struct text_table *table, const struct group_list *list,
		      const struct group_row *row)
{
	struct quantity buffer;
	const char *cell;

	table_row(table);
	for (unsigned int i = 0; (cell = cell_of(list, row, i, &buffer)); i++)
		table_cell(table, "%s%s", i ? "" : row ? "  " : "By ", cell);
}

int group_list_print(FILE *out, const struct group_list *list, size_t rows, bool idle)
{
	char layout[GROUPING_MAX + ARRAY_SIZE(columns) + 1] = {};
	struct text_table *table;
	int err;

	memset(layout, 'l', list->by.count);
	for_each_titled(column)
		layout[strlen(layout)] = column->optional ? 'R' : 'r';
	table = table_new(layout);
	row_print(table, list, NULL);
	for (size_t i = 0; i < min(rows, list->count); i++)
		if (idle || list->at[i].breakdown.counts.requests || list->at[i].breakdown.calls.cached >= 0)
			row_print(table, list, &list->at[i]);
	fputc('\n', out);
	err = table_print(table, out);
	if (rows < list->count)
		text_line(out, "  and %zu more, which --verbose lists", list->count - rows);
	if (list->max_missed)
		text_line(out, "  There were too many rows: each may lack up to %s request%s.",
			  units_count(list->max_missed).text, units_plural(list->max_missed));
	return err;
}

int group_list_print_brief(FILE *out, const struct group_list *list, bool verbose)
{
	bool all = verbose || !list->by.at[0]->busiest_first;

	return group_list_print(out, list, all ? SIZE_MAX : BRIEF_ROWS, false);
}

static void put_cells(struct json_object *array, const struct group_list *list,
		      const struct group_row *row)
{
	struct quantity buffer;
	const char *cell;

	for (unsigned int i = 0; (cell = cell_of(list, row, i, &buffer)); i++)
		json_put_text(array, NULL, cell);
}

void json_put_cells(struct json_object *array, const struct group_list *list, size_t rows)
{
	struct json_object *to = json_put_object(array, NULL);

	json_put_count(to, "keys", list->by.count);
	put_cells(json_put_array(to, "heading"), list, NULL);
	array = json_put_array(to, "rows");
	for (size_t i = 0; i < min(rows, list->count); i++)
		if (list->at[i].breakdown.counts.requests)
			put_cells(json_put_array(array, NULL), list, &list->at[i]);
}

static void csv_number(FILE *out, double value)
{
	fputc(',', out);
	if (isfinite(value))
		fprintf(out, value == rint(value) ? "%.0f" : "%.9g", value);
}

/* @row is NULL for the heading. */
static void csv_row(FILE *out, const struct group_list *list, const struct group_row *row,
		    const char *label)
{
	struct quantity buffer;

	for (unsigned int i = 0; i < list->by.count; i++) {
		const struct dimension *dimension = list->by.at[i];
		const struct key *key = row && !row->is_rest ? &row->key[i] : NULL;

		text_csv_field(out, row ? key_word(dimension, key, &buffer) : dimension->name);
		fputc(',', out);
	}
	text_csv_field(out, row ? label : "label");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		const struct column *column = &columns[i];
		const char *parent = column->parent ?: "";

		if (column->key && row)
			csv_number(out, value_of(column, &row->breakdown));
		else if (column->key)
			fprintf(out, ",%s%s%s", parent, *parent ? "_" : "", column->key);
	}
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
		if (row)
			csv_number(out, row->breakdown.request.stages[stage].mean_ns);
		else
			fprintf(out, ",%s_ns", stage_name(stage));
	}
	for (int end = 0; end < 2; end++) {
		if (row)
			csv_number(out, row->breakdown.driver.own_range_ns[end]);
		else
			fprintf(out, ",driver_own_%s_ns", end ? "high" : "low");
	}
	for_each_hold(by) {
		if (row)
			csv_number(out, hold_list_mean_ns(&row->breakdown.request.holds, by));
		else
			fprintf(out, ",held_%s_ns", hold_kinds[by].key);
	}
	fputc('\n', out);
}

void group_list_print_csv(FILE *out, const struct group_list *list, const char *label)
{
	csv_row(out, list, NULL, NULL);
	array_for_each(row, list)
		csv_row(out, list, row, label);
}

static void put_key(struct json_object *to, const struct dimension *dimension,
		    const struct key *key)
{
	if (!key->known || (dimension->type == KEY_PROCESS && key_origin(key) == ORIGIN_UNKNOWN)) {
		json_put_null(to, dimension->name);
	} else if (dimension->type == KEY_PROCESS) {
		to = json_put_object(to, dimension->name);
		json_put_number(to, "pid", key->text ? (double)key_pid(key) : NAN);
		json_put_text(to, "comm", key->text ?: key_label(dimension, key, NULL));
	} else if (dimension->type == KEY_NAME) {
		json_put_text(to, dimension->name, key->text);
	} else {
		json_put_count(to, dimension->name, key->number);
	}
}

void json_put_groups(struct json_object *to, const struct group_list *list)
{
	struct json_object *array = json_put_array(to, "by");

	for (unsigned int i = 0; i < list->by.count; i++)
		json_put_text(array, NULL, list->by.at[i]->name);
	json_put_count(to, "groups_max_missed", list->max_missed);
	array = json_put_array(to, "groups");
	array_for_each(row, list) {
		struct json_object *object = json_put_object(array, NULL), *key = NULL;

		if (row->is_rest)
			json_put_null(object, "key");
		else
			key = json_put_object(object, "key");
		for (unsigned int i = 0; key && i < list->by.count; i++)
			put_key(key, list->by.at[i], &row->key[i]);
		json_put_breakdown(object, &row->breakdown);
	}
}
