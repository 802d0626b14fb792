/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Joins events into requests and calls, and cuts each into stages. It streams:
 * its memory follows what is in flight, not the length of the capture.
 */
#ifndef DPERF_TIMELINE_TIMELINE_H
#define DPERF_TIMELINE_TIMELINE_H

#include "capture/reader.h"
#include "timeline/record.h"

typedef int unfinished_fn(void *context, const struct unfinished *unfinished);

/*
 * Records come roughly in the order of their ends, and in the same order each
 * time. Any callback may be NULL. A negative errno value from one ends the
 * replay, and is passed on.
 */
struct timeline_sink {
	int (*request)(void *context, const struct request *request);
	int (*call)(void *context, const struct call *call);
	int (*stacked_bio)(void *context, const struct stacked_bio *bio);
	int (*activity)(void *context, const struct activity *activity);
	int (*wakeup)(void *context, const struct wakeup *wakeup);
	/* Every so often: no request that is yet to come starts before @time. */
	int (*horizon)(void *context, u64 time);
	void *context;
	int (*handler)(void *context, const struct handler_call *call);
	int (*incident)(void *context, const struct incident *incident);
	int (*slice)(void *context, const struct trial_slice *slice);
	/* At the end, for all that is in flight. */
	unfinished_fn *unfinished;
	/*
	 * If this is set, what has been in flight for a second, or while very many
	 * requests were issued, is given to it once and stops holding the horizon back.
	 */
	unfinished_fn *overdue;
	/* At the end, with --calls and a command, unless events were lost. */
	int (*program)(void *context, const struct program *program);
	int (*layers)(void *context, const struct layer_time *time);
};

/* @counts may be NULL. */
int timeline_replay(const struct capture *capture, const struct timeline_sink *sink,
		    struct timeline_counts *counts);

/* The same in steps, for events from anywhere. Both arguments must outlive it. */
struct timeline *timeline_new(const struct setup *setup, const struct timeline_sink *sink);
struct event_sink timeline_input(struct timeline *timeline);
/* Gives @each what has been in flight for at least @age_ns. */
int timeline_unfinished(struct timeline *timeline, u64 age_ns, unfinished_fn *each, void *context);
int timeline_finish(struct timeline *timeline);
const struct timeline_counts *timeline_counts(struct timeline *timeline);
void timeline_free(struct timeline *timeline);

#endif /* DPERF_TIMELINE_TIMELINE_H */
