// SPDX-License-Identifier: GPL-2.0-only
/* A request is made of its bios, and given to the driver. */
#include "timeline/block/request.h"

/* The horizon waits for no request that this many others have overtaken, or twice as many. */
#define ID_MARK_STEP 16384

struct bios_found {
	unsigned int known;
	bool cut;
	u64 throttled_at, throttle_ns;
};

static void take_bio(struct timeline *tl, struct inflight_rq *rq, u32 key, struct bios_found *found)
{
	struct bio *bio = bio_find(tl, key);
	struct request *record = &rq->record;
	typeof(rq->callers.submitted) *callers = &rq->callers.submitted;
	const struct lineage *lineage;

	if (!bio)
		return;
	lineage = &bio->lineage;
	found->cut |= bio->cut;
	if (!found->known++ || lineage->start < record->start) {
		record->start = lineage->start;
		record->window = lineage->window;
		record->origin = lineage->origin;
		record->queue_cpu = lineage->cpu;
		record->call = lineage->call.id;
		found->throttled_at = lineage->throttled_at;
		found->throttle_ns = lineage->throttle_ns;
	}
	if (bio->getrq && (!record->getrq || bio->getrq < record->getrq))
		record->getrq = bio->getrq;
	record->splits += bio->splits;
	if (unlikely(bio->is_held))
		hold_take_bio(rq, bio);

	if (lineage->call.id &&
	    (!callers->count || callers->at[callers->count - 1].id != lineage->call.id))
		append(tl, callers, lineage->call);
	if (lineage->above.serial)
		append(tl, &rq->above, (struct bio_above) { lineage->above, bio->passed });
	if (rq->flush_disk == NO_DISK) {
		rq->flush_disk = bio->flush_disk;
		bio->flush_disk = NO_DISK;
	}
	bio_release(tl, bio);
}

/* A flush is for the whole disk. A partition has a share in it while it waits for one. */
static u8 choose_disk(const struct timeline *tl, const struct inflight_rq *rq, u64 sector)
{
	enum op op = rq->record.op;

	if (op != OP_FLUSH && op != OP_PASSTHROUGH)
		return disk_at(tl, rq->event_disk, sector);
	disk_mask_for_each(disk, &tl->disks[rq->event_disk].same_queue) {
		if (op == OP_FLUSH && tl->disks[disk].flush_waiters)
			return disk;
	}
	return disk_at(tl, rq->event_disk, UINT64_MAX);
}

/* Flushes and passthrough commands have no bio that was queued, and begin in the driver. */
static void begin_in_driver(struct timeline *tl, const struct cpu *cpu, struct inflight_rq *rq)
{
	struct request *record = &rq->record;

	record->start = submitting(cpu) ? cpu->top->record.start : tl->now;
	record->getrq = record->start;
	record->window = tl->window;
	record->origin.kind = ORIGIN_UNKNOWN;
	if (record->op == OP_FLUSH) {
		record->origin.owner = tl->disks[rq->event_disk].flush_owner;
		record->origin.owner.file_key = 0;
	}
	record->queue_cpu = cpu->id;
	ensure(tl, stage_map_enter(&rq->map, record->start, STAGE_QUEUE));
}

/*
 * Until an id has had one request, that request may be older than the capture.
 * Later, a missing bio means that something was lost.
 */
static void begin_with_bios(struct timeline *tl, const struct cpu *cpu, struct inflight_rq *rq,
			    u32 first, bool id_is_new)
{
	struct request *record = &rq->record;
	struct bios_found found = {};

	for (size_t i = 0; i <= cpu->members.count; i++)
		take_bio(tl, rq, i ? cpu->members.at[i - 1] : first, &found);
	record->merges = cpu->members.count;

	if (found.cut || !record->getrq) {
		inflight_leave_out(tl, rq, (found.cut || id_is_new) && !tl->after_gap ?
				      &tl->counts.cut : &tl->counts.unmatched);
		return;
	}
	ensure(tl, stage_map_enter(&rq->map, record->start, STAGE_BLOCK) &&
		   stage_map_enter(&rq->map, record->getrq, STAGE_QUEUE));
	if (found.throttle_ns)
		inflight_overlay(tl, rq, found.throttled_at, found.throttled_at + found.throttle_ns,
				 STAGE_THROTTLE, RANK_WAITING);
	rq->own_io = !rq->above.count && record->origin.kind == ORIGIN_KERNEL &&
		     record->disk != NO_DISK;
	rq->map.probes.ns[STAGE_BLOCK] = probe_between(cpu, DPERF_EV_QUEUE, DPERF_EV_GETRQ);
	rq->map.probes.ns[STAGE_QUEUE] = probe_between(cpu, DPERF_EV_GETRQ, tl->full ?
						      DPERF_EV_SUBMIT_ENTER : DPERF_EV_ISSUE);
	if (unlikely(rq->is_held || found.throttle_ns ||
		     tl->now - record->getrq > tl->block.least_hold_ns))
		hold_note_issue(tl, cpu, rq, found.throttled_at);
}

void request_count(struct timeline *tl, struct inflight_rq *rq)
{
	if (rq->record.disk == NO_DISK)
		return;
	rq->record.id = ++tl->block.request_ids;
	if (!(tl->block.request_ids % ID_MARK_STEP)) {
		tl->block.id_marks[1] = tl->block.id_marks[0];
		tl->block.id_marks[0] = tl->now;
	}
	tl->counts.requests++;
	tl->counts.bytes += rq->record.bytes;
}

