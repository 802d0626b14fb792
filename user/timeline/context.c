// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each CPU has a stack of spans, of which the innermost owns the time. The
 * stack belongs to the running task, and leaves the CPU with it.
 */
#include "timeline/state.h"

#define MAX_DEPTH	32
/* A thread that never sleeps would otherwise keep its requests from ever being reported. */
#define MAX_SERVED	64

static void open_piece(const struct timeline *tl, const struct cpu *cpu, struct span *span)
{
	span->open = (struct piece) { .start = tl->now, .probe_start = cpu->probe, .cpu = cpu->id };
	span->running = true;
}

/* Its CPU time so far, without the probes'. */
static u64 cpu_so_far(const struct timeline *tl, const struct span *span)
{
	u64 probe = tl->cpus[span->open.cpu].probe - span->open.probe_start;

	return span->work.cpu_ns + (span->running ? time_since(probe, tl->now - span->open.start) : 0);
}

static void close_piece(struct timeline *tl, struct span *span)
{
	u64 cpu_ns = cpu_so_far(tl, span);

	if (!span->running)
		return;
	span->running = false;
	span->open.end = tl->now;
	span->open.probe_end = tl->cpus[span->open.cpu].probe;
	span->work.probe_ns += tl->now - span->open.start - (cpu_ns - span->work.cpu_ns);
	span->work.cpu_ns = cpu_ns;
	append(tl, &span->work.pieces, span->open);
}

/* Settles what a long-lived span has done so far, and lets it go on. */
static void cut(struct timeline *tl, struct span *span)
{
	bool running = span->running;

	close_piece(tl, span);
	span_cut(tl, span);
	if (running)
		open_piece(tl, &tl->cpus[span->open.cpu], span);
}

static void tell_call(struct timeline *tl, const struct cpu *cpu)
{
	if (!cpu->task->thread)
		return;
	if (!cpu->top)
		call_set_state(tl, cpu->task, CALL_RUNS);
	else if (cpu->top->record.kind == ACTIVITY_SUBMIT)
		call_set_state(tl, cpu->task, CALL_SUBMITS);
	else
		call_set_state(tl, cpu->task, CALL_HELD_UP);
}

/* Starts the span that waits in @slot, or else a new one. */
static struct span *push(struct timeline *tl, struct cpu *cpu, enum activity_kind kind,
			 struct span **slot)
{
	struct span *span = slot && *slot && !(*slot)->started ? *slot : NULL;

	if (cpu->top && cpu->top->depth >= MAX_DEPTH)
		return NULL;
	if (span) {
		*slot = NULL;
		span->slot = NULL;
	} else {
		span = span_new(tl, kind);
		if (!span)
			return NULL;
	}
	span->started = true;
	span->record.start = tl->now;
	span->record.cpu = cpu->id;
	span->record.process = cpu->task->process;
	span->outer = cpu->top;
	if (cpu->top) {
		span->depth = cpu->top->depth + 1;
		close_piece(tl, cpu->top);
	}
	cpu->top = span;
	open_piece(tl, cpu, span);
	tell_call(tl, cpu);
	return span;
}

static void pop(struct timeline *tl, struct cpu *cpu)
{
	struct span *span = cpu->top;

	close_piece(tl, span);
	cpu->top = span->outer;
	if (cpu->top)
		open_piece(tl, cpu, cpu->top);
	span->exit_probe = cpu->probe_after;
	span_end(tl, span);
	tell_call(tl, cpu);
}

/* Makes the innermost span of @context the top. False if the capture began inside it. */
static bool unwind(struct timeline *tl, struct cpu *cpu, enum dperf_context context)
{
	const struct span *span = cpu->top;

	while (span && (span->threaded || span->context != context))
		span = span->outer;
	while (span && cpu->top != span)
		pop(tl, cpu);
	return span;
}

struct span *context_serve(struct timeline *tl, struct cpu *cpu, struct flight *flight)
{
	struct span *span = cpu->top;

	if (!span)
		return NULL;
	if (span->work.served.count >= MAX_SERVED && span->work.completions &&
	    (span->threaded || span->record.kind == ACTIVITY_WORKER))
		cut(tl, span);
	span_serve(tl, span, flight);
	return span;
}

/* From here on it is the upper layers' callbacks that run, and that may wake a task. */
void context_complete(struct timeline *tl, struct cpu *cpu, const struct flight *flight)
{
	struct span_work *work = cpu->top ? &cpu->top->work : NULL;

	if (!work)
		return;
	work->last_call = flight->record.call;
	if (!flight->issued)
		return;
	work->last_request = flight->record.id;
	work->last_end_ns = cpu_so_far(tl, cpu->top);
	if (!work->completions++)
		work->first_end_ns = work->last_end_ns;
}

void context_on_submit_enter(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct span *span;

	task_make_current(tl, cpu, event->body->pair.a);
	span = push(tl, cpu, ACTIVITY_SUBMIT, NULL);
	if (span) {
		span->context = DPERF_CONTEXT_SUBMIT;
		span->disks = 1ULL << event->arg;
	}
}

void context_on_submit_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct task *task = cpu->task;
	struct span *span;

	if (!unwind(tl, cpu, DPERF_CONTEXT_SUBMIT))
		return;
	span = cpu->top;
	/* A call that issues nothing is there to commit the batch. */
	if (!span->work.served.count && event->arg) {
		array_for_each(held, &task->batch)
			span_serve(tl, span, held->flight);
	} else {
		array_for_each(flight, &span->work.served)
			task_hold(tl, cpu, task, *flight, event->arg);
	}
	if (event->arg)
		task_hand_over(tl, cpu, task);
	pop(tl, cpu);
}

