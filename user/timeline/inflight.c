// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "timeline/inflight.h"
#include "timeline/lost.h"
#include "timeline/owner.h"

struct inflight_rq inflight_vacant, inflight_cloned;

static void destroy(void *object)
{
	struct inflight_rq *rq = object;

	stage_map_free(&rq->map);
	array_free(&rq->callers.submitted);
	array_free(&rq->callers.waiting);
	array_free(&rq->above);
	array_free(&rq->behind_recorder);
	function_tree_free(&rq->functions);
	free(rq);
}

struct inflight_rq *inflight_new(struct timeline *tl, u32 key, u8 event_disk)
{
	struct inflight_rq *rq = pool_get(&tl->spare_rqs, sizeof(*rq));

	if (!ensure(tl, rq && table_put(&tl->rqs, key, rq))) {
		if (rq)
			destroy(rq);
		return NULL;
	}
	memset(rq, 0, offsetof(struct inflight_rq, map));
	stage_map_clear(&rq->map);
	rq->callers.submitted.count = 0;
	rq->above.count = 0;
	rq->behind_recorder.count = 0;
	rq->functions.nodes.count = 0;
	rq->refs = 1;
	rq->self = (struct rq_ref) { ++tl->serials, key };
	rq->event_disk = event_disk;
	rq->flush_disk = NO_DISK;
	TAILQ_INSERT_TAIL(&tl->all_rqs, rq, link);
	return rq;
}

struct inflight_rq *inflight_find_pending(const struct timeline *tl, const struct rq_ref *ref)
{
	struct inflight_rq *rq = ref->serial ? inflight_lookup(tl, ref->key) : NULL;

	return rq && rq->self.serial == ref->serial && inflight_is_pending(rq) ? rq : NULL;
}

struct inflight_rq *inflight_oldest(const struct timeline *tl, const struct disk_mask *disks,
				    u64 time)
{
	struct inflight_rq *rq;

	TAILQ_FOREACH(rq, &tl->driver_rqs, driver_link) {
		if (disk_mask_has(disks, rq->event_disk) && rq->state != RQ_DONE && !rq->attempt)
			return rq->attempt_start <= time ? rq : NULL;
	}
	return NULL;
}

void inflight_overlay(struct timeline *tl, struct inflight_rq *rq, u64 start, u64 end,
		      enum stage stage, enum request_rank rank)
{
	ensure(tl, stage_map_overlay(&rq->map, &(struct segment) { start, end, 0, rank, stage }));
}

void inflight_wait(struct timeline *tl, struct inflight_rq *rq, u64 start, u64 end,
		   enum stage stage)
{
	inflight_overlay(tl, rq, max(start, rq->attempt_start), end, stage, RANK_WAITING);
}

void inflight_enter(struct timeline *tl, struct inflight_rq *rq, enum stage stage)
{
	ensure(tl, stage_map_enter(&rq->map, tl->now, stage));
}

