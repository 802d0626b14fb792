// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/cpu/deferral.h"

#define MAX_DEPTH	32
/* A thread that never sleeps would otherwise keep its requests from ever being reported. */
#define MAX_SERVED	64
#define MAX_SLICES	512

void context_update_call(struct timeline *tl, const struct cpu *cpu)
{
	if (cpu->task->call)
		call_set_state(tl, cpu->task,
			       !cpu->top ? CALL_RUNS : submitting(cpu) ? CALL_SUBMITS : CALL_HELD_UP);
}

void context_resume(const struct timeline *tl, const struct cpu *cpu, u32 way_ns)
{
	struct slice *open = &cpu->top->open;

	open->start = tl->now + way_ns;
	open->probe_start = cpu->probe;
	open->cpu = cpu->id;
	open->unsure_start = cpu->top->scheduled;
	open->unsure_end = false;
}

inline void context_suspend(struct timeline *tl, const struct cpu *cpu, u32 way_ns)
{
	struct context *ctx = cpu->top;
	struct slice *open = &ctx->open;
	u64 ns = time_since(open->start + way_ns, tl->now);
	u64 probe_ns = min(cpu->probe - open->probe_start, ns);

	ctx->cpu_ns += ns - probe_ns;
	ctx->probe_ns += probe_ns;
	open->end = open->start + ns;
	open->probe_end = cpu->probe;
	open->unsure_end |= !!ctx->scheduled;
	append(tl, &ctx->slices, *open);
}

struct dperf_cost context_way(const struct cpu *cpu, u8 type, bool hard)
{
	if (type != DPERF_CONTEXT_SOFTIRQ && (!hard || type > DPERF_CONTEXT_IPI))
		return (struct dperf_cost) {};
	return cpu->costs[DPERF_EV_IRQ_WAY + type - DPERF_CONTEXT_IRQ];
}

static __always_inline struct context *context_new(struct timeline *tl, struct cpu *cpu, u8 type,
						   enum activity_kind kind)
{
	struct context *ctx = pool_get(&tl->cpu.spare_contexts, sizeof(*ctx));

	if (!ensure(tl, ctx))
		return NULL;
	pool_clear(ctx, offsetof(struct context, slices));
	ctx->slices.count = 0;
	ctx->refs = 1;
	ctx->serial = ++tl->serials;
	ctx->type = type;
	ctx->disk = NO_DISK;
	ctx->record.kind = kind;
	ctx->record.start = tl->now;
	ctx->record.cpu = cpu->id;
	ctx->record.process = cpu->task->process;
	return ctx;
}

static __always_inline struct context *push(struct timeline *tl, struct cpu *cpu, u8 type,
					    enum activity_kind kind, bool hard)
{
	struct context *ctx;

	if (cpu->top && cpu->top->depth >= MAX_DEPTH)
		return NULL;
	ctx = context_new(tl, cpu, type, kind);
	if (!ctx)
		return NULL;
	ctx->hard = hard;
	ctx->outer = cpu->top;
	if (cpu->top) {
		ctx->depth = cpu->top->depth + 1;
		context_suspend(tl, cpu, context_way(cpu, type, hard).before_ns);
		array_for_each(service, &cpu->top->served) {
			if (hard && service->starts)
				service->rq->way_in = (struct interval) { cpu->top->open.end, tl->now };
		}
	}
	cpu->top = ctx;
	context_resume(tl, cpu, 0);
	context_update_call(tl, cpu);
	return ctx;
}

struct context *context_push(struct timeline *tl, struct cpu *cpu, u8 type, enum activity_kind kind)
{
	return push(tl, cpu, type, kind, false);
}

static __always_inline void stop(struct timeline *tl, const struct cpu *cpu)
{
	struct context *ctx = cpu->top;

	context_suspend(tl, cpu, 0);
	ctx->record.end = tl->now;
	ctx->exit_probe = cpu->probe_after;
	/* A thread is named just after the switch that begins its run. */
	if (ctx->type == CONTEXT_THREAD)
		ctx->record.process = cpu->task->process;
}

void context_split(struct timeline *tl, struct cpu *cpu, bool sleeps)
{
	struct context *ctx = cpu->top, *rest = context_new(tl, cpu, ctx->type, ctx->record.kind);

	if (!rest)
		return;
	rest->record.number = ctx->record.number;
	rest->outer = ctx->outer;
	rest->depth = ctx->depth;
	rest->disk = ctx->disk;
	rest->handler = ctx->handler;
	rest->deferral = ctx->deferral;
	rest->continues = true;
	rest->asleep = sleeps;
	stop(tl, cpu);
	cpu->top = rest;
	deferral_end_run(tl, ctx, sleeps ? RUN_SLEEPS : RUN_GOES_ON);
	/* The submit routine may yet have to start them. */
	array_for_each(service, &ctx->served) {
		if (service->starts && inflight_is_pending(service->rq) &&
		    (!sleeps || submitting(cpu)))
			context_serve_to_start(tl, rest, service->rq, 0);
	}
	if (!sleeps) {
		context_resume(tl, cpu, 0);
		deferral_begin_run(tl, rest);
	}
	context_put(tl, ctx);
}

