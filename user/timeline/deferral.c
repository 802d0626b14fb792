// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/deferral.h"

#define MAX_CAUSES	4096
/* A wake-up from another CPU can be stamped this long before the sleep that it ends. */
#define WAKE_RACE_NS	(20 * NSEC_PER_USEC)

struct deferral *deferral_get(struct timeline *tl, enum deferral_kind kind, u32 key)
{
	struct deferral *deferral = table_get_or_add(&tl->deferrals, key, sizeof(*deferral));

	if (!ensure(tl, deferral))
		return NULL;
	if (!deferral->causes.tqh_last) {
		TAILQ_INIT(&deferral->causes);
		deferral->kind = kind;
		deferral->key = key;
	}
	deferral->used = tl->now;
	return deferral;
}

static struct cause *dequeue(struct deferral *deferral, struct cause *cause)
{
	TAILQ_REMOVE(&deferral->causes, cause, link);
	deferral->nr_causes--;
	return cause;
}

void deferral_add_cause(struct timeline *tl, struct deferral *deferral, struct cause *cause)
{
	if (!cause)
		return;
	if (deferral->nr_causes == MAX_CAUSES)
		cause_free(tl, dequeue(deferral, TAILQ_FIRST(&deferral->causes)));
	cause->queued = tl->now;
	TAILQ_INSERT_TAIL(&deferral->causes, cause, link);
	deferral->nr_causes++;
	if (deferral->kind != DEFERRAL_SUBMIT && deferral->kind != DEFERRAL_POLL)
		deferral->slept = 0;
}

void deferral_drop_last(struct timeline *tl, struct deferral *deferral)
{
	cause_free(tl, deferral->last);
	deferral->last = NULL;
}

void deferral_take(struct timeline *tl, struct deferral *deferral, struct cause *cause)
{
	deferral_drop_last(tl, deferral);
	deferral->last = dequeue(deferral, cause);
}

/*
 * Deferred work that asks for more passes its oldest cause on. Once it has
 * finished a request, what it asks for belongs to that one instead.
 */
static struct cause *pass_on(struct timeline *tl, struct open_activity *act)
{
	struct deferral *own = deferral_find(tl, act->deferral);
	struct cause *cause;

	if (own && !act->finishes && own->nr_causes)
		deferral_take(tl, own, TAILQ_FIRST(&own->causes));
	cause = own && own->last ? cause_copy(tl, own->last) : NULL;
	if (cause)
		cause_add_step(cause, act);
	return cause;
}

static struct cause *cause_of(struct timeline *tl, struct open_activity *act,
			      const struct deferral *to, bool wakes)
{
	bool packet = activity_receives_packets(act);
	struct cause *cause;

	/* A timer that wakes a task or queues work only ends a delay. */
	if (act->record.kind == ACTIVITY_TIMER && to->kind != DEFERRAL_SOFTIRQ)
		return NULL;
	if (activity_is_interrupt(act))
		cause = cause_new(tl, act->record.start, act, act->record.cpu);
	else if (act->record.kind == ACTIVITY_IPI)
		cause = cause_new(tl, 0, act, act->record.cpu);
	else
		cause = pass_on(tl, act);
	if (!cause && act->record.kind == ACTIVITY_SOFTIRQ)
		cause = cause_new(tl, act->record.start, packet ? act : NULL, act->record.cpu);
	if (!cause)
		return NULL;
	cause->packet |= packet;
	cause->indirect |= wakes || packet;
	if (wakes && (act->finishes || act->completions))
		cause_drop_steps(tl, cause);
	return cause;
}

static void start_request(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq)
{
	activity_serve(tl, act, (struct service) { rq, rq->handed_at, true });
	rq->handed_to = 0;
}

static void leave_requests(struct timeline *tl, struct open_activity *submit,
			   struct deferral *deferral)
{
	array_for_each(service, &submit->served) {
		struct inflight_rq *rq = service->rq;

		if (rq->state != RQ_ISSUED || rq->handed_at ||
		    deferral->to_start.count == MAX_CAUSES)
			continue;
		rq->handed_to = deferral->key;
		rq->handed_at = tl->now;
		/* A thread looks for more before it sleeps. */
		if (deferral->kind == DEFERRAL_THREAD && deferral->running)
			start_request(tl, deferral->running, rq);
		else
			append(tl, &deferral->to_start, rq->self);
		deferral->starts_requests = true;
		deferral->slept = 0;
		tl->disks[rq->event_disk].starter = deferral->key;
	}
}

struct cause *deferral_ask(struct timeline *tl, struct deferral *deferral, struct open_activity *by,
			   bool wakes)
{
	struct deferral *from = by ? deferral_find(tl, by->deferral) : NULL;
	struct cause *cause;

	if (!wakes && deferral->asked) {
		deferral->asked_again = tl->now;
		deferral->asked_again_in = by ? by->record.process.tid : 0;
	}
	/* A work item that is woken goes on with the same run. */
	if (!wakes || deferral->kind == DEFERRAL_THREAD)
		deferral->asked = deferral->asked ?: tl->now;
	if (!by)
		return NULL;
	if (from == deferral) {
		deferral->continues = true;
		return NULL;
	}
	by->deferred_to = deferral->key;
	if (by->record.kind == ACTIVITY_SUBMIT) {
		leave_requests(tl, by, deferral);
		return NULL;
	}
	cause = cause_of(tl, by, deferral, wakes);
	deferral_add_cause(tl, deferral, cause);
	deferral->asked_by = by->deferral;
	if (from)
		from->deferred_to = deferral->key;
	return cause;
}

