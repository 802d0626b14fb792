/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the timeline's files share; nothing outside timeline/ includes it. Each
 * folder has a part of the state, and docs/internals/events.md has the rules.
 *
 *   call/	a call's stages, what it slept for, and the names of files and cgroups
 *   block/	bios, stacks and requests, from submission until their record is delivered
 *   cpu/	what each CPU does for them: contexts, interrupts and deferred work
 *
 * A capture is not trusted: any event may come in any state. A failure, be it
 * memory or a sink's, is noted in the timeline and ends it after that event.
 */
#ifndef DPERF_TIMELINE_STATE_H
#define DPERF_TIMELINE_STATE_H

#include <sys/queue.h>

#include "system/disk_mask.h"
#include "system/error.h"
#include "timeline/pool.h"
#include "timeline/stage_map.h"
#include "timeline/table.h"
#include "timeline/timeline.h"

#define RECENT_RESETS 16
#define RECENT_RECORDER_RUNS 16
#define RECENT_COMMITS 1024
#define MAX_CALL_KINDS 1024

struct interval {
	u64 start, end;
};

/* @recent holds the latest @count, the latest first. */
static inline void interval_remember(struct interval *recent, size_t count, u64 start, u64 end)
{
	memmove(recent + 1, recent, (count - 1) * sizeof(*recent));
	*recent = (struct interval) { start, end };
}

struct cpu {
	u16 id;
	struct task *task;
	struct context *top;	/* the innermost */
	/* The probe clock: what all probes here have cost, up to the current stamp and past it. */
	u64 probe, probe_after;
	const struct dperf_cost *costs;	/* by type of event, on this kind of CPU */
	ARRAY(u32) members;		/* further bios of the request that is named next */
	u64 copy_start, copy_probe;
	u64 recorder_since;
	/* When dperf's own process ran here, the latest first. */
	struct interval recorder_runs[RECENT_RECORDER_RUNS];
	ARRAY(char) components;		/* of the path that is being told, each with a slash after it */
	u64 cgroup;			/* of its bios and calls */
	enum dperf_data data;		/* of its next bio, and that one's file */
	u64 file;
};

/* Adds up the time for which at least one of something is under way. */
struct busy_clock {
	u64 ns, since;
	u32 count;
};

static inline u64 busy_clock_read(const struct busy_clock *clock, u64 now)
{
	return clock->ns + (clock->count ? now - clock->since : 0);
}

static inline void busy_clock_add(struct busy_clock *clock, u64 now, int change)
{
	*clock = (struct busy_clock) { busy_clock_read(clock, now), now, clock->count + change };
}

struct disk_state {
	struct disk_mask same_queue;	/* the disks of the setup that share its queue */
	bool has_partitions;		/* among those */
	u32 depth, flush_waiters;
	struct owner flush_owner;	/* of the last bio that has asked for a flush */
	struct driver_cost unassigned_cost;	/* served no request; the next one pays */
	struct function_tree unassigned_functions;
	u32 starter, finisher;		/* the deferrals that last started and finished a request */

	struct disk_mask stacks;	/* that lie directly on it */
	bool makes_clones, takes_clones;	/* dm-multipath, and its paths */
	u32 size_classes;		/* of the bios that it has had as a stack */
	struct busy_clock own_io;	/* its members work for it, and for none of its bios */
	TAILQ_HEAD(, stacked) flushing;

	struct incident timeout, reset;	/* each is open while it has a start */
	bool reset_announced;		/* by the driver, which will also say when it ends */
	u32 timed_out, cancelled;	/* requests that wait for another attempt */
	struct interval resets[RECENT_RESETS];	/* the latest first */

	bool has_counter, counter_is_stale;
	u32 counter;			/* the kernel's latest count of its requests */
	u64 kernel_count, seen_count;	/* since the first, by that count and by ours */
	u64 paused_count;		/* by that count, in pauses */
	u64 older_count;		/* in flight as the probes last came on */
	u64 passthrough_count;		/* which only some kernels count */
};

