/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's events, straight into a timeline, with no file and no thread. */
#ifndef DPERF_TIMELINE_LIVE_H
#define DPERF_TIMELINE_LIVE_H

#include "capture/ring.h"
#include "timeline/timeline.h"

/* How often to poll, for rings of the default size. Records come about that much late. */
#define LIVE_POLL_NS (20 * NSEC_PER_MSEC)

struct live;

/*
 * Sees all that the timeline is given: each stream's bytes, then their round. A
 * round's bytes begin and end with whole events, so any run of rounds is a capture.
 */
struct live_tap {
	ring_consumer events;
	int (*round)(void *context, const struct round *round);
	void *context;
};

/* As for recorder_start(). There are no windows: every record has NO_WINDOW. */
int live_start(struct live **out, struct setup *setup, u64 ring_bytes,
	       const struct timeline_sink *sink);
void live_set_tap(struct live *live, const struct live_tap *tap);
int live_poll(struct live *live);
/* In between nothing is stamped. What is in flight at either end is cut. */
int live_pause(struct live *live);
int live_resume(struct live *live);
/* Detaches the probes and delivers all that is left. */
int live_stop(struct live *live);
/* The totals so far. Only the counters of @outcome are touched. */
int live_count(struct live *live, struct timeline_counts *counts, struct outcome *outcome);
/* As of the last count: which probes do not fire and what to do, or NULL. */
const char *live_dead_probes(const struct live *live);
/* Gives @each what has been in flight for at least @age_ns, as of the last poll. */
int live_unfinished(struct live *live, u64 age_ns, unfinished_fn *each, void *context);
void live_free(struct live *live);

#endif /* DPERF_TIMELINE_LIVE_H */
