/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of a capture's busiest keys, exact and in bounded memory. With up to a few thousand
 * keys, one replay tallies them all. With more, it only counts them, and another tallies the
 * busiest. With too many even to count, each replay counts a range of their ids.
 */
#ifndef DPERF_ANALYSIS_BUSIEST_H
#define DPERF_ANALYSIS_BUSIEST_H

#include "analysis/group.h"

#define BUSIEST_MAX_COUNTED (1U << 18)

/* Set the first three, and leave the rest zeroes. */
struct busiest {
	struct groups groups;		/* without a limit of its own */
	size_t shown, max_counted;	/* the second is more than 2,048, and twice the first */

	enum { BUSIEST_TALLY_ALL, BUSIEST_COUNT, BUSIEST_TALLY_CHOSEN, BUSIEST_DONE } step;
	MAP(struct key_count) counts;
	u64 first_id, end_id;		/* the range that is counted; an end of 0 is none */
};

/* As groups_add_tally(). In any replay but the first, @tally is NULL. */
int busiest_add(struct busiest *table, const struct io *io, const struct tally *tally);
/* Ends a replay. Unless the step is BUSIEST_DONE then, the table needs all the I/O once more. */
int busiest_end_replay(struct busiest *table);
void busiest_free(struct busiest *table);

#endif /* DPERF_ANALYSIS_BUSIEST_H */
