// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/group.h"
#include "system/error.h"
#include "system/text.h"

static unsigned int grouping_kinds(const struct grouping *by)
{
	unsigned int kinds = ALL_KINDS;

	for (unsigned int i = 0; i < by->count; i++)
		kinds &= by->at[i]->kinds;
	return kinds;
}

bool grouping_takes(const struct grouping *by, const struct io *io)
{
	bool by_disk = false;

	for (unsigned int i = 0; i < by->count; i++)
		by_disk |= by->at[i] == &dimensions[DIM_DISK];
	return by->count && grouping_kinds(by) >> io->kind & 1 && (by_disk || !io_is_stacked(io));
}

static int keys_compare(const struct grouping *by, const struct key *a, const struct key *b)
{
	int order = 0;

	for (unsigned int i = 0; !order && i < by->count; i++)
		order = key_compare(&a[i], &b[i]);
	return order;
}

static int keys_copy(const struct grouping *by, struct key *to, const struct key *from)
{
	int err = 0;

	for (unsigned int i = 0; i < by->count; i++) {
		to[i] = from[i];
		to[i].task = NULL;
		to[i].text = NULL;
		err = err ?: text_keep((char **)&to[i].text, from[i].text);
	}
	return err;
}

static void keys_free(const struct grouping *by, struct key *key)
{
	for (unsigned int i = 0; i < by->count; i++)
		free((char *)key[i].text);
}

static u64 keys_id(const struct grouping *by, const struct key *key)
{
	u64 id = 0;

	for (const struct key *end = key + by->count; key < end; key++) {
		id = id_add(id, key->known ? key->number : UINT64_MAX);
		if (key->text && !key->is_numbered)
			id = id_add_text(id, key->text);
	}
	return id;
}

static u64 grouping_keys(const struct grouping *by, const struct io *io, struct key *key)
{
	for (unsigned int i = 0; i < by->count; i++)
		key[i] = by->at[i]->key_of(io);
	return keys_id(by, key);
}

u64 grouping_id(const struct grouping *by, const struct io *io)
{
	struct key key[GROUPING_MAX];

	return grouping_keys(by, io, key);
}

struct group *groups_find(const struct groups *groups, const struct key *key)
{
	return map_find(&groups->rows, keys_id(&groups->by, key));
}

static void group_remove(struct groups *groups, struct group **place)
{
	tally_free(&(*place)->tally);
	keys_free(&groups->by, (*place)->key);
	map_remove(&groups->rows, place);
}

int groups_evict(struct groups *groups, struct group **place)
{
	int err = tally_merge(&groups->rest, &(*place)->tally);

	group_remove(groups, place);
	return err;
}

static struct group *group_get(struct groups *groups, u64 id, const struct key *key)
{
	struct group *group = map_find(&groups->rows, id), **lightest = groups->rows.at;

	if (group)
		return group;
	if (groups->limit && groups->rows.count == groups->limit) {
		array_for_each(row, &groups->rows)
			if (group_weight(*row) < group_weight(*lightest))
				lightest = row;
		groups->evicted_weight = max(groups->evicted_weight, group_weight(*lightest));
		if (groups_evict(groups, lightest))
			return NULL;
	}
	group = map_add(&groups->rows, id, groups->private_bytes);
	if (!group)
		return NULL;
	group->id = id;
	group->inherited = groups->evicted_weight;
	return keys_copy(&groups->by, group->key, key) ? NULL : group;
}

struct group *groups_get(struct groups *groups, const struct key *key)
{
	return group_get(groups, keys_id(&groups->by, key), key);
}

struct group *groups_add_tally(struct groups *groups, const struct io *io,
			       const struct tally *tally)
{
	struct key key[GROUPING_MAX];
	struct group *group = group_get(groups, grouping_keys(&groups->by, io, key), key);

	if (!group || (tally ? tally_merge(&group->tally, tally) : tally_add(&group->tally, io)))
		return NULL;
	return group;
}

int groups_merge(struct groups *into, const struct groups *from)
{
	array_for_each(row, &from->rows) {
		struct key key[GROUPING_MAX];
		struct group *group;

		for (unsigned int i = 0; i < into->by.count; i++)
			for (unsigned int j = 0; j < from->by.count; j++)
				if (into->by.at[i] == from->by.at[j])
					key[i] = (*row)->key[j];
		group = groups_get(into, key);
		if (!group || tally_merge(&group->tally, &(*row)->tally))
			return -ENOMEM;
	}
	into->merged_missed += from->merged_missed + from->evicted_weight;
	return tally_merge(&into->rest, &from->rest);
}

void groups_drop(struct groups *groups, const struct dimension *dimension, u64 number)
{
	for (unsigned int i = 0; i < groups->by.count; i++)
		for (size_t at = groups->rows.count; groups->by.at[i] == dimension && at--;)
			if (groups->rows.at[at]->key[i].number == number)
				group_remove(groups, &groups->rows.at[at]);
}

void groups_free(struct groups *groups)
{
	while (groups->rows.count)
		group_remove(groups, groups->rows.at);
	map_free(&groups->rows);
	tally_free(&groups->rest);
	groups->evicted_weight = 0;
	groups->merged_missed = 0;
}

static int row_compare(const void *left, const void *right, void *context)
{
	const struct group_row *a = left, *b = right;
	const struct grouping *by = context;
	s64 more = b->breakdown.counts.requests - a->breakdown.counts.requests;

	if (by->at[0]->busiest_first && more)
		return more > 0 ? 1 : -1;
	return keys_compare(by, a->key, b->key);
}

static int row_add(struct group_list *list, const struct key *key, const struct tally *tally,
		   struct scope scope)
{
	struct group_row *row = array_add(list);

	if (!row)
		return -ENOMEM;
	row->is_rest = !key;
	return (key ? keys_copy(&list->by, row->key, key) : 0) ?:
	       breakdown_make(&row->breakdown, tally, scope);
}

int group_list_make(struct group_list *list, const struct groups *groups, struct scope scope)
{
	int err = 0;

	list->by = groups->by;
	list->max_missed = groups->merged_missed + groups->evicted_weight;
	scope.has_activities &= !!(grouping_kinds(&list->by) & KIND(ACTIVITY));
	array_for_each(row, &groups->rows)
		err = err ?: row_add(list, (*row)->key, &(*row)->tally, scope);
	if (list->count > 1)
		qsort_r(list->at, list->count, sizeof(*list->at), row_compare, &list->by);
	if (err || !(groups->rest.counts.requests || tally_calls(&groups->rest)))
		return err;
	return row_add(list, NULL, &groups->rest, scope);
}

void group_list_prune(struct group_list *list, bool keep_empty)
{
	size_t kept = 0;

	array_for_each(row, list) {
		if (row->key->known && (keep_empty || row->breakdown.counts.requests ||
					row->breakdown.call.total.count)) {
			list->at[kept++] = *row;
			continue;
		}
		keys_free(&list->by, row->key);
		breakdown_free(&row->breakdown);
	}
	list->count = kept;
}

void group_list_free(struct group_list *list)
{
	array_for_each(row, list) {
		keys_free(&list->by, row->key);
		breakdown_free(&row->breakdown);
	}
	array_free(list);
}