/* Whether asking for it now would leave no event. A work item that runs can be queued again. */
static bool is_due(const struct deferral *deferral)
{
	return deferral && (deferral->asked || (deferral->running &&
						(deferral->kind == DEFERRAL_SOFTIRQ ||
						 deferral->kind == DEFERRAL_THREAD)));
}

static struct deferral *find_due(const struct timeline *tl, u32 key, u16 cpu)
{
	struct deferral *deferral = deferral_find(tl, key), *here;

	if (deferral && deferral->kind == DEFERRAL_SOFTIRQ) {
		here = deferral_find(tl, softirq_key(&tl->cpus[cpu], key));
		if (is_due(here))
			return here;
	}
	return is_due(deferral) ? deferral : NULL;
}

void deferral_end_interrupt(struct timeline *tl, const struct cpu *cpu, struct open_activity *act)
{
	struct irq_handler *handler;
	struct deferral *due;
	struct cause *cause;

	array_for_each(service, &act->served)
		handler_learn(tl, act->handler, service->rq, false);
	if (!act->handler || (activity_named_requests(act) && !act->deferred_to))
		return;
	handler = handler_get(tl, act->handler);
	if (!handler)
		return;
	if (act->deferred_to) {
		handler->deferred_to = act->deferred_to;
		return;
	}
	due = find_due(tl, handler->deferred_to, cpu->id);
	cause = cause_new(tl, act->record.start, act, cpu->id);
	if (due)
		deferral_add_cause(tl, due, cause);
	else if (cause)
		cause_give_to_oldest(tl, cause, false);
}

void deferral_end_submit(struct timeline *tl, struct open_activity *act)
{
	struct deferral *starter = deferral_find(tl, tl->disks[act->disk].starter);

	if (is_due(starter) && !act->deferred_to)
		leave_requests(tl, act, starter);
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
	/* A work item can be queued again just before its start is stamped. */
	if (deferral->kind == DEFERRAL_WORK && deferral->asked_again &&
	    (deferral->asked_again_in == act->record.process.tid ||
	     tl->now - deferral->asked_again < WAKE_RACE_NS))
		deferral->asked = deferral->asked_again;
	deferral->asked_again = 0;
	deferral->continues = false;
	if (act->record.kind == ACTIVITY_IRQ_THREAD) {
		act->handler = deferral->handler;
		act->record.number = deferral->irq;
	}
	array_for_each(ref, &deferral->to_start) {
		struct inflight_rq *rq = inflight_find_pending(tl, ref);

		if (rq)
			start_request(tl, act, rq);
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

/* No request took @cause in the run that is now over. */
static void settle_cause(struct timeline *tl, struct deferral *deferral, struct open_activity *act,
			 struct cause *cause)
{
	/* Only a thread's causes are all for the same driver. */
	bool passes_on = !act->finishes && (act->threaded || !cause_may_be_strangers(tl, cause));
	struct deferral *due = !passes_on ? NULL :
			       find_due(tl, deferral->deferred_to, act->record.cpu);
	struct inflight_rq *rq = find_request(tl, deferral, act);

	if (!act->finishes)
		cause_add_step(cause, act);
	if (due && due != deferral) {
		act->deferred_to = due->key;
		deferral_add_cause(tl, due, cause);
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
		cause_give_to_oldest(tl, cause, act->finishes);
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
			settle_cause(tl, deferral, act, dequeue(deferral, cause));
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

static void drop_causes(struct timeline *tl, struct deferral *deferral, u64 before)
{
	struct cause *cause;

	while ((cause = TAILQ_FIRST(&deferral->causes)) && cause->asked <= before)
		cause_free(tl, dequeue(deferral, cause));
	if (deferral->last && deferral->last->asked <= before)
		deferral_drop_last(tl, deferral);
}

static bool destroy(void *value, void *tl)
{
	struct deferral *deferral = value;

	drop_causes(tl, deferral, UINT64_MAX);
	array_free(&deferral->to_start);
	free(deferral);
	return true;
}

void deferral_forget(struct timeline *tl, u32 key)
{
	struct deferral *deferral = table_take(&tl->deferrals, key);

	if (deferral)
		destroy(deferral, tl);
}

struct expiry {
	struct timeline *tl;
	u64 time;
};

static bool expire(void *value, void *context)
{
	const struct expiry *expiry = context;
	struct deferral *deferral = value;

	drop_causes(expiry->tl, deferral, expiry->time);
	if (deferral->asked <= expiry->time)
		deferral->asked = 0;
	return deferral->used <= expiry->time && !deferral->running && !deferral->slept &&
	       deferral->kind != DEFERRAL_THREAD && destroy(deferral, expiry->tl);
}

void deferrals_expire(struct timeline *tl, u64 time)
{
	table_sweep(&tl->deferrals, expire, &(struct expiry) { tl, time });
}

static bool reset(void *value, void *tl)
{
	struct deferral *deferral = value;

	drop_causes(tl, deferral, UINT64_MAX);
	deferral->running = NULL;
	deferral->asked = 0;
	deferral->slept = 0;
	deferral->to_start.count = 0;
	return false;
}

void deferrals_reset(struct timeline *tl)
{
	table_sweep(&tl->deferrals, reset, tl);
}

void deferrals_free(struct timeline *tl)
{
	table_sweep(&tl->deferrals, destroy, tl);
	table_free(&tl->deferrals);
}
