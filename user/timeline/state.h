/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the timeline's files share. Nothing outside timeline/ includes this.
 *
 *   bio.c, stack.c	a bio, from its submission until a request names it
 *   flight.c		a request, from its issue to its completion
 *   settle.c		its stages, once all that served it is over
 *   context.c		what each CPU runs: a stack of spans
 *   deferral.c		the softirqs and work items that they ask for
 *   ata.c		what libata tells besides
 *   span.c		which requests a finished span served
 *   charge.c		what they pay for it
 *   task.c		names, sleeps and wake-ups
 *   call.c		the workload's own calls
 *
 * A capture is not trusted: any event may come in any state. A failure, be it
 * memory or a sink's, is noted in the timeline and ends it after that event.
 */
#ifndef DPERF_TIMELINE_STATE_H
#define DPERF_TIMELINE_STATE_H

#include <sys/queue.h>

#include "timeline/canvas.h"
#include "timeline/table.h"
#include "timeline/timeline.h"

#define NO_DISK		UINT8_MAX
#define SOFTIRQS	16

/* The call that a bio was submitted in. It may be over by the time that matters. */
struct call_ref {
	u64 id, since;
	u32 thread;
};

/* The bio on a stack that another was made for. It too may be over. */
struct stack_ref {
	u64 serial;
	u32 key;
};

/* What a bio hands down to the bios and requests that are made of it. */
struct lineage {
	u64 start;
	u32 window;
	u16 cpu;
	struct origin origin;
	struct call_ref call;
	struct stack_ref above;
};

struct bio {
	struct bio *next_spare;
	struct lineage lineage;
	u64 getrq;
	u32 splits;
	bool cut;		/* submitted before the capture began */
	bool remapped;		/* a stack has passed it down, and it is not queued yet */
	bool passed;		/* it is the stack's own bio, not a clone */
	u8 flush_disk;		/* the disk on which it waits for a flush, or NO_DISK */
};

struct stacked {
	TAILQ_ENTRY(stacked) link;
	struct stacked_bio record;
	struct lineage lineage;
	struct stack_ref self;
	u8 source;
	u64 sector;		/* on the whole disk */
	bool flushes;
	u64 first_below, last_below;
};

struct flight {
	TAILQ_ENTRY(flight) link;	/* among all, or the spare ones */
	TAILQ_ENTRY(flight) driver_link;
	struct request record;
	u64 probe_ns[REQUEST_STAGE_COUNT];	/* that fell in its phases */
	/* Its id in the table holds one, as does each span and batch that it is in. */
	unsigned int refs;
	u8 source;		/* the disk as events name it */
	u8 flush_disk;
	bool counts;		/* a driver was given it, and it is on a chosen partition */
	bool dead;		/* left out, and counted as such */
	bool issued, with_driver, handed_over, requeued, done, data_done, ended;
	bool blind;		/* its submit routine was not seen */
	bool bounded;		/* an interrupt finished it, so the remainder is the device's */
	u64 finisher;		/* the serial of the span that did */
	u64 last_span, newest_span;
	u64 first_sector;
	u64 end_probe;		/* the probe clock of end_cpu, at its end */

	/* From here on, memory is kept for the next request. */
	struct canvas canvas;
	ARRAY(struct call_ref) callers;
	ARRAY(struct flight_above {
		struct stack_ref ref;
		bool passed;
	}) above;
	/* Those of its callers that were still waiting when it ended. */
	ARRAY(struct flight_call {
		struct open_call *call;
		u64 since;
	}) calls;
};

/* A stretch for which a span was the innermost on a CPU. */
struct piece {
	u64 start, end;
	u64 probe_start, probe_end;
	u16 cpu;
};

/* What a span has done so far. */
struct span_work {
	struct span *causes;
	u64 serial;
	u64 cpu_ns, probe_ns, copy_ns;
	u64 first_end_ns, last_end_ns;	/* its CPU time at the first and last completion */
	u32 completions, foreign;
	u64 last_request, last_call;
	/* From here on, memory is kept for the next span. */
	ARRAY(struct piece) pieces;
	ARRAY(struct flight *) served;
};

