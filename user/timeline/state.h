/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the timeline's files share; nothing outside timeline/ includes it. Each
 * file uses only those listed before it. docs/events.md has the rules.
 *
 *   task	names, and who runs on each CPU
 *   call	the workload's own calls
 *   stack	bios on disks that have no requests
 *   bio	a bio, from its submission until a request names it
 *   inflight	a request, until its record is delivered
 *   activity	one run of a driver's code, and the requests that it served
 *   context	the events that begin, end and defer activities
 *   request	the events that issue and complete requests
 *
 * A capture is not trusted: any event may come in any state. A failure, be it
 * memory or a sink's, is noted in the timeline and ends it after that event.
 */
#ifndef DPERF_TIMELINE_STATE_H
#define DPERF_TIMELINE_STATE_H

#include <sys/queue.h>

#include "system/error.h"
#include "timeline/stage_map.h"
#include "timeline/table.h"
#include "timeline/timeline.h"

#define NO_DISK		UINT8_MAX
#define SOFTIRQS	16

struct cpu {
	u16 id;
	struct task *task;
	struct open_activity *top;	/* the innermost */
	/* The probe clock: what all probes here have cost, up to the current stamp and past it. */
	u64 probe, probe_after;
	struct open_activity *softirqs[SOFTIRQS];	/* raised, and not yet running */
	ARRAY(u32) members;		/* further bios of the request that is named next */
	u64 copy_start, copy_probe;
	u64 recorder_since;
};

/* One of the workload's. */
struct thread {
	u32 index;
	struct task *task;
	struct open_call *call;
};

struct disk_state {
	u64 same_queue;			/* the disks of the setup that share its queue */
	u32 depth, flush_waiters;
	struct driver_cost unassigned_cost;	/* served no request; the next one pays */
};

struct timeline {
	const struct setup *setup;
	struct timeline_sink sink;
	struct timeline_counts counts;
	bool full;
	int err;
	u64 now, gap_end, tidied;
	u32 window;
	u32 windows;			/* that the capture describes; one more may have opened */
	u64 request_ids, call_ids, serials;
	u64 busy_ns, busy_since;	/* for how long some driver has had a request */
	u32 with_drivers;

	struct cpu *cpus;
	struct disk_state disks[DPERF_MAX_DISKS];
	struct thread threads[META_MAX_THREADS];
	unsigned int nr_threads;
	struct task *idle;
	struct table tasks, bios, stacks, rqs, works, handlers;
	struct bio *spare_bios;
	TAILQ_HEAD(, stacked) stacked;
	TAILQ_HEAD(, inflight_rq) all_rqs, driver_rqs, spare_rqs;
	TAILQ_HEAD(, open_activity) all_activities, spare_activities;
	struct open_call *spare_calls;
	ARRAY(struct open_activity *) unclaimed;
	struct segments segments, call_segments;
	ARRAY(struct served) served;
};

/* Returns @ok. If that is false, it notes that memory ran out. */
static inline bool ensure(struct timeline *tl, bool ok)
{
	if (!ok && !tl->err)
		tl->err = error_nomem();
	return ok;
}

#define append(tl, array, ...)							\
	do {									\
		if (ensure(tl, array_reserve(array, (array)->count + 1)))	\
			(array)->at[(array)->count++] = __VA_ARGS__;		\
	} while (0)

#define deliver(tl, callback, record)							\
	do {										\
		if ((tl)->sink.callback && !(tl)->err)					\
			(tl)->err = (tl)->sink.callback((tl)->sink.context, record);	\
	} while (0)

/* The probe time between the stamps of two events that follow each other. */
static inline u64 probe_between(const struct timeline *tl, int first, int second)
{
	const struct dperf_cost *costs = tl->setup->probe.costs;

	return (u64)costs[first].after_ns + costs[second].before_ns;
}

static inline int event_error(const struct event *event)
{
	return min(event->body->pair.b, 4095U);
}

typedef void event_handler(struct timeline *tl, struct cpu *cpu, const struct event *event);

#endif /* DPERF_TIMELINE_STATE_H */
