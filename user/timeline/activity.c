// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/activity.h"

#define MAX_GENERATIONS	8
#define MAX_UNCLAIMED	1024

#define for_each_cause(cause, act) \
	for (struct open_activity *cause = (act)->work.causes; cause; cause = cause->next_cause)

struct irq_handler {
	u64 disks;
};

struct open_activity *activity_new(struct timeline *tl, enum activity_kind kind)
{
	struct open_activity *act = TAILQ_FIRST(&tl->spare_activities);

	if (act)
		TAILQ_REMOVE(&tl->spare_activities, act, link);
	else
		act = calloc(1, sizeof(*act));
	if (!ensure(tl, act))
		return NULL;

	memset(act, 0, offsetof(struct open_activity, work.slices));
	act->work.slices.count = 0;
	act->work.serial = ++tl->serials;
	act->record.kind = kind;
	act->record.start = tl->now;
	TAILQ_INSERT_TAIL(&tl->all_activities, act, link);
	return act;
}

static void release(struct timeline *tl, struct open_activity *act)
{
	array_for_each(rq, &act->work.served)
		inflight_put(tl, *rq);
	act->work.served.count = 0;
	if (act->slot)
		*act->slot = NULL;
	TAILQ_REMOVE(&tl->all_activities, act, link);
	TAILQ_INSERT_HEAD(&tl->spare_activities, act, link);
}

static void release_with_causes(struct timeline *tl, struct open_activity *act)
{
	while (act->work.causes) {
		struct open_activity *cause = act->work.causes;

		act->work.causes = cause->next_cause;
		release_with_causes(tl, cause);
	}
	release(tl, act);
}

static bool serves(const struct open_activity *act, const struct inflight_rq *rq)
{
	if (rq->last_activity == act->work.serial)
		return true;
	/* It can have been in another activity since, but not in any that began before this one. */
	if (rq->newest_activity < act->work.serial)
		return false;
	array_for_each(served, &act->work.served) {
		if (*served == rq)
			return true;
	}
	return false;
}

void activity_serve(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq)
{
	if (serves(act, rq) ||
	    !ensure(tl, array_reserve(&act->work.served, act->work.served.count + 1)))
		return;
	act->work.served.at[act->work.served.count++] = rq;
	rq->refs++;
	rq->last_activity = act->work.serial;
	rq->newest_activity = max(rq->newest_activity, act->work.serial);
}

static bool is_alive_in(const struct inflight_rq *rq, const struct open_activity *act)
{
	return !rq->left_out && rq->record.issue <= act->record.end &&
	       (rq->state != RQ_ENDED || rq->record.end >= act->record.start);
}

static void share(struct timeline *tl, const struct open_activity *from, struct open_activity *to)
{
	array_for_each(rq, &from->work.served) {
		if (is_alive_in(*rq, to))
			activity_serve(tl, to, *rq);
	}
}

/* Deferred work goes on with its causes' requests. Returns whether any of them names one. */
static bool inherit(struct timeline *tl, struct open_activity *act)
{
	bool known = act->work.served.count;

	for_each_cause(cause, act) {
		known |= inherit(tl, cause);
		share(tl, cause, act);
		act->after_interrupt |= cause->after_interrupt;
		act->handler = act->handler ?: cause->handler;
	}
	act->after_interrupt |= act->record.kind == ACTIVITY_IRQ ||
				 act->record.kind == ACTIVITY_TIMER ||
				 act->record.kind == ACTIVITY_IRQ_THREAD;
	return known;
}

/* A handler that only raised a softirq is charged to the requests that the softirq completed. */
static void charge_with_causes(struct timeline *tl, struct open_activity *act)
{
	for_each_cause(cause, act) {
		if (!cause->work.served.count && !cause->work.foreign) {
			share(tl, act, cause);
			cause->work.foreign = act->work.foreign;
			cause->disks |= act->disks;
		}
		charge_with_causes(tl, cause);
	}
	activity_charge(tl, act);
}

static void charge_and_release(struct timeline *tl, struct open_activity *act)
{
	charge_with_causes(tl, act);
	release_with_causes(tl, act);
}

/* Gives a handler's first request the interrupts that came before the handler was known. */
static void claim(struct timeline *tl, u32 handler, struct inflight_rq *rq)
{
	size_t kept = 0;

	array_for_each(each, &tl->unclaimed) {
		struct open_activity *act = *each;

		if (act->handler == handler && is_alive_in(rq, act)) {
			activity_serve(tl, act, rq);
			charge_and_release(tl, act);
		} else {
			tl->unclaimed.at[kept++] = act;
		}
	}
	tl->unclaimed.count = kept;
}

static void learn_handler(struct timeline *tl, const struct open_activity *act)
{
	struct irq_handler *handler = table_get_or_add(&tl->handlers, act->handler,
						       sizeof(*handler));

	if (!ensure(tl, handler))
		return;
	array_for_each(each, &act->work.served) {
		struct inflight_rq *rq = *each;

		if (!(handler->disks & 1ULL << rq->event_disk)) {
			handler->disks |= 1ULL << rq->event_disk;
			claim(tl, act->handler, rq);
		}
	}
}