static bool can_run_long(const struct context *ctx)
{
	return ctx->type == CONTEXT_THREAD || ctx->record.kind == ACTIVITY_WORKER;
}

void context_pop(struct timeline *tl, struct cpu *cpu)
{
	struct context *ctx = cpu->top;

	stop(tl, cpu);
	cpu->top = ctx->outer;
	if (cpu->top)
		context_resume(tl, cpu, context_way(cpu, ctx->type, ctx->hard).after_ns);
	if (ctx->deferral || ctx->unmatched)
		deferral_end_run(tl, ctx, ctx->type == CONTEXT_THREAD ? RUN_SLEEPS : RUN_RETURNS);
	else if (ctx->handler)
		deferral_end_interrupt(tl, ctx);
	context_put(tl, ctx);
	if (cpu->top && cpu->top->slices.count >= MAX_SLICES && can_run_long(cpu->top))
		context_split(tl, cpu, false);
	context_update_call(tl, cpu);
}

bool context_unwind(struct timeline *tl, struct cpu *cpu, u8 type)
{
	const struct context *ctx = cpu->top;

	while (ctx && ctx->type != type)
		ctx = ctx->outer;
	for (unsigned int inner = ctx ? cpu->top->depth - ctx->depth : 0; inner; inner--)
		context_pop(tl, cpu);
	return ctx;
}

struct context *context_current(struct timeline *tl, struct cpu *cpu)
{
	if (cpu->top && cpu->top->completions >= MAX_SERVED && can_run_long(cpu->top))
		context_split(tl, cpu, false);
	return cpu->top;
}

struct inflight_rq *context_first_pending(const struct context *ctx)
{
	array_for_each(service, &ctx->served) {
		if (inflight_is_pending(service->rq))
			return service->rq;
	}
	return NULL;
}

/* These threads are there to run softirqs, so they lose nothing by it. */
static bool exists_for_softirqs(const struct task *task)
{
	return task->role == TASK_IRQ_THREAD ||
	       (task->flags & DPERF_TASK_KERNEL &&
		(!strncmp(task->process.comm, "ksoftirqd/", 10) ||
		 !strncmp(task->process.comm, "ktimers/", 8)));
}

/* Only a probe of the outermost context takes the fast path. The module has no frame for a thread. */
static bool has_frame(const struct context *ctx)
{
	return ctx && ctx->type != CONTEXT_THREAD;
}

void context_on_enter(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	static const enum activity_kind kinds[] = {
		[DPERF_CONTEXT_IRQ]	= ACTIVITY_IRQ,
		[DPERF_CONTEXT_TIMER]	= ACTIVITY_TIMER,
		[DPERF_CONTEXT_IPI]	= ACTIVITY_IPI,
		[DPERF_CONTEXT_SOFTIRQ]	= ACTIVITY_SOFTIRQ,
		[DPERF_CONTEXT_WORK]	= ACTIVITY_WORKER,
		[DPERF_CONTEXT_POLL]	= ACTIVITY_POLL,
	};
	const struct task *task = task_make_current(tl, cpu, event->body->pair.a);
	const struct dperf_cost *costs = cpu->costs;
	u8 type = event->arg & ~DPERF_CONTEXT_HARD;
	bool hard = event->arg & DPERF_CONTEXT_HARD;
	u32 number = event->body->pair.b;
	struct context *ctx = cpu->top;

	if (type == DPERF_CONTEXT_SUBMIT || type >= ARRAY_SIZE(kinds))
		return;
	if (type == DPERF_CONTEXT_POLL) {
		probe_add(tl, cpu, (s64)costs[DPERF_EV_POLL_ENTER].before_ns - costs[event->type].before_ns,
			  (s64)costs[DPERF_EV_POLL_ENTER].after_ns - costs[event->type].after_ns);
	} else if (has_frame(ctx)) {
		probe_add(tl, cpu, costs[DPERF_EV_NESTED_ENTER].before_ns,
			  costs[DPERF_EV_NESTED_ENTER].after_ns);
	}
	/* A handler that a timer or another handler calls is part of the same interrupt. */
	if (hard && ctx && ctx->hard) {
		ctx->nested++;
		if (type == DPERF_CONTEXT_IRQ && !context_named_requests(ctx)) {
			ctx->record.kind = ACTIVITY_IRQ;
			ctx->record.number = number;
		}
		return;
	}

	ctx = push(tl, cpu, type, kinds[type], hard);
	if (!ctx || type == DPERF_CONTEXT_POLL)
		return;
	if (type != DPERF_CONTEXT_WORK) {
		ctx->record.number = number;
		ctx->record.interrupts_task = task->process.tid && (hard || !exists_for_softirqs(task));
	}
	if (type == DPERF_CONTEXT_SOFTIRQ)
		ctx->deferral = softirq_key(cpu->id, number);
	else if (type == DPERF_CONTEXT_WORK && deferral_get(tl, DEFERRAL_WORK, number))
		ctx->deferral = number;
	if (ctx->deferral)
		deferral_begin_run(tl, ctx);
}

