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
#ifndef DPERF_TIMELINE_BLOCK_INFLIGHT_H
#define DPERF_TIMELINE_BLOCK_INFLIGHT_H

#include "timeline/block/bio.h"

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
	struct timeline *timeline;
	/* Its id in the table holds one, as does each context and batch that it is in. */
	unsigned int refs;
	enum rq_state state;
	u8 event_disk;		/* the disk as events name it: the first that has its queue */
	u8 flush_disk;
	bool left_out;		/* as cut or unmatched; only its state is still followed */
	bool submit_unseen;
	bool left_to_worker;
	bool own_io;		/* a stack made it for itself */
	bool told_overdue;
	bool is_held;		/* or may be, so it has @spans */
	bool is_old;		/* left out, since it was hanging before the capture began */
	enum { ATTEMPT_SOUND, ATTEMPT_TIMED_OUT, ATTEMPT_CANCELLED } attempt;
	struct rq_ref self;
	u64 attempt_start;	/* its latest issue */
	u64 state_since;
	u64 handed_over;	/* since when the disk has it, as far as that was seen; or 0 */
	struct interval way_in;	/* of the latest interrupt that struck before the hand-over */
	u64 signalled;		/* the interrupt that deferred work has matched it with; or 0 */
	u64 taken_over;		/* when a worker began on it, to which the submit routine left it */
	u64 newest_context;	/* the highest serial among those that have served it */
	u64 done_in;		/* the serial of the context that called it done */
	u64 recorder_noted;	/* up to here, waits for dperf's own process are among its probes */
	u64 first_sector;
	u64 end_probe;		/* the probe clock of end_cpu, at its end */
	/* From here on, memory is kept for the next request. */
	struct stage_map map;
	struct held_spans spans;
	struct callers callers;
	struct function_tree functions;
	ARRAY(struct bio_above { struct stack_ref ref; bool passed; }) above;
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

static inline struct inflight_rq *inflight_unless_mark(struct inflight_rq *entry)
{
	return entry == &inflight_vacant || entry == &inflight_cloned ? NULL : entry;
}

/* Also finds those that are left out. */
static inline struct inflight_rq *inflight_lookup(const struct timeline *tl, u32 key)
{
	return inflight_unless_mark(table_get(&tl->block.rqs, key));
}

struct inflight_rq *inflight_new(struct timeline *tl, u32 key, u8 event_disk);
struct inflight_rq *inflight_find_pending(const struct timeline *tl, const struct rq_ref *ref);
/* The first that any of @disks was given, if that was by @time, among the pending ones. */
struct inflight_rq *inflight_oldest(const struct timeline *tl, const struct disk_mask *disks,
				    u64 time);
void inflight_leave_out(struct timeline *tl, struct inflight_rq *rq, u64 *counter);
void inflight_release(struct timeline *tl, struct inflight_rq *rq);
void inflight_abandon(struct timeline *tl, u64 *counter);
void inflight_free(struct timeline *tl);

/* The last reference goes once it has ended, and so has everything that served it. */
static inline void inflight_put(struct timeline *tl, struct inflight_rq *rq)
{
	if (!--rq->refs)
		inflight_release(tl, rq);
}

static inline void inflight_enter(struct timeline *tl, struct inflight_rq *rq, enum stage stage)
{
	ensure(tl, stage_map_enter(&rq->map, tl->now, stage));
}

static __always_inline void inflight_set_state(struct timeline *tl, struct inflight_rq *rq,
					       enum rq_state state)
{
	struct disk_state *disk = &tl->disks[rq->event_disk];
	bool was_with_driver = inflight_with_driver(rq);
	int change;

	rq->state = state;
	rq->state_since = tl->now;
	change = inflight_with_driver(rq) - was_with_driver;
	if (change) {
		if (change > 0)
			TAILQ_INSERT_TAIL(&tl->block.with_drivers, rq, driver_link);
		else
			TAILQ_REMOVE(&tl->block.with_drivers, rq, driver_link);
		disk->depth += change;
		busy_clock_add(&tl->block.busy, tl->now, change);
		if (rq->own_io)
			stacks_note_own_io(tl, rq->record.disk, change);
	}
	if (state == RQ_REQUEUED || state == RQ_AWAITS_FLUSH) {
		inflight_enter(tl, rq, STAGE_QUEUE);
	} else if (state == RQ_ENDED && rq->flush_disk != NO_DISK) {
		tl->disks[rq->flush_disk].flush_waiters--;
		rq->flush_disk = NO_DISK;
	}
}

static inline void inflight_overlay(struct timeline *tl, struct inflight_rq *rq, u64 start, u64 end,
				    enum stage stage, enum request_rank rank)
{
	ensure(tl, stage_map_overlay(&rq->map, (struct segment) { start, end, 0, rank, stage }));
}

/* A wait cannot begin before the request's latest issue. */
static inline void inflight_wait(struct timeline *tl, struct inflight_rq *rq, u64 start, u64 end,
				 enum stage stage)
{
	inflight_overlay(tl, rq, max(start, rq->attempt_start), end, stage, RANK_WAITING);
}

/* The code that may have started the disk has returned, or called schedule(), at @time. */
static inline void inflight_hand_over(struct timeline *tl, struct inflight_rq *rq, u64 time)
{
	if (!inflight_is_pending(rq))
		return;
	rq->handed_over = time;
	if (rq->state == RQ_ISSUED) {
		rq->state = RQ_IN_DEVICE;
		rq->state_since = time;
	}
}

/*
 * The only way to `device`: from a hand-over that was seen, until a signal that was seen. If
 * the signal came before the hand-over, the disk is known to have had only its delivery.
 */
static inline void inflight_in_disk(struct timeline *tl, struct inflight_rq *rq, u64 since, u64 until)
{
	if (until == rq->way_in.end)
		since = rq->way_in.start;
	if (since >= rq->attempt_start)
		inflight_overlay(tl, rq, since, until, STAGE_DEVICE, RANK_DEVICE);
}

#endif /* DPERF_TIMELINE_BLOCK_INFLIGHT_H */
