// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sleeps and wake-ups. A driver's thread has no tracepoints: it works from when it
 * is switched in until it sleeps. What wakes it, a work item or a submit routine
 * says whether that sleep was a wait for the disk.
 */
#include "timeline/call/thread.h"
#include "timeline/cpu/deferral.h"

static u32 thread_key(const struct task *task)
{
	return deferral_key(DEFERRAL_THREAD, task->process.tid);
}

static void begin_thread_run(struct timeline *tl, struct cpu *cpu)
{
	const struct task *task = cpu->task;
	struct context *ctx;

	if (!deferral_get(tl, DEFERRAL_THREAD, thread_key(task)))
		return;
	ctx = context_push(tl, cpu, CONTEXT_THREAD,
			   task->role == TASK_IRQ_THREAD ? ACTIVITY_IRQ_THREAD : ACTIVITY_WORKER);
	if (!ctx)
		return;
	ctx->deferral = thread_key(task);
	deferral_begin_run(tl, ctx);
}

/* The driver's is a task that the module calls so, or a kernel thread that is no worker. */
void sched_note_finish(struct timeline *tl, struct cpu *cpu, const struct inflight_rq *rq)
{
	struct task *task = cpu->task;

	if (!tl->full || task == tl->idle || task->in_workload || rq->submit_unseen ||
	    disk_is_recovering(&tl->disks[rq->event_disk]) ||
	    (task->flags != DPERF_TASK_KERNEL && !(task->flags & DPERF_TASK_DRIVER)))
		return;
	task->role = task->role ?: TASK_DRIVER_THREAD;
	begin_thread_run(tl, cpu);
}

void sched_end_thread(struct timeline *tl, struct cpu *cpu)
{
	struct task *task = cpu->task;

	task->flags &= ~DPERF_TASK_DRIVER;
	if (!task->role)
		return;
	while (cpu->top)
		context_pop(tl, cpu);
	task->role = TASK_OTHER;
	deferral_forget(tl, thread_key(task));
}

static void switch_out(struct timeline *tl, struct cpu *cpu, enum dperf_switch reason)
{
	bool sleeps = reason != DPERF_SWITCH_PREEMPTED;
	struct task *task = cpu->task;

	task->preempted = sleeps ? 0 : task->preempted ?: tl->now;
	/* Neither the idle task nor one that is switched out already can keep a stack. */
	while (cpu->top && (task == tl->idle || task->stack || reason == DPERF_SWITCH_EXITS ||
			    (sleeps && cpu->top->type == CONTEXT_THREAD)))
		context_pop(tl, cpu);
	if (cpu->top) {
		/* A submit routine that sleeps before it has issued anything waits for no disk. */
		if (sleeps && (submitting(cpu) ? cpu->top->served.count && deferral_of(tl, cpu->top) :
						 cpu->top->record.kind == ACTIVITY_WORKER)) {
			context_split(tl, cpu, true);
		} else {
			cpu->top->open.unsure_end = true;
			context_suspend(tl, cpu, 0);
			cpu->top->scheduled = sleeps ? 0 : cpu->top->scheduled;
		}
		task->stack = cpu->top;
		cpu->top = NULL;
	}
	if (reason == DPERF_SWITCH_EXITS)
		sched_end_thread(tl, cpu);
	if (task->call)
		call_switch_out(tl, task, reason);
	if (task->in_workload)
		workload_count_run(tl, task);
}

static void switch_in(struct timeline *tl, struct cpu *cpu)
{
	struct task *task = cpu->task;
	struct context *ctx = task->stack;

	if (task->woken_by)
		deliver(tl, wakeup, (&(struct wakeup) {
			task->woken_by, task->process, cpu->id, task->woken, tl->now
		}));
	task->woken_by = 0;
	if (task->in_workload)
		workload_begin_run(tl, task, cpu);
	cpu->top = ctx;
	task->stack = NULL;
	if (ctx) {
		context_resume(tl, cpu, 0);
		ctx->open.unsure_start = !ctx->asleep;
		if (ctx->asleep) {
			ctx->asleep = false;
			ctx->record.start = tl->now;
			ctx->record.cpu = cpu->id;
			deferral_begin_run(tl, ctx);
		}
	} else if (task->role) {
		begin_thread_run(tl, cpu);
	}
	context_update_call(tl, cpu);
}

