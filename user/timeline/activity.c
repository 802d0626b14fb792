// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/activity.h"

/*
 * No probe sees the doorbell, but ringing it is the last thing that a driver does
 * before it returns or sleeps. A slice as short as these holds no more than that
 * way out, and the way back from whatever came between.
 */
#define RETURN_NS	1100
#define SLEEP_NS	400	/* what the way into schedule() is longer than a return */
#define SWITCH_NS	3000	/* the scheduler, on either side of a switch, unless seen */
#define WAKE_NS		3000	/* waking the thread that goes on with an interrupt, or with a tick */

struct open_activity *activity_new(struct timeline *tl, enum activity_kind kind)
{
	struct open_activity *act = pool_get(&tl->spare_activities, sizeof(*act));

	if (!ensure(tl, act))
		return NULL;
	memset(act, 0, offsetof(struct open_activity, slices));
	act->slices.count = 0;
	act->refs = 1;
	act->serial = ++tl->serials;
	act->disk = NO_DISK;
	act->record.kind = kind;
	act->record.start = tl->now;
	if (kind == ACTIVITY_SUBMIT)
		TAILQ_INSERT_HEAD(&tl->all_activities, act, link);
	else
		TAILQ_INSERT_TAIL(&tl->all_activities, act, link);
	return act;
}

void activity_open_slice(const struct timeline *tl, const struct cpu *cpu,
			 struct open_activity *act)
{
	act->open = (struct slice) { .start = tl->now, .probe_start = cpu->probe, .cpu = cpu->id };
}

u64 activity_cpu_ns(const struct timeline *tl, const struct open_activity *act)
{
	u64 probe = tl->cpus[act->open.cpu].probe - act->open.probe_start;

	return act->cpu_ns + (act->open.start ? time_since(probe, tl->now - act->open.start) : 0);
}

void activity_close_slice(struct timeline *tl, struct open_activity *act)
{
	u64 cpu_ns = activity_cpu_ns(tl, act);

	if (!act->open.start)
		return;
	act->open.end = tl->now;
	act->open.probe_end = tl->cpus[act->open.cpu].probe;
	act->probe_ns += tl->now - act->open.start - (cpu_ns - act->cpu_ns);
	act->cpu_ns = cpu_ns;
	append(tl, &act->slices, act->open);
	act->open.start = 0;
}

/*
 * One call can be seen several times: as a worker wakes another, in the scheduler
 * itself, and again if it is preempted on its way there.
 */
void activity_note_schedule(const struct timeline *tl, struct open_activity *act)
{
	u64 cpu_ns = activity_cpu_ns(tl, act);

	if (!act->scheduled || cpu_ns - act->scheduled_cpu_ns >= 2 * SWITCH_NS)
		act->scheduled = tl->now;
	act->scheduled_cpu_ns = cpu_ns;
}

/* Where the driver's own code ends in @slice. @scheduled is as the activity's, or 0. */
static u64 own_end(const struct slice *slice, u64 scheduled)
{
	if (scheduled && scheduled <= slice->end)
		return max(scheduled, slice->start);
	return slice->switched_out ? max(time_since(SWITCH_NS, slice->end), slice->start) :
				     slice->end;
}

/* Whether @slice holds no more than the way out of the driver, or into it. */
static bool is_only_passage(const struct open_activity *act, const struct slice *slice,
			    u64 scheduled)
{
	bool switched_in = slice > act->slices.at && slice[-1].switched_out;
	u64 allowed = RETURN_NS + SWITCH_NS * switched_in + WAKE_NS * slice->wakes +
		      (scheduled ? SLEEP_NS : 0);

	return own_end(slice, scheduled) - slice->start <
	       allowed + slice->probe_end - slice->probe_start;
}

u64 activity_find_doorbell_in(const struct timeline *tl, struct open_activity *act, size_t slices)
{
	u64 busy_until = max(max(act->last_finish, act->last_completion), act->left_at);
	struct slice *slice;
	u64 scheduled;

	if (!slices)
		return act->record.start;
	slice = &act->slices.at[slices - 1];
	if (tl->format_1)
		return slice->end;
	/* A driver issues a request before it tells the disk, however little it does after that. */
	if (act->record.kind == ACTIVITY_SUBMIT && act->served.count)
		busy_until = max(busy_until, act->served.at[0].rq->attempt_start);
	scheduled = slice->switched_out ? act->scheduled : 0;
	for (; slice > act->slices.at + act->first_since_sleep && slice->start > busy_until &&
	       is_only_passage(act, slice, scheduled); slice--)
		slice->after_doorbell_ns = slice->end - slice->start;
	slice->after_doorbell_ns = time_since(max(own_end(slice, scheduled), busy_until),
					      slice->end);
	return slice->end - slice->after_doorbell_ns;
}

/* Where the driver's own code begins in @slice, which lasts until @end. */
static u64 own_start(const struct slice *slice, u64 end)
{
	return min(slice->start + WAKE_NS * slice->wakes, end);
}

u64 activity_find_first_look(const struct timeline *tl, const struct open_activity *act)
{
	array_for_each(slice, &act->slices) {
		if (!is_only_passage(act, slice, 0))
			return own_start(slice, slice->end);
	}
	return act->open.start ? own_start(&act->open, tl->now) : act->record.start;
}

bool activity_serves(const struct open_activity *act, const struct inflight_rq *rq)
{
	if (rq->last_activity == act->serial)
		return true;
	/* It can have been in another activity since, but not in any that began before this one. */
	if (rq->newest_activity < act->serial)
		return false;
	array_for_each(service, &act->served) {
		if (service->rq == rq)
			return true;
	}
	return false;
}

void activity_serve(struct timeline *tl, struct open_activity *act, struct service service)
{
	struct inflight_rq *rq = service.rq;

	if (activity_serves(act, rq) ||
	    !ensure(tl, array_reserve(&act->served, act->served.count + 1)))
		return;
	act->served.at[act->served.count++] = service;
	rq->refs++;
	rq->last_activity = act->serial;
	rq->newest_activity = max(rq->newest_activity, act->serial);
}

struct inflight_rq *activity_first_pending(const struct open_activity *act)
{
	array_for_each(service, &act->served) {
		if (inflight_is_pending(service->rq))
			return service->rq;
	}
	return NULL;
}

static void destroy(void *object)
{
	struct open_activity *act = object;

	array_free(&act->slices);
	array_free(&act->served);
	if (act->functions)
		function_tree_free(&act->functions->tree);
	free(act->functions);
	free(act);
}

static void release(struct timeline *tl, struct open_activity *act)
{
	array_for_each(service, &act->served)
		inflight_put(tl, service->rq);
	act->served.count = 0;
	TAILQ_REMOVE(&tl->all_activities, act, link);
	pool_put(&tl->spare_activities, act, destroy);
}

void activity_put(struct timeline *tl, struct open_activity *act)
{
	if (--act->refs)
		return;
	activity_charge(tl, act);
	release(tl, act);
}

void activities_drop(struct timeline *tl)
{
	while (!TAILQ_EMPTY(&tl->all_activities))
		release(tl, TAILQ_FIRST(&tl->all_activities));
}

void activities_free(struct timeline *tl)
{
	pool_free(&tl->spare_activities, destroy);
	table_free_with_values(&tl->handlers);
}