/* An activity under way, or one that has been asked for: a raised softirq, a queued work item. */
struct span {
	TAILQ_ENTRY(span) link;		/* among all, or the spare ones */
	struct activity record;
	struct span *outer;
	struct piece open;		/* while it is the innermost */
	struct span *deferred;		/* what it left the rest to */
	struct span *next_cause;
	struct span **slot;		/* where it can be found, to be started or joined */
	unsigned int depth, generation, open_causes;
	unsigned int nested;		/* hard contexts within it, which count as one */
	u32 source;			/* the interrupt handler that began it all */
	u64 disks;			/* that it works for, whatever it does */
	u64 exit_probe;
	enum dperf_context context;
	bool hard, threaded, after_interrupt, started, running, over;
	struct span_work work;
};

struct task {
	struct process process;
	u8 flags;			/* DPERF_TASK_* */
	u16 cpu;
	u64 seen;
	struct span *stack;		/* while it is switched out */
	struct span *span;		/* of a driver's thread: under way, or asked for */
	bool handles_irq;
	u64 disks;			/* whose requests it has finished as a thread */
	struct thread *thread;
	/* Submitted, and not handed over yet. */
	ARRAY(struct held {
		struct flight *flight;
		u64 probe;
		u16 cpu;
	}) batch;
	u64 woken, woken_by;
};

struct work {
	struct span *span;
	struct origin origin;
	u64 queued;			/* by a process, or 0 */
};

struct cpu {
	u16 id;
	struct task *task;
	struct span *top;
	/* The probe clock: what all probes here have cost, up to the current stamp and past it. */
	u64 probe, probe_after;
	struct span *softirqs[SOFTIRQS];
	ARRAY(u32) members;
	u64 copy_start, copy_probe;
	u64 recorder_since;
};

struct thread {
	u32 index;
	struct task *task;
	struct open_call *call;
};

struct disk_state {
	u64 views;			/* the disks of the setup that share its queue */
	u32 depth, flush_waiters;
	/* The driver's work for no request in particular. The next one pays. */
	struct driver_cost owed;
};

struct timeline {
	const struct setup *setup;
	struct timeline_sink sink;
	struct timeline_counts counts;
	bool full;
	int err;
	u64 now, blind_until, tidied;
	u32 window;
	u32 windows;			/* that the capture describes; one more may have opened */
	u64 request_ids, call_ids, serials;
	/* For how long some driver has had a request. */
	u64 busy_ns, busy_since;
	u32 with_drivers;

	struct cpu *cpus;
	struct disk_state disks[DPERF_MAX_DISKS];
	struct thread threads[META_MAX_THREADS];
	unsigned int nr_threads;
	struct task idle;
	struct table tasks, bios, stacks, flights, works, sources;
	struct bio *spare_bios;
	TAILQ_HEAD(stacked_list, stacked) stacked;
	TAILQ_HEAD(, flight) all_flights, driver_flights, spare_flights;
	TAILQ_HEAD(, span) all_spans, spare_spans;
	struct open_call *spare_calls;
	ARRAY(struct span *) unclaimed;

	struct segments segments, call_segments;
	ARRAY(struct served) served;
};

/* Notes that memory ran out, and returns false. */
bool timeline_fail(struct timeline *tl);

