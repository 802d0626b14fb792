// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "timeline/block/inflight.h"
#include "timeline/block/lost.h"
#include "timeline/call/owner.h"

struct inflight_rq inflight_vacant, inflight_cloned;

static void destroy(void *object)
{
	struct inflight_rq *rq = object;

	stage_map_free(&rq->map);
	array_free(&rq->callers.submitted);
	array_free(&rq->callers.waiting);
	array_free(&rq->above);
	function_tree_free(&rq->functions);
	free(rq);
}

struct inflight_rq *inflight_new(struct timeline *tl, u32 key, u8 event_disk)
{
	struct inflight_rq *rq = pool_get(&tl->block.spare_rqs, sizeof(*rq));

	if (!ensure(tl, rq && table_put(&tl->block.rqs, key, rq))) {
		if (rq)
			destroy(rq);
		return NULL;
	}
	pool_clear(rq, offsetof(struct inflight_rq, map));
	stage_map_clear(&rq->map);
	rq->callers.submitted.count = 0;
	rq->above.count = 0;
	rq->functions.nodes.count = 0;
	rq->timeline = tl;
	rq->refs = 1;
	rq->self = (struct rq_ref) { ++tl->serials, key };
	rq->event_disk = event_disk;
	rq->flush_disk = NO_DISK;
	TAILQ_INSERT_TAIL(&tl->block.all_rqs, rq, link);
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

	TAILQ_FOREACH(rq, &tl->block.with_drivers, driver_link) {
		if (disk_mask_has(disks, rq->event_disk) && rq->state != RQ_DONE && !rq->attempt)
			return rq->attempt_start <= time ? rq : NULL;
	}
	return NULL;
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

	TAILQ_FOREACH(rq, &tl->block.all_rqs, link)
		inflight_leave_out(tl, rq, counter);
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

static const struct segment *compose(const struct request *record, size_t *count)
{
	struct inflight_rq *rq = (void *)record - offsetof(struct inflight_rq, record);
	struct segments *segments = &rq->timeline->block.segments;

	if (!segments->count &&
	    ensure(rq->timeline, stage_map_compose(&rq->map, record->start, record->end, segments)))
		segments_join(segments, NULL);
	*count = segments->count;
	return segments->at;
}

/* Returns the finished record. */
static const struct request *make_record(struct timeline *tl, struct inflight_rq *rq)
{
	struct disk_state *disk = &tl->disks[rq->event_disk];
	struct driver_cost *unassigned = &disk->unassigned_cost;
	struct request *record = &rq->record;
	u64 starts[REQUEST_STAGE_COUNT];

	overlay_resets(tl, rq);
	starts[STAGE_DEVICE] = 0;
	starts[STAGE_UNATTRIBUTED] = 0;
	stage_map_total(&rq->map, record->start, record->end, record->stage_ns, starts);
	record->device_start = starts[STAGE_DEVICE];
	record->unattributed_start = starts[STAGE_UNATTRIBUTED];
	record->segments = compose;
	tl->block.segments.count = 0;
	record->overdue = record->start < tl->horizon;
	lost_note_request(tl, record);
	if (record->origin.owner.cgroup_key || tl->setup->calls)
		owner_resolve(tl, &record->origin.owner);
	if (unlikely(rq->is_held))
		hold_finish(tl, rq);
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
	if (tl->setup->calls)
		wait_note_record(tl, record);
	deliver(tl, request, record);
	return record;
}

void inflight_release(struct timeline *tl, struct inflight_rq *rq)
{
	const struct request *record = rq->left_out || tl->err ? NULL : make_record(tl, rq);

	if (rq->callers.waiting.count)
		calls_overlay(tl, &rq->callers, record);
	TAILQ_REMOVE(&tl->block.all_rqs, rq, link);
	pool_put(&tl->block.spare_rqs, rq, destroy);
}

static bool put_each(void *rq, void *tl)
{
	if (rq != &inflight_vacant && rq != &inflight_cloned)
		inflight_put(tl, rq);
	return true;
}

void inflight_free(struct timeline *tl)
{
	table_sweep(&tl->block.rqs, put_each, tl);
	table_free(&tl->block.rqs);
	pool_free(&tl->block.spare_rqs, destroy);
}
