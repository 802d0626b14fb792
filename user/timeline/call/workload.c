// SPDX-License-Identifier: GPL-2.0-only
/* The calls of dperf's own workload, which its threads stamp themselves. */
#include "timeline/call/call.h"

static void claim(const struct timeline *tl, struct call *record, unsigned int thread)
{
	record->thread = thread;
	record->origin.kind = ORIGIN_TOOL;
	record->origin.process.pid = tl->setup->probe.pid;
}

static void report_async(struct timeline *tl, unsigned int thread, const struct event *event)
{
	const struct task *task = tl->threads[thread];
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
