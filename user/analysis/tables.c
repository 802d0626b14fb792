// SPDX-License-Identifier: GPL-2.0-only
/* Turns the collector's tables into the result's. */
#include "analysis/collector.h"
#include "system/error.h"

#define SIZES_REPORTED 32U

/* A disk that was idle has a row too. Calls that waited for no disk have none. */
static int disks_finish(struct collector *c, struct group_list *list)
{
	const struct disk_set *disks = &c->meta->setup.environment.disks;
	const struct dimension *dimension = &dimensions[DIM_DISK];
	__cleanup(groups_free) struct groups sums = { .by = BY_ONE(DIM_DISK) };

	for (unsigned int i = 0; i < disks->count; i++) {
		const struct io io = { .disk = &disks->at[i], .disk_index = i };
		struct key key = dimension->key_of(&io);

		if (selection_allows(&c->selection, dimension, &io) && !groups_get(&sums, &key))
			return -ENOMEM;
	}
	return groups_merge(&sums, &c->disk_ops) ?: group_list_make(list, &sums, c->scope);
}

static int leaves_finish(struct collector *c, struct group_list *list, int dimension)
{
	__cleanup(groups_free) struct groups sums = { .by = BY_ONE(dimension) };
	int err = groups_merge(&sums, &c->leaves) ?: group_list_make(list, &sums, c->scope);

	group_list_prune(list, false);
	return err;
}

static int size_compare(const void *left, const void *right)
{
	const struct request_size *a = left, *b = right;

	return (a->requests < b->requests) - (a->requests > b->requests) ?:
	       (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static int sizes_finish(const struct collector *c, struct result *result)
{
	__auto_type list = &result->request_sizes;
	u64 total = 0;

	if (!array_reserve(list, c->sizes.count))
		return -ENOMEM;
	array_for_each(size, &c->sizes) {
		total += (*size)->requests;
		if ((*size)->requests)
			list->at[list->count++] = **size;
	}
	if (total)
		qsort(list->at, list->count, sizeof(*list->at), size_compare);
	list->count = min(list->count, SIZES_REPORTED);
	array_for_each(size, list)
		size->share = quotient(size->requests, total);
	return 0;
}

const struct group_list *result_ops(const struct result *result)
{
	array_for_each(row, &result->exact_ops)
		if (row->key->number > EXACT_PASSTHROUGH)
			return &result->exact_ops;
	return &result->ops;
}

int tables_finish(struct collector *c, struct result *result)
{
	__cleanup(tally_free) struct tally all = {};
	int err = 0;

	array_for_each(row, &c->leaves.rows)
		err = err ?: tally_merge(&all, &(*row)->tally);
	err = err ?: breakdown_make(&result->all, &all, c->scope) ?:
	      disks_finish(c, &result->disks) ?: leaves_finish(c, &result->ops, DIM_OP) ?:
	      leaves_finish(c, &result->size_classes, DIM_SIZE) ?:
	      group_list_make(&result->processes, &c->processes.groups, c->scope) ?:
	      group_list_make(&result->syscalls, &c->syscalls, c->scope) ?:
	      group_list_make(&result->files, &c->files.groups, c->scope) ?:
	      group_list_make(&result->groups, &c->wanted.groups, c->scope) ?:
	      leaves_finish(c, &result->exact_ops, DIM_EXACT_OP) ?:
	      handler_table_finish(&c->handlers, &result->handlers) ?:
	      unfinished_end(&result->incidents) ?: stall_finder_finish(&c->stalls, &all, result) ?:
	      outliers_find(&result->outliers, &c->latencies, result->setup) ?:
	      sizes_finish(c, result);
	group_list_prune(&result->disks, true);
	return err;
}
