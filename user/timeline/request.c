// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/request.h"

/* In the table for an id that has had a request, and has none now. */
static struct inflight_rq vacant;

static struct inflight_rq *lookup(const struct timeline *tl, u32 key)
{
	struct inflight_rq *rq = table_get(&tl->rqs, key);

	return rq == &vacant ? NULL : rq;
}

struct inflight_rq *request_find(const struct timeline *tl, u32 key)
{
	struct inflight_rq *rq = lookup(tl, key);

	return rq && !rq->left_out ? rq : NULL;
}

struct bios_found {
	unsigned int known;
	bool cut;
};

static void take_bio(struct timeline *tl, struct inflight_rq *rq, u32 key, struct bios_found *found)
{
	struct bio *bio = table_take(&tl->bios, key);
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
	}
	if (bio->getrq && (!record->getrq || bio->getrq < record->getrq))
		record->getrq = bio->getrq;
	record->splits += bio->splits;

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
	for (u64 same_queue = tl->disks[rq->event_disk].same_queue; same_queue && op == OP_FLUSH;
	     same_queue &= same_queue - 1) {
		if (tl->disks[__builtin_ctzll(same_queue)].flush_waiters)
			return __builtin_ctzll(same_queue);
	}
	return disk_at(tl, rq->event_disk, UINT64_MAX);
}

static bool submitting(const struct cpu *cpu)
{
	return cpu->top && cpu->top->record.kind == ACTIVITY_SUBMIT;
}

/* Flushes and passthrough commands have no bio that was queued, and begin in the driver. */
static void begin_in_driver(struct timeline *tl, const struct cpu *cpu, struct inflight_rq *rq)
{
	struct request *record = &rq->record;

	record->start = submitting(cpu) ? cpu->top->record.start : tl->now;
	record->getrq = record->start;
	record->window = tl->window;
	record->origin.kind = ORIGIN_UNKNOWN;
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

	take_bio(tl, rq, first, &found);
	array_for_each(member, &cpu->members)
		take_bio(tl, rq, *member, &found);
	record->merges = cpu->members.count;

	if (found.cut || !record->getrq) {
		inflight_leave_out(tl, rq, (found.cut || id_is_new) && !tl->counts.gaps ?
				      &tl->counts.cut : &tl->counts.unmatched);
		return;
	}
	ensure(tl, stage_map_enter(&rq->map, record->start, STAGE_BLOCK) &&
		   stage_map_enter(&rq->map, record->getrq, STAGE_QUEUE));
	rq->probe_ns[STAGE_BLOCK] = probe_between(tl, DPERF_EV_QUEUE, DPERF_EV_GETRQ);
	rq->probe_ns[STAGE_QUEUE] = probe_between(tl, DPERF_EV_GETRQ, tl->full ?
						      DPERF_EV_SUBMIT_ENTER : DPERF_EV_ISSUE);
}

static void count(struct timeline *tl, struct inflight_rq *rq)
{
	if (rq->record.disk == NO_DISK)
		return;
	rq->record.id = ++tl->request_ids;
	tl->counts.requests++;
	tl->counts.bytes += rq->record.bytes;
}

static struct inflight_rq *begin(struct timeline *tl, const struct cpu *cpu,
				 const struct event *event)
{
	const struct dperf_ev_issue *issue = &event->body->issue;
	bool id_is_new = !table_get(&tl->rqs, issue->rq);
	struct inflight_rq *rq = inflight_new(tl);
	struct request *record;

	if (!rq)
		return NULL;
	if (!ensure(tl, table_put(&tl->rqs, issue->rq, rq))) {
		rq->left_out = true;
		inflight_put(tl, rq);
		return NULL;
	}
	record = &rq->record;
	record->op = min(issue->op, (u16)OP_OTHER);
	record->flags = issue->flags;
	record->bytes = issue->bytes;
	record->issue = tl->now;
	record->issue_cpu = cpu->id;
	rq->event_disk = event->arg;
	rq->first_sector = issue->sector;
	record->disk = choose_disk(tl, rq, issue->sector);
	if (event->type == DPERF_EV_ISSUE)
		count(tl, rq);

	if (tl->now < tl->gap_end) {
		inflight_leave_out(tl, rq, &tl->counts.unmatched);
	} else if (record->op == OP_FLUSH || record->op == OP_PASSTHROUGH) {
		begin_in_driver(tl, cpu, rq);
	} else {
		if (record->disk != NO_DISK)
			record->sector = issue->sector -
					 tl->setup->environment.disks.at[record->disk].start_sector;
		begin_with_bios(tl, cpu, rq, issue->bio, id_is_new);
	}
	return rq;
}