static inline bool ensure(struct timeline *tl, bool ok)
{
	return ok || timeline_fail(tl);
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

/* bio.c */
event_handler bio_on_queue, bio_on_split, bio_on_getrq, bio_on_member;
struct bio *bio_renew(struct timeline *tl, u32 key);
void bio_release(struct timeline *tl, struct bio *bio);
void bio_trace_lineage(struct timeline *tl, struct cpu *cpu, const struct dperf_ev_queue *queue,
		       struct lineage *lineage);
u8 disk_at(const struct timeline *tl, unsigned int source, u64 sector);
/* Forgets those from before @time, and lowers @horizon to the start of the rest. */
void bios_expire(struct timeline *tl, u64 time, u64 *horizon);
void bios_free(struct timeline *tl);

/* stack.c */
event_handler stack_on_queue, stack_on_remap, stack_on_end;
struct stacked *stack_find(const struct timeline *tl, const struct stack_ref *ref);
void stack_note_start(const struct timeline *tl, const struct stack_ref *ref);
void stack_note_end(struct timeline *tl, const struct stack_ref *ref, bool passed, int error);
void stacks_expire(struct timeline *tl, u64 time, u64 *horizon);

/* flight.c */
event_handler flight_on_issue, flight_on_requeue, flight_on_done, flight_on_complete;
struct flight *flight_find(const struct timeline *tl, u32 key);
void flight_enter(struct timeline *tl, struct flight *flight, enum stage stage);
void flight_put(struct timeline *tl, struct flight *flight);
void flights_abandon(struct timeline *tl, u64 *counter);
void flights_free(struct timeline *tl);

/* settle.c */
void flight_settle(struct timeline *tl, struct flight *flight);

/* context.c */
event_handler context_on_submit_enter, context_on_submit_exit, context_on_enter, context_on_exit;
event_handler context_on_switch;
/* The innermost span, if any, works for @flight. */
struct span *context_serve(struct timeline *tl, struct cpu *cpu, struct flight *flight);
void context_complete(struct timeline *tl, struct cpu *cpu, const struct flight *flight);
void contexts_reset(struct timeline *tl);

/* deferral.c */
event_handler deferral_on_raise, deferral_on_work;
/* Where the span waits that this context was asked for with, if it can have been. */
struct span **deferral_slot(struct timeline *tl, struct cpu *cpu, enum dperf_context context,
			    u32 number);
void deferrals_expire(struct timeline *tl, u64 time);

/* ata.c */
event_handler ata_on_mark, ata_on_copy_end;

/* span.c */
struct span *span_new(struct timeline *tl, enum activity_kind kind);
void span_serve(struct timeline *tl, struct span *span, struct flight *flight);
void span_defer(struct timeline *tl, struct span *cause, struct span **slot,
		enum activity_kind kind);
void span_end(struct timeline *tl, struct span *span);
void span_cut(struct timeline *tl, struct span *span);
void spans_expire(struct timeline *tl, u64 time, u64 *horizon);
void spans_drop(struct timeline *tl);
void spans_free(struct timeline *tl);

/* charge.c */
void span_charge(struct timeline *tl, struct span *span);

/* task.c */
event_handler task_on_name, task_on_wake;
struct task *task_get(struct timeline *tl, u32 tid);
struct task *task_make_current(struct timeline *tl, struct cpu *cpu, u32 tid);
struct origin task_origin(const struct timeline *tl, const struct task *task);
void task_finishes(struct task *task, unsigned int source);
void task_hold(struct timeline *tl, const struct cpu *cpu, struct task *task,
	       struct flight *flight, bool last);
void task_hand_over(struct timeline *tl, const struct cpu *cpu, struct task *task);
void task_run(struct timeline *tl, const struct cpu *cpu, struct task *task);
void tasks_reset(struct timeline *tl);
void tasks_expire(struct timeline *tl, u64 time);
void tasks_free(struct timeline *tl);

/* call.c */
enum call_state { CALL_RUNS, CALL_SUBMITS, CALL_HELD_UP, CALL_SLEEPS };

void call_on_event(struct timeline *tl, struct thread *thread, const struct event *event);
struct call_ref call_of(const struct timeline *tl, const struct task *task);
void call_await_flush(struct timeline *tl, const struct call_ref *ref, unsigned int source);
void call_set_state(struct timeline *tl, const struct task *task, enum call_state state);
void call_wake(struct timeline *tl, const struct task *task, u64 waker_call);
void call_add_probe(struct timeline *tl, const struct task *task, u64 before, u64 after);
void calls_lose_to_recorder(struct timeline *tl, const struct cpu *cpu, u64 ns);
void calls_claim(struct timeline *tl, struct flight *flight);
void calls_add_tail(struct timeline *tl, const struct flight *flight, u32 tid, u64 probe_ns);
/* With no segments, the calls that waited for @flight lose their stages. */
void calls_paint(struct timeline *tl, struct flight *flight, const struct segments *segments);
void calls_blind(struct timeline *tl);
void calls_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_STATE_H */
