// SPDX-License-Identifier: GPL-2.0-only
/* The calls of dperf's own workload, which its threads stamp themselves. */
#include "timeline/call/call.h"

static void claim(const struct timeline *tl, struct call *record, unsigned int thread)
{
	record->thread = thread;
	record->origin.kind = ORIGIN_TOOL;
	record->origin.process.pid = tl->setup->probe.pid;
}

void workload_begin_run(const struct timeline *tl, struct task *task, const struct cpu *cpu)
{
	task->run = (struct run_time) { task->run.ns, tl->now, cpu->probe, cpu->id };
}

void workload_count_run(const struct timeline *tl, struct task *task)
{
	const struct cpu *cpu = &tl->cpus[task->run.cpu];

	task->run.ns += time_since(task->run.since + cpu->probe - task->run.probe, tl->now);
	workload_begin_run(tl, task, cpu);
}

/* A thread that sleeps now begins its run again when it is switched in. */
void workload_open_window(struct timeline *tl)
{
	for (unsigned int i = 0; i < META_MAX_THREADS; i++) {
		struct task *task = tl->threads[i];

		if (!task)
			continue;
		task->run.ns = 0;
		workload_begin_run(tl, task, &tl->cpus[task->cpu]);
	}
}

/* Of several calls in flight, each takes what their thread has run since the last one ended. */
static void report_async(struct timeline *tl, unsigned int thread, const struct event *event)
{
	struct task *task = tl->threads[thread];
	struct call record = {
		.id = ++tl->call.ids,
		.window = tl->window,
		.tid = task->process.tid,
		.origin.process = task->process,
		.disk = NO_DISK,
		.op = event->arg,
		.bytes = event->body->call.bytes,
		.start = time_since(event->body->async.duration_ns, tl->now),
		.end = tl->now,
	};

	workload_count_run(tl, task);
	record.cpu_ns = tl->full ? task->run.ns : 0;
	task->run.ns = 0;
	claim(tl, &record, thread);
	deliver(tl, call, &record);
}

static void bind_task(struct timeline *tl, unsigned int thread, u32 tid)
{
	struct task *old = tl->threads[thread], *task = task_get(tl, tid);

	if (old && old->call)
		call_close(tl, old->call, false);
	for (unsigned int i = 0; i < META_MAX_THREADS; i++) {
		if (tl->threads[i] == task)
			tl->threads[i] = NULL;
	}
	if (old)
		old->in_workload = false;
	task->in_workload = task != tl->idle;
	tl->threads[thread] = task->in_workload ? task : NULL;
	workload_begin_run(tl, task, &tl->cpus[task->cpu]);
}

void workload_on_event(struct timeline *tl, unsigned int thread, const struct event *event)
{
	struct task *task = tl->threads[thread];

	if (event->type == EV_THREAD) {
		bind_task(tl, thread, event->body->pair.a);
	} else if (!task) {
		return;
	} else if (event->type == EV_CALL_ASYNC) {
		report_async(tl, thread, event);
	} else if (event->type == EV_CALL_BEGIN) {
		if (call_open(tl, task, 0))
			claim(tl, &task->call->record, thread);
	} else if (task->call) {
		task->call->record.op = event->arg;
		task->call->record.bytes = event->body->call.bytes;
		call_close(tl, task->call, true);
	}
}
