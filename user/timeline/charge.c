// SPDX-License-Identifier: GPL-2.0-only
/*
 * What an activity means to the requests that it served. Each has waited through all
 * of it, up to its own completion. The CPU time is divided equally.
 */
#include "timeline/activity.h"

/* Where two CPUs work for a request at once, the one nearer to its completion owns the time. */
enum rank { RANK_WAITING = 1, RANK_SUBMIT, RANK_WORKER, RANK_COMPLETE, RANK_IRQ };

static const struct {
	enum stage stage;
	enum rank rank;
} owners[ACTIVITY_COUNT] = {
	[ACTIVITY_SUBMIT]	= { STAGE_SUBMIT, RANK_SUBMIT },
	[ACTIVITY_IRQ]		= { STAGE_IRQ, RANK_IRQ },
	[ACTIVITY_TIMER]	= { STAGE_IRQ, RANK_IRQ },
	[ACTIVITY_IRQ_THREAD]	= { STAGE_IRQ, RANK_IRQ },
	[ACTIVITY_IPI]		= { STAGE_COMPLETE, RANK_COMPLETE },
	[ACTIVITY_SOFTIRQ]	= { STAGE_COMPLETE, RANK_COMPLETE },
	[ACTIVITY_WORKER]	= { STAGE_WORKER, RANK_WORKER },
};

static bool is_interrupt(const struct open_activity *act)
{
	return act->record.kind == ACTIVITY_IRQ || act->record.kind == ACTIVITY_TIMER;
}

static void overlay_slice(struct timeline *tl, const struct open_activity *act,
			  const struct slice *slice, struct inflight_rq *rq)
{
	const struct request *record = &rq->record;
	bool ends_here = rq->state == RQ_ENDED && slice->cpu == record->end_cpu &&
			 slice->start <= record->end && record->end <= slice->end;
	struct segment segment = {
		.start = slice->start,
		.end = ends_here ? record->end : slice->end,
		.rank = owners[act->record.kind].rank,
		.stage = owners[act->record.kind].stage,
	};

	segment.probe_ns = min(time_since(slice->probe_start,
					  ends_here ? rq->end_probe : slice->probe_end),
			       segment.end - segment.start);
	/* Nothing but the submit routine can work for a request before its issue. */
	if (act->record.kind != ACTIVITY_SUBMIT && segment.start < record->issue)
		segment = segment_cut(&segment, record->issue, segment.end);
	ensure(tl, stage_map_overlay(&rq->map, &segment));
}

static void overlay_wait(struct timeline *tl, struct inflight_rq *rq, u64 start, u64 end,
		       enum stage stage)
{
	struct segment wait = { max(start, rq->record.issue), end, 0, RANK_WAITING, stage };

	ensure(tl, stage_map_overlay(&rq->map, &wait));
}

/*
 * While the driver has something left to do, the request does not wait for the
 * disk. After an interrupt it waits for its completion. After the submit
 * routine it waits for the worker, and then for whatever that sleeps on.
 */
static void overlay_deferral(struct timeline *tl, const struct open_activity *cause,
			     struct inflight_rq *rq)
{
	const struct activity *rest = &cause->deferred->record;

	if (!cause->deferred->started)
		return;
	if (cause->after_interrupt || cause->record.kind == ACTIVITY_IPI) {
		overlay_wait(tl, rq, cause->record.end, rest->end, STAGE_COMPLETE);
		rq->probe_ns[STAGE_COMPLETE] += probe_between(tl, DPERF_EV_EXIT, DPERF_EV_ENTER);
	} else {
		overlay_wait(tl, rq, cause->record.end, rest->start, STAGE_QUEUE);
		overlay_wait(tl, rq, max(cause->record.end, rest->start), rest->end,
			   STAGE_UNATTRIBUTED);
	}
}

/*
 * Nothing marks the end of the upper layers' callbacks. With one completion they
 * take the rest of the activity. With several, the driver may work in between, so
 * each is taken to need what the last one did.
 */
static u64 after_completion_ns(const struct activity_work *work)
{
	if (!work->completions)
		return 0;
	return min(time_since(work->first_end_ns, work->cpu_ns),
		   time_since(work->last_end_ns, work->cpu_ns) * work->completions);
}

/* Equal parts that add up: the first ones take the odd nanoseconds. */
static u64 part_of(u64 ns, size_t index, size_t parts)
{
	return parts == 1 ? ns : ns / parts + (index < ns % parts);
}

static void charge_request(struct timeline *tl, const struct open_activity *act,
			   struct inflight_rq *rq, size_t index, size_t parts)
{
	const struct activity_work *work = &act->work;
	struct request *record = &rq->record;
	u64 cpu_ns = part_of(work->cpu_ns, index, parts);

	array_for_each(slice, &work->slices)
		overlay_slice(tl, act, slice, rq);
	if (act->deferred)
		overlay_deferral(tl, act, rq);
	if (rq->finisher == work->serial && act->after_interrupt)
		rq->end_seen = true;

	record->cost.cpu_ns += cpu_ns;
	record->cost.probe_ns += part_of(work->probe_ns, index, parts);
	record->cost.copy_ns += part_of(work->copy_ns, index, work->served.count);
	record->cost.after_completion_ns += part_of(after_completion_ns(work), index, parts);
	if (owners[act->record.kind].stage == STAGE_IRQ)
		record->cost.irq_ns += cpu_ns;
	if (is_interrupt(act)) {
		record->cost.interrupts += 1.0 / parts;
		rq->probe_ns[STAGE_DEVICE] += tl->setup->probe.costs[DPERF_EV_ENTER].before_ns;
	}
	if (rq->callers.waiting.count && record->end_cpu == act->record.cpu &&
	    record->end >= act->record.start && act->record.kind != ACTIVITY_SUBMIT)
		calls_add_tail(tl, &rq->callers, record->end, act->record.process.tid,
			       time_since(rq->end_probe, act->exit_probe));
}

/* A submit routine that refuses a request, or an interrupt that finds none, costs all the same. */
static void charge_disk(struct timeline *tl, const struct open_activity *act)
{
	struct driver_cost *cost = &tl->disks[__builtin_ctzll(act->disks)].unassigned_cost;

	cost->cpu_ns += act->work.cpu_ns;
	cost->probe_ns += act->work.probe_ns;
	cost->interrupts += is_interrupt(act);
	if (owners[act->record.kind].stage == STAGE_IRQ)
		cost->irq_ns += act->work.cpu_ns;
}

static void report(struct timeline *tl, struct open_activity *act, size_t parts)
{
	tl->served.count = 0;
	array_for_each(each, &act->work.served) {
		const struct request *record = &(*each)->record;

		if ((*each)->record.id && !(*each)->left_out)
			append(tl, &tl->served, (struct served) {
				record->id, record->window, record->disk, record->op
			});
	}
	if (!tl->served.count)
		return;
	act->record.cpu_ns = act->work.cpu_ns;
	act->record.served = tl->served.at;
	act->record.nr_served = tl->served.count;
	act->record.nr_others = parts - tl->served.count;
	deliver(tl, activity, &act->record);
}

void activity_charge(struct timeline *tl, struct open_activity *act)
{
	const struct activity_work *work = &act->work;
	size_t parts = work->served.count + work->foreign;

	if (!act->started)
		return;
	if (!parts && act->disks)
		charge_disk(tl, act);
	for (size_t i = 0; i < work->served.count; i++) {
		if (!work->served.at[i]->left_out)
			charge_request(tl, act, work->served.at[i], i, parts);
	}
	if (tl->sink.activity)
		report(tl, act, parts);
}
