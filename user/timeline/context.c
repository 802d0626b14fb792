// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each CPU has a stack of activities, of which the innermost owns the time. The
 * stack belongs to the running task, and leaves the CPU with it.
 */
#include "timeline/context.h"

#define MAX_DEPTH	32
/* A thread that never sleeps would otherwise keep its requests from ever being reported. */
#define MAX_SERVED	64

static void open_slice(const struct timeline *tl, const struct cpu *cpu, struct open_activity *act)
{
	act->open = (struct slice) { .start = tl->now, .probe_start = cpu->probe, .cpu = cpu->id };
	act->running = true;
}

/* Its CPU time so far, without the probes'. */
static u64 cpu_so_far(const struct timeline *tl, const struct open_activity *act)
{
	u64 probe = tl->cpus[act->open.cpu].probe - act->open.probe_start;

	return act->work.cpu_ns + (act->running ? time_since(probe, tl->now - act->open.start) : 0);
}

static void close_slice(struct timeline *tl, struct open_activity *act)
{
	u64 cpu_ns = cpu_so_far(tl, act);

	if (!act->running)
		return;
	act->running = false;
	act->open.end = tl->now;
	act->open.probe_end = tl->cpus[act->open.cpu].probe;
	act->work.probe_ns += tl->now - act->open.start - (cpu_ns - act->work.cpu_ns);
	act->work.cpu_ns = cpu_ns;
	append(tl, &act->work.slices, act->open);
}

/* Settles what a long-lived activity has done so far, and lets it go on. */
static void cut(struct timeline *tl, struct open_activity *act)
{
	bool running = act->running;

	if (act->threaded && running)
		act->record.process = tl->cpus[act->open.cpu].task->process;
	close_slice(tl, act);
	activity_cut(tl, act);
	if (running)
		open_slice(tl, &tl->cpus[act->open.cpu], act);
}

static void update_call_state(struct timeline *tl, const struct cpu *cpu)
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

/* Starts the activity that waits in @slot, or else a new one. */
static struct open_activity *push(struct timeline *tl, struct cpu *cpu, enum activity_kind kind,
			 struct open_activity **slot)
{
	struct open_activity *act = slot && *slot && !(*slot)->started ? *slot : NULL;

	if (cpu->top && cpu->top->depth >= MAX_DEPTH)
		return NULL;
	if (act) {
		*slot = NULL;
		act->slot = NULL;
	} else {
		act = activity_new(tl, kind);
		if (!act)
			return NULL;
	}
	act->started = true;
	act->record.start = tl->now;
	act->record.cpu = cpu->id;
	act->record.process = cpu->task->process;
	act->outer = cpu->top;
	if (cpu->top) {
		act->depth = cpu->top->depth + 1;
		close_slice(tl, cpu->top);
	}
	cpu->top = act;
	open_slice(tl, cpu, act);
	update_call_state(tl, cpu);
	return act;
}

static void pop(struct timeline *tl, struct cpu *cpu)
{
	struct open_activity *act = cpu->top;

	if (act->threaded)
		act->record.process = cpu->task->process;
	close_slice(tl, act);
	cpu->top = act->outer;
	if (cpu->top)
		open_slice(tl, cpu, cpu->top);
	act->exit_probe = cpu->probe_after;
	activity_end(tl, act);
	update_call_state(tl, cpu);
}

/* Makes the innermost activity of @context the top. False if the capture began inside it. */
static bool unwind(struct timeline *tl, struct cpu *cpu, enum dperf_context context)
{
	const struct open_activity *act = cpu->top;

	while (act && (act->threaded || act->context != context))
		act = act->outer;
	while (act && cpu->top != act)
		pop(tl, cpu);
	return act;
}

struct open_activity *context_serve(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq)
{
	struct open_activity *act = cpu->top;

	if (!act)
		return NULL;
	if (act->work.served.count >= MAX_SERVED && act->work.completions &&
	    (act->threaded || act->record.kind == ACTIVITY_WORKER))
		cut(tl, act);
	activity_serve(tl, act, rq);
	return act;
}

/* From here on it is the upper layers' callbacks that run, and that may wake a task. */
void context_complete(struct timeline *tl, struct cpu *cpu, const struct inflight_rq *rq)
{
	struct activity_work *work = cpu->top ? &cpu->top->work : NULL;

	if (!work)
		return;
	work->last_call = rq->record.call;
	if (!rq->record.depth)
		return;
	work->last_request = rq->record.id;
	work->last_end_ns = cpu_so_far(tl, cpu->top);
	if (!work->completions++)
		work->first_end_ns = work->last_end_ns;
}

/* The submit routine has returned. Unless that was the last call, the disk has not been told. */
static void batch_add(struct timeline *tl, const struct cpu *cpu, struct task *task,
		      struct inflight_rq *rq, bool last)
{
	if (rq->state != RQ_ISSUED)
		return;
	if (last) {
		inflight_set_state(tl, rq, RQ_IN_DEVICE);
	} else if (ensure(tl, array_reserve(&task->batch, task->batch.count + 1))) {
		task->batch.at[task->batch.count++] = (struct held) { rq, cpu->probe, cpu->id };
		rq->refs++;
		inflight_enter(tl, rq, STAGE_SUBMIT);
	}
}

static void empty_batch(struct timeline *tl, struct task *task)
{
	array_for_each(held, &task->batch)
		inflight_put(tl, held->rq);
	task->batch.count = 0;
}

