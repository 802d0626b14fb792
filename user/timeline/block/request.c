// SPDX-License-Identifier: GPL-2.0-only
/* The driver gives a request back: done, failed or requeued. */
#include "timeline/block/request.h"

struct inflight_rq *request_find(const struct timeline *tl, u32 key)
{
	struct inflight_rq *rq = inflight_lookup(tl, key);

	return rq && !rq->left_out ? rq : NULL;
}

/* @rq has its id no longer. */
void request_vacate(struct timeline *tl, struct inflight_rq *rq)
{
	if (disk_is_recovering(&tl->disks[rq->event_disk]) || rq->attempt)
		recovery_end_attempt(tl, rq, false);
	table_put(&tl->block.rqs, rq->self.key, &inflight_vacant);
	inflight_put(tl, rq);
}

void request_serve(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq)
{
	struct context *ctx = context_current(tl, cpu);

	if (!ctx)
		return;
	/* Nothing but the submit routine can work for a request before its issue. */
	context_serve(tl, ctx, rq, ctx->record.kind == ACTIVITY_SUBMIT ? 0 : rq->record.issue);
	/* A thread's handler is known from its start, and a hard interrupt's only at its exit. */
	if (ctx->record.kind == ACTIVITY_IRQ_THREAD)
		handler_learn(tl, ctx->handler, rq, false);
}

/* The driver gives @rq back undone. */
static void note_return(struct timeline *tl, const struct cpu *cpu, struct inflight_rq *rq, u8 arg)
{
	if (!submitting(cpu) && (inflight_with_driver(rq) || rq->is_old))
		recovery_note_return(tl, rq, arg & DPERF_QUIESCED,
				     tl->full && (!cpu->top ||
						  cpu->top->record.kind == ACTIVITY_WORKER));
}

void request_on_requeue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct inflight_rq *rq = inflight_lookup(tl, event->body->pair.a);

	if (!rq || rq->state == RQ_REQUEUED)
		return;
	note_return(tl, cpu, rq, event->arg);
	if (!rq->left_out)
		request_serve(tl, cpu, rq);
	inflight_set_state(tl, rq, RQ_REQUEUED);
	rq->record.requeues++;
}

static void finish_unknown(struct timeline *tl, const struct cpu *cpu)
{
	handlers_note_unknown_request(tl);
	if (cpu->top)
		cpu->top->served_unknown = true;
}

/* The context in which the driver first calls it done says whether the disk's end was seen. */
static void finish(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq)
{
	struct context *ctx = context_current(tl, cpu);

	if (rq->state == RQ_DONE) {
		if (ctx && ctx->serial != rq->done_in)
			context_serve(tl, ctx, rq, rq->state_since);
		return;
	}
	if (!ctx && rq->record.flags & DPERF_RQ_POLLED)
		poll_note_finish(tl, cpu->task, rq);
	else if (!ctx)
		sched_note_finish(tl, cpu, rq);
	if (cpu->top) {
		match_finish(tl, cpu->top, rq);
		rq->done_in = cpu->top->serial;
	}
	rq->state = RQ_DONE;
	rq->state_since = tl->now;
	inflight_enter(tl, rq, STAGE_COMPLETE);
}

void request_on_done(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct inflight_rq *rq = request_find(tl, event->body->pair.a);

	context_on_freed(tl, cpu, event);
	if (!rq)
		finish_unknown(tl, cpu);
	else if (inflight_with_driver(rq))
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
		request_count(tl, rq);

	rq->callers.awaited_flush = rq->state == RQ_AWAITS_FLUSH || !record->depth;
	if (!TAILQ_EMPTY(&tl->call.open))
		calls_claim(tl, &rq->callers, record, rq->event_disk, rq->flush_disk != NO_DISK);
	inflight_set_state(tl, rq, RQ_ENDED);
	if (tl->setup->calls)
		wait_note_end(tl, record);
	if (cpu->top)
		context_complete(tl, cpu, rq);
	array_for_each(above, &rq->above)
		stack_note_end(tl, &above->ref, above->passed, record->error);
}

/* dm-multipath completes the original twice, so its id stays marked. */
static void complete_unknown(struct timeline *tl, const struct event *event)
{
	u32 key = event->body->pair.a;
	const struct inflight_rq *mark = table_get(&tl->block.rqs, key);

	if (mark == &inflight_cloned) {
		stack_end(tl, key, event_error(event));
		return;
	}
	++*(mark || tl->after_gap ? &tl->counts.unmatched : &tl->counts.cut);
	ensure(tl, table_put(&tl->block.rqs, key, &inflight_vacant));
}

void request_on_complete(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct inflight_rq *rq = inflight_lookup(tl, event->body->pair.a);
	enum dperf_extent extent = event->arg & ~DPERF_QUIESCED;

	if (!rq || rq->left_out)
		finish_unknown(tl, cpu);
	if (!rq) {
		if (extent == DPERF_EXTENT_FINAL)
			complete_unknown(tl, event);
		return;
	}

	if (event_error(event)) {
		rq->record.error = rq->record.error ?: event_error(event);
		note_return(tl, cpu, rq, event->arg);
	}
	if (inflight_with_driver(rq))
		finish(tl, cpu, rq);
	if (extent == DPERF_EXTENT_DATA) {
		inflight_set_state(tl, rq, RQ_AWAITS_FLUSH);
	} else if (extent == DPERF_EXTENT_FINAL) {
		if (!rq->left_out)
			end(tl, cpu, rq);
		rq->state = RQ_ENDED;
		request_vacate(tl, rq);
	}
}
