// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/busiest.h"
#include "system/error.h"

/* More than there are pairs of a disk and an operation, which alone have interrupts to tally. */
#define MAX_TALLIED 2048

struct key_count {
	u64 id;
	u64 requests, calls;
};

static int compare_ids(const void *left, const void *right)
{
	const struct key_count *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->id > b->id) - (a->id < b->id);
}

static int compare_busiest_first(const void *left, const void *right)
{
	const struct key_count *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->requests < b->requests) - (a->requests > b->requests) ?:
	       (a->calls < b->calls) - (a->calls > b->calls) ?: compare_ids(left, right);
}

/* Keeps the first @kept in that order. Returns the id of the next, or 0 if there is none. */
static u64 counts_cut(struct busiest *table, size_t kept,
		      int (*compare)(const void *, const void *))
{
	u64 next;

	if (table->counts.count <= kept)
		return 0;
	qsort(table->counts.at, table->counts.count, sizeof(*table->counts.at), compare);
	next = table->counts.at[kept]->id;
	while (table->counts.count > kept)
		map_remove(&table->counts, &table->counts.at[kept]);
	return next;
}

static int count_add(struct busiest *table, u64 id, const struct io *io, const struct tally *tally)
{
	struct key_count *count;

	if (table->counts.count == table->max_counted)
		table->end_id = counts_cut(table, table->max_counted / 2, compare_ids);
	if (id < table->first_id || (table->end_id && id >= table->end_id))
		return 0;
	count = map_get(&table->counts, id);
	if (!count)
		return -ENOMEM;
	count->id = id;
	count->requests += tally ? tally->counts.requests : io->kind != IO_CALL;
	count->calls += tally ? tally_calls(tally) : io->kind == IO_CALL;
	return 0;
}

int busiest_add(struct busiest *table, const struct io *io, const struct tally *tally)
{
	u64 id = grouping_id(&table->groups.by, io);

	if (table->step == BUSIEST_TALLY_ALL && table->groups.rows.count == MAX_TALLIED) {
		table->step = BUSIEST_COUNT;
		groups_free(&table->groups);
	}
	if (table->step <= BUSIEST_COUNT && count_add(table, id, io, tally))
		return -ENOMEM;
	if (table->step == BUSIEST_COUNT || table->step == BUSIEST_DONE)
		return 0;
	if (!map_find(&table->counts, id))
		return tally_add(&table->groups.rest, io);
	return groups_add_tally(&table->groups, io, tally) ? 0 : -ENOMEM;
}

int busiest_end_replay(struct busiest *table)
{
	int err = 0;

	/* The busiest so far stay, to compete with those of the next range. */
	counts_cut(table, table->shown, compare_busiest_first);
	table->first_id = table->end_id;
	table->end_id = 0;
	if (table->step != BUSIEST_COUNT)
		table->step = BUSIEST_DONE;
	else if (!table->first_id)
		table->step = BUSIEST_TALLY_CHOSEN;

	for (size_t i = table->groups.rows.count; !err && i--;)
		if (!map_find(&table->counts, table->groups.rows.at[i]->id))
			err = groups_evict(&table->groups, &table->groups.rows.at[i]);
	return err;
}

void busiest_free(struct busiest *table)
{
	groups_free(&table->groups);
	map_free(&table->counts);
}
