// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/processes.h"
#include "system/error.h"

/* Which worker happened to clean the page cache says nothing about who dirtied it. */
static bool names_process(enum origin_kind kind)
{
	return kind != ORIGIN_WRITEBACK && kind != ORIGIN_UNKNOWN;
}

static bool origin_equal(const struct origin *a, const struct origin *b)
{
	return a->kind == b->kind &&
	       (!names_process(a->kind) ||
		(a->process.pid == b->process.pid && !strcmp(a->process.comm, b->process.comm)));
}

/*
 * When the table is full, a newcomer takes the place and the standing of the
 * lowest. So whoever makes more than one in PROCESSES_MAX requests stays in it.
 */
static struct process_row *row_get(struct process_table *table, const struct origin *origin)
{
	struct process_row *row, *lowest = table->rows;

	if (table->count && origin_equal(&table->rows[table->last].origin, origin))
		return &table->rows[table->last];
	for (row = table->rows; row < table->rows + table->count; row++) {
		if (origin_equal(&row->origin, origin))
			return row;
		if (row->standing < lowest->standing)
			lowest = row;
	}
	if (table->count < PROCESSES_MAX) {
		row->tally = calloc(1, sizeof(*row->tally));
		if (!row->tally) {
			error_nomem();
			return NULL;
		}
		table->count++;
	} else {
		row = lowest;
		if (tally_merge(&table->others, row->tally))
			return NULL;
		tally_free(row->tally);
	}
	row->origin = *origin;
	if (!names_process(origin->kind))
		row->origin.process = (struct process) {};
	return row;
}

struct tally *processes_get(struct process_table *table, const struct origin *origin)
{
	struct process_row *row = row_get(table, origin);

	if (!row)
		return NULL;
	table->last = row - table->rows;
	row->standing++;
	return row->tally;
}

static int process_compare(const void *left, const void *right)
{
	const struct process_result *a = left, *b = right;

	if (a->others != b->others)
		return a->others - b->others;
	if (a->breakdown.counts.requests != b->breakdown.counts.requests)
		return a->breakdown.counts.requests < b->breakdown.counts.requests ? 1 : -1;
	if (a->origin.kind != b->origin.kind)
		return a->origin.kind < b->origin.kind ? -1 : 1;
	if (a->origin.process.pid != b->origin.process.pid)
		return a->origin.process.pid < b->origin.process.pid ? -1 : 1;
	return strcmp(a->origin.process.comm, b->origin.process.comm);
}

static int process_add(struct result *result, const struct origin *origin,
		       const struct tally *tally)
{
	struct process_result *process = array_add(&result->processes);
	int err;

	if (!process)
		return -ENOMEM;
	process->others = !origin;
	process->origin = origin ? *origin : (struct origin) { .kind = ORIGIN_PROCESS };
	process->has_process = origin && names_process(origin->kind);
	err = breakdown_make(&process->breakdown, tally, result->setup->detail);
	process->breakdown.knows_interrupted = false;
	return err;
}

int processes_finish(const struct process_table *table, struct result *result)
{
	int err = table->others.counts.requests ? process_add(result, NULL, &table->others) : 0;

	for (size_t i = 0; !err && i < table->count; i++)
		err = process_add(result, &table->rows[i].origin, table->rows[i].tally);
	if (result->processes.count)
		qsort(result->processes.at, result->processes.count, sizeof(struct process_result),
		      process_compare);
	return err;
}

void processes_free(struct process_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		tally_free(table->rows[i].tally);
		free(table->rows[i].tally);
	}
	tally_free(&table->others);
}
