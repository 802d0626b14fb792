/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Something that a driver asks to run later: a softirq on one CPU, a work item, a
 * thread. It has a queue of the causes that wait for it. Each request that a run
 * finishes takes the oldest that it can belong to, so that work which many
 * requests share still gives each its own interrupt.
 *
 * A submit routine that sleeps, and a polled queue, collect their causes in one too.
 */
#ifndef DPERF_TIMELINE_DEFERRAL_H
#define DPERF_TIMELINE_DEFERRAL_H

#include "timeline/cause.h"

enum deferral_kind {
	DEFERRAL_WORK,
	DEFERRAL_SOFTIRQ,
	DEFERRAL_THREAD,
	DEFERRAL_SUBMIT,
	DEFERRAL_POLL,
};

/* A work item's id is spread over all values. The other kinds' numbers are below 2^28. */
static inline u32 deferral_key(enum deferral_kind kind, u32 number)
{
	return number ^ (u32)kind << 28;
}

static inline u32 softirq_key(const struct cpu *cpu, u32 vector)
{
	return deferral_key(DEFERRAL_SOFTIRQ, cpu->id << 8 | (u8)vector);
}

struct deferral {
	enum deferral_kind kind;
	u32 key;
	u64 used;
	struct open_activity *running;
	u64 asked;			/* since when a further run is due, or 0 */
	u64 asked_again;
	u32 asked_again_in;		/* the task that was running then */
	bool continues;			/* the present run has asked for the next */
	u64 slept;			/* since when it has waited with nothing to explain it */

	TAILQ_HEAD(cause_list, cause) causes;
	unsigned int nr_causes;
	struct cause *last;		/* taken most recently; further requests may share it */
	u32 asked_by, deferred_to;	/* other deferrals, when it last was or did */
	u32 handler, irq;		/* whose thread it is */

	struct disk_mask disks;		/* whose requests it has finished */
	ARRAY(struct rq_ref) to_start;	/* left to it by the submit routine */
	bool starts_requests;
	struct rq_ref held;		/* the one that it went to sleep over */
	u64 free_since;			/* the end of its latest run that finished a request */
};

static inline struct deferral *deferral_find(const struct timeline *tl, u32 key)
{
	return key ? table_get(&tl->deferrals, key) : NULL;
}

struct deferral *deferral_get(struct timeline *tl, enum deferral_kind kind, u32 key);
/* Where causes wait for @act. A submit routine is given that place only when it needs one. */
struct deferral *deferral_for_sleeper(struct timeline *tl, struct open_activity *act);
void deferral_add_cause(struct timeline *tl, struct deferral *deferral, struct cause *cause);
struct cause *deferral_dequeue(struct deferral *deferral, struct cause *cause);
/* Removes @cause from the queue, and makes it the last. */
void deferral_take(struct timeline *tl, struct deferral *deferral, struct cause *cause);
void deferral_drop_last(struct timeline *tl, struct deferral *deferral);
/* @by asks for a run, or with @wakes ends a sleep. It may be NULL. Returns the cause, if any. */
struct cause *deferral_ask(struct timeline *tl, struct deferral *deferral, struct open_activity *by,
			   bool wakes);
/* Asking for what is due already leaves no event. These find where @act's requests went. */
void deferral_end_interrupt(struct timeline *tl, const struct cpu *cpu, struct open_activity *act);
void deferral_end_submit(struct timeline *tl, struct open_activity *act);
/* That deferral, or this CPU's if it is a softirq, if asking for it now would leave no event. */
struct deferral *deferral_find_due(const struct timeline *tl, u32 key, u16 cpu);
/* @act takes over @rq, which the submit routine has left to it. */
void deferral_start_request(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq);
void deferral_forget(struct timeline *tl, u32 key);
/* What was asked for before @time, and never ran, was cancelled. */
void deferrals_expire(struct timeline *tl, u64 time);
/* Drops all causes and runs, and keeps what was learnt. */
void deferrals_reset(struct timeline *tl);
void deferrals_free(struct timeline *tl);

/* deferral_run.c. @act is a new run, or with @resumes the rest of one that slept. */
void deferral_begin_run(struct timeline *tl, struct open_activity *act, bool resumes);
void deferral_end_run(struct timeline *tl, struct open_activity *act, bool sleeps);

/* match.c. @act calls @rq done, and it may not be the first to. */
void match_finish(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq);
void match_completion(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq);
/* Gives @rq its cause in @deferral, and returns whether there was one. */
bool match_in(struct timeline *tl, struct deferral *deferral, struct inflight_rq *rq);

#endif /* DPERF_TIMELINE_DEFERRAL_H */
