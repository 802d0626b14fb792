/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One run of a driver's code: a call of the submit or poll routine, a handler, a
 * softirq pass, or a work item or thread until it sleeps. It is charged to the
 * requests that it served once it is over and no cause refers to it any more.
 */
#ifndef DPERF_TIMELINE_ACTIVITY_H
#define DPERF_TIMELINE_ACTIVITY_H

#include "timeline/function_stack.h"
#include "timeline/recovery.h"

/* A stretch for which an activity was the innermost on a CPU. */
struct slice {
	u64 start, end;
	u64 probe_start, probe_end;
	u64 after_doorbell_ns;	/* its last part, which requests in the disk do not wait for */
	u16 cpu;
	u8 wakes;		/* before any completion, of tasks that are not the driver's workers */
	bool switched_out;	/* that is how it ended */
};

struct service {
	struct inflight_rq *rq;
	u64 from;		/* what the activity did before this was not for it */
	bool starts;		/* the submit routine left the request to it, at that time */
};

struct open_activity {
	TAILQ_ENTRY(open_activity) link;
	struct activity record;		/* it has an end once it is over */
	unsigned int refs;		/* its own until then, and each cause's */
	u64 serial;

	struct open_activity *outer;
	struct slice open;		/* has a start while it is the innermost on a CPU */
	enum dperf_context context;
	unsigned int depth;
	unsigned int nested;		/* hard contexts within it, which count as one */
	bool hard;
	bool threaded;			/* it is a thread's run, which no event brackets */
	bool asleep;
	bool commits;			/* a submit call that only hands a batch over */

	u32 handler;			/* its own, or that whose thread it is */
	u32 deferral;			/* the one that it is a run of */
	u32 deferred_to;		/* the last that it has asked for */
	u64 asked;			/* when it was itself asked for, or 0 */
	u64 unexplained_since;		/* nothing that was seen ended the wait from here to it */
	u8 disk;			/* that pays if it serves no request, or NO_DISK */

	u64 cpu_ns, probe_ns, copy_ns;
	u64 interrupters;		/* a hash of the contexts that began within it, or 0 */
	u64 exit_probe;
	u64 doorbell;			/* of deferred work that is over */
	u64 scheduled;			/* when it called schedule(), if that was seen */
	u64 scheduled_cpu_ns;		/* its CPU time at the latest sign of that */
	size_t first_since_sleep;	/* of a submit routine's slices */
	u32 finishes;			/* requests that it was the first to call done */
	u64 last_finish;
	u64 left_at;		/* when a submit routine last left a request to a worker or thread */
	u32 completions;		/* requests whose upper layers it has called */
	u64 last_completion;
	u64 first_end_ns, last_end_ns;	/* its CPU time at the first and last of those */
	u64 last_request, last_call;
	u32 foreign;			/* requests of other disks that it served */
	bool served_unknown;		/* one of ours that is left out */
	bool has_functions;		/* the stack below is this activity's, not an earlier one's */
	enum dperf_protocol protocol;	/* how it has set data moving */
	u32 bounces;

	/* From here on, memory is kept for the next activity. */
	ARRAY(struct slice) slices;
	ARRAY(struct service) served;
	struct function_stack *functions;
};

static inline bool activity_is_interrupt(const struct open_activity *act)
{
	return act->record.kind == ACTIVITY_IRQ || act->record.kind == ACTIVITY_TIMER;
}

static inline bool activity_receives_packets(const struct open_activity *act)
{
	return act->record.kind == ACTIVITY_SOFTIRQ && act->record.number == DPERF_SOFTIRQ_NET_RX;
}

/* Whether it has shown what it was for. */
static inline bool activity_named_requests(const struct open_activity *act)
{
	return act->served.count || act->foreign || act->served_unknown;
}

/* What is known of an interrupt handler. */
struct irq_handler {
	struct disk_mask disks;		/* whose requests it has finished, or set finishing */
	bool receives_packets;		/* it did so as a network card's */
	unsigned int idle_interrupts;	/* that it claimed while no request was in flight */
	bool barren;			/* it has claimed one that finished no request */
	u32 deferred_to;
	char name[sizeof(((struct dperf_ev_handler *)0)->name)];
};

struct open_activity *activity_new(struct timeline *tl, enum activity_kind kind);
void activity_open_slice(const struct timeline *tl, const struct cpu *cpu,
			 struct open_activity *act);
void activity_close_slice(struct timeline *tl, struct open_activity *act);
/* Its CPU time so far, without the probes'. */
u64 activity_cpu_ns(const struct timeline *tl, const struct open_activity *act);
void activity_note_schedule(const struct timeline *tl, struct open_activity *act);
/* If starting the disk was the last thing that it did in its first @slices: when it did so. */
u64 activity_find_doorbell_in(const struct timeline *tl, struct open_activity *act, size_t slices);

/* The same, if it has just ended or gone to sleep. */
static inline u64 activity_find_doorbell(const struct timeline *tl, struct open_activity *act)
{
	return activity_find_doorbell_in(tl, act, act->slices.count);
}

/* If it is a call of the poll routine: when it will first have looked at the queue. */
u64 activity_find_first_look(const struct timeline *tl, const struct open_activity *act);
bool activity_serves(const struct open_activity *act, const struct inflight_rq *rq);
void activity_serve(struct timeline *tl, struct open_activity *act, struct service service);
struct inflight_rq *activity_first_pending(const struct open_activity *act);
void activity_charge(struct timeline *tl, struct open_activity *act);
void activity_put(struct timeline *tl, struct open_activity *act);
/* Charges nothing. No cause is left. */
void activities_drop(struct timeline *tl);
void activities_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_ACTIVITY_H */
