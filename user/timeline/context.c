// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/context.h"
#include "timeline/function.h"

#define MAX_DEPTH	32
/* A thread that never sleeps would otherwise keep its requests from ever being reported. */
#define MAX_SERVED	64
#define MAX_SLICES	512

void context_update_call(struct timeline *tl, const struct cpu *cpu)
{
	if (!cpu->task->call)
		return;
	if (!cpu->top)
		call_set_state(tl, cpu->task, CALL_RUNS);
	else if (cpu->top->record.kind == ACTIVITY_SUBMIT)
		call_set_state(tl, cpu->task, CALL_SUBMITS);
	else
		call_set_state(tl, cpu->task, CALL_HELD_UP);
}

struct open_activity *context_push(struct timeline *tl, struct cpu *cpu, enum activity_kind kind,
				   u32 deferral)
{
	struct open_activity *act;

	if (cpu->top && cpu->top->depth >= MAX_DEPTH)
		return NULL;
	act = activity_new(tl, kind);
	if (!act)
		return NULL;
	act->record.cpu = cpu->id;
	act->record.process = cpu->task->process;
	act->deferral = deferral;
	act->outer = cpu->top;
	if (cpu->top) {
		act->depth = cpu->top->depth + 1;
		activity_close_slice(tl, cpu->top);
	}
	cpu->top = act;
	activity_open_slice(tl, cpu, act);
	context_update_call(tl, cpu);
	return act;
}

static void close_activity(struct timeline *tl, const struct cpu *cpu, struct open_activity *act)
{
	activity_close_slice(tl, act);
	act->record.end = tl->now;
	if (act->record.kind == ACTIVITY_SUBMIT) {
		TAILQ_REMOVE(&tl->all_activities, act, link);
		TAILQ_INSERT_TAIL(&tl->all_activities, act, link);
	}
	act->exit_probe = cpu->probe_after;
	/* A thread is named just after the switch that begins its run. */
	if (act->threaded)
		act->record.process = cpu->task->process;
}

void context_split(struct timeline *tl, struct cpu *cpu, bool sleeps)
{
	struct open_activity *act = cpu->top, *rest = activity_new(tl, act->record.kind);
	struct deferral *deferral = deferral_find(tl, act->deferral);

	if (!rest)
		return;
	rest->record = act->record;
	rest->record.start = tl->now;
	rest->outer = act->outer;
	rest->context = act->context;
	rest->depth = act->depth;
	rest->threaded = act->threaded;
	rest->handler = act->handler;
	rest->deferral = act->deferral;
	cpu->top = rest;

	close_activity(tl, cpu, act);
	if (sleeps) {
		deferral_end_run(tl, act, true);
	} else {
		activity_open_slice(tl, cpu, rest);
		if (deferral)
			deferral->running = rest;
	}
	activity_put(tl, act);
}

static bool can_run_long(const struct open_activity *act)
{
	return act->threaded || act->record.kind == ACTIVITY_WORKER;
}

void context_pop(struct timeline *tl, struct cpu *cpu)
{
	struct open_activity *act = cpu->top;

	close_activity(tl, cpu, act);
	cpu->top = act->outer;
	if (cpu->top) {
		cpu->top->interrupters = irq_overhead_hash(cpu->top->interrupters,
							   (u64)act->record.number << 8 |
							   act->record.kind);
		functions_note_interrupt(tl, cpu->top);
		activity_open_slice(tl, cpu, cpu->top);
	}
	if (act->deferral)
		deferral_end_run(tl, act, act->threaded);
	else if (act->record.kind == ACTIVITY_IRQ)
		deferral_end_interrupt(tl, cpu, act);
	activity_put(tl, act);
	if (cpu->top && cpu->top->slices.count >= MAX_SLICES && can_run_long(cpu->top))
		context_split(tl, cpu, false);
	context_update_call(tl, cpu);
}

bool context_unwind(struct timeline *tl, struct cpu *cpu, enum dperf_context context)
{
	const struct open_activity *act = cpu->top;

	while (act && (act->threaded || act->context != context))
		act = act->outer;
	if (!act)
		return false;
	for (unsigned int depth = act->depth; cpu->top->depth > depth;)
		context_pop(tl, cpu);
	return true;
}

struct open_activity *context_current(struct timeline *tl, struct cpu *cpu)
{
	if (cpu->top && cpu->top->served.count >= MAX_SERVED && cpu->top->completions &&
	    can_run_long(cpu->top))
		context_split(tl, cpu, false);
	return cpu->top;
}

void context_serve(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq)
{
	struct open_activity *act = context_current(tl, cpu);

	if (!act)
		return;
	/* Nothing but the submit routine can work for a request before its issue. */
	activity_serve(tl, act, (struct service) {
		rq, act->record.kind == ACTIVITY_SUBMIT ? 0 : rq->record.issue, false
	});
	/* A thread's handler is known from its start, and a hard interrupt's only at its exit. */
	if (act->record.kind == ACTIVITY_IRQ_THREAD)
		handler_learn(tl, act->handler, rq, false);
}

/* From here on it is the upper layers' callbacks that run, and that may wake a task. */
void context_complete(struct timeline *tl, struct cpu *cpu, const struct inflight_rq *rq)
{
	struct open_activity *act = cpu->top;

	if (!act)
		return;
	act->last_call = rq->record.call;
	if (!rq->record.depth)
		return;
	act->last_completion = tl->now;
	act->last_request = rq->record.id;
	act->last_end_ns = activity_cpu_ns(tl, act);
	functions_note_completion(tl, act);
	if (!act->completions++)
		act->first_end_ns = act->last_end_ns;
}

