/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the requests that an activity served.
 *
 * Most say so themselves, by issuing or finishing them. An activity that leaves the
 * rest to another (a tasklet, a work item, a handler's thread) waits as that
 * one's cause, and the two then share what either knows. An interrupt that
 * names no request, as in the middle of a PIO transfer, goes to the oldest
 * request of the disks whose requests that handler has finished before. Until
 * it has finished one, it is kept as unclaimed.
 */
#ifndef DPERF_TIMELINE_ACTIVITY_H
#define DPERF_TIMELINE_ACTIVITY_H

#include "timeline/inflight.h"

/* A stretch for which an activity was the innermost on a CPU. */
struct slice {
	u64 start, end;
	u64 probe_start, probe_end;
	u16 cpu;
};

/* What an activity has done so far. */
struct activity_work {
	struct open_activity *causes;
	u64 serial;
	u64 cpu_ns, probe_ns, copy_ns;
	u64 first_end_ns, last_end_ns;	/* its CPU time at the first and last completion */
	u32 completions, foreign;
	u64 last_request, last_call;
	/* From here on, memory is kept for the next activity. */
	ARRAY(struct slice) slices;
	ARRAY(struct inflight_rq *) served;
};

/* One that is under way, or has been asked for: a raised softirq, a queued work item. */
struct open_activity {
	TAILQ_ENTRY(open_activity) link;	/* among all, or the spare ones */
	struct activity record;
	struct open_activity *outer, *next_cause;
	struct slice open;		/* while it is the innermost */
	struct open_activity *deferred;	/* what it left the rest to */
	struct open_activity **slot;	/* where it can be found, to be started or joined */
	unsigned int depth, generation, open_causes;
	unsigned int nested;		/* hard contexts within it, which count as one */
	u32 handler;			/* the interrupt handler that began it all */
	u64 disks;			/* that it works for, whatever it does */
	u64 exit_probe;
	enum dperf_context context;
	bool hard, threaded, after_interrupt, started, running, over;
	struct activity_work work;
};

struct open_activity *activity_new(struct timeline *tl, enum activity_kind kind);
void activity_serve(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq);
void activity_defer(struct timeline *tl, struct open_activity *cause, struct open_activity **slot,
		    enum activity_kind kind);
void activity_end(struct timeline *tl, struct open_activity *act);
void activity_cut(struct timeline *tl, struct open_activity *act);
void activity_charge(struct timeline *tl, struct open_activity *act);
void activities_expire(struct timeline *tl, u64 time, u64 *horizon);
void activities_drop(struct timeline *tl);
void activities_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_ACTIVITY_H */
