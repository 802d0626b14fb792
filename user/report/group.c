// SPDX-License-Identifier: GPL-2.0-only
/* Tables of requests by disk, op, size and process. */
#include "report/section.h"
#include "system/text.h"

#define BRIEF_PROCESSES 6U

struct table *group_table_new(const char *title)
{
	struct table *table = table_new("lrRrRrrR");

	table_add(table, title, "count", "size", "mean", "p99", "device", "driver CPU", "irqs");
	return table;
}

void group_table_add(struct table *table, const char *name, const struct breakdown *breakdown)
{
	const struct latency *request = &breakdown->request;
	const struct summary *device = &request->stages[STAGE_DEVICE];

	table_row(table);
	table_cell(table, "  %s", name);
	table_more(table, units_count(breakdown->counts.requests).text);
	if (!request->total.count)
		return;
	table_more(table, units_bytes(breakdown->mean_bytes).text,
		   units_time(request->total.mean_ns).text, units_time(request->total.p99_ns).text);
	if (device->count)
		table_more(table, units_time(device->mean_ns).text,
			   units_time(breakdown->driver.cpu_ns).text,
			   units_number(breakdown->driver.interrupts).text);
}

static int print_spaced(struct table *table, FILE *out)
{
	fputc('\n', out);
	return table_print(table, out);
}

int section_disks(FILE *out, const struct result *result)
{
	struct table *table;
	int err;

	if (result->disks.count < 2 || !result->all.traced)
		return 0;
	table = group_table_new("By disk");
	array_for_each(disk, &result->disks)
		group_table_add(table, disk->disk->name, &disk->breakdown);
	err = print_spaced(table, out);
	array_for_each(disk, &result->disks)
		if (disk->own.count)
			text_paragraph(out, 4, "  %s itself adds %s to each bio (p99 %s).",
				       disk->disk->name, units_time(disk->own.mean_ns).text,
				       units_time(disk->own.p99_ns).text);
	return err;
}

static int print_ops(FILE *out, const struct result *result)
{
	struct table *table = group_table_new("By operation");

	array_for_each(op, &result->ops)
		if (op->breakdown.counts.requests)
			group_table_add(table, op_names[op->op], &op->breakdown);
	return print_spaced(table, out);
}

static int print_size_classes(FILE *out, const struct result *result)
{
	struct table *table = group_table_new("By size");

	array_for_each(class, &result->size_classes) {
		bool last = class->max_bytes == UINT32_MAX;
		char name[64];

		snprintf(name, sizeof(name), "%s %s", last ? "over" : "to",
			 units_bytes(last ? class->min_bytes - 1 : class->max_bytes).text);
		group_table_add(table, name, &class->breakdown);
	}
	return print_spaced(table, out);
}

static void name_process(char *name, size_t size, const struct process_result *process)
{
	static const char *const roles[ORIGIN_COUNT] = {
		[ORIGIN_TOOL] = "(the test)",
		[ORIGIN_CAPTURE] = "(the capture)",
		[ORIGIN_WRITEBACK] = "(write-back)",
		[ORIGIN_UNKNOWN] = "(no process)",
	};
	const struct origin *origin = &process->origin;

	if (process->others || roles[origin->kind])
		snprintf(name, size, "%s", process->others ? "(others)" : roles[origin->kind]);
	else if (origin->kind == ORIGIN_KERNEL)
		snprintf(name, size, "[%s]", origin->process.comm);
	else
		snprintf(name, size, "%s %u", origin->process.comm, origin->process.pid);
}

static int print_processes(FILE *out, const struct result *result, bool verbose)
{
	size_t count = result->processes.count;
	size_t shown = verbose ? count : min(count, BRIEF_PROCESSES);
	struct table *table = group_table_new("By process");
	int err;

	for (size_t i = 0; i < shown; i++) {
		char name[64];

		name_process(name, sizeof(name), &result->processes.at[i]);
		group_table_add(table, name, &result->processes.at[i].breakdown);
	}
	err = print_spaced(table, out);
	if (shown < count)
		text_line(out, "  and %zu more, which --verbose lists", count - shown);
	return err;
}

int section_groups(FILE *out, const struct result *result, bool verbose)
{
	if (!result->all.counts.requests)
		return 0;
	return print_ops(out, result) ?:
	       (result->size_classes.count > 1 ? print_size_classes(out, result) : 0) ?:
	       print_processes(out, result, verbose);
}
