// SPDX-License-Identifier: GPL-2.0-only
/* Finds the interrupt that signalled a request which deferred work has finished. */
#include "timeline/waiter.h"

static bool can_be_for(const struct cause *cause, const struct inflight_rq *rq)
{
	return cause && cause->time && cause->asked >= rq->attempt_start;
}

/* Any device can raise a softirq. Who asks for a work item or a thread is the driver. */
static bool is_trusted(const struct timeline *tl, const struct deferral *deferral,
		       const struct cause *cause, const struct inflight_rq *rq)
{
	const struct irq_handler *handler;

	if (deferral->kind != DEFERRAL_SOFTIRQ || !cause_handler(cause))
		return true;
	handler = table_get(&tl->handlers, cause_handler(cause));
	return handler && disk_mask_has(&handler->disks, rq->event_disk);
}

/* A handler that has other work may have more causes waiting than the disk has requests. */
static unsigned int count_surplus(const struct timeline *tl, const struct deferral *deferral,
				  const struct inflight_rq *rq)
{
	unsigned int count = 0;
	struct cause *cause;

	if (deferral->kind != DEFERRAL_SOFTIRQ || deferral->nr_causes < 2)
		return 0;
	TAILQ_FOREACH(cause, &deferral->causes, link)
		count += can_be_for(cause, rq) && is_trusted(tl, deferral, cause, rq) &&
			 cause_may_be_strangers(tl, cause);
	return time_since(tl->disks[rq->event_disk].depth, count);
}

static struct cause *take_trusted(struct timeline *tl, struct deferral *deferral,
				  const struct inflight_rq *rq)
{
	unsigned int surplus = count_surplus(tl, deferral, rq);
	struct cause *cause;

	TAILQ_FOREACH(cause, &deferral->causes, link) {
		if (can_be_for(cause, rq) && is_trusted(tl, deferral, cause, rq) && !surplus--) {
			deferral_take(tl, deferral, cause);
			break;
		}
	}
	return cause;
}

/* Work that begins while a handler's thread still runs was asked for once, for several requests. */
static struct cause *borrow(struct timeline *tl, struct deferral *deferral,
			    const struct inflight_rq *rq)
{
	struct deferral *from = deferral_find(tl, deferral->asked_by);
	struct cause *cause;

	if (deferral->kind == DEFERRAL_SUBMIT || !from || from == deferral || !from->running ||
	    from->running->finishes || !deferral->last ||
	    !is_trusted(tl, deferral, deferral->last, rq))
		return NULL;
	cause = TAILQ_FIRST(&from->causes);
	if (!can_be_for(cause, rq) || cause_handler(cause) != cause_handler(deferral->last))
		return NULL;
	deferral_take(tl, from, cause);
	cause_add_step(cause, from->running);
	deferral_drop_last(tl, deferral);
	deferral->last = cause_copy(tl, cause);
	return deferral->last;
}

/* A thread that is awake needs no waking, and can finish a request before its handler returns. */
static struct cause *take_running(struct timeline *tl, struct deferral *deferral,
				  const struct inflight_rq *rq)
{
	const struct cause *last = deferral->last;

	if (deferral->kind != DEFERRAL_THREAD || !last || !last->nr_steps)
		return NULL;
	for (const struct cpu *cpu = tl->cpus; cpu < tl->cpus + tl->setup->probe.cpus; cpu++) {
		struct open_activity *act = cpu->top;
		struct cause *cause;

		if (!act || act->record.kind != ACTIVITY_IRQ || act->deferred_to ||
		    act->record.number != last->steps[0]->record.number ||
		    act->record.start < rq->attempt_start || activity_named_requests(act))
			continue;
		cause = cause_new(tl, act->record.start, act, cpu->id);
		deferral_add_cause(tl, deferral, cause);
		if (cause)
			deferral_take(tl, deferral, cause);
		return cause;
	}
	return NULL;
}

static bool is_barren(const struct timeline *tl, const struct cause *cause)
{
	const struct irq_handler *handler = table_get(&tl->handlers, cause_handler(cause));

	return handler && handler->barren;
}

/*
 * No handler here is known as the disk's yet. One that has fired for nothing gives
 * way to one that has not. If several remain, the request gets the latest, and the
 * time since the earliest is not known to be the disk's.
 */
static struct cause *take_unknown(struct timeline *tl, struct deferral *deferral,
				  struct inflight_rq *rq, bool *certain)
{
	struct cause *cause, *first = NULL, *latest = NULL;

