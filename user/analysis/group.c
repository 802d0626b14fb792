// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/group.h"
#include "system/error.h"
#include "system/text.h"

unsigned int grouping_kinds(const struct grouping *by)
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

static unsigned int bucket_of(const struct grouping *by, const struct key *key)
{
	u64 hash = 0;

	for (unsigned int i = 0; i < by->count; i++) {
		if (!key[i].is_numbered && !key[i].number)
			for (const char *at = key[i].text; at && *at; at++)
				hash = hash * 31 + *at;
		hash = (hash + key[i].number) * 0x9e3779b97f4a7c15ULL;
	}
	return hash / (UINT64_MAX / GROUP_BUCKETS + 1);
}

static inline bool key_equals(const struct key *a, const struct key *b)
{
	return a->number == b->number && a->known == b->known &&
	       (a->is_numbered || a->text == b->text || !strcmp(a->text ?: "", b->text ?: ""));
}

static inline bool keys_equal(const struct grouping *by, const struct key *a, const struct key *b)
{
	for (const struct key *end = a + by->count; a < end; a++, b++)
		if (!key_equals(a, b))
			return false;
	return true;
}

struct group *groups_find(const struct groups *groups, const struct key *key)
{
	struct group *group = groups->buckets[bucket_of(&groups->by, key)];

	while (group && !keys_equal(&groups->by, group->key, key))
		group = group->next;
	return group;
}

static struct group *group_new(struct groups *groups)
{
	struct group *group = calloc(1, sizeof(*group) + groups->private_bytes);

	if (group && array_reserve(&groups->rows, groups->rows.count + 1))
		return groups->rows.at[groups->rows.count++] = group;
	free(group);
	error_nomem();
	return NULL;
}

static void group_unlink(struct groups *groups, struct group *group)
{
	struct group **link = &groups->buckets[group->bucket];

	while (*link != group)
		link = &(*link)->next;
	*link = group->next;
	groups->latest = NULL;
	tally_free(&group->tally);
	keys_free(&groups->by, group->key);
}

static struct group *group_evict(struct groups *groups)
{
	struct group *lightest = groups->rows.at[0];

	array_for_each(row, &groups->rows)
		if ((*row)->weight < lightest->weight)
			lightest = *row;
	if (tally_merge(&groups->rest, &lightest->tally))
		return NULL;
	group_unlink(groups, lightest);
	memset(lightest->private, 0, groups->private_bytes);
	return lightest;
}

struct group *groups_get(struct groups *groups, const struct key *key)
{
	struct group *group = groups->latest;

	if (!group || !keys_equal(&groups->by, group->key, key))
		group = groups_find(groups, key);
	if (!group) {
		group = groups->limit && groups->rows.count == groups->limit ?
			group_evict(groups) : group_new(groups);
		if (!group || keys_copy(&groups->by, group->key, key))
			return NULL;
		group->bucket = bucket_of(&groups->by, key);
		group->next = groups->buckets[group->bucket];
		groups->buckets[group->bucket] = group;
	}
	group->weight++;
	groups->latest = group;
	return group;
}

/* Most I/O is like the one before, which shows without gathering all its keys. */
static bool is_in_row(const struct grouping *by, const struct group *group, const struct io *io)
{
	for (unsigned int i = 0; i < by->count; i++) {
		struct key key = by->at[i]->key_of(io);

		if (!key_equals(&group->key[i], &key))
			return false;
	}
	return true;
}

struct group *groups_find_for(struct groups *groups, const struct io *io, struct key *key)
{
	if (groups->latest && is_in_row(&groups->by, groups->latest, io))
		return groups->latest;
	for (unsigned int i = 0; i < groups->by.count; i++)
		key[i] = groups->by.at[i]->key_of(io);
	return groups->latest = groups_find(groups, key);
}

struct group *groups_add(struct groups *groups, const struct io *io)
{
	struct key key[GROUPING_MAX];
	struct group *group = groups_find_for(groups, io, key);

	if (group)
		group->weight++;
	else
		group = groups_get(groups, key);
	return !group || tally_add(&group->tally, io) ? NULL : group;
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
	return tally_merge(&into->rest, &from->rest);
}

void groups_drop(struct groups *groups, const struct dimension *dimension, u64 number)
{
	size_t kept = 0;

	array_for_each(row, &groups->rows) {
		bool goes = false;

		for (unsigned int i = 0; i < groups->by.count; i++)
			goes |= groups->by.at[i] == dimension && (*row)->key[i].number == number;
		if (goes) {
			group_unlink(groups, *row);
			free(*row);
		} else {
			groups->rows.at[kept++] = *row;
		}
	}
	groups->rows.count = kept;
}

void groups_free(struct groups *groups)
{
	array_for_each(row, &groups->rows) {
		tally_free(&(*row)->tally);
		keys_free(&groups->by, (*row)->key);
		free(*row);
	}
	array_free(&groups->rows);
	groups->latest = NULL;
	memset(groups->buckets, 0, sizeof(groups->buckets));
	tally_free(&groups->rest);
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
	scope.has_activities &= !!(grouping_kinds(&list->by) & KIND(ACTIVITY));
	array_for_each(row, &groups->rows)
		err = err ?: row_add(list, (*row)->key, &(*row)->tally, scope);
	if (list->count > 1)
		qsort_r(list->at, list->count, sizeof(*list->at), row_compare, &list->by);
	return err ?: groups->rest.counts.requests ? row_add(list, NULL, &groups->rest, scope) : 0;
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