/* These threads are there to run softirqs, so they lose nothing by it. */
static bool exists_for_softirqs(const struct task *task)
{
	return task->handles_irq || (task->flags & DPERF_TASK_KERNEL &&
				     (!strncmp(task->process.comm, "ksoftirqd/", 10) ||
				      !strncmp(task->process.comm, "ktimers/", 8)));
}

void context_on_enter(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	static const enum activity_kind kinds[] = {
		[DPERF_CONTEXT_IRQ]	= ACTIVITY_IRQ,
		[DPERF_CONTEXT_TIMER]	= ACTIVITY_TIMER,
		[DPERF_CONTEXT_IPI]	= ACTIVITY_IPI,
		[DPERF_CONTEXT_SOFTIRQ]	= ACTIVITY_SOFTIRQ,
		[DPERF_CONTEXT_WORK]	= ACTIVITY_WORKER,
	};
	enum dperf_context context = event->arg & ~DPERF_CONTEXT_HARD;
	const struct task *task = task_make_current(tl, cpu, event->body->pair.a);
	bool hard = event->arg & DPERF_CONTEXT_HARD;
	u32 number = event->body->pair.b;
	struct span *span = cpu->top;

	if (context == DPERF_CONTEXT_SUBMIT || context >= ARRAY_SIZE(kinds))
		return;
	/* A handler that a timer or another handler calls is part of the same interrupt. */
	if (hard && span && span->hard) {
		span->nested++;
		if (context == DPERF_CONTEXT_IRQ) {
			span->record.kind = ACTIVITY_IRQ;
			span->record.number = number;
		}
		return;
	}

	span = push(tl, cpu, kinds[context], deferral_slot(tl, cpu, context, number));
	if (!span)
		return;
	span->context = context;
	span->hard = hard;
	if (context == DPERF_CONTEXT_WORK)
		return;
	span->record.number = number;
	span->record.interrupts_task = task->process.tid && (hard || !exists_for_softirqs(task));
}

static void wake_handler_thread(struct timeline *tl, struct span *stub, u32 tid)
{
	struct task *task = task_get(tl, tid);

	if (task == &tl->idle)
		return;
	task->handles_irq = true;
	/* It has not gone to sleep yet, and will take this interrupt in the same run. */
	if (task->span && task->span->started && task->span->work.completions)
		cut(tl, task->span);
	span_defer(tl, stub, &task->span, ACTIVITY_IRQ_THREAD);
	if (task->span)
		task->span->record.number = stub->record.number;
}

void context_on_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_exit *exit = &event->body->exit;
	bool nested = cpu->top && cpu->top->nested;
	struct span *span;

	if (!nested && (event->arg == DPERF_CONTEXT_SUBMIT || !unwind(tl, cpu, event->arg)))
		return;
	span = cpu->top;
	span->work.foreign += min(exit->foreign, (u32)UINT16_MAX);
	if (span->record.kind == ACTIVITY_IRQ) {
		span->source = exit->source ?: span->source;
		if (exit->thread)
			wake_handler_thread(tl, span, exit->thread);
	}
	if (nested)
		span->nested--;
	else
		pop(tl, cpu);
}

static void switch_out(struct timeline *tl, struct cpu *cpu, struct task *task, bool sleeps)
{
	/* Neither the idle task nor one that is switched out already can keep a stack. */
	while (cpu->top && (task == &tl->idle || task->stack || (sleeps && cpu->top->threaded)))
		pop(tl, cpu);
	if (cpu->top) {
		close_piece(tl, cpu->top);
		if (sleeps && cpu->top->record.kind == ACTIVITY_WORKER && cpu->top->work.completions)
			cut(tl, cpu->top);
		task->stack = cpu->top;
		cpu->top = NULL;
	}
	if (task->thread)
		call_set_state(tl, task, sleeps ? CALL_SLEEPS : CALL_HELD_UP);
}

/* A driver's thread has no tracepoints. It works from when it is switched in until it sleeps. */
static void switch_in(struct timeline *tl, struct cpu *cpu, struct task *task)
{
	struct span *span;

	cpu->top = task->stack;
	task->stack = NULL;
	if (cpu->top) {
		open_piece(tl, cpu, cpu->top);
	} else if ((task->handles_irq || task->disks) && !(task->span && task->span->started)) {
		span = push(tl, cpu, task->handles_irq ? ACTIVITY_IRQ_THREAD : ACTIVITY_WORKER,
			    &task->span);
		if (span) {
			span->threaded = true;
			span->disks = task->handles_irq ? 0 : task->disks;
			span->slot = &task->span;
			task->span = span;
		}
	}
	tell_call(tl, cpu);
}

void context_on_switch(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	u32 recorder = tl->setup->probe.recorder_tid;

	switch_out(tl, cpu, task_make_current(tl, cpu, event->body->pair.a), event->arg);
	if (event->body->pair.a == recorder && cpu->recorder_since)
		calls_lose_to_recorder(tl, cpu, tl->now - cpu->recorder_since);
	cpu->recorder_since = event->body->pair.b == recorder ? tl->now : 0;

	task_run(tl, cpu, task_make_current(tl, cpu, event->body->pair.b));
	if (cpu->task->thread)
		call_add_probe(tl, cpu->task, tl->setup->probe.costs[event->type].before_ns, 0);
	switch_in(tl, cpu, cpu->task);
}

/* The spans themselves are gone. */
void contexts_reset(struct timeline *tl)
{
	for (struct cpu *cpu = tl->cpus; cpu < tl->cpus + tl->setup->probe.cpus; cpu++) {
		cpu->top = NULL;
		cpu->task = &tl->idle;
		cpu->members.count = 0;
		cpu->copy_start = 0;
		cpu->recorder_since = 0;
	}
}
