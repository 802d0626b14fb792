/* SPDX-License-Identifier: GPL-2.0-only */
/* The slowest calls or requests of a capture, each with its circumstances and its cause. */
#ifndef DPERF_ANALYSIS_SLOWEST_SLOWEST_H
#define DPERF_ANALYSIS_SLOWEST_SLOWEST_H

#include "analysis/slowest/cause.h"
#include "analysis/filter.h"
#include "analysis/slowest/nearby.h"
#include "timeline/timeline.h"

#define SLOWEST_MAX 100

/* A request that the same disk was given earlier, and had not finished. */
struct blocker {
	struct io io;		/* without segments */
	u64 overlap_ns;
};

struct slow {
	struct io io;
	struct cause cause;

	/* The rest is about this: @io again, or the last request that the call waited for. */
	bool has_request;
	struct io request;
	SHORTLIST(struct blocker) ahead;	/* the longest overlap first */
	u64 behind_ns;				/* until the last of those ended */
	SHORTLIST(struct activity) served_by;	/* the longest, in order of time */
	bool has_wakeup;
	struct wakeup wakeup;

	/* If it mostly waited for one that was stuck, that one's number in the list, from 1. */
	size_t culprit;
	bool is_culprit;
	/* If it was stuck, the requests that mostly waited for it, and their longest wait. */
	u64 victims, victim_ns;
	struct io held_call;	/* the slowest call of a program that did; its id is 0 if none */

	struct nearby nearby;
};

struct slowest {
	const struct setup *setup;
	struct search *search;
	u64 epoch;
	enum io_kind kind;
	u64 candidates;
	ARRAY(struct slow) list;	/* the slowest first, but a culprit before its victims */
};

/*
 * Ranks calls where they have stages, as ours do one at a time; otherwise
 * requests, or bios if there are none. The consumer that this returns is to be
 * given every I/O; it is NULL if memory ran out. Free @slowest either way.
 */
struct io_consumer *slowest_begin(struct slowest *slowest, const struct setup *setup,
				  const struct selection *selection, size_t count);
/* This replays the capture once more. */
int slowest_finish(struct slowest *slowest, const struct capture *capture, bool with_nearby,
		   typeof(timeline_replay) *replay);
void slowest_free(struct slowest *slowest);

#endif /* DPERF_ANALYSIS_SLOWEST_SLOWEST_H */
