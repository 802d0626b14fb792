/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Something that a driver asks to run later: a softirq on one CPU, a work item, a thread,
 * or the rest of a submit routine that sleeps. The interrupts that asked for it wait in its
 * queue. When a run ends, they are matched with the requests that the run has finished.
 */
#ifndef DPERF_TIMELINE_CPU_DEFERRAL_H
#define DPERF_TIMELINE_CPU_DEFERRAL_H

#include "timeline/cpu/handler.h"

enum deferral_kind { DEFERRAL_WORK, DEFERRAL_SOFTIRQ, DEFERRAL_THREAD, DEFERRAL_SUBMIT };
enum run_end { RUN_RETURNS, RUN_SLEEPS, RUN_GOES_ON };

/* A work item's id is spread over all values. The other kinds' numbers are below 2^28. */
static inline u32 deferral_key(enum deferral_kind kind, u32 number)
{
	return number ^ (u32)kind << 28;
}

static inline u32 softirq_key(u16 cpu, u8 vector)
{
	return deferral_key(DEFERRAL_SOFTIRQ, cpu << 8 | vector);
}

struct deferral {
	enum deferral_kind kind;
	u32 key;
	u64 used;
	struct context *running;
	u64 asked, asked_again;		/* since when a run is due, and a second one; or 0 */
	bool has_backlog;		/* a run has left work for the next */
	u64 slept, last_finish;		/* of its latest runs */

	struct irq_queue irqs;
	struct pending_irq *last;	/* that was matched or passed on; more requests may share it */
	u32 asked_by, deferred_to;	/* other deferrals, when it last was asked or did ask */
	struct irq_handler *handler;	/* whose thread it is, and on which line */
	u32 line;

	struct disk_mask disks;		/* whose requests it has finished */
	bool starts_requests;
	ARRAY(struct rq_ref) to_start;	/* left to it by the submit routine */
	struct rq_ref held;		/* the request that it went to sleep over */
};

static inline struct deferral *deferral_find(const struct timeline *tl, u32 key)
{
	return key ? table_get(&tl->cpu.deferrals, key) : NULL;
}

/* deferral.c: who asks for what. */
event_handler deferral_on_raise, deferral_on_work;
struct deferral *deferral_get(struct timeline *tl, enum deferral_kind kind, u32 key);
/* A submit routine is given a deferral only when it needs one. */
struct deferral *deferral_of(struct timeline *tl, struct context *ctx);
/* @by asks for a run, or with @wakes ends a sleep. It may be NULL. Returns what was queued. */
struct pending_irq *deferral_ask(struct timeline *tl, struct deferral *deferral, struct context *by,
				 bool wakes);
void deferral_wake_handler_thread(struct timeline *tl, struct context *hard, u32 tid);
/* That deferral, or this CPU's if it is a softirq, if asking for it now would leave no event. */
struct deferral *deferral_find_due(const struct timeline *tl, u32 key, u16 cpu);
/* These find where @ctx has left its work, if it asked for something that was due already. */
void deferral_end_interrupt(struct timeline *tl, struct context *ctx);
void deferral_end_submit(struct timeline *tl, struct context *ctx);
void deferral_begin_run(struct timeline *tl, struct context *ctx);
void deferral_set_last(struct timeline *tl, struct deferral *deferral, struct pending_irq *irq);
void deferral_forget(struct timeline *tl, u32 key);
/* What was asked for before @time, and never ran, was cancelled. */
void deferrals_expire(struct timeline *tl, u64 time);
/* Drops all interrupts and runs, and keeps what was learnt. */
void deferrals_reset(struct timeline *tl);
void deferrals_free(struct timeline *tl);

/* match.c: which interrupt signalled which request. @ctx is the first to call @rq done. */
void match_finish(struct timeline *tl, struct context *ctx, struct inflight_rq *rq);
void deferral_end_run(struct timeline *tl, struct context *ctx, enum run_end end);

#endif /* DPERF_TIMELINE_CPU_DEFERRAL_H */