static void batch_hand_over(struct timeline *tl, const struct cpu *cpu, struct task *task)
{
	array_for_each(held, &task->batch) {
		if (held->rq->state != RQ_ISSUED)
			continue;
		if (held->cpu == cpu->id)
			held->rq->probe_ns[STAGE_SUBMIT] += cpu->probe - held->probe;
		inflight_set_state(tl, held->rq, RQ_IN_DEVICE);
	}
	empty_batch(tl, task);
}

void context_on_submit_enter(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct open_activity *act;

	task_make_current(tl, cpu, event->body->pair.a);
	act = push(tl, cpu, ACTIVITY_SUBMIT, NULL);
	if (act) {
		act->context = DPERF_CONTEXT_SUBMIT;
		act->disks = 1ULL << event->arg;
	}
}

void context_on_submit_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct task *task = cpu->task;
	struct open_activity *act;

	if (!unwind(tl, cpu, DPERF_CONTEXT_SUBMIT))
		return;
	act = cpu->top;
	/* A call that issues nothing is there to commit the batch. */
	if (!act->work.served.count && event->arg) {
		array_for_each(held, &task->batch)
			activity_serve(tl, act, held->rq);
	} else {
		array_for_each(rq, &act->work.served)
			batch_add(tl, cpu, task, *rq, event->arg);
	}
	if (event->arg)
		batch_hand_over(tl, cpu, task);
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
	struct open_activity *act = cpu->top;

	if (context == DPERF_CONTEXT_SUBMIT || context >= ARRAY_SIZE(kinds))
		return;
	/* A handler that a timer or another handler calls is part of the same interrupt. */
	if (hard && act && act->hard) {
		act->nested++;
		if (context == DPERF_CONTEXT_IRQ) {
			act->record.kind = ACTIVITY_IRQ;
			act->record.number = number;
		}
		return;
	}

	act = push(tl, cpu, kinds[context], deferral_slot(tl, cpu, context, number));
	if (!act)
		return;
	act->context = context;
	act->hard = hard;
	if (context == DPERF_CONTEXT_WORK)
		return;
	act->record.number = number;
	act->record.interrupts_task = task->process.tid && (hard || !exists_for_softirqs(task));
}

static void wake_handler_thread(struct timeline *tl, struct open_activity *hard, u32 tid)
{
	struct task *task = task_get(tl, tid);

	if (task == tl->idle)
		return;
	task->handles_irq = true;
	/* It has not gone to sleep yet, and will take this interrupt in the same run. */
	if (task->activity && task->activity->started && task->activity->work.completions)
		cut(tl, task->activity);
	activity_defer(tl, hard, &task->activity, ACTIVITY_IRQ_THREAD);
	if (task->activity)
		task->activity->record.number = hard->record.number;
}

void context_on_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_exit *exit = &event->body->exit;
	bool nested = cpu->top && cpu->top->nested;
	struct open_activity *act;

	if (!nested && (event->arg == DPERF_CONTEXT_SUBMIT || !unwind(tl, cpu, event->arg)))
		return;
	act = cpu->top;
	act->work.foreign += min(exit->foreign, (u32)UINT16_MAX);
	if (act->record.kind == ACTIVITY_IRQ) {
		act->handler = exit->source ?: act->handler;
		if (exit->thread)
			wake_handler_thread(tl, act, exit->thread);
	}
	if (nested)
		act->nested--;
	else
		pop(tl, cpu);
}

static void switch_out(struct timeline *tl, struct cpu *cpu, struct task *task, bool sleeps)
{
	/* Neither the idle task nor one that is switched out already can keep a stack. */
	while (cpu->top && (task == tl->idle || task->stack || (sleeps && cpu->top->threaded)))
		pop(tl, cpu);
	if (cpu->top) {
		close_slice(tl, cpu->top);
		if (sleeps && cpu->top->record.kind == ACTIVITY_WORKER &&
		    cpu->top->work.completions)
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
	struct open_activity *act;

	cpu->top = task->stack;
	task->stack = NULL;
	if (cpu->top) {
		open_slice(tl, cpu, cpu->top);
	} else if ((task->handles_irq || task->disks) &&
		   !(task->activity && task->activity->started)) {
		act = push(tl, cpu, task->handles_irq ? ACTIVITY_IRQ_THREAD : ACTIVITY_WORKER,
			    &task->activity);
		if (act) {
			act->threaded = true;
			act->disks = task->handles_irq ? 0 : task->disks;
			act->slot = &task->activity;
			task->activity = act;
		}
	}
	update_call_state(tl, cpu);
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

/* A wake-up that follows a completion in the same context is that completion's doing. */
void context_on_wake(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct task *task = task_get(tl, event->body->pair.a);

	task->woken = tl->now;
	task->woken_by = cpu->top ? cpu->top->work.last_request : 0;
	if (task->thread)
		call_wake(tl, task, cpu->top ? cpu->top->work.last_call : 0);
}

static bool reset_task(void *value, void *tl)
{
	struct task *task = value;

	empty_batch(tl, task);
	task->stack = NULL;
	task->woken_by = 0;
	return false;
}

/* The activities themselves are gone. */
void contexts_reset(struct timeline *tl)
{
	for (struct cpu *cpu = tl->cpus; cpu < tl->cpus + tl->setup->probe.cpus; cpu++) {
		cpu->top = NULL;
		cpu->task = tl->idle;
		cpu->members.count = 0;
		cpu->copy_start = 0;
		cpu->recorder_since = 0;
	}
	reset_task(tl->idle, tl);
	table_sweep(&tl->tasks, reset_task, tl);
}
