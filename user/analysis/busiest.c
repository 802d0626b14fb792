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
	const struct key_count *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static int compare_busiest_first(const void *left, const void *right)
{
	const struct key_count *a = left, *b = right;

	return (a->requests < b->requests) - (a->requests > b->requests) ?:
	       (a->calls < b->calls) - (a->calls > b->calls) ?: compare_ids(a, b);
}

static void counts_sort(struct busiest *table, __compar_fn_t compare)
{
	if (table->counts.count)
		qsort(table->counts.at, table->counts.count, sizeof(struct key_count), compare);
}

/* Leaves one count for each key. If those are too many, the highest ids wait for another replay. */
static void counts_sum(struct busiest *table)
{
	struct key_count *sums = table->counts.at;
	size_t distinct = 0;

	counts_sort(table, compare_ids);
	array_for_each(count, &table->counts) {
		if (distinct && sums[distinct - 1].id == count->id) {
			sums[distinct - 1].requests += count->requests;
			sums[distinct - 1].calls += count->calls;
		} else if (distinct < table->max_counted) {
			sums[distinct++] = *count;
		} else {
			table->end_id = count->id;
			break;
		}
	}
	table->counts.count = distinct;
	table->distinct = distinct;
}

static int count_add(struct busiest *table, u64 id, const struct tally *tally)
{
	struct key_count *count;

	if (table->counts.count > 2 * table->distinct + MAX_TALLIED)
		counts_sum(table);
	if (id < table->first_id || (table->end_id && id >= table->end_id))
		return 0;
	count = array_add(&table->counts);
	if (!count)
		return -ENOMEM;
	*count = (struct key_count) { id, tally->counts.requests, tally_calls(tally) };
	return 0;
}

static bool is_chosen(const struct busiest *table, u64 id)
{
	return table->counts.count && bsearch(&(struct key_count) { id }, table->counts.at,
					      table->counts.count, sizeof(struct key_count),
					      compare_ids);
}

int busiest_add(struct busiest *table, const struct io *io, const struct tally *tally)
{
	struct key key[GROUPING_MAX];
	u64 id = grouping_keys(&table->groups.by, io, key);

	if (table->step == BUSIEST_TALLY_ALL && table->groups.rows.count == MAX_TALLIED) {
		table->step = BUSIEST_COUNT;
		groups_free(&table->groups);
	}
	if (table->step <= BUSIEST_COUNT && count_add(table, id, tally))
		return -ENOMEM;
	if (table->step == BUSIEST_COUNT || table->step == BUSIEST_DONE)
		return 0;
	if (table->step == BUSIEST_TALLY_CHOSEN && !is_chosen(table, id))
		return tally_merge(&table->groups.rest, tally);
	return groups_add_tally(&table->groups, io, tally) ? 0 : -ENOMEM;
}

int busiest_end_replay(struct busiest *table)
{
	int err = 0;

	/* The busiest so far stay, to compete with those of the next range. */
	counts_sum(table);
	counts_sort(table, compare_busiest_first);
	table->counts.count = min(table->counts.count, table->shown);
	counts_sort(table, compare_ids);
	table->first_id = table->end_id;
	table->end_id = 0;
	if (table->step != BUSIEST_COUNT)
		table->step = BUSIEST_DONE;
	else if (!table->first_id)
		table->step = BUSIEST_TALLY_CHOSEN;

	for (size_t i = table->groups.rows.count; !err && i--;)
		if (!is_chosen(table, table->groups.rows.at[i]->id))
			err = groups_evict(&table->groups, &table->groups.rows.at[i]);
	return err;
}

void busiest_free(struct busiest *table)
{
	groups_free(&table->groups);
	array_free(&table->counts);
}
