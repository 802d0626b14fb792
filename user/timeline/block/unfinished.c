// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/block/unfinished.h"

#define OVERDUE_NS NSEC_PER_SEC

struct walk {
	struct timeline *tl;
	u64 time;		/* those that began by then are told of */
	bool once;		/* and only if they have not been as overdue */
	unfinished_fn *each;
	void *context;
	u64 earliest;		/* the start of all that may yet become a record */
	int err;
};

static bool wants(struct walk *walk, u64 start, bool *told_overdue)
{
	if (!walk->each || walk->err || start > walk->time || (walk->once && *told_overdue))
		return false;
	*told_overdue |= walk->once;
	return true;
}

static void tell(struct walk *walk, struct unfinished *record, u8 event_disk)
{
	const struct incident *reset = &walk->tl->disks[event_disk].reset;

	record->now = walk->tl->now;
	if (reset->start && record->stage != STAGE_RECOVERY) {
		record->stage = STAGE_RECOVERY;
		record->stage_since = max(reset->start, record->stage_since);
	}
	if (record->disk != NO_DISK)
		walk->err = walk->each(walk->context, record);
}

static enum stage stage_of(const struct inflight_rq *rq)
{
	if (rq->attempt)
		return STAGE_RECOVERY;
	if (rq->state == RQ_IN_DEVICE)
		return rq->submit_unseen ? STAGE_UNATTRIBUTED : STAGE_DEVICE;
	if (rq->state == RQ_ISSUED)
		return STAGE_SUBMIT;
	return rq->state == RQ_DONE ? STAGE_COMPLETE : STAGE_QUEUE;
}

static void visit_request(struct walk *walk, struct inflight_rq *rq)
{
	const struct request *request = &rq->record;

	if (!rq->left_out)
		walk->earliest = min(walk->earliest, request->start);
	if ((rq->left_out && (!rq->is_old || walk->once)) || rq->state == RQ_ENDED ||
	    !wants(walk, request->start, &rq->told_overdue))
		return;
	tell(walk, &(struct unfinished) {
		.id = request->id,
		.serial = rq->self.serial,
		.window = request->window,
		.disk = request->disk,
		.op = request->op,
		.exact_op = request->exact_op,
		.flags = request->flags,
		.sector = request->sector,
		.bytes = request->bytes,
		.origin = request->origin,
		.queue_cpu = request->queue_cpu,
		.issue_cpu = request->issue_cpu,
		.start = request->start,
		.getrq = request->getrq,
		.issue = request->issue,
		.stage = stage_of(rq),
		.stage_since = rq->attempt ? rq->attempt_start : rq->state_since ?: request->getrq,
		.timeouts = request->timeouts,
	}, rq->event_disk);
}

static enum op op_of(enum exact_op exact)
{
	switch (exact) {
	case EXACT_READ:
		return OP_READ;
	case EXACT_WRITE:
	case EXACT_ZONE_APPEND:
		return OP_WRITE;
	case EXACT_DISCARD:
		return OP_DISCARD;
	default:
		return OP_OTHER;
	}
}

static bool visit_bio(void *value, void *context)
{
	struct walk *walk = context;
	struct bio *bio = value;
	const struct lineage *lineage = &bio->lineage;
	bool throttled = bio->held_since && hold_is_throttle(bio->held_by);

	if (bio->cut || !bio->serial)
		return false;
	walk->earliest = min(walk->earliest, lineage->start);
	if (bio->event_disk != NO_DISK && wants(walk, lineage->start, &bio->told_overdue))
		tell(walk, &(struct unfinished) {
			.serial = bio->serial,
			.window = lineage->window,
			.disk = bio_disk(walk->tl, bio),
			.op = op_of(bio->exact_op),
			.exact_op = bio->exact_op,
			.origin = lineage->origin,
			.queue_cpu = lineage->cpu,
			.start = lineage->start,
			.getrq = bio->getrq,
			.stage = throttled ? STAGE_THROTTLE :
				 bio->getrq ? STAGE_QUEUE : STAGE_BLOCK,
			.held_by = bio->held_since && !throttled ? bio->held_by : DPERF_HOLD_NONE,
			.stage_since = throttled ? bio->held_since : bio->getrq ?: lineage->start,
		}, bio->event_disk);
	return false;
}

static void visit_stacked(struct walk *walk, struct stacked *stacked)
{
	const struct stacked_bio *bio = &stacked->record;

	walk->earliest = min(walk->earliest, stacked->lineage.start);
	if (wants(walk, bio->start, &stacked->told_overdue))
		tell(walk, &(struct unfinished) {
			.serial = stacked->self.serial,
			.window = bio->window,
			.disk = bio->disk,
			.stacked = true,
			.op = bio->op,
			.exact_op = bio->exact_op,
			.sector = bio->sector,
			.bytes = bio->bytes,
			.origin = bio->origin,
			.queue_cpu = stacked->lineage.cpu,
			.start = bio->start,
			.stage = stacked->first_below ? STAGE_UNATTRIBUTED : STAGE_BLOCK,
			.stage_since = stacked->first_below ?: bio->start,
		}, stacked->event_disk);
}

static int walk_all(struct walk *walk)
{
	struct inflight_rq *rq;
	struct stacked *stacked;

	TAILQ_FOREACH(rq, &walk->tl->block.all_rqs, link)
		visit_request(walk, rq);
	table_sweep(&walk->tl->block.bios, visit_bio, walk);
	TAILQ_FOREACH(stacked, &walk->tl->block.stacked, link)
		visit_stacked(walk, stacked);
	return walk->err;
}

int unfinished_each(struct timeline *tl, u64 time, unfinished_fn *each, void *context)
{
	return walk_all(&(struct walk) { tl, time, .each = each, .context = context });
}

/* A flush begins with the call that will issue it. */
static void visit_stack(struct walk *walk, const struct context *ctx)
{
	for (; ctx; ctx = ctx->outer) {
		if (ctx->record.kind == ACTIVITY_SUBMIT)
			walk->earliest = min(walk->earliest, ctx->record.start);
	}
}

static bool visit_task(void *task, void *walk)
{
	visit_stack(walk, ((struct task *)task)->stack);
	return false;
}

void unfinished_advance_horizon(struct timeline *tl)
{
	u64 overdue = max(time_since(OVERDUE_NS, tl->now), tl->block.id_marks[1]);
	struct walk walk = { tl, overdue, true, tl->sink.overdue, tl->sink.context, tl->now, 0 };

	tl->err = tl->err ?: walk_all(&walk);
	table_sweep(&tl->tasks, visit_task, &walk);
	for (unsigned int i = 0; i < tl->nr_cpus; i++)
		visit_stack(&walk, tl->cpus[i].top);
	if (tl->sink.overdue)
		walk.earliest = max(walk.earliest, overdue);
	tl->horizon = max(tl->horizon, walk.earliest);
}