void inflight_set_state(struct timeline *tl, struct inflight_rq *rq, enum rq_state state)
{
	struct disk_state *disk = &tl->disks[rq->event_disk];
	bool was_with_driver = inflight_with_driver(rq);
	int change;

	rq->state = state;
	rq->state_since = tl->now;
	change = inflight_with_driver(rq) - was_with_driver;
	if (change) {
		if (change > 0)
			TAILQ_INSERT_TAIL(&tl->driver_rqs, rq, driver_link);
		else
			TAILQ_REMOVE(&tl->driver_rqs, rq, driver_link);
		disk->depth += change;
		busy_clock_add(&tl->with_drivers, tl->now, change);
		if (rq->own_io)
			stacks_note_own_io(tl, rq->record.disk, change);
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
	rq->is_old = false;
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
 * The remainder is the disk's only where both of its ends were seen: the submit
 * routine's return, and an interrupt or a poll.
 */
static void judge_remainder(struct inflight_rq *rq, struct segments *segments)
{
	u64 until = rq->submit_unseen ? 0 : rq->device_until;

	if (until == UINT64_MAX)
		return;
	array_for_each(segment, segments) {
		if (segment->stage == STAGE_DEVICE && segment->rank != RANK_SLEEP &&
		    segment->start >= until)
			segment->stage = STAGE_UNATTRIBUTED;
	}
	if (!until)
		rq->probe_ns[STAGE_UNATTRIBUTED] += rq->probe_ns[STAGE_DEVICE];
}

/* While its disk is being reset, that is what a request waits for, wherever it is. */
static void overlay_resets(struct timeline *tl, struct inflight_rq *rq)
{
	const struct disk_state *disk = &tl->disks[rq->event_disk];

	if (disk->reset.start)
		inflight_overlay(tl, rq, disk->reset.start, tl->now, STAGE_RECOVERY, RANK_RECOVERY);
	for (size_t i = 0; i < RECENT_RESETS && disk->resets[i].end > rq->record.start; i++)
		inflight_overlay(tl, rq, disk->resets[i].start, disk->resets[i].end, STAGE_RECOVERY,
				 RANK_RECOVERY);
}

static void place_recorder(const struct interval *run, struct segments *segments)
{
	array_for_each(segment, segments) {
		if (segment->stage == STAGE_BLOCK || segment->stage == STAGE_QUEUE)
			segment->probe_ns += time_overlap(segment->start, segment->end,
							  run->start, run->end);
	}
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
	struct disk_state *disk = &tl->disks[rq->event_disk];
	struct driver_cost *unassigned = &disk->unassigned_cost;
	struct request *record = &rq->record;
	struct segments *segments = &tl->segments;

	overlay_resets(tl, rq);
	if (!ensure(tl, stage_map_compose(&rq->map, record->start, record->end, segments)))
		return NULL;
	judge_remainder(rq, segments);
	array_for_each(run, &rq->behind_recorder)
		place_recorder(run, segments);
	place_probes(rq, segments);
	segments_total(segments, record->stage_ns);
	record->segments = segments->at;
	record->nr_segments = segments->count;
	record->overdue = record->start < tl->horizon;
	lost_note_request(tl, record);
	if (!record->id)
		return record;
	if (unassigned->cpu_ns || unassigned->probe_ns || unassigned->interrupts) {
		driver_cost_add(&record->cost, unassigned);
		*unassigned = (struct driver_cost) {};
		ensure(tl, !function_tree_add(&rq->functions, 0, &disk->unassigned_functions, 0, 1,
					      NULL));
		disk->unassigned_functions.nodes.count = 0;
	}
	if (!(tl->setup->probe.hooks & DPERF_HOOK_SWIOTLB))
		record->cost.bounces = NAN;
	record->functions = &rq->functions;
	if (!record->protocol && op_moves_data(record->op) && record->bytes)
		record->protocol = tl->setup->protocol;
	owner_resolve(tl, &record->origin.owner);
	if (tl->setup->calls)
		wait_note_record(tl, record);
	deliver(tl, request, record);
	return record;
}

/* The last reference goes once it has ended, and so has everything that served it. */
void inflight_put(struct timeline *tl, struct inflight_rq *rq)
{
	if (--rq->refs)
		return;
	calls_overlay(tl, &rq->callers, rq->left_out ? NULL : make_record(tl, rq));
	TAILQ_REMOVE(&tl->all_rqs, rq, link);
	pool_put(&tl->spare_rqs, rq, destroy);
}

static bool put_each(void *rq, void *tl)
{
	if (rq != &inflight_vacant && rq != &inflight_cloned)
		inflight_put(tl, rq);
	return true;
}

void inflight_free(struct timeline *tl)
{
	table_sweep(&tl->rqs, put_each, tl);
	table_free(&tl->rqs);
	pool_free(&tl->spare_rqs, destroy);
}
