// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sleeps and wake-ups. A driver's thread has no tracepoints: it works from when it
 * is switched in until it sleeps. What wakes it, a work item or a submit routine
 * says whether that sleep was a wait for the disk.
 */
#include "timeline/context.h"

static u32 thread_key(const struct task *task)
{
	return deferral_key(DEFERRAL_THREAD, task->process.tid);
}

static void begin_thread_run(struct timeline *tl, struct cpu *cpu)
{
	const struct task *task = cpu->task;
	struct open_activity *act;

	if (!deferral_get(tl, DEFERRAL_THREAD, thread_key(task)))
		return;
	act = context_push(tl, cpu, task->role == TASK_IRQ_THREAD ? ACTIVITY_IRQ_THREAD :
								    ACTIVITY_WORKER,
			   thread_key(task));
	if (!act)
		return;
	act->threaded = true;
	deferral_begin_run(tl, act, false);
}

/* Format 1 marks no thread, and there only a kernel thread with one job can be the driver's. */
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

static void go_to_sleep(struct timeline *tl, struct cpu *cpu)
{
	struct deferral *deferral = deferral_for_sleeper(tl, cpu->top);

	if (cpu->top->record.kind == ACTIVITY_WORKER)
		context_split(tl, cpu, true);
	else if (cpu->top->record.kind == ACTIVITY_SUBMIT && deferral)
		deferral->slept = cpu->top->served.count ? activity_find_doorbell(tl, cpu->top) :
							   tl->now;
	else
		return;
	cpu->top->asleep = true;
}

static void switch_out(struct timeline *tl, struct cpu *cpu, struct task *task,
		       enum dperf_switch reason)
{
	bool sleeps = reason != DPERF_SWITCH_PREEMPTED;

	task->preempted = sleeps ? 0 : task->preempted ?: tl->now;
	if (cpu->top)
		cpu->top->open.switched_out = true;
	/* Neither the idle task nor one that is switched out already can keep a stack. */
	while (cpu->top && (task == tl->idle || task->stack || reason == DPERF_SWITCH_EXITS ||
			    (sleeps && cpu->top->threaded)))
		context_pop(tl, cpu);
	if (cpu->top) {
		activity_close_slice(tl, cpu->top);
		if (sleeps)
			go_to_sleep(tl, cpu);
		task->stack = cpu->top;
		cpu->top = NULL;
	}
	if (reason == DPERF_SWITCH_EXITS)
		sched_end_thread(tl, cpu);
	if (task->call || task->submitting)
		call_switch_out(tl, task, reason);
}

static void switch_in(struct timeline *tl, struct cpu *cpu, struct task *task)
{
	struct open_activity *act = task->stack;

	cpu->top = act;
	task->stack = NULL;
	if (act) {
		activity_open_slice(tl, cpu, act);
		if (act->asleep && act->record.kind == ACTIVITY_SUBMIT) {
			submit_resume(tl, act);
		} else if (act->asleep) {
			act->record.start = tl->now;
			act->record.cpu = cpu->id;
			deferral_begin_run(tl, act, true);
		}
		if (act->asleep)
			act->scheduled = 0;
		act->asleep = false;
	} else if (task->role) {
		begin_thread_run(tl, cpu);
	}
	context_update_call(tl, cpu);
}

void sched_on_schedule(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	if (cpu->top)
		activity_note_schedule(tl, cpu->top);
}

void sched_on_switch(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	u32 recorder = tl->setup->probe.recorder_tid;

	switch_out(tl, cpu, task_make_current(tl, cpu, event->body->pair.a), event->arg);
	if (event->body->pair.a == recorder && cpu->recorder_since) {
		interval_remember(cpu->recorder_runs, RECENT_RECORDER_RUNS, cpu->recorder_since,
				  tl->now);
		calls_lose_to_recorder(tl, cpu, tl->now - cpu->recorder_since);
	}
	cpu->recorder_since = event->body->pair.b == recorder ? tl->now : 0;

	task_run(tl, cpu, task_make_current(tl, cpu, event->body->pair.b));
	if (cpu->task->call)
		call_add_probe(tl, cpu->task, tl->setup->probe.costs[event->type].before_ns, 0);
	switch_in(tl, cpu, cpu->task);
}

/* The driver's code that @task sleeps in, or is about to. A wake-up can overtake the sleep. */
static struct deferral *find_sleeper(struct timeline *tl, const struct task *task)
{
	const struct cpu *cpu = &tl->cpus[task->cpu];
	struct open_activity *act = task->stack ?: cpu->task == task ? cpu->top : NULL;

	while (act && act->record.kind != ACTIVITY_SUBMIT && act->record.kind != ACTIVITY_WORKER)
		act = act->outer;
	if (act)
		return deferral_for_sleeper(tl, act);
	if (task->role == TASK_DRIVER_THREAD)
		return deferral_get(tl, DEFERRAL_THREAD, thread_key(task));
	return NULL;
}

static void wake_driver(struct timeline *tl, struct cpu *cpu, struct deferral *sleeper, u32 flags)
{
	struct open_activity *waker = cpu->top;
	struct cause *cause;

	/* A submit routine that ends any other kind of sleep has merely released a lock. */
	if (waker && waker->record.kind == ACTIVITY_SUBMIT &&
	    (sleeper->kind != DEFERRAL_THREAD || flags & DPERF_WAKE_BLOCKED))
		return;
	cause = deferral_ask(tl, sleeper, waker, true);
	if (cause)
		cause->blocked = flags & DPERF_WAKE_BLOCKED;
	/* A process has sent it a message: the server at the other end of a local socket. */
	else if (!waker && flags & DPERF_WAKE_IDLE)
		deferral_add_cause(tl, sleeper, cause_new(tl, tl->now, NULL, cpu->id));
}

void sched_on_wake(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct task *task = task_get(tl, event->body->pair.a);
	u32 flags = event->body->pair.b;
	struct deferral *sleeper;

	/* A wake-up that follows a completion in the same context is that completion's doing. */
	task->woken = tl->now;
	task->woken_by = cpu->top ? cpu->top->last_request : 0;
	if (task->call)
		call_wake(tl, task, cpu->top ? cpu->top->last_call : 0, event->arg,
			  cpu->top && cpu->top->completions);

	if (task == tl->idle)
		return;
	if (flags & DPERF_WAKE_DRIVER && !task->role && cpu->top && !cpu->top->completions &&
	    !task->stack && !(task->flags & DPERF_TASK_WORKER) && !task->in_workload && !task->call)
		task->role = TASK_DRIVER_THREAD;
	sleeper = find_sleeper(tl, task);
	if (sleeper)
		wake_driver(tl, cpu, sleeper, flags);
	else if (cpu->top && cpu->top->last_completion < cpu->top->open.start)
		cpu->top->open.wakes += cpu->top->open.wakes < 2;
}
