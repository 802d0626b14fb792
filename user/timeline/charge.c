// SPDX-License-Identifier: GPL-2.0-only
/*
 * What an activity means to the requests that it served. Each has waited through
 * it, from when it could be served until its own completion. The CPU time is
 * divided equally.
 */
#include "timeline/function.h"

static const struct {
	enum stage stage;
	enum request_rank rank;
} owners[ACTIVITY_COUNT] = {
	[ACTIVITY_SUBMIT]	= { STAGE_SUBMIT, RANK_SUBMIT },
	[ACTIVITY_IRQ]		= { STAGE_IRQ, RANK_IRQ },
	[ACTIVITY_TIMER]	= { STAGE_IRQ, RANK_IRQ },
	[ACTIVITY_IRQ_THREAD]	= { STAGE_IRQ, RANK_IRQ },
	[ACTIVITY_IPI]		= { STAGE_COMPLETE, RANK_COMPLETE },
	[ACTIVITY_SOFTIRQ]	= { STAGE_COMPLETE, RANK_COMPLETE },
	[ACTIVITY_WORKER]	= { STAGE_WORKER, RANK_WORKER },
	[ACTIVITY_POLL]		= { STAGE_POLL, RANK_IRQ },
};

static void overlay_slice(struct timeline *tl, const struct open_activity *act,
			  const struct slice *slice, const struct service *service)
{
	struct inflight_rq *rq = service->rq;
	const struct request *record = &rq->record;
	bool ends_here = rq->state == RQ_ENDED && slice->cpu == record->end_cpu &&
			 slice->start <= record->end && record->end <= slice->end;
	struct segment segment = {
		.start = slice->start,
		.end = ends_here ? record->end : slice->end,
		.rank = owners[act->record.kind].rank,
		.stage = owners[act->record.kind].stage,
	};

	if (segment.end <= service->from || (rq->state == RQ_ENDED && segment.start >= record->end))
		return;
	segment.probe_ns = min(time_since(slice->probe_start,
					  ends_here ? rq->end_probe : slice->probe_end),
			       segment.end - segment.start);
	if (segment.start < service->from || (slice->after_doorbell_ns && !ends_here))
		segment = segment_cut(&segment, service->from,
				      segment.end - (ends_here ? 0 : slice->after_doorbell_ns));
	ensure(tl, stage_map_overlay(&rq->map, &segment));
}

static void overlay(struct timeline *tl, const struct open_activity *act,
		    const struct service *service)
{
	struct inflight_rq *rq = service->rq;

	if (act->unexplained_since)
		inflight_wait(tl, rq, act->unexplained_since,
			      min(act->record.start, rq->signal ?: UINT64_MAX), STAGE_UNATTRIBUTED);
	if (service->starts)
		inflight_wait(tl, rq, service->from,
			      min(act->doorbell ?: act->record.end, rq->signal ?: UINT64_MAX),
			      STAGE_QUEUE);
	array_for_each(slice, &act->slices)
		overlay_slice(tl, act, slice, service);
}

/*
 * Nothing marks the end of the upper layers' callbacks. With one completion they
 * take the rest of the activity. With several, the driver may work in between, so
 * each is taken to need what the last one did.
 */
static u64 after_completion_ns(const struct open_activity *act)
{
	if (!act->completions)
		return 0;
	return min(time_since(act->first_end_ns, act->cpu_ns),
		   time_since(act->last_end_ns, act->cpu_ns) * act->completions);
}

/* Equal parts that add up: the first ones take the odd nanoseconds. */
static u64 part_of(u64 ns, size_t index, size_t parts)
{
	return parts == 1 ? ns : ns / parts + (index < ns % parts);
}

static void add_share(struct driver_cost *cost, const struct open_activity *act, size_t index,
		      size_t parts)
{
	enum stage stage = owners[act->record.kind].stage;
	u64 after_ns = part_of(after_completion_ns(act), index, parts);
	u64 cpu_ns = part_of(act->cpu_ns, index, parts);

	cost->cpu_ns += cpu_ns;
	cost->own_ns[stage] += cpu_ns - after_ns;
	cost->after_completion_ns += after_ns;
	cost->probe_ns += part_of(act->probe_ns, index, parts);
	cost->bounces += (double)act->bounces / parts;
	if (stage == STAGE_IRQ)
		cost->irq_ns += cpu_ns;
	else if (stage == STAGE_POLL)
		cost->poll_ns += cpu_ns;
	else if (stage == STAGE_SUBMIT && !act->commits)
		cost->submits += 1.0 / parts;
	if (activity_is_interrupt(act))
		cost->interrupts += 1.0 / parts;
}