void context_on_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_cost *more = &cpu->costs[DPERF_EV_NESTED_EXIT];
	const struct dperf_ev_exit *exit = &event->body->exit;
	struct context *ctx = cpu->top;
	bool nested = ctx && ctx->nested;

	if (nested || (ctx && has_frame(ctx->outer)))
		probe_add(tl, cpu, more->before_ns, more->after_ns);
	if (!nested && (event->arg == DPERF_CONTEXT_SUBMIT || event->arg >= CONTEXT_THREAD ||
			!context_unwind(tl, cpu, event->arg))) {
		if (event->arg == DPERF_CONTEXT_WORK && cpu->task->flags & DPERF_TASK_WORKER)
			sched_end_thread(tl, cpu);
		return;
	}
	ctx = cpu->top;
	ctx->foreign += min(exit->foreign, (u32)UINT16_MAX);
	if (ctx->record.kind == ACTIVITY_IRQ && exit->source)
		ctx->handler = handler_get(tl, exit->source);
	if (ctx->record.kind == ACTIVITY_IRQ && exit->thread)
		deferral_wake_handler_thread(tl, ctx, exit->thread);
	if (nested)
		ctx->nested--;
	else
		context_pop(tl, cpu);
}

static void destroy(void *object)
{
	struct context *ctx = object;

	array_free(&ctx->slices);
	array_free(&ctx->served);
	if (ctx->functions)
		function_tree_free(&ctx->functions->tree);
	free(ctx->functions);
	free(ctx);
}

void context_put(struct timeline *tl, struct context *ctx)
{
	if (--ctx->refs)
		return;
	if (!tl->dropping)
		context_charge(tl, ctx);
	for (size_t i = 0; i < ctx->served.count; i++)
		inflight_put(tl, ctx->served.at[i].rq);
	ctx->served.count = 0;
	pool_put(&tl->cpu.spare_contexts, ctx, destroy);
}

/* A submit routine is left open: it has not handed its requests over. */
static bool end_if_preempted(void *value, void *tl)
{
	struct task *task = value;
	struct context *ctx = task->stack;

	poll_forget(tl, task);
	if (!ctx || ctx->asleep || !ctx->slices.count || ctx->record.kind == ACTIVITY_SUBMIT)
		return false;
	task->stack = ctx->outer;
	ctx->record.end = ctx->open.end;
	ctx->record.process = task->process;
	deferral_end_run(tl, ctx, RUN_RETURNS);
	context_put(tl, ctx);
	return false;
}

void contexts_end_preempted(struct timeline *tl)
{
	table_sweep(&tl->tasks, end_if_preempted, tl);
}

static void drop_stack(struct timeline *tl, struct context **top)
{
	for (struct context *ctx; (ctx = *top); context_put(tl, ctx))
		*top = ctx->outer;
}

static bool drop_task(void *value, void *tl)
{
	struct task *task = value;

	submit_drop_batch(tl, task);
	poll_forget(tl, task);
	drop_stack(tl, &task->stack);
	task->woken_by = 0;
	return false;
}

void contexts_drop(struct timeline *tl)
{
	for (struct cpu *cpu = tl->cpus; cpu < tl->cpus + tl->nr_cpus; cpu++) {
		drop_stack(tl, &cpu->top);
		cpu->task = tl->idle;
		cpu->members.count = 0;
		cpu->copy_start = 0;
		cpu->recorder_since = 0;
	}
	drop_task(tl->idle, tl);
	table_sweep(&tl->tasks, drop_task, tl);
}

void contexts_free(struct timeline *tl)
{
	pool_free(&tl->cpu.spare_contexts, destroy);
	pool_free(&tl->cpu.spare_irqs, free);
	table_free_with_values(&tl->cpu.handlers);
	table_free_with_values(&tl->cpu.looks);
	array_free(&tl->cpu.candidates);
	array_free(&tl->cpu.served);
}