static void give_to_driver(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq)
{
	inflight_set_state(tl, rq, RQ_ISSUED);
	if (rq->left_out)
		return;
	rq->record.depth = rq->record.depth ?: tl->disks[rq->event_disk].depth;

	if (submitting(cpu)) {
		context_serve(tl, cpu, rq);
		return;
	}
	rq->submit_unseen = true;
	rq->probe_ns[STAGE_DEVICE] += probe_between(tl, DPERF_EV_ISSUE, DPERF_EV_COMPLETE);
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
	struct inflight_rq *rq = lookup(tl, event->body->issue.rq);
	bool issued = event->type == DPERF_EV_ISSUE;
	bool same = rq && (issued ? is_reissued(rq, &event->body->issue) :
			   rq->state == RQ_AWAITS_FLUSH || rq->state == RQ_REQUEUED);

	if (!same) {
		if (rq) {
			inflight_leave_out(tl, rq, &tl->counts.unmatched);
			table_put(&tl->rqs, event->body->issue.rq, &vacant);
			inflight_put(tl, rq);
		}
		rq = begin(tl, cpu, event);
	}
	cpu->members.count = 0;
	if (rq && issued)
		give_to_driver(tl, cpu, rq);
}

void request_on_requeue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct inflight_rq *rq = lookup(tl, event->body->pair.a);

	if (!rq || rq->state == RQ_REQUEUED)
		return;
	if (!rq->left_out)
		context_serve(tl, cpu, rq);
	inflight_set_state(tl, rq, RQ_REQUEUED);
	rq->record.requeues++;
}

/* The context in which the driver first calls it done says whether the disk's end was seen. */
static void finish(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq)
{
	const struct open_activity *act = context_serve(tl, cpu, rq);

	if (rq->state == RQ_DONE)
		return;
	inflight_set_state(tl, rq, RQ_DONE);
	rq->end_seen = false;
	rq->finisher = act ? act->work.serial : 0;
	if (!act)
		task_finishes(cpu->task, rq->event_disk);
}

void request_on_done(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct inflight_rq *rq = request_find(tl, event->body->pair.a);

	if (!rq || !inflight_with_driver(rq))
		return;
	if (rq->state != RQ_DONE)
		inflight_enter(tl, rq, STAGE_COMPLETE);
	finish(tl, cpu, rq);
}

static void end(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq)
{
	struct request *record = &rq->record;

	rq->end_probe = cpu->probe;
	record->end = tl->now;
	record->end_cpu = cpu->id;
	/* An empty flush is never issued and is no request. One that the driver refused is. */
	if (!record->depth && record->error && record->bytes)
		count(tl, rq);

	rq->callers.awaited_flush = rq->state == RQ_AWAITS_FLUSH || !record->depth;
	calls_claim(tl, &rq->callers, record, rq->event_disk, rq->flush_disk != NO_DISK);
	inflight_set_state(tl, rq, RQ_ENDED);
	context_complete(tl, cpu, rq);
	array_for_each(above, &rq->above)
		stack_note_end(tl, &above->ref, above->passed, record->error);
}

void request_on_complete(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	u32 key = event->body->pair.a;
	struct inflight_rq *rq = table_get(&tl->rqs, key);

	if (!rq || rq == &vacant) {
		if (event->arg != DPERF_EXTENT_FINAL)
			return;
		++*(rq || tl->counts.gaps ? &tl->counts.unmatched : &tl->counts.cut);
		ensure(tl, table_put(&tl->rqs, key, &vacant));
		return;
	}

	if (!rq->record.error)
		rq->record.error = event_error(event);
	if (inflight_with_driver(rq))
		finish(tl, cpu, rq);
	if (event->arg == DPERF_EXTENT_DATA) {
		inflight_set_state(tl, rq, RQ_AWAITS_FLUSH);
	} else if (event->arg == DPERF_EXTENT_FINAL) {
		if (!rq->left_out)
			end(tl, cpu, rq);
		table_put(&tl->rqs, key, &vacant);
		inflight_put(tl, rq);
	}
}

static bool put_each(void *value, void *tl)
{
	if (value != &vacant)
		inflight_put(tl, value);
	return true;
}

void requests_free(struct timeline *tl)
{
	table_sweep(&tl->rqs, put_each, tl);
	table_free(&tl->rqs);
	inflight_free(tl);
}