/* One call can be seen more than once: as a worker wakes another, and in the scheduler itself. */
void sched_on_schedule(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	u64 called = time_since(cpu->costs[event->type].before_ns, tl->now);

	if (cpu->top && cpu->top->scheduled < cpu->top->open.start)
		cpu->top->scheduled = max(called, cpu->top->open.start);
}

void sched_on_switch(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	u32 recorder = tl->setup->probe.recorder_tid;

	task_make_current(tl, cpu, event->body->pair.a);
	if (tl->setup->calls)
		threads_switch(tl, cpu->task, event->body->pair.b, event->arg);
	switch_out(tl, cpu, event->arg);
	if (cpu->recorder_since && event->body->pair.a == recorder) {
		interval_remember(cpu->recorder_runs, RECENT_RECORDER_RUNS, cpu->recorder_since,
				  tl->now);
		calls_lose_to_recorder(tl, cpu, tl->now - cpu->recorder_since);
	}
	cpu->recorder_since = event->body->pair.b == recorder ? tl->now : 0;

	if (task_make_current(tl, cpu, event->body->pair.b)->call)
		call_add_probe(tl, cpu->task, cpu->costs[event->type].before_ns, 0);
	switch_in(tl, cpu);
}

/* The driver's code that @task sleeps in, or is about to. A wake-up can overtake the sleep. */
static struct deferral *find_sleeper(struct timeline *tl, const struct task *task)
{
	const struct cpu *cpu = &tl->cpus[task->cpu];
	struct context *ctx = task->stack ?: cpu->task == task ? cpu->top : NULL;

	while (ctx && ctx->record.kind != ACTIVITY_SUBMIT && ctx->record.kind != ACTIVITY_WORKER)
		ctx = ctx->outer;
	if (ctx)
		return deferral_of(tl, ctx);
	return task->role == TASK_DRIVER_THREAD ? deferral_get(tl, DEFERRAL_THREAD, thread_key(task)) :
						  NULL;
}

static void wake_driver(struct timeline *tl, struct cpu *cpu, struct deferral *sleeper, u32 flags)
{
	struct pending_irq *irq;

	/* A submit routine that ends any other kind of sleep has merely released a lock. */
	if (submitting(cpu) && (sleeper->kind != DEFERRAL_THREAD || flags & DPERF_WAKE_BLOCKED))
		return;
	irq = deferral_ask(tl, sleeper, cpu->top, true);
	if (irq)
		irq->blocked = flags & DPERF_WAKE_BLOCKED;
	/* A process has sent it a message: the server at the other end of a local socket. */
	else if (!cpu->top && flags & DPERF_WAKE_IDLE)
		irq_enqueue(tl, &sleeper->irqs, irq_new(tl, tl->now, NULL, cpu->id));
}

void sched_on_wake(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct task *task = task_get(tl, event->body->pair.a);
	struct context *waker = cpu->top;
	u32 flags = event->body->pair.b;
	struct deferral *sleeper;

	/* A wake-up that follows a completion in the same context is that completion's doing. */
	task->woken = tl->now;
	task->woken_by = waker ? waker->last_request : 0;
	if (task->call || tl->setup->calls)
		call_wake(tl, cpu, task, waker ? waker->last_call : 0, event);

	if (task == tl->idle)
		return;
	if (flags & DPERF_WAKE_DRIVER && !task->role && waker && !waker->completions &&
	    !task->stack && !(task->flags & DPERF_TASK_WORKER) && !task->in_workload && !task->call)
		task->role = TASK_DRIVER_THREAD;
	sleeper = find_sleeper(tl, task);
	if (sleeper)
		wake_driver(tl, cpu, sleeper, flags);
	/* The way back from an interrupt has no known length if it wakes ksoftirqd or a thread. */
	else if (waker && waker->slices.count && !waker->in_callback)
		waker->open.unsure_start = true;
}
