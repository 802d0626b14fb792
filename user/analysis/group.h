/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables that are shown: a tally for each combination of keys. row.h fills them cheaply. */
#ifndef DPERF_ANALYSIS_GROUP_H
#define DPERF_ANALYSIS_GROUP_H

#include "analysis/breakdown.h"
#include "analysis/dimension.h"
#include "analysis/stats/map.h"

#define GROUPING_MAX	12
/* The limit of a table that the user asks for. */
#define GROUP_ROWS_MAX	512

struct grouping {
	unsigned int count;
	const struct dimension *at[GROUPING_MAX];
};

#define BY_ONE(a)	((struct grouping) { 1, { &dimensions[a] } })
#define BY_TWO(a, b)	((struct grouping) { 2, { &dimensions[a], &dimensions[b] } })

struct group {
	u64 id;
	u64 inherited;		/* the most requests of its keys that may have gone to the rest */
	struct key key[GROUPING_MAX];
	struct tally tally;
	u64 private[];		/* @private_bytes of zeroes, for the table's owner */
};

/*
 * When a table is full, a new key takes the place and the weight of the lightest
 * group, whose tally goes to @rest. That weight is at most one in @limit of all
 * requests, and no key has more than that in @rest. busiest.h is exact, for a capture.
 */
struct groups {
	struct grouping by;
	size_t limit, private_bytes;	/* a limit of 0 is for keys that are few by nature */
	MAP(struct group) rows;
	struct tally rest;
	u64 evicted_weight;		/* the latest, which is the highest */
	u64 merged_missed;		/* what the tables that were added to this one had missed */
};

static inline u64 group_weight(const struct group *group)
{
	return group->inherited + group->tally.counts.requests;
}

/*
 * Whether a table that the user asks for takes this in. A stack's bios are there
 * only to be set beside its members' requests, and are never added to them.
 */
bool grouping_takes(const struct grouping *by, const struct io *io);

/* Of the combination of keys that @io has. */
u64 grouping_id(const struct grouping *by, const struct io *io);

/* NULL if there is no such group. @key has an element for each dimension. */
struct group *groups_find(const struct groups *groups, const struct key *key);
/* These add the group if need be, and return NULL with the error set if they cannot. */
struct group *groups_get(struct groups *groups, const struct key *key);
/* @tally is of I/O that all has the keys of @io. NULL stands for @io alone. */
struct group *groups_add_tally(struct groups *groups, const struct io *io,
			       const struct tally *tally);
#define groups_add(groups, io) groups_add_tally(groups, io, NULL)
/* Moves a group's tally to the rest. The last group takes its place. */
int groups_evict(struct groups *groups, struct group **place);
/* Adds the rows of a table that has at least the same dimensions. */
int groups_merge(struct groups *into, const struct groups *from);
/* Forgets the rows that have this number in that dimension. */
void groups_drop(struct groups *groups, const struct dimension *dimension, u64 number);
/* It is empty afterwards, and can be used again. */
void groups_free(struct groups *groups);

/* What a table comes to, in order. */
struct group_list {
	struct grouping by;
	struct group_row {
		struct key key[GROUPING_MAX];
		bool is_rest;		/* the last row: those for which the table had no room */
		struct breakdown breakdown;
	} *at;
	size_t count, room;
	u64 max_missed;		/* the most requests that a row may lack; 0 if all are exact */
};

/* The list starts as all zeroes, and is to be freed either way. */
int group_list_make(struct group_list *list, const struct groups *groups, struct scope scope);
/* Drops the row whose first key is not known and, unless they are to stay, the empty ones. */
void group_list_prune(struct group_list *list, bool keep_empty);
void group_list_free(struct group_list *list);

#endif /* DPERF_ANALYSIS_GROUP_H */