/* These threads are there to run softirqs, so they lose nothing by it. */
static bool exists_for_softirqs(const struct task *task)
{
	return task->role == TASK_IRQ_THREAD ||
	       (task->flags & DPERF_TASK_KERNEL &&
		(!strncmp(task->process.comm, "ksoftirqd/", 10) ||
		 !strncmp(task->process.comm, "ktimers/", 8)));
}

/* The deferral that this context is a run of, or 0. */
static u32 deferral_of(struct timeline *tl, const struct cpu *cpu, enum dperf_context context,
		       u32 number)
{
	if (context == DPERF_CONTEXT_SOFTIRQ)
		return softirq_key(cpu, number);
	if (context == DPERF_CONTEXT_WORK && deferral_get(tl, DEFERRAL_WORK, number))
		return number;
	return 0;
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
		if (context == DPERF_CONTEXT_IRQ && !activity_named_requests(act)) {
			act->record.kind = ACTIVITY_IRQ;
			act->record.number = number;
		}
		return;
	}

	act = context_push(tl, cpu, kinds[context], deferral_of(tl, cpu, context, number));
	if (!act)
		return;
	act->context = context;
	act->hard = hard;
	if (act->deferral)
		deferral_begin_run(tl, act, false);
	if (context == DPERF_CONTEXT_WORK || context == DPERF_CONTEXT_POLL)
		return;
	act->record.number = number;
	act->record.interrupts_task = task->process.tid && (hard || !exists_for_softirqs(task));
}

static void wake_handler_thread(struct timeline *tl, struct open_activity *hard, u32 tid)
{
	struct deferral *thread = deferral_get(tl, DEFERRAL_THREAD,
					       deferral_key(DEFERRAL_THREAD, tid));

	if (!thread)
		return;
	task_get(tl, tid)->role = TASK_IRQ_THREAD;
	tl->idle->role = TASK_OTHER;
	thread->handler = hard->handler;
	thread->irq = hard->record.number;
	deferral_ask(tl, thread, hard, false);
}

void context_on_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_exit *exit = &event->body->exit;
	bool nested = cpu->top && cpu->top->nested;
	struct open_activity *act;

	if (!nested &&
	    (event->arg == DPERF_CONTEXT_SUBMIT || !context_unwind(tl, cpu, event->arg))) {
		if (event->arg == DPERF_CONTEXT_WORK && cpu->task->flags & DPERF_TASK_WORKER)
			sched_end_thread(tl, cpu);
		return;
	}
	act = cpu->top;
	act->foreign += min(exit->foreign, (u32)UINT16_MAX);
	if (act->record.kind == ACTIVITY_IRQ) {
		act->handler = exit->source ?: act->handler;
		if (exit->thread)
			wake_handler_thread(tl, act, exit->thread);
	}
	if (nested)
		act->nested--;
	else
		context_pop(tl, cpu);
}

void context_on_raise(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	u8 vector = event->arg & ~DPERF_CONTEXT_HARD;
	struct deferral *softirq;
	struct open_activity *unseen = NULL;

	/* A request that was called done needs no other tie to its softirq. */
	if (vector == DPERF_SOFTIRQ_BLOCK && cpu->top && cpu->top->finishes)
		return;
	softirq = deferral_get(tl, DEFERRAL_SOFTIRQ, softirq_key(cpu, vector));
	if (!softirq)
		return;
	/* All that is known of an interrupt without a tracepoint is this instant. */
	if (event->arg & DPERF_CONTEXT_HARD)
		unseen = context_push(tl, cpu, ACTIVITY_IRQ, 0);
	if (unseen)
		unseen->record.number = UNKNOWN;
	deferral_ask(tl, softirq, cpu->top, false);
	if (unseen)
		context_pop(tl, cpu);
}

void context_on_work(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct task *task = task_make_current(tl, cpu, event->body->pair.b);
	u32 id = event->body->pair.a;
	struct deferral *deferral;
	struct work *work;

	if (event->arg == DPERF_QUEUER_PROCESS) {
		work = table_get_or_add(&tl->works, id, sizeof(*work));
		if (ensure(tl, work))
			*work = (struct work) { task_origin(tl, task), tl->now };
		return;
	}
	free(table_take(&tl->works, id));
	deferral = deferral_get(tl, DEFERRAL_WORK, id);
	/* After a completion it is the upper layers that queue work, unless it is known as ours. */
	if (deferral &&
	    (!cpu->top || !cpu->top->completions || !disk_mask_is_empty(&deferral->disks)))
		deferral_ask(tl, deferral, cpu->top, false);
}

/* A submit routine is left open: its requests' doorbell is not known until it returns. */
static bool end_if_preempted(void *value, void *tl)
{
	struct task *task = value;
	struct open_activity *act = task->stack;

	if (!act || act->asleep || !act->slices.count || act->record.kind == ACTIVITY_SUBMIT)
		return false;
	task->stack = act->outer;
	act->record.end = act->slices.at[act->slices.count - 1].end;
	act->record.process = task->process;
	if (act->deferral)
		deferral_end_run(tl, act, false);
	activity_put(tl, act);
	return false;
}

void contexts_end_preempted(struct timeline *tl)
{
	table_sweep(&tl->tasks, end_if_preempted, tl);
}

static bool reset_task(void *value, void *tl)
{
	struct task *task = value;

	submit_drop_batch(tl, task);
	task->stack = NULL;
	task->woken_by = 0;
	return false;
}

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
