/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Those that queue behind a stuck request take longer than it does, since their
 * own turn is still to come. This finds the one that they waited for.
 */
#ifndef DPERF_ANALYSIS_SLOWEST_CULPRIT_H
#define DPERF_ANALYSIS_SLOWEST_CULPRIT_H

#include "analysis/breakdown.h"
#include "analysis/stats/shortlist.h"

/* One that may turn out to be among the slowest, or to have held them up. */
struct candidate {
	struct io io;
	struct io request;		/* itself, or a call's last; its id is 0 if there is none */
	const struct tally *peers;
};

struct candidates {
	struct candidate *at;
	size_t count;
	struct ranking ranking;
};

/* Keeps a copy if it is among the heaviest. @request may be NULL, and @peers must last. */
int candidates_offer(struct candidates *list, u64 weight, const struct io *io,
		     const struct io *request, const struct tally *peers);
void candidates_free(struct candidates *list);

/* Its time outside any queue, a CPU's included. Suspects are those that had most. */
u64 io_own_ns(const struct io *io);
/* The stuck one that @victim spent most of its time waiting for, or NULL. @suspects is by kind. */
const struct candidate *culprit_find(const struct candidates *suspects, const struct io *victim);

/* Whether its own time, outside any queue, is many times what is usual for all of one. */
bool io_is_stuck(const struct io *io, double usual_ns);
/* Whether @victim spent most of its time queueing, while @io was being served. */
bool io_holds_up(const struct io *io, const struct io *victim);

#endif /* DPERF_ANALYSIS_SLOWEST_CULPRIT_H */