	TAILQ_FOREACH(cause, &deferral->causes, link) {
		if (!can_be_for(cause, rq) ||
		    (first && is_barren(tl, cause) > is_barren(tl, first)))
			continue;
		if (!first || is_barren(tl, cause) < is_barren(tl, first)) {
			first = cause;
			*certain = true;
		}
		latest = cause;
		*certain &= cause_handler(cause) == cause_handler(first);
	}
	if (can_be_for(deferral->last, rq))
		*certain = false;
	if (!first)
		return can_be_for(deferral->last, rq) ? deferral->last : NULL;
	if (!*certain)
		inflight_wait(tl, rq, first->time, latest->time, STAGE_UNATTRIBUTED);
	deferral_take(tl, deferral, *certain ? first : latest);
	return deferral->last;
}

bool match_in(struct timeline *tl, struct deferral *deferral, struct inflight_rq *rq)
{
	struct cause *cause = take_trusted(tl, deferral, rq) ?: borrow(tl, deferral, rq) ?:
			      take_running(tl, deferral, rq);
	bool certain = true;

	if (!cause && can_be_for(deferral->last, rq) &&
	    is_trusted(tl, deferral, deferral->last, rq))
		cause = deferral->last;
	if (!cause)
		cause = take_unknown(tl, deferral, rq, &certain);
	if (!cause)
		return false;

	rq->signal = cause->time;
	rq->device_until = UINT64_MAX;
	cause_finish(tl, cause, rq);
	if (certain && cause->nr_steps && !cause->steps[0]->foreign)
		handler_learn(tl, cause_handler(cause), rq, cause->packet);
	/* A thread that starts a request and then blocks on it has the others wait their turn. */
	if (cause->blocked && deferral->kind == DEFERRAL_THREAD && deferral->starts_requests)
		inflight_wait(tl, rq, 0, min(deferral->free_since, cause->time), STAGE_QUEUE);
	return true;
}

/* As mmc's submit routine does, @act may have found the request before its worker did. */
static bool match_elsewhere(struct timeline *tl, const struct open_activity *act,
			    struct inflight_rq *rq)
{
	struct deferral *usual = deferral_find(tl, tl->disks[rq->event_disk].finisher);

	return usual && usual->key != act->deferral && usual->asked && match_in(tl, usual, rq);
}

static void signal_at_start(struct timeline *tl, const struct open_activity *act,
			    struct inflight_rq *rq)
{
	rq->signal = act->record.kind == ACTIVITY_POLL ? activity_find_first_look(tl, act) :
							 act->record.start;
	rq->device_until = UINT64_MAX;
	if (act->slices.count)
		inflight_wait(tl, rq, rq->signal, tl->now, STAGE_COMPLETE);
}

static void match_deferred(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq)
{
	struct disk_state *disk = &tl->disks[rq->event_disk];
	struct deferral *deferral = deferral_find(tl, act->deferral);
	bool handed = act->deferral && rq->handed_to == act->deferral;
	bool matched = (deferral && match_in(tl, deferral, rq)) || match_elsewhere(tl, act, rq);

	/* On a loopback device no interrupt comes before the packet. */
	if (!matched && activity_receives_packets(act)) {
		signal_at_start(tl, act, rq);
	} else if (!matched) {
		/* Whatever the run did before its previous request was not for this one. */
		u64 since = handed ? rq->handed_at : max(act->last_finish, rq->record.issue);

		rq->signal = tl->now;
		activity_serve(tl, act, (struct service) { rq, since, handed });
	}
	if (deferral && !disk_is_recovering(disk)) {
		disk_mask_set(&deferral->disks, rq->event_disk);
		disk->finisher = deferral->key;
	}
}

void match_finish(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq)
{
	if (activity_is_interrupt(act) || act->record.kind == ACTIVITY_POLL) {
		signal_at_start(tl, act, rq);
		if (act->record.kind == ACTIVITY_IRQ)
			rq->record.irq = act->record.number;
	} else if (rq->state == RQ_ISSUED && act->record.kind == ACTIVITY_SUBMIT &&
		   !act->deferral && activity_serves(act, rq)) {
		rq->signal = tl->now;
	} else {
		match_deferred(tl, act, rq);
	}
	waiter_note_finish(tl, act, rq);
	activity_serve(tl, act, (struct service) { rq, max(rq->signal, rq->record.issue), false });
	act->finishes++;
	act->last_finish = tl->now;
}

/* The request has had its interrupt. All that is left to find is the IPI that brought it here. */
void match_completion(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq)
{
	struct deferral *deferral = act->record.kind == ACTIVITY_SOFTIRQ ?
				    deferral_find(tl, act->deferral) : NULL;
	struct cause *cause = deferral ? TAILQ_FIRST(&deferral->causes) : NULL;

	activity_serve(tl, act, (struct service) { rq, max(rq->signal, rq->record.issue), false });
	if (cause && !cause->time)
		deferral_take(tl, deferral, cause);
	if (deferral && deferral->last && !deferral->last->time)
		cause_serve(tl, deferral->last, rq, tl->now);
}
