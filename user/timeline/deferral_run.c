// SPDX-License-Identifier: GPL-2.0-only
/* A run of deferred work: the requests that it starts, and the causes that it leaves. */
#include "timeline/waiter.h"

/* A wake-up from another CPU can be stamped this long before the sleep that it ends. */
#define WAKE_RACE_NS	(20 * NSEC_PER_USEC)

/*
 * A worker takes its item off the queue before the start is stamped. It can be queued again in
 * between: on another CPU, by an interrupt of the worker, or while the worker is preempted.
 */
static bool is_queued_again(const struct timeline *tl, const struct deferral *deferral,
			    const struct open_activity *act)
{
	u64 preempted = tl->cpus[act->open.cpu].task->preempted;

	return deferral->asked_again &&
	       (tl->now - deferral->asked_again < WAKE_RACE_NS ||
		deferral->asked_again_in == act->record.process.tid ||
		(preempted && preempted <= deferral->asked_again));
}

void deferral_begin_run(struct timeline *tl, struct open_activity *act, bool resumes)
{
	struct deferral *deferral = deferral_find(tl, act->deferral);

	if (!deferral)
		return;
	deferral->running = act;
	deferral->used = tl->now;
	if (resumes || act->threaded)
		act->unexplained_since = deferral->slept;
	deferral->slept = 0;
	if (resumes)
		return;

	act->asked = deferral->asked;
	deferral->asked = 0;
	if (deferral->kind == DEFERRAL_WORK) {
		if (is_queued_again(tl, deferral, act))
			deferral->asked = deferral->asked_again;
		tl->cpus[act->open.cpu].task->preempted = 0;
	}
	deferral->asked_again = 0;
	deferral->continues = false;
	if (act->record.kind == ACTIVITY_IRQ_THREAD) {
		act->handler = deferral->handler;
		act->record.number = deferral->irq;
	}
	array_for_each(ref, &deferral->to_start) {
		struct inflight_rq *rq = inflight_find_pending(tl, ref);

		if (rq)
			deferral_start_request(tl, act, rq);
	}
	deferral->to_start.count = 0;
}

/* The request that a run of the driver's own was for, if it has finished none. */
static struct inflight_rq *find_request(const struct timeline *tl, const struct deferral *deferral,
					const struct open_activity *act)
{
	/* Softirqs, and the work items that run in them, are shared with other devices. */
	if (act->record.kind != ACTIVITY_SUBMIT &&
	    (act->record.kind != ACTIVITY_WORKER || act->depth))
		return NULL;
	return activity_first_pending(act) ?: inflight_find_pending(tl, &deferral->held) ?:
	       inflight_oldest(tl, &deferral->disks, tl->now);
}

/*
 * A handler's thread that is awake goes round again for each further interrupt, so one run can
 * take several steps of a transfer. Finds the request that it was at work on when @cause came.
 */
static struct inflight_rq *find_request_in_hand(const struct timeline *tl,
						const struct open_activity *act,
						const struct cause *cause)
{
	if (act->record.kind != ACTIVITY_IRQ_THREAD || cause_may_be_strangers(tl, cause))
		return NULL;
	array_for_each(service, &act->served) {
		struct inflight_rq *rq = service->rq;

		if (rq->signal && rq->signal <= cause->time &&
		    (rq->state != RQ_ENDED || cause->asked <= rq->record.end))
			return rq;
	}
	return NULL;
}

/* No request took @cause in the run that is now over. */
static void settle_cause(struct timeline *tl, struct deferral *deferral, struct open_activity *act,
			 struct cause *cause)
{
	/* Only a thread's causes are all for the same driver. */
	bool passes_on = !act->finishes && (act->threaded || !cause_may_be_strangers(tl, cause));
	struct deferral *due = !passes_on ? NULL :
			       deferral_find_due(tl, deferral->deferred_to, act->record.cpu);
	struct inflight_rq *rq = find_request(tl, deferral, act);
	struct inflight_rq *in_hand = find_request_in_hand(tl, act, cause);

	waiter_note_step(tl, act, cause);
	if (!act->finishes)
		cause_add_step(cause, act);
	if (due && due != deferral) {
		act->deferred_to = due->key;
		deferral_add_cause(tl, due, cause);
	} else if (in_hand) {
		cause_serve(tl, cause, in_hand, cause->asked);
		cause_free(tl, cause);
	} else if (act->served.count && (!cause->time || cause->asked <= act->last_finish)) {
		/* The pass also did what a stranger had raised it for, and that has its share. */
		if (deferral->kind == DEFERRAL_SOFTIRQ && cause_may_be_strangers(tl, cause))
			act->foreign++;
		cause_give_to_disk(tl, cause, act->served.at[0].rq->event_disk);
	} else if (rq && cause->time >= rq->attempt_start) {
		/* It was a step in that request's transfer, as each phase of a USB command is. */
		cause_serve(tl, cause, rq, act->doorbell);
		activity_serve(tl, act, (struct service) { rq, cause->time, false });
		rq->device_until = max(rq->device_until, cause->time);
		cause_free(tl, cause);
	} else if (act->foreign || act->served_unknown ||
		   (deferral->kind == DEFERRAL_SOFTIRQ && disk_mask_is_empty(&deferral->disks) &&
		    cause_handler_is_known(tl, cause))) {
		cause_free(tl, cause);
	} else {
		waiter_offer_cause(tl, cause, act->finishes);
	}
}

static bool is_for_next_run(const struct timeline *tl, const struct deferral *deferral,
			    const struct open_activity *act, const struct cause *cause, bool sleeps)
{
	if (sleeps && cause->cpu != act->open.cpu && cause->queued > act->last_finish &&
	    cause->queued > act->record.start && tl->now - cause->queued < WAKE_RACE_NS)
		return true;
	return deferral->asked && (deferral->continues || cause->queued >= deferral->asked);
}

void deferral_end_run(struct timeline *tl, struct open_activity *act, bool sleeps)
{
	struct deferral *deferral = deferral_find(tl, act->deferral);
	struct cause *cause, *next;
	struct inflight_rq *rq;

	if (!deferral)
		return;
	act->doorbell = act->record.kind == ACTIVITY_WORKER ? activity_find_doorbell(tl, act) :
							      tl->now;
	deferral->running = NULL;
	deferral->used = tl->now;
	if (deferral->kind == DEFERRAL_THREAD)
		deferral->asked = 0;
	for (cause = TAILQ_FIRST(&deferral->causes); cause; cause = next) {
		next = TAILQ_NEXT(cause, link);
		if (!is_for_next_run(tl, deferral, act, cause, sleeps))
			settle_cause(tl, deferral, act, deferral_dequeue(deferral, cause));
	}
	if (!deferral->asked)
		deferral_drop_last(tl, deferral);

	if (!activity_named_requests(act) && !act->deferred_to) {
		/* Unless it goes on after a nap, it was asked for and found nothing left to do. */
		rq = act->unexplained_since ? find_request(tl, deferral, act) : NULL;
		if (rq)
			activity_serve(tl, act, (struct service) { rq, rq->attempt_start, false });
		else if (act->record.kind == ACTIVITY_WORKER && !act->depth)
			act->disk = disk_mask_next(&deferral->disks, 0);
	}
	rq = sleeps ? activity_first_pending(act) : NULL;
	deferral->held = rq ? rq->self : (struct rq_ref) {};
	if (sleeps && !deferral->nr_causes)
		deferral->slept = act->doorbell;
	if (act->finishes)
		deferral->free_since = act->doorbell;
}