struct block_state {
	struct table bios, stacks, stack_buckets, rqs;
	struct pool spare_rqs;
	TAILQ_HEAD(, stacked) stacked;
	TAILQ_HEAD(, inflight_rq) all_rqs, with_drivers;
	struct busy_clock busy;		/* while a driver has a request */
	u64 request_ids;
	u64 id_marks[2];		/* when request_ids passed its last two round numbers */
	u64 cut_at_pause;		/* counts.cut, as the last pause left it */
	u64 excused;			/* unseen but not lost, up to that pause */
	u64 least_hold_ns;
	struct segments segments;	/* of the request that is being delivered */
	struct holds holds;		/* likewise */
};

struct cpu_state {
	struct table handlers, deferrals;
	struct table looks;		/* when each polled queue was last looked at */
	struct pool spare_contexts, spare_irqs;
	bool any_fired_idle;
	ARRAY(struct pending_irq *) candidates;	/* of the run that is being matched */
	ARRAY(struct served) served;		/* by the context that is being charged */
};

struct call_state {
	TAILQ_HEAD(, open_call) open;	/* the oldest first */
	struct table by_id, by_request;	/* the second by io_uring or aio request */
	struct table files, cgroups;
	struct table punted;		/* the files of bios that wait for their cgroup's worker */
	struct pool spare;
	u64 ids;
	/* The request that ended last, and what it was for. */
	u64 last_start, last_end;
	enum wait last_end_for;
	struct call_subject { u64 file_key; enum dperf_data data; enum op op; u8 disk; } last_subject;
	/* Kinds of call beyond enum dperf_call, as the capture names them. */
	ARRAY(struct call_name { char text[32]; }) names;
	struct table threads;
	size_t threads_kept;		/* by the last sweep */
	struct program program;
	u64 asleep_ns[MAX_CALL_KINDS];	/* the program's PROGRAM_ASLEEP, by kind of call */
	struct segments segments;
	struct held_state *held;	/* recent holds, */
	u64 last_held;			/* and when the last was added */
	/* The journal's latest requests, and flushes. */
	u64 nr_commits;
	struct commit { u64 end, device_ns; bool is_flush; } commits[RECENT_COMMITS];
};

struct timeline;
typedef void event_handler(struct timeline *tl, struct cpu *cpu, const struct event *event);

struct timeline {
	const struct setup *setup;
	struct timeline_sink sink;
	struct timeline_counts counts;
	bool full, paused, has_workload;
	bool sees_freed;		/* the end of the upper layers' callbacks is stamped */
	bool after_gap;			/* events were lost since the start, or the last pause */
	bool dropping;			/* all that is in flight is being given up */
	int err;
	u64 now, gap_end, careful_until, tidied;
	u64 stopped;			/* when stamping ended, once that is known */
	u32 window;
	u32 windows;			/* that the capture describes; one more may have opened */
	struct trial_slice slice;	/* the one under way, in a pause */
	u64 serials, swept_serials;	/* the second as all in flight was last looked at */
	u64 horizon;			/* as the sink was last told */

	struct cpu *cpus;
	unsigned int nr_cpus;
	struct task *idle;
	struct table tasks, works;
	struct block_state block;
	struct cpu_state cpu;
	/* By type of event. An argument from @args on is damage. */
	struct event_rule { event_handler *handle; u32 args; } rules[256];
	struct disk_state disks[DPERF_MAX_DISKS];
	struct task *threads[META_MAX_THREADS];	/* the workload's */
	struct call_state call;
	struct layer_state *layers;	/* NULL without --layers */
};

/* Returns @ok. If that is false, it notes that memory ran out. */
static inline bool ensure(struct timeline *tl, bool ok)
{
	if (unlikely(!ok) && !tl->err)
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
static inline u64 probe_between(const struct cpu *cpu, int first, int second)
{
	return (u64)cpu->costs[first].after_ns + cpu->costs[second].before_ns;
}

static inline int event_error(const struct event *event)
{
	return min(event->body->pair.b, 4095U);
}

static inline enum exact_op event_exact_op(u32 value)
{
	return value < EXACT_COUNT ? value : EXACT_UNKNOWN;
}

/* The probe that wrote the present event took so much more than most of its type. */
void probe_add(struct timeline *tl, struct cpu *cpu, s64 before_ns, s64 after_ns);

#endif /* DPERF_TIMELINE_STATE_H */
