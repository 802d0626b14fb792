// SPDX-License-Identifier: GPL-2.0-only
#include "report/group.h"
#include "report/table.h"
#include "system/text.h"

#define AT(field) .offset = offsetof(struct breakdown, field)

/* Each is a double of the breakdown. Those with a title make up a table of groups. */
static const struct column {
	const char *parent, *key;	/* in the JSON; the parent is "" at the top */
	size_t offset;
	const char *title;
	struct quantity (*format)(double value);
	unsigned int place;		/* in the table, from 1 */
	bool optional;			/* a narrow terminal can do without it */
} columns[] = {
	{ "driver", "own_ns_per_request", AT(driver.own_ns), "driver CPU", units_time, 6 },
	{ "driver", "cpu_ns_per_request", AT(driver.cpu_ns) },
	{ "driver", "irq_ns_per_request", AT(driver.irq_ns) },
	{ "driver", "after_completion_ns_per_request", AT(driver.after_completion_ns) },
	{ "driver", "copy_ns_per_request", AT(driver.copy_ns) },
	{ "driver", "probe_ns_per_request", AT(driver.probe_ns) },
	{ "driver", "interrupts_per_request", AT(driver.interrupts), "irqs", units_number, 7, true },
	{ "driver", "own_ns", AT(driver.total_own_ns) },
	{ "driver", "cpu_ns", AT(driver.total_cpu_ns) },
	{ "", "requests", AT(requests), "count", units_count, 1 },
	{ "", "request_bytes", AT(bytes) },
	{ "", "mean_request_bytes", AT(mean_bytes), "size", units_bytes, 2, true },
	{ "", "merges", AT(merges) },
	{ "", "splits", AT(splits) },
	{ "", "flushes", AT(flushes) },
	{ "", "requeues", AT(requeues) },
	{ "", "errors", AT(errors) },
	{ "", "polled", AT(polled) },
	{ "depth_at_issue", "mean", AT(depth_at_issue) },
	{ "depth_at_issue", "max", AT(max_depth) },
	/* In the JSON, these are parts of a STAT. */
	{ NULL, "mean_ns", AT(request.total.mean_ns), "mean", units_time, 3 },
	{ NULL, "p99_ns", AT(request.total.p99_ns), "p99", units_time, 4, true },
	{ NULL, "device_ns", AT(request.stages[STAGE_DEVICE].mean_ns), "device", units_time, 5 },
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
}

int group_list_print(FILE *out, const struct group_list *list, size_t rows, bool idle)
{
	char layout[GROUPING_MAX + ARRAY_SIZE(columns) + 1] = {};
	struct quantity label;
	struct table *table;

	memset(layout, 'l', list->by.count);
	for_each_titled(column)
		layout[strlen(layout)] = column->optional ? 'R' : 'r';
	table = table_new(layout);
	table_row(table);
	for (unsigned int i = 0; i < list->by.count; i++)
		table_cell(table, "%s%s", i ? "" : "By ", list->by.at[i]->title);
	for_each_titled(column)
		table_more(table, column->title);
	array_for_each(row, list) {
		if ((size_t)(row - list->at) >= rows || (!idle && !row->breakdown.counts.requests))
			continue;
		table_row(table);
		for (unsigned int i = 0; i < list->by.count; i++)
			table_cell(table, "%s%s", i ? "" : "  ", !row->is_rest ?
				   key_label(list->by.at[i], &row->key[i], &label) :
				   i ? "" : "(others)");
		for_each_titled(column) {
			double value = value_of(column, &row->breakdown);

			table_more(table, isnan(value) ? "" : column->format(value).text);
		}
	}
	fputc('\n', out);
	return table_print(table, out);
}
