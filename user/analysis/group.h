/* SPDX-License-Identifier: GPL-2.0-only */
/* The one way to group I/O: a tally for each combination of keys, in bounded memory. */
#ifndef DPERF_ANALYSIS_GROUP_H
#define DPERF_ANALYSIS_GROUP_H

#include "analysis/breakdown.h"
#include "analysis/dimension.h"

#define GROUPING_MAX	12
#define GROUP_BUCKETS	1024
/* The limit of a table that the user asks for. */
#define GROUP_ROWS_MAX	512

struct grouping {
	unsigned int count;
	const struct dimension *at[GROUPING_MAX];
};

#define BY_ONE(a)	((struct grouping) { 1, { &dimensions[a] } })
#define BY_TWO(a, b)	((struct grouping) { 2, { &dimensions[a], &dimensions[b] } })

struct group {
	struct group *next;	/* in its bucket */
	unsigned int bucket;
	u64 weight;		/* how often it was looked up, and what it inherited */
	struct key key[GROUPING_MAX];
	struct tally tally;
	u64 private[];		/* @private_bytes of zeroes, for the table's owner */
};

/*
 * When a table is full, a new key takes the place and the weight of the lightest
 * row, whose tally goes to @rest. So a key that has more than one in @limit of
 * all I/O stays in the table.
 */
struct groups {
	struct grouping by;
	size_t limit, private_bytes;	/* a limit of 0 is for keys that are few by nature */
	ARRAY(struct group *) rows;
	struct group *buckets[GROUP_BUCKETS], *latest;
	struct tally rest;
};

/* The kinds of I/O of which every one of the dimensions can be told. */
unsigned int grouping_kinds(const struct grouping *by);

/*
 * Whether a table that the user asks for takes this in. A stack's bios are there
 * only to be set beside its members' requests, and are never added to them.
 */
bool grouping_takes(const struct grouping *by, const struct io *io);

/* NULL if there is no such row. @key has an element for each dimension. */
struct group *groups_find(const struct groups *groups, const struct key *key);
/* The row of @io. If there is none, @key is left with the keys that it would have. */
struct group *groups_find_for(struct groups *groups, const struct io *io, struct key *key);
/* These add the row if need be, and return NULL with the error set if they cannot. */
struct group *groups_get(struct groups *groups, const struct key *key);
struct group *groups_add(struct groups *groups, const struct io *io);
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
};

/* The list starts as all zeroes, and is to be freed either way. */
int group_list_make(struct group_list *list, const struct groups *groups, struct scope scope);
/* Drops the row whose first key is not known and, unless they are to stay, the empty ones. */
void group_list_prune(struct group_list *list, bool keep_empty);
void group_list_free(struct group_list *list);

#endif /* DPERF_ANALYSIS_GROUP_H */
