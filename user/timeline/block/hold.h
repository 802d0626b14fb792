/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds what held each request. Nothing here is called for one that nothing held. */
#ifndef DPERF_TIMELINE_BLOCK_HOLD_H
#define DPERF_TIMELINE_BLOCK_HOLD_H

#include "timeline/state.h"

struct bio;
struct inflight_rq;

/* Several waits of one kind are put together, from the start of the first. */
struct held_span {
	u64 start, ns;
};

struct held_spans {
	struct held_span before[DPERF_HOLD_COUNT];	/* its bio had a request */
	struct held_span plug, listed;			/* after that, one after the other */
	enum dperf_hold listed_by;
};

event_handler hold_on_wait, hold_on_insert;
/* A shorter wait in the queue is the block layer's own work, or may be. */
u64 hold_least_ns(const struct setup *setup);
/* The bio's present wait is over. */
void hold_end(const struct timeline *tl, struct bio *bio);
/* @front, whose id is @key, has waited as long as @whole, and gets its request first. */
void hold_split(struct bio *whole, struct bio *front, u32 key);
void hold_take_bio(struct inflight_rq *rq, const struct bio *bio);
/* @rq has all its bios, and @cpu issues it now. */
void hold_note_issue(struct timeline *tl, const struct cpu *cpu, struct inflight_rq *rq,
		     u64 throttled_at);
/* Gives its record, which has its stages and its owner, its holds. */
void hold_finish(struct timeline *tl, struct inflight_rq *rq);

#endif /* DPERF_TIMELINE_BLOCK_HOLD_H */
