// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/waiter.h"

#define MAX_CAUSES	4096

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

struct deferral *deferral_for_sleeper(struct timeline *tl, struct open_activity *act)
{
	if (act->record.kind != ACTIVITY_SUBMIT)
		return deferral_find(tl, act->deferral);
	act->deferral = deferral_key(DEFERRAL_SUBMIT, act->record.process.tid);
	return deferral_get(tl, DEFERRAL_SUBMIT, act->deferral);
}

struct cause *deferral_dequeue(struct deferral *deferral, struct cause *cause)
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
		cause_free(tl, deferral_dequeue(deferral, TAILQ_FIRST(&deferral->causes)));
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
	deferral->last = deferral_dequeue(deferral, cause);
}

/* To queue a work item of the BH kind is also to raise the softirq that runs it. */
static bool repeats_last_ask(const struct timeline *tl, const struct open_activity *act,
			     const struct deferral *to)
{
	const struct deferral *last = deferral_find(tl, act->deferred_to);
	u8 vector = to->key;

	return to->kind == DEFERRAL_SOFTIRQ && last && last->kind == DEFERRAL_WORK && last->asked &&
	       (vector == DPERF_SOFTIRQ_HI || vector == DPERF_SOFTIRQ_TASKLET);
}

/*
 * Deferred work that asks for more passes its oldest cause on. Once it has
 * finished a request, what it asks for belongs to that one instead.
 */
static struct cause *pass_on(struct timeline *tl, struct open_activity *act,
			     const struct deferral *to)
{
	struct deferral *own = deferral_find(tl, act->deferral);
	struct cause *cause;

	if (own && !act->finishes && own->nr_causes && !repeats_last_ask(tl, act, to))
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
		cause = pass_on(tl, act, to);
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

void deferral_start_request(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq)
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
		submit->left_at = tl->now;
		/* A thread looks for more before it sleeps. */
		if (deferral->kind == DEFERRAL_THREAD && deferral->running)
			deferral_start_request(tl, deferral->running, rq);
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
	if (by->record.kind == ACTIVITY_SUBMIT) {
		by->deferred_to = deferral->key;
		leave_requests(tl, by, deferral);
		return NULL;
	}
	cause = cause_of(tl, by, deferral, wakes);
	by->deferred_to = deferral->key;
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

struct deferral *deferral_find_due(const struct timeline *tl, u32 key, u16 cpu)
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
	due = deferral_find_due(tl, handler->deferred_to, cpu->id);
	cause = cause_new(tl, act->record.start, act, cpu->id);
	if (due)
		deferral_add_cause(tl, due, cause);
	else if (cause)
		waiter_offer_cause(tl, cause, false);
}

void deferral_end_submit(struct timeline *tl, struct open_activity *act)
{
	struct deferral *starter = deferral_find(tl, tl->disks[act->disk].starter);

	if (is_due(starter) && !act->deferred_to)
		leave_requests(tl, act, starter);
}

static void drop_causes(struct timeline *tl, struct deferral *deferral, u64 before)
{
	struct cause *cause;

	while ((cause = TAILQ_FIRST(&deferral->causes)) && cause->asked <= before)
		cause_free(tl, deferral_dequeue(deferral, cause));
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
