/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A context is one run of a driver's code: a call of the submit or poll routine, a
 * handler, a softirq pass, or a work item or thread. One that sleeps ends there, and
 * another goes on in its place. Each CPU has a stack of them, of which the innermost
 * owns the time. The stack belongs to the running task, and leaves the CPU with it.
 *
 * A context is charged to the requests that it served once it has ended, and no
 * pending interrupt refers to it any more.
 */
#ifndef DPERF_TIMELINE_CPU_CONTEXT_H
#define DPERF_TIMELINE_CPU_CONTEXT_H

#include "timeline/block/recovery.h"
#include "timeline/cpu/function_stack.h"

/* Beside those of enum dperf_context: a thread's run, which only its switches bracket. */
#define CONTEXT_THREAD (DPERF_CONTEXT_POLL + 1)

/* A stretch for which a context was the innermost on a CPU, less the ways of its interrupts. */
struct slice {
	u64 start, end;
	u64 probe_start, probe_end;
	u16 cpu;
	/* That end holds some of the scheduler's work, of unknown length. */
	bool unsure_start, unsure_end;
};

struct service {
	struct inflight_rq *rq;
	u64 from;		/* what the context did before this was not for the request */
	u64 finished;		/* when deferred work called the request done, or 0 */
	bool starts;		/* the context may give the request to the disk */
};

struct context {
	struct activity record;		/* it has an end once it is over */
	struct context *outer;
	u64 serial;
	unsigned int refs;		/* its own until it ends, and each pending interrupt's */
	u8 type;			/* enum dperf_context, or CONTEXT_THREAD */
	u8 depth;
	u8 disk;			/* that pays if it serves no request, or NO_DISK */
	bool hard;
	bool continues;			/* another context, or commits other calls' requests */
	bool asleep;			/* it will begin when its task runs again */
	bool served_unknown;		/* a request of ours that is left out */
	bool has_functions;		/* the stack below is its own, and no earlier context's */
	unsigned int nested;		/* hard contexts within it, which count as one */
	struct slice open;		/* has a start while it is the innermost on a CPU */
	u64 scheduled;			/* when it called schedule(), if that was seen */

	struct irq_handler *handler;	/* its own, or the one whose thread it is */
	u32 deferral;			/* the one that it is a run of */
	u32 deferred_to;		/* the last that it has asked for */
	u64 asked;			/* when it was itself asked for, or 0 */

	u32 finishes;			/* requests that it was the first to call done */
	u32 unmatched;			/* so many of the first served have no interrupt yet */
	u32 completions;		/* requests whose upper layers it has called */
	u32 foreign;			/* requests of other disks that it served */
	u64 last_request, last_call;	/* of the latest completion */

	u64 cpu_ns, probe_ns, copy_ns, exit_probe;
	/* The upper layers' callbacks, by cpu_ns: those that are over, and the one that runs. */
	u64 callbacks_ns, callback_since, last_completion_ns;
	bool in_callback;
	enum dperf_protocol protocol;	/* how it has set data moving */
	u32 bounces;

	/* From here on, memory is kept for the next context. */
	ARRAY(struct slice) slices;
	ARRAY(struct service) served;
	struct function_stack *functions;
};

static inline bool context_is_interrupt(const struct context *ctx)
{
	return ctx->record.kind == ACTIVITY_IRQ || ctx->record.kind == ACTIVITY_TIMER;
}

static inline bool context_receives_packets(const struct context *ctx)
{
	return ctx->record.kind == ACTIVITY_SOFTIRQ && ctx->record.number == DPERF_SOFTIRQ_NET_RX;
}

/* Whether it has shown what it was for. */
static inline bool context_named_requests(const struct context *ctx)
{
	return ctx->served.count || ctx->foreign || ctx->served_unknown;
}

static inline bool submitting(const struct cpu *cpu)
{
	return cpu->top && cpu->top->record.kind == ACTIVITY_SUBMIT;
}

