/* SPDX-License-Identifier: GPL-2.0-only */
/* Why one call or request took as long as it did. */
#ifndef DPERF_ANALYSIS_SLOWEST_CAUSE_H
#define DPERF_ANALYSIS_SLOWEST_CAUSE_H

#include "analysis/breakdown.h"

/* The requests that it, or a call's last request, waited behind, and for how long. */
struct queueing {
	u64 requests, ns;
	bool stalled;		/* one of them was itself stuck */
};

struct cause {
	bool is_unusual;		/* it took clearly longer than its peers */
	enum stage stage;		/* STAGE_COUNT if it has no stages */
	enum wait wait;			/* its longest, or WAIT_COUNT */
	double shares[STAGE_COUNT];	/* of its total */
	/* The medians of its peers, which no stall moves; NAN if it has none. */
	double usual_ns, usual_stage_ns[STAGE_COUNT];
	char sentence[1024];
};

/* @peers are of the same kind as @io, itself among them. */
void cause_find(struct cause *cause, const struct io *io, const struct tally *peers,
		struct queueing ahead, const struct setup *setup);

#endif /* DPERF_ANALYSIS_SLOWEST_CAUSE_H */
