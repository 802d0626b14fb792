// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/waiter.h"

/* The request that @act has in hand, if it is preempted or interrupted and has no cause yet. */
static const struct inflight_rq *find_awaited(const struct timeline *tl,
					      const struct open_activity *act)
{
	const struct deferral *deferral = deferral_find(tl, act->deferral);

	if (act->record.end || act->asleep || act->open.start || (deferral && deferral->nr_causes))
		return NULL;
	if (act->record.kind == ACTIVITY_SUBMIT)
		return activity_first_pending(act);
	if (act->record.kind != ACTIVITY_WORKER || !deferral || !deferral->starts_requests)
		return NULL;
	return activity_first_pending(act) ?: inflight_find_pending(tl, &deferral->held);
}

static bool serves_waiters(const struct timeline *tl, const struct irq_handler *handler)
{
	disk_mask_for_each(disk, &handler->disks) {
		if (tl->disks[disk].has_waiters)
			return true;
	}
	return false;
}

/* Of several, the one whose request was issued first is the likeliest to have started the disk. */
static struct open_activity *find_waiter(const struct timeline *tl, const struct cause *cause)
{
	const struct irq_handler *handler = table_get(&tl->handlers, cause_handler(cause));
	struct open_activity *act, *found = NULL;
	u64 issued = cause->time;

	if (!handler || !serves_waiters(tl, handler) || cause_may_be_strangers(tl, cause) ||
	    activity_named_requests(cause->steps[0]))
		return NULL;
	TAILQ_FOREACH(act, &tl->all_activities, link) {
		const struct inflight_rq *rq = find_awaited(tl, act);

		if (rq && rq->attempt_start <= issued &&
		    disk_mask_has(&handler->disks, rq->event_disk)) {
			issued = rq->attempt_start;
			found = act;
		}
	}
	return found;
}

void waiter_offer_cause(struct timeline *tl, struct cause *cause, bool late)
{
	struct open_activity *waiter = find_waiter(tl, cause);
	struct deferral *deferral = waiter ? deferral_for_sleeper(tl, waiter) : NULL;

	if (deferral)
		deferral_add_cause(tl, deferral, cause);
	else
		cause_give_to_oldest(tl, cause, late);
}

/* If @act was preempted or interrupted at @time: how many of its slices lie before that. Else 0. */
static size_t slices_before_gap(const struct open_activity *act, u64 time)
{
	u64 gap_end = act->open.start;

	for (size_t count = act->slices.count; count > act->first_since_sleep; count--) {
		const struct slice *slice = &act->slices.at[count - 1];

		if (slice->end <= time)
			return time < gap_end ? count : 0;
		gap_end = slice->start;
	}
	return 0;
}

static bool has_started(const struct timeline *tl, const struct open_activity *act,
			const struct inflight_rq *rq)
{
	const struct deferral *deferral;

	if (act->record.kind == ACTIVITY_SUBMIT)
		return rq->state == RQ_ISSUED && activity_serves(act, rq);
	deferral = rq->handed_at ? deferral_find(tl, act->deferral) : NULL;
	return deferral && deferral->starts_requests;
}

/* If the disk's interrupt at @time found @act held up, that had begun just after the doorbell. */
static void note_signal(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq,
			u64 time)
{
	size_t slices = slices_before_gap(act, time);

	if (slices)
		inflight_overlay(tl, rq,
				 max(activity_find_doorbell_in(tl, act, slices), rq->attempt_start),
				 time, STAGE_DEVICE, RANK_SLEEP);
}

void waiter_note_finish(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq)
{
	struct disk_state *disk = &tl->disks[rq->event_disk];

	disk->has_waiters = has_started(tl, act, rq);
	if (disk->has_waiters)
		note_signal(tl, act, rq, rq->signal);
}

/* The request that a worker was at work on at @time. One run can serve several, in turn. */
static struct inflight_rq *find_in_hand(const struct timeline *tl, const struct open_activity *act,
					u64 time)
{
	const struct deferral *deferral = deferral_find(tl, act->deferral);

	array_for_each(service, &act->served) {
		struct inflight_rq *rq = service->rq;

		if (rq->attempt_start <= time && (rq->state != RQ_ENDED || time < rq->record.end))
			return rq;
	}
	return deferral ? inflight_find_pending(tl, &deferral->held) : NULL;
}

void waiter_note_step(struct timeline *tl, struct open_activity *act, const struct cause *cause)
{
	struct inflight_rq *rq;

	if (act->record.kind != ACTIVITY_WORKER || cause_may_be_strangers(tl, cause))
		return;
	rq = find_in_hand(tl, act, cause->time);
	/* If the disk had an older request, the interrupt may have been for that. */
	if (rq && rq->record.depth == 1 && tl->disks[rq->event_disk].has_waiters)
		note_signal(tl, act, rq, cause->time);
}