/* The CPU time of this CPU's innermost context so far, without the probes'. */
static inline u64 context_cpu_ns(const struct timeline *tl, const struct cpu *cpu)
{
	const struct slice *open = &cpu->top->open;

	return cpu->top->cpu_ns + time_since(open->start + cpu->probe - open->probe_start, tl->now);
}

/* A context serves a request only once. NULL if memory ran out. */
static inline struct service *context_serve(struct timeline *tl, struct context *ctx,
					    struct inflight_rq *rq, u64 from)
{
	/* No context that began after the newest of those that have served it can be among them. */
	for (size_t i = rq->newest_context < ctx->serial ? 0 : ctx->served.count; i--;) {
		if (ctx->served.at[i].rq == rq)
			return &ctx->served.at[i];
	}
	if (!ensure(tl, array_reserve(&ctx->served, ctx->served.count + 1)))
		return NULL;
	rq->refs++;
	rq->newest_context = max(rq->newest_context, ctx->serial);
	ctx->served.at[ctx->served.count] = (struct service) { rq, from };
	return &ctx->served.at[ctx->served.count++];
}

/* @ctx may give @rq to the disk. */
static inline void context_serve_to_start(struct timeline *tl, struct context *ctx,
					  struct inflight_rq *rq, u64 from)
{
	struct service *service = context_serve(tl, ctx, rq, from);

	if (service)
		service->starts = true;
}

event_handler context_on_enter, context_on_exit;
/* The kernel's way into a context of @type that interrupts other code, and out of it. */
struct dperf_cost context_way(const struct cpu *cpu, u8 type, bool hard);
/* NULL if the stack is too deep. */
struct context *context_push(struct timeline *tl, struct cpu *cpu, u8 type,
			     enum activity_kind kind);
void context_pop(struct timeline *tl, struct cpu *cpu);
/* Makes the innermost context of @type the top. False if the capture began inside it. */
bool context_unwind(struct timeline *tl, struct cpu *cpu, u8 type);
/* Ends the innermost context, and puts another in its place. */
void context_split(struct timeline *tl, struct cpu *cpu, bool sleeps);
/* The innermost context stops or starts running, @way_ns before or after this instant. */
void context_suspend(struct timeline *tl, const struct cpu *cpu, u32 way_ns);
void context_resume(const struct timeline *tl, const struct cpu *cpu, u32 way_ns);
/* The innermost context, if any, which is about to serve a request. */
struct context *context_current(struct timeline *tl, struct cpu *cpu);
struct inflight_rq *context_first_pending(const struct context *ctx);
void context_update_call(struct timeline *tl, const struct cpu *cpu);
void context_put(struct timeline *tl, struct context *ctx);
/* For when the events stop: a preempted worker's requests that have ended by then are whole. */
void contexts_end_preempted(struct timeline *tl);
/* Charges nothing. */
void contexts_drop(struct timeline *tl);
void contexts_free(struct timeline *tl);

/* charge.c */
event_handler context_on_freed;
/* The innermost context calls the upper layers for @rq. */
void context_complete(struct timeline *tl, struct cpu *cpu, const struct inflight_rq *rq);
/* Gives the request of @service the time for which it waited through @ctx. */
void context_overlay(struct timeline *tl, const struct context *ctx, const struct service *service);
void context_charge(struct timeline *tl, struct context *ctx);

/* sched.c */
event_handler sched_on_schedule, sched_on_switch, sched_on_wake;
/* The running task has finished a request outside any context. It may be the driver's thread. */
void sched_note_finish(struct timeline *tl, struct cpu *cpu, const struct inflight_rq *rq);
/* The running task is a driver's thread no longer. */
void sched_end_thread(struct timeline *tl, struct cpu *cpu);

/* submit.c */
event_handler submit_on_enter, submit_on_exit;
void submit_drop_batch(struct timeline *tl, struct task *task);

/* poll.c */
event_handler poll_on_return;
/* @rq is completed after the call that found it has returned. */
void poll_note_finish(struct timeline *tl, struct task *task, struct inflight_rq *rq);
void poll_forget(struct timeline *tl, struct task *task);

#endif /* DPERF_TIMELINE_CPU_CONTEXT_H */