static inline struct inflight_rq *describe(struct timeline *tl, const struct cpu *cpu,
					   const struct event *event)
{
	const struct dperf_ev_issue *issue = &event->body->issue;
	struct inflight_rq *rq = inflight_new(tl, issue->rq, event->arg);
	struct request *record;

	if (!rq)
		return NULL;
	record = &rq->record;
	record->op = min(issue->op, (u16)OP_OTHER);
	record->exact_op = event_exact_op(issue->exact_op);
	record->flags = issue->flags;
	record->bytes = issue->bytes;
	record->queue = issue->queue ? issue->queue - 1U : UNKNOWN;
	record->phys_segments = issue->queue ? issue->segments : UNKNOWN;
	record->irq = UNKNOWN;
	record->batch = UNKNOWN;
	record->issue = tl->now;
	record->issue_cpu = cpu->id;
	rq->first_sector = issue->sector;
	record->disk = choose_disk(tl, rq, issue->sector);
	if (record->disk != NO_DISK && record->op != OP_FLUSH && record->op != OP_PASSTHROUGH)
		record->sector = issue->sector -
				 tl->setup->environment.disks.at[record->disk].start_sector;
	return rq;
}

static struct inflight_rq *begin(struct timeline *tl, const struct cpu *cpu,
				 const struct event *event, bool id_is_new)
{
	struct inflight_rq *rq = describe(tl, cpu, event);

	if (!rq)
		return NULL;
	if (event->type == DPERF_EV_ISSUE)
		request_count(tl, rq);
	if (tl->now < tl->gap_end)
		inflight_leave_out(tl, rq, &tl->counts.unmatched);
	else if (rq->record.op == OP_FLUSH || rq->record.op == OP_PASSTHROUGH)
		begin_in_driver(tl, cpu, rq);
	else
		begin_with_bios(tl, cpu, rq, event->body->issue.bio, id_is_new);
	return rq;
}

/* It has no stages, but can be shown as unfinished, and time out. If its id is known, it ended. */
void request_on_old(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct inflight_rq *rq;

	if (table_get(&tl->block.rqs, event->body->issue.rq) || tl->disks[event->arg].makes_clones)
		return;
	rq = describe(tl, cpu, event);
	if (!rq)
		return;
	tl->counts.cut++;
	rq->left_out = true;
	rq->is_old = true;
	rq->submit_unseen = true;
	rq->state = RQ_IN_DEVICE;
	rq->attempt_start = time_since(event->body->old_request.age_ns, tl->now) ?: 1;
	rq->state_since = rq->attempt_start;
	rq->record.start = rq->attempt_start;
	rq->record.issue = 0;
	rq->record.window = tl->window;
	rq->record.origin.kind = ORIGIN_UNKNOWN;
}

static void give_to_driver(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq)
{
	if (disk_is_recovering(&tl->disks[rq->event_disk]) || rq->attempt)
		recovery_end_attempt(tl, rq, true);
	inflight_set_state(tl, rq, RQ_ISSUED);
	rq->attempt_start = tl->now;
	rq->handed_over = 0;
	rq->signalled = 0;
	rq->taken_over = 0;
	rq->left_to_worker = false;
	if (rq->left_out)
		return;
	/* From here on, time has an owner only where one is seen. */
	inflight_enter(tl, rq, STAGE_UNATTRIBUTED);
	rq->record.depth = rq->record.depth ?: tl->disks[rq->event_disk].depth;

	if (submitting(cpu)) {
		context_on_freed(tl, cpu, NULL);
		context_serve_to_start(tl, cpu->top, rq, 0);
		return;
	}
	tl->counts.submit_unseen += tl->full && !rq->submit_unseen;
	rq->submit_unseen = true;
	rq->map.probes.ns[STAGE_UNATTRIBUTED] += probe_between(cpu, DPERF_EV_ISSUE, DPERF_EV_COMPLETE);
	inflight_set_state(tl, rq, RQ_IN_DEVICE);
}

/* After a partial completion only the rest is issued again. */
static bool is_reissued(const struct inflight_rq *rq, const struct dperf_ev_issue *issue)
{
	return rq->state == RQ_REQUEUED && (rq->record.op >= OP_FLUSH ||
	       issue->sector - rq->first_sector <= rq->record.bytes / 512);
}

void request_on_issue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct inflight_rq *entry = table_get(&tl->block.rqs, event->body->issue.rq);
	struct inflight_rq *rq = inflight_unless_mark(entry);
	bool issued = event->type == DPERF_EV_ISSUE;
	bool same = rq && (issued ? is_reissued(rq, &event->body->issue) :
			   rq->state == RQ_AWAITS_FLUSH || rq->state == RQ_REQUEUED);

	if (rq && !same) {
		inflight_leave_out(tl, rq, &tl->counts.unmatched);
		request_vacate(tl, rq);
		rq = NULL;
	}
	if (!rq && tl->disks[event->arg].makes_clones) {
		ensure(tl, table_put(&tl->block.rqs, event->body->issue.rq, &inflight_cloned));
		bio_on_cloned_request(tl, cpu, event);
	} else if (!rq) {
		rq = begin(tl, cpu, event, !entry);
	}
	cpu->members.count = 0;
	if (rq && issued)
		give_to_driver(tl, cpu, rq);
}