static void set_aside(struct timeline *tl, struct open_activity *act)
{
	if (tl->unclaimed.count == MAX_UNCLAIMED) {
		for (size_t i = 0; i < MAX_UNCLAIMED / 2; i++)
			release_with_causes(tl, tl->unclaimed.at[i]);
		tl->unclaimed.count = MAX_UNCLAIMED / 2;
		memmove(tl->unclaimed.at, tl->unclaimed.at + MAX_UNCLAIMED / 2,
			MAX_UNCLAIMED / 2 * sizeof(*tl->unclaimed.at));
	}
	append(tl, &tl->unclaimed, act);
}

static void serve_oldest(struct timeline *tl, struct open_activity *act)
{
	struct inflight_rq *rq;

	TAILQ_FOREACH(rq, &tl->driver_rqs, driver_link) {
		if (act->disks & 1ULL << rq->event_disk && rq->state != RQ_DONE) {
			activity_serve(tl, act, rq);
			return;
		}
	}
}

/* It is over, and so are all its causes. */
static void find_requests(struct timeline *tl, struct open_activity *act)
{
	struct open_activity *deferred = act->deferred;
	const struct irq_handler *handler;
	bool known;

	if (deferred) {
		act->next_cause = deferred->work.causes;
		deferred->work.causes = act;
		deferred->generation = max(deferred->generation, act->generation + 1);
		if (!--deferred->open_causes && deferred->over)
			find_requests(tl, deferred);
		return;
	}

	known = inherit(tl, act);
	if (act->work.served.count) {
		if (act->handler)
			learn_handler(tl, act);
	} else if (!known && !act->work.foreign && act->record.kind != ACTIVITY_SUBMIT) {
		handler = act->handler ? table_get(&tl->handlers, act->handler) : NULL;
		if (act->handler && !handler && tl->with_drivers) {
			set_aside(tl, act);
			return;
		}
		act->disks |= handler ? handler->disks : 0;
		if (act->disks && act->started)
			serve_oldest(tl, act);
	}
	charge_and_release(tl, act);
}

void activity_end(struct timeline *tl, struct open_activity *act)
{
	act->over = true;
	act->record.end = tl->now;
	if (act->slot)
		*act->slot = NULL;
	act->slot = NULL;
	if (!act->open_causes)
		find_requests(tl, act);
}

/* @cause leaves the rest to the activity in @slot, which is made if there is none. */
void activity_defer(struct timeline *tl, struct open_activity *cause, struct open_activity **slot,
		enum activity_kind kind)
{
	if (cause->deferred || cause->generation >= MAX_GENERATIONS || *slot == cause)
		return;
	if (!*slot) {
		*slot = activity_new(tl, kind);
		if (!*slot)
			return;
		(*slot)->slot = slot;
	}
	cause->deferred = *slot;
	cause->deferred->open_causes++;
	cause->deferred->generation = max(cause->deferred->generation, cause->generation + 1);
}

/* What it has done so far becomes an activity of its own, which ends now. */
void activity_cut(struct timeline *tl, struct open_activity *act)
{
	struct open_activity *past = act->open_causes ? NULL : activity_new(tl, act->record.kind);
	struct activity_work blank;

	if (!past)
		return;
	blank = past->work;
	past->work = act->work;
	act->work = blank;
	past->record = act->record;
	past->disks = act->disks;
	past->started = true;
	past->deferred = act->deferred;
	past->generation = act->generation;
	act->deferred = NULL;
	act->record.start = tl->now;
	activity_end(tl, past);
}

void activities_expire(struct timeline *tl, u64 time, u64 *horizon)
{
	struct open_activity *act = TAILQ_FIRST(&tl->all_activities);

	while (act) {
		if (!act->started && !act->over && act->record.start < time) {
			/* This can take any others off the list. */
			activity_end(tl, act);
			act = TAILQ_FIRST(&tl->all_activities);
			continue;
		}
		if (act->record.kind == ACTIVITY_SUBMIT && !act->over)
			*horizon = min(*horizon, act->record.start);
		act = TAILQ_NEXT(act, link);
	}
}

void activities_drop(struct timeline *tl)
{
	while (!TAILQ_EMPTY(&tl->all_activities))
		release(tl, TAILQ_FIRST(&tl->all_activities));
	tl->unclaimed.count = 0;
}

void activities_free(struct timeline *tl)
{
	struct open_activity *act;

	while ((act = TAILQ_FIRST(&tl->spare_activities))) {
		TAILQ_REMOVE(&tl->spare_activities, act, link);
		array_free(&act->work.slices);
		array_free(&act->work.served);
		free(act);
	}
	table_free_with_values(&tl->handlers);
	array_free(&tl->unclaimed);
}
