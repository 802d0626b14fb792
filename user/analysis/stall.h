/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A mean is at the mercy of one request that takes ten thousand times as long as
 * the rest. So the few that stalled are told apart from the usual ones.
 */
#ifndef DPERF_ANALYSIS_STALL_H
#define DPERF_ANALYSIS_STALL_H

#include "analysis/breakdown.h"

/* A request has stalled if it takes this many times the median of its peers. */
#define STALL_RATIO 10

/* The means on which a verdict rests. */
struct usual {
	u64 requests;
	bool is_split;		/* they are only of requests whose device time is known */
	double share;		/* of the requests that did not stall, those that they are of */
	double total_ns, stage_ns[REQUEST_STAGE_COUNT];
	u64 commands;		/* that are left out, and their mean time */
	double command_ns;
};

/* All zeroes unless a few requests hold much of the time. */
struct stall {
	u64 requests;
	double share;		/* of all requests' time */
	u64 max_ns;
	u64 start;		/* of the longest stall, */
	enum stage stage;	/* and where its culprit was stuck */
};

struct request_sums {
	u64 requests, total_ns, stage_ns[REQUEST_STAGE_COUNT];
};

/* All zeroes is an empty one. */
struct stall_finder {
	struct request_sums unsplit;	/* of the requests whose device time is in doubt */
	/* Passthrough commands without data, such as one that starts the disk, and those in doubt. */
	struct request_sums commands, unsplit_commands;
	ARRAY(struct slow_request) slowest;
	u64 floor_ns;		/* none that was faster is among them */
};

struct result;

/* @peers is the tally of its disk, operation and size class, and must last until the end. */
int stall_finder_add(struct stall_finder *finder, const struct io *request,
		     const struct tally *peers);
/* @tally is of all requests, and the result must have its breakdown. */
int stall_finder_finish(struct stall_finder *finder, const struct tally *tally, struct result *result);

#endif /* DPERF_ANALYSIS_STALL_H */
