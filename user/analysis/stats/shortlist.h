/* SPDX-License-Identifier: GPL-2.0-only */
/* The few heaviest of any number of things, in no order. array_for_each() walks one. */
#ifndef DPERF_ANALYSIS_STATS_SHORTLIST_H
#define DPERF_ANALYSIS_STATS_SHORTLIST_H

#include "system/array.h"

struct ranking {
	u64 *weights;
	size_t limit, lightest;
	u64 offered;		/* kept or not */
};

#define SHORTLIST(type) struct { type *at; size_t count; struct ranking ranking; }

/* Returns room for @limit zeroed things, or NULL with the error set. */
void *ranking_init(struct ranking *ranking, size_t limit, size_t size);
/* Returns the place of a thing of this weight, or -1. Of equals, the earlier stays. */
ssize_t ranking_place(struct ranking *ranking, size_t *count, u64 weight);

/* False, with the error set, if memory ran out. */
#define shortlist_init(list, limit) \
	(((list)->at = ranking_init(&(list)->ranking, limit, sizeof(*(list)->at))) != NULL)

/* Where to store a thing, or NULL if it is too light. The place still holds what it displaces. */
#define shortlist_offer(list, weight) ({						\
	ssize_t _place = ranking_place(&(list)->ranking, &(list)->count, weight);	\
											\
	_place < 0 ? NULL : &(list)->at[_place];					\
})

/* Nothing can be offered after this. */
#define shortlist_sort(list, compare) qsort((list)->at, (list)->count, sizeof(*(list)->at), compare)

#define shortlist_free(list)			\
	do {					\
		free((list)->ranking.weights);	\
		array_free(list);		\
	} while (0)

#endif /* DPERF_ANALYSIS_STATS_SHORTLIST_H */
