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

/* Names a request without keeping its record from being delivered. */
struct rq_ref {
	u64 serial;
	u32 key;
};

struct inflight_rq {
	TAILQ_ENTRY(inflight_rq) link;	/* among all */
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
	bool own_io;		/* a stack made it for itself */
	bool told_overdue;
	bool is_old;		/* left out, since it was hanging before the capture began */
	enum { ATTEMPT_SOUND, ATTEMPT_TIMED_OUT, ATTEMPT_CANCELLED } attempt;
	struct rq_ref self;
	u64 attempt_start;	/* its latest issue */
	u64 state_since;
	u64 signal;		/* once it is done: from when the host was at work to finish it */
	u64 device_until;	/* the remainder is known to be the disk's up to here */
	u32 handed_to;		/* the deferral that the submit routine left it to, and when */
	u64 handed_at;
	u64 last_activity, newest_activity;
	u64 first_sector;
	u64 end_probe;		/* the probe clock of end_cpu, at its end */
	/* From here on, memory is kept for the next request. */
	struct stage_map map;
	struct callers callers;
	struct function_tree functions;
	ARRAY(struct bio_above { struct stack_ref ref; bool passed; }) above;
	ARRAY(struct interval) behind_recorder;	/* which had the CPU of the task that issued it */
};

static inline bool inflight_with_driver(const struct inflight_rq *rq)
{
	return !rq->left_out && rq->state >= RQ_ISSUED && rq->state <= RQ_DONE;
}

/* The driver has it, and has not called it done. */
static inline bool inflight_is_pending(const struct inflight_rq *rq)
{
	return inflight_with_driver(rq) && rq->state != RQ_DONE;
}

/* In the table for an id that has had a request and has none now, or has one that is cloned. */
extern struct inflight_rq inflight_vacant, inflight_cloned;

/* Also finds those that are left out. */
static inline struct inflight_rq *inflight_lookup(const struct timeline *tl, u32 key)
{
	struct inflight_rq *rq = table_get(&tl->rqs, key);

	return rq == &inflight_vacant || rq == &inflight_cloned ? NULL : rq;
}

struct inflight_rq *inflight_new(struct timeline *tl, u32 key, u8 event_disk);
struct inflight_rq *inflight_find_pending(const struct timeline *tl, const struct rq_ref *ref);
/* The first that any of @disks was given, if that was by @time, among the pending ones. */
struct inflight_rq *inflight_oldest(const struct timeline *tl, const struct disk_mask *disks,
				    u64 time);
void inflight_overlay(struct timeline *tl, struct inflight_rq *rq, u64 start, u64 end,
		      enum stage stage, enum request_rank rank);
/* The same for a wait, which cannot begin before the request's latest issue. */
void inflight_wait(struct timeline *tl, struct inflight_rq *rq, u64 start, u64 end,
		   enum stage stage);
void inflight_set_state(struct timeline *tl, struct inflight_rq *rq, enum rq_state state);
void inflight_enter(struct timeline *tl, struct inflight_rq *rq, enum stage stage);
void inflight_leave_out(struct timeline *tl, struct inflight_rq *rq, u64 *counter);
void inflight_put(struct timeline *tl, struct inflight_rq *rq);
void inflight_abandon(struct timeline *tl, u64 *counter);
void inflight_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_INFLIGHT_H */
