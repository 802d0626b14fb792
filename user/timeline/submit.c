// SPDX-License-Identifier: GPL-2.0-only
/* The submit routine, and the batch that its last call hands over to the disk. */
#include "timeline/context.h"

void submit_on_enter(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct open_activity *act;

	task_make_current(tl, cpu, event->body->pair.a);
	act = context_push(tl, cpu, ACTIVITY_SUBMIT, 0);
	if (act) {
		act->context = DPERF_CONTEXT_SUBMIT;
		act->disk = event->arg;
	}
}

/* A sleep after the issue is the disk's time if an interrupt ends it, and else nobody's. */
void submit_resume(struct timeline *tl, struct open_activity *act)
{
	struct deferral *deferral = deferral_find(tl, act->deferral);
	const struct cause *cause = NULL;

	act->first_since_sleep = act->slices.count;
	if (!deferral)
		return;
	while (activity_first_pending(act) && deferral->nr_causes) {
		deferral_take(tl, deferral, TAILQ_FIRST(&deferral->causes));
		cause = deferral->last;
		array_for_each(service, &act->served) {
			if (service->rq->state == RQ_ISSUED)
				cause_finish(tl, cause, service->rq);
		}
	}
	array_for_each(service, &act->served) {
		struct inflight_rq *rq = service->rq;

		/* If a handler has finished it meanwhile, that is what ended the wait. */
		if (rq->device_until == UINT64_MAX || (cause && cause->time))
			inflight_overlay(tl, rq, max(deferral->slept, rq->attempt_start),
					 rq->signal ?: cause ? cause->time : 0, STAGE_DEVICE,
					 RANK_SLEEP);
		else if (rq->state == RQ_ISSUED)
			inflight_wait(tl, rq, deferral->slept, tl->now, STAGE_UNATTRIBUTED);
	}
	deferral->slept = 0;
}

/* What interrupted the routine after its @doorbell did not keep the request from the disk. */
static void hand_over(struct timeline *tl, struct inflight_rq *rq, u64 doorbell, u32 batch)
{
	if (rq->record.batch == UNKNOWN)
		rq->record.batch = batch;
	if (doorbell < tl->now && (rq->state == RQ_ISSUED || rq->device_until == UINT64_MAX))
		inflight_overlay(tl, rq, max(doorbell, rq->attempt_start), rq->signal ?: tl->now,
				 STAGE_DEVICE, RANK_DOORBELL);
	if (rq->state == RQ_ISSUED)
		inflight_set_state(tl, rq, RQ_IN_DEVICE);
}

void submit_drop_batch(struct timeline *tl, struct task *task)
{
	array_for_each(held, &task->batch)
		inflight_put(tl, held->rq);
	task->batch.count = 0;
}

static void hand_batch_over(struct timeline *tl, const struct cpu *cpu, struct open_activity *act)
{
	u32 size = cpu->task->batch.count + (act->commits ? 0 : act->served.count);
	u64 doorbell = activity_find_doorbell(tl, act);

	array_for_each(service, &act->served) {
		if (!act->commits && !service->from)
			hand_over(tl, service->rq, doorbell, size);
	}
	array_for_each(held, &cpu->task->batch) {
		if (held->cpu == cpu->id && held->rq->state == RQ_ISSUED)
			held->rq->probe_ns[STAGE_SUBMIT] += cpu->probe - held->probe;
		hand_over(tl, held->rq, doorbell, size);
	}
	submit_drop_batch(tl, cpu->task);
}

/* This call was not the last, so the disk has not been told. */
static void add_to_batch(struct timeline *tl, const struct cpu *cpu, struct inflight_rq *rq)
{
	struct task *task = cpu->task;

	if (rq->state != RQ_ISSUED) {
		hand_over(tl, rq, tl->now, 1);
	} else if (ensure(tl, array_reserve(&task->batch, task->batch.count + 1))) {
		task->batch.at[task->batch.count++] = (struct held) { rq, cpu->probe, cpu->id };
		rq->refs++;
		inflight_enter(tl, rq, STAGE_SUBMIT);
	}
}

/*
 * A preemptible kernel can switch to dperf's recorder while a task is on its way to the disk,
 * and more than once. A request that is submitted again has the earlier runs already.
 */
static void note_recorder(struct timeline *tl, const struct cpu *cpu, struct inflight_rq *rq)
{
	const struct interval *runs = cpu->recorder_runs;
	u64 since = max(cpu->task->preempted, rq->record.start);

	if (!cpu->task->preempted)
		return;
	array_for_each(run, &rq->behind_recorder)
		since = max(since, run->end);
	for (size_t i = 0; i < RECENT_RECORDER_RUNS && runs[i].start >= since; i++)
		append(tl, &rq->behind_recorder, runs[i]);
}

void submit_on_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct open_activity *act;

	if (!context_unwind(tl, cpu, DPERF_CONTEXT_SUBMIT) ||
	    cpu->top->record.kind != ACTIVITY_SUBMIT)
		return;
	act = cpu->top;
	activity_close_slice(tl, act);
	tl->disks[act->disk].last_submit = tl->now;
	array_for_each(service, &act->served)
		note_recorder(tl, cpu, service->rq);
	/* A call that issues nothing is there to commit the batch. */
	if (!act->served.count && event->arg) {
		act->commits = true;
		array_for_each(held, &cpu->task->batch)
			activity_serve(tl, act, (struct service) { held->rq, 0, false });
	}
	if (tl->disks[act->disk].starter)
		deferral_end_submit(tl, act);
	if (event->arg) {
		hand_batch_over(tl, cpu, act);
	} else {
		array_for_each(service, &act->served)
			add_to_batch(tl, cpu, service->rq);
	}
	context_pop(tl, cpu);
}
