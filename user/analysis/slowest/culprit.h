/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Those that queue behind a stuck request take longer than it does, since their
 * own turn is still to come. This finds the one that they waited for.
 */
#ifndef DPERF_ANALYSIS_SLOWEST_CULPRIT_H
#define DPERF_ANALYSIS_SLOWEST_CULPRIT_H

#include "analysis/breakdown.h"
#include "analysis/stats/shortlist.h"

/* The calls and the requests that took longest, not counting their time in queues. */
struct suspects {
	SHORTLIST(struct suspect {
		struct io io;
		const struct tally *peers;
	}) of[IO_REQUEST + 1];
};

int suspects_init(struct suspects *suspects, size_t count);
/* @peers must outlive the suspects. */
int suspects_offer(struct suspects *suspects, const struct io *io, const struct tally *peers,
		   size_t max_segments);
/* The stuck call or request that @victim spent most of its time waiting for, or NULL. */
const struct io *suspects_blame(const struct suspects *suspects, const struct io *victim);
void suspects_free(struct suspects *suspects);

/* Whether its own time, outside any queue, is many times what is usual for all of one. */
bool io_is_stuck(const struct io *io, double usual_ns);
/* Whether @victim spent most of its time queueing, while @io was being served. */
bool io_holds_up(const struct io *io, const struct io *victim);

#endif /* DPERF_ANALYSIS_SLOWEST_CULPRIT_H */
