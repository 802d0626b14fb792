// SPDX-License-Identifier: GPL-2.0-only
/* The submit routine, and the batch that its last call hands over to the disk. */
#include "timeline/cpu/deferral.h"

void submit_on_enter(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct context *ctx;

	task_make_current(tl, cpu, event->body->pair.a);
	ctx = context_push(tl, cpu, DPERF_CONTEXT_SUBMIT, ACTIVITY_SUBMIT);
	if (ctx)
		ctx->disk = event->arg;
}

void submit_drop_batch(struct timeline *tl, struct task *task)
{
	array_for_each(held, &task->batch)
		inflight_put(tl, held->rq);
	task->batch.count = 0;
}

static void hand_over(struct timeline *tl, struct inflight_rq *rq, u32 batch)
{
	if (rq->record.batch == UNKNOWN)
		rq->record.batch = batch;
	if (!rq->taken_over)
		inflight_hand_over(tl, rq, tl->now);
}

/* The requests of earlier calls have waited in `submit`, and then through @last as its own do. */
static void hand_batch_over(struct timeline *tl, struct cpu *cpu, struct context *last, u32 size)
{
	array_for_each(held, &cpu->task->batch) {
		struct inflight_rq *rq = held->rq;

		if (rq->state == RQ_ISSUED) {
			ensure(tl, stage_map_enter(&rq->map, last->record.start, STAGE_UNATTRIBUTED));
			if (held->cpu == last->record.cpu && last->slices.count)
				rq->map.probes.ns[STAGE_SUBMIT] +=
					time_since(held->probe, last->slices.at[0].probe_start);
			context_overlay(tl, last, &(struct service) { rq, .starts = true });
		}
		hand_over(tl, rq, size);
	}
	submit_drop_batch(tl, cpu->task);
}

/* This call was not the last, so the disk has not been told. */
static void add_to_batch(struct timeline *tl, const struct cpu *cpu, struct inflight_rq *rq)
{
	struct task *task = cpu->task;

	if (rq->state != RQ_ISSUED) {
		hand_over(tl, rq, 1);
	} else if (ensure(tl, array_reserve(&task->batch, task->batch.count + 1))) {
		task->batch.at[task->batch.count++] = (struct held) { rq, cpu->probe, cpu->id };
		rq->refs++;
		inflight_enter(tl, rq, STAGE_SUBMIT);
	}
}

/* A preemptible kernel can switch to dperf's recorder while a task is on its way to the disk. */
static void note_recorder(const struct cpu *cpu, struct inflight_rq *rq)
{
	const struct request *record = &rq->record;
	u64 since = max(cpu->task->preempted, rq->recorder_noted ?: record->start);

	for (const struct interval *run = cpu->recorder_runs;
	     run < cpu->recorder_runs + RECENT_RECORDER_RUNS && run->start >= since; run++) {
		rq->map.probes.ns[run->start < record->getrq ? STAGE_BLOCK :
				  run->start < rq->attempt_start ? STAGE_QUEUE : STAGE_UNATTRIBUTED] +=
			run->end - run->start;
	}
	rq->recorder_noted = max(since, cpu->recorder_runs[0].end);
}

void submit_on_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct task *task = cpu->task;
	struct context *ctx;
	u32 size;

	if (!context_unwind(tl, cpu, DPERF_CONTEXT_SUBMIT))
		return;
	ctx = cpu->top;
	if (tl->disks[ctx->disk].starter)
		deferral_end_submit(tl, ctx);
	ctx->refs++;
	context_pop(tl, cpu);

	size = task->batch.count + ctx->served.count;
	for (size_t i = 0; i < ctx->served.count; i++) {
		struct inflight_rq *rq = ctx->served.at[i].rq;

		if (!ctx->served.at[i].starts)
			continue;
		if (task->preempted)
			note_recorder(cpu, rq);
		if (event->arg)
			hand_over(tl, rq, size);
		else
			add_to_batch(tl, cpu, rq);
	}
	if (event->arg && task->batch.count) {
		/* A call that issues nothing is there to commit the batch, which pays for it. */
		if (!ctx->served.count) {
			ctx->continues = true;
			array_for_each(held, &task->batch)
				context_serve(tl, ctx, held->rq, UINT64_MAX);
		}
		hand_batch_over(tl, cpu, ctx, size);
	}
	context_put(tl, ctx);
}
