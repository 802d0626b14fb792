// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a span means to the requests that it served. Each has waited through all
 * of it, up to its own completion. The CPU time is divided equally.
 */
#include "timeline/state.h"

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

static bool is_interrupt(const struct span *span)
{
	return span->record.kind == ACTIVITY_IRQ || span->record.kind == ACTIVITY_TIMER;
}

static void paint_piece(struct timeline *tl, const struct span *span, const struct piece *piece,
			struct flight *flight)
{
	const struct request *record = &flight->record;
	bool ends_here = flight->ended && piece->cpu == record->end_cpu &&
			 piece->start <= record->end && record->end <= piece->end;
	struct segment segment = {
		.start = piece->start,
		.end = ends_here ? record->end : piece->end,
		.rank = owners[span->record.kind].rank,
		.stage = owners[span->record.kind].stage,
	};

	segment.probe_ns = min(time_since(piece->probe_start,
					  ends_here ? flight->end_probe : piece->probe_end),
			       segment.end - segment.start);
	/* Nothing but the submit routine can work for a request before its issue. */
	if (span->record.kind != ACTIVITY_SUBMIT && segment.start < record->issue)
		segment = segment_cut(&segment, record->issue, segment.end);
	ensure(tl, canvas_paint(&flight->canvas, &segment));
}

static void paint_wait(struct timeline *tl, struct flight *flight, u64 start, u64 end,
		       enum stage stage)
{
	struct segment wait = { max(start, flight->record.issue), end, 0, RANK_WAITING, stage };

	ensure(tl, canvas_paint(&flight->canvas, &wait));
}

/*
 * While the driver has something left to do, the request does not wait for the
 * disk. After an interrupt it waits for its completion. After the submit
 * routine it waits for the worker, and then for whatever that sleeps on.
 */
static void paint_deferral(struct timeline *tl, const struct span *cause, struct flight *flight)
{
	const struct activity *rest = &cause->deferred->record;

	if (!cause->deferred->started)
		return;
	if (cause->after_interrupt || cause->record.kind == ACTIVITY_IPI) {
		paint_wait(tl, flight, cause->record.end, rest->end, STAGE_COMPLETE);
		flight->probe_ns[STAGE_COMPLETE] += probe_between(tl, DPERF_EV_EXIT, DPERF_EV_ENTER);
	} else {
		paint_wait(tl, flight, cause->record.end, rest->start, STAGE_QUEUE);
		paint_wait(tl, flight, max(cause->record.end, rest->start), rest->end,
			   STAGE_UNATTRIBUTED);
	}
}

/*
 * Nothing marks the end of the upper layers' callbacks. With one completion they
 * take the rest of the span. With several, the driver may work in between, so
 * each is taken to need what the last one did.
 */
static u64 after_completion_ns(const struct span_work *work)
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

static void charge_flight(struct timeline *tl, const struct span *span, struct flight *flight,
			  size_t index, size_t parts)
{
	const struct span_work *work = &span->work;
	struct request *record = &flight->record;
	u64 cpu_ns = part_of(work->cpu_ns, index, parts);

	array_for_each(piece, &work->pieces)
		paint_piece(tl, span, piece, flight);
	if (span->deferred)
		paint_deferral(tl, span, flight);
	if (flight->finisher == work->serial && span->after_interrupt)
		flight->bounded = true;

	record->cost.cpu_ns += cpu_ns;
	record->cost.probe_ns += part_of(work->probe_ns, index, parts);
	record->cost.copy_ns += part_of(work->copy_ns, index, work->served.count);
	record->cost.after_completion_ns += part_of(after_completion_ns(work), index, parts);
	if (owners[span->record.kind].stage == STAGE_IRQ)
		record->cost.irq_ns += cpu_ns;
	if (is_interrupt(span)) {
		record->cost.interrupts += 1.0 / parts;
		flight->probe_ns[STAGE_DEVICE] += tl->setup->probe.costs[DPERF_EV_ENTER].before_ns;
	}
	if (flight->calls.count && record->end_cpu == span->record.cpu &&
	    record->end >= span->record.start && span->record.kind != ACTIVITY_SUBMIT)
		calls_add_tail(tl, flight, span->record.process.tid,
			       time_since(flight->end_probe, span->exit_probe));
}

/* A submit routine that refuses a request, or an interrupt that finds none, costs all the same. */
static void charge_disk(struct timeline *tl, const struct span *span)
{
	struct driver_cost *owed = &tl->disks[__builtin_ctzll(span->disks)].owed;

	owed->cpu_ns += span->work.cpu_ns;
	owed->probe_ns += span->work.probe_ns;
	owed->interrupts += is_interrupt(span);
	if (owners[span->record.kind].stage == STAGE_IRQ)
		owed->irq_ns += span->work.cpu_ns;
}

static void report(struct timeline *tl, struct span *span, size_t parts)
{
	tl->served.count = 0;
	array_for_each(each, &span->work.served) {
		const struct request *record = &(*each)->record;

		if ((*each)->counts && !(*each)->dead)
			append(tl, &tl->served, (struct served) {
				record->id, record->window, record->disk, record->op
			});
	}
	if (!tl->served.count)
		return;
	span->record.cpu_ns = span->work.cpu_ns;
	span->record.served = tl->served.at;
	span->record.nr_served = tl->served.count;
	span->record.nr_others = parts - tl->served.count;
	deliver(tl, activity, &span->record);
}

void span_charge(struct timeline *tl, struct span *span)
{
	const struct span_work *work = &span->work;
	size_t parts = work->served.count + work->foreign;

	if (!span->started)
		return;
	if (!parts && span->disks)
		charge_disk(tl, span);
	for (size_t i = 0; i < work->served.count; i++) {
		if (!work->served.at[i]->dead)
			charge_flight(tl, span, work->served.at[i], i, parts);
	}
	if (tl->sink.activity)
		report(tl, span, parts);
}
