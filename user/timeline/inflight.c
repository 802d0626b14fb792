// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/inflight.h"

struct inflight_rq *inflight_new(struct timeline *tl)
{
	struct inflight_rq *rq = TAILQ_FIRST(&tl->spare_rqs);

	if (rq)
		TAILQ_REMOVE(&tl->spare_rqs, rq, link);
	else
		rq = calloc(1, sizeof(*rq));
	if (!ensure(tl, rq))
		return NULL;
	memset(rq, 0, offsetof(struct inflight_rq, map));
	stage_map_clear(&rq->map);
	rq->callers.submitted.count = 0;
	rq->above.count = 0;
	rq->refs = 1;
	rq->flush_disk = NO_DISK;
	TAILQ_INSERT_TAIL(&tl->all_rqs, rq, link);
	return rq;
}

void inflight_enter(struct timeline *tl, struct inflight_rq *rq, enum stage stage)
{
	ensure(tl, stage_map_enter(&rq->map, tl->now, stage));
}

void inflight_set_state(struct timeline *tl, struct inflight_rq *rq, enum rq_state state)
{
	struct disk_state *disk = &tl->disks[rq->event_disk];
	bool was_with_driver = inflight_with_driver(rq);

	rq->state = state;
	if (!was_with_driver && inflight_with_driver(rq)) {
		TAILQ_INSERT_TAIL(&tl->driver_rqs, rq, driver_link);
		disk->depth++;
		if (!tl->with_drivers++)
			tl->busy_since = tl->now;
	} else if (was_with_driver && !inflight_with_driver(rq)) {
		TAILQ_REMOVE(&tl->driver_rqs, rq, driver_link);
		disk->depth--;
		if (!--tl->with_drivers)
			tl->busy_ns += tl->now - tl->busy_since;
	}
	if (state == RQ_IN_DEVICE) {
		inflight_enter(tl, rq, STAGE_DEVICE);
	} else if (state == RQ_REQUEUED || state == RQ_AWAITS_FLUSH) {
		inflight_enter(tl, rq, STAGE_QUEUE);
	} else if (state == RQ_ENDED && rq->flush_disk != NO_DISK) {
		tl->disks[rq->flush_disk].flush_waiters--;
		rq->flush_disk = NO_DISK;
	}
}

void inflight_leave_out(struct timeline *tl, struct inflight_rq *rq, u64 *counter)
{
	enum rq_state state = rq->state;

	*counter += !rq->left_out && rq->record.id;
	inflight_set_state(tl, rq, RQ_ENDED);
	rq->left_out = true;
	rq->state = state;
}

/* They keep their ids, so that their completions are not counted a second time. */
void inflight_abandon(struct timeline *tl, u64 *counter)
{
	struct inflight_rq *rq;

	TAILQ_FOREACH(rq, &tl->all_rqs, link)
		inflight_leave_out(tl, rq, counter);
}

/*
 * The remainder is the disk's only if both of its ends were seen: the submit
 * routine's return, and the interrupt that finished the request.
 */
static void judge_remainder(struct inflight_rq *rq, struct segments *segments)
{
	if (rq->end_seen && !rq->submit_unseen && !(rq->record.flags & DPERF_RQ_POLLED))
		return;
	array_for_each(segment, segments) {
		if (segment->stage == STAGE_DEVICE)
			segment->stage = STAGE_UNATTRIBUTED;
	}
	rq->probe_ns[STAGE_UNATTRIBUTED] += rq->probe_ns[STAGE_DEVICE];
}

/* A stage's probe time goes to its segments in turn. What does not fit was not in that stage. */
static void place_probes(struct inflight_rq *rq, struct segments *segments)
{
	array_for_each(segment, segments) {
		u64 *left = &rq->probe_ns[segment->stage];
		u64 placed = min(*left, segment->end - segment->start - segment->probe_ns);

		segment->probe_ns += placed;
		*left -= placed;
	}
}

/* Returns the finished record, or NULL. */
static const struct request *make_record(struct timeline *tl, struct inflight_rq *rq)
{
	struct driver_cost *unassigned = &tl->disks[rq->event_disk].unassigned_cost;
	struct request *record = &rq->record;
	struct segments *segments = &tl->segments;

	if (!ensure(tl, stage_map_compose(&rq->map, record->start, record->end, segments)))
		return NULL;
	judge_remainder(rq, segments);
	place_probes(rq, segments);
	segments_total(segments, record->stage_ns);
	record->segments = segments->at;
	record->nr_segments = segments->count;
	if (record->id) {
		driver_cost_add(&record->cost, unassigned);
		*unassigned = (struct driver_cost) {};
		deliver(tl, request, record);
	}
	return record;
}

/* The last reference goes once it has ended, and so has everything that served it. */
void inflight_put(struct timeline *tl, struct inflight_rq *rq)
{
	if (--rq->refs)
		return;
	calls_overlay(tl, &rq->callers, rq->left_out ? NULL : make_record(tl, rq));
	TAILQ_REMOVE(&tl->all_rqs, rq, link);
	TAILQ_INSERT_HEAD(&tl->spare_rqs, rq, link);
}

void inflight_free(struct timeline *tl)
{
	struct inflight_rq *rq;

	while ((rq = TAILQ_FIRST(&tl->spare_rqs))) {
		TAILQ_REMOVE(&tl->spare_rqs, rq, link);
		stage_map_free(&rq->map);
		array_free(&rq->callers.submitted);
		array_free(&rq->callers.waiting);
		array_free(&rq->above);
		free(rq);
	}
}
