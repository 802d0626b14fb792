/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A request, from the first event that names it until its record is delivered.
 *
 *          issue         hand-over            done           complete
 *   QUEUED ----> ISSUED ----------> IN_DEVICE ----> DONE ------------> ENDED
 *                ^  |                   |           |  |                 ^
 *          issue |  +------ requeue ----+-----------+  | data complete   | flush
 *                |  v                                  v                 | complete
 *              REQUEUED                           AWAITS_FLUSH ----------+
 *
 * Steps can be skipped: a request may complete inside the submit routine, and
 * one that no driver takes ends straight from QUEUED.
 */
#ifndef DPERF_TIMELINE_INFLIGHT_H
#define DPERF_TIMELINE_INFLIGHT_H

#include "timeline/bio.h"

enum rq_state {
	RQ_QUEUED, RQ_ISSUED, RQ_IN_DEVICE, RQ_DONE, RQ_REQUEUED, RQ_AWAITS_FLUSH, RQ_ENDED
};

struct inflight_rq {
	TAILQ_ENTRY(inflight_rq) link;	/* among all, or the spare ones */
	TAILQ_ENTRY(inflight_rq) driver_link;
	struct request record;	/* it is delivered if it has an id, and has a depth once issued */
	u64 probe_ns[REQUEST_STAGE_COUNT];	/* that fell in its phases */
	/* Its id in the table holds one, as does each activity and batch that it is in. */
	unsigned int refs;
	enum rq_state state;
	u8 event_disk;		/* the disk as events name it: the first that has its queue */
	u8 flush_disk;
	bool left_out;		/* as cut or unmatched; only its state is still followed */
	bool submit_unseen;
	bool end_seen;		/* an interrupt finished it, so the remainder is the device's */
	u64 finisher;		/* the serial of the activity that finished it */
	u64 last_activity, newest_activity;
	u64 first_sector;
	u64 end_probe;		/* the probe clock of end_cpu, at its end */
	/* From here on, memory is kept for the next request. */
	struct stage_map map;
	struct callers callers;
	ARRAY(struct bio_above { struct stack_ref ref; bool passed; }) above;
};

static inline bool inflight_with_driver(const struct inflight_rq *rq)
{
	return !rq->left_out && rq->state >= RQ_ISSUED && rq->state <= RQ_DONE;
}

struct inflight_rq *inflight_new(struct timeline *tl);
void inflight_set_state(struct timeline *tl, struct inflight_rq *rq, enum rq_state state);
void inflight_enter(struct timeline *tl, struct inflight_rq *rq, enum stage stage);
void inflight_leave_out(struct timeline *tl, struct inflight_rq *rq, u64 *counter);
void inflight_put(struct timeline *tl, struct inflight_rq *rq);
void inflight_abandon(struct timeline *tl, u64 *counter);
void inflight_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_INFLIGHT_H */