static void charge_request(struct timeline *tl, struct open_activity *act, size_t index,
			   size_t parts)
{
	struct inflight_rq *rq = act->served.at[index].rq;
	struct request *record = &rq->record;

	overlay(tl, act, &act->served.at[index]);
	add_share(&record->cost, act, index, parts);
	functions_charge(tl, act, owners[act->record.kind].stage, &rq->functions, 1.0 / parts);
	/* A driver may copy into a bounce buffer of its own, and have the disk fetch that. */
	if (act->protocol > record->protocol && !record->copy_timed &&
	    op_moves_data(record->op) && record->bytes)
		record->protocol = act->protocol;
	record->cost.copy_ns += part_of(act->copy_ns, index, act->served.count);
	if (activity_is_interrupt(act))
		rq->probe_ns[STAGE_DEVICE] += tl->setup->probe.costs[DPERF_EV_ENTER].before_ns;
	if (rq->callers.waiting.count && record->end_cpu == act->record.cpu &&
	    record->end >= act->record.start && act->record.kind != ACTIVITY_SUBMIT)
		calls_add_tail(tl, &rq->callers, record->end, act->record.process.tid,
			       time_since(rq->end_probe, act->exit_probe));
}

static void report_handler(struct timeline *tl, const struct open_activity *act)
{
	const struct irq_handler *handler = table_get(&tl->handlers, act->handler);
	const struct served *first = tl->served.count ? tl->served.at : NULL;
	struct handler_call call = {
		.irq = act->record.number,
		.name = handler && *handler->name ? handler->name : NULL,
		.window = first ? first->window : tl->window,
		.disk = first ? first->disk : act->disk,
		.cpu = act->record.cpu,
		.thread = act->record.kind == ACTIVITY_IRQ_THREAD,
		.start = act->record.start,
		.cpu_ns = act->cpu_ns,
		.requests = act->record.kind == ACTIVITY_IRQ ? tl->served.count : 0,
		.delay_ns = act->asked ? time_since(act->asked, act->record.start) : UNKNOWN_NS,
	};

	if (call.disk != NO_DISK && act->handler)
		deliver(tl, handler, &call);
}

static void report(struct timeline *tl, struct open_activity *act, size_t parts)
{
	tl->served.count = 0;
	array_for_each(service, &act->served) {
		const struct request *record = &service->rq->record;

		if (record->id && !service->rq->left_out)
			append(tl, &tl->served, (struct served) {
				record->id, record->window, record->disk, record->op
			});
	}
	if (tl->sink.handler && owners[act->record.kind].stage == STAGE_IRQ)
		report_handler(tl, act);
	if (!tl->served.count)
		return;
	act->record.cpu_ns = act->cpu_ns;
	act->record.served = tl->served.at;
	act->record.nr_served = tl->served.count;
	act->record.nr_others = parts - tl->served.count;
	deliver(tl, activity, &act->record);
}

void activity_charge(struct timeline *tl, struct open_activity *act)
{
	u64 overhead = act->record.kind == ACTIVITY_SUBMIT ? irq_overhead_of(tl, act) : 0;
	size_t parts = act->served.count + act->foreign;

	if (overhead) {
		act->cpu_ns -= overhead;
		functions_refund(tl, act, overhead);
	}
	/* A submit routine that refuses a request, or an interrupt that finds none, costs too. */
	if (!parts && act->disk != NO_DISK) {
		add_share(&tl->disks[act->disk].unassigned_cost, act, 0, 1);
		functions_charge(tl, act, owners[act->record.kind].stage,
				 &tl->disks[act->disk].unassigned_functions, 1);
	} else {
		act->disk = NO_DISK;
	}
	for (size_t i = 0; i < act->served.count; i++) {
		if (!act->served.at[i].rq->left_out)
			charge_request(tl, act, i, parts);
	}
	if (tl->sink.activity || tl->sink.handler)
		report(tl, act, parts);
}
