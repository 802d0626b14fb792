// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/call/copy.h"

void copy_on_writeback(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_call *body = &event->body->call_enter;
	struct task *task = task_make_current(tl, cpu, body->pid);

	task->writes_back.work = body->request;
	task->writes_back.file_key = body->file;
}

void copy_on_punt(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct task *task = task_make_current(tl, cpu, event->body->pair.b);
	u64 *file_key = table_get_or_add(&tl->call.punted, event->body->pair.a, sizeof(*file_key));

	if (ensure(tl, file_key))
		*file_key = task->writes_back.file_key;
}

u64 copy_take_file(struct timeline *tl, const struct cpu *cpu, const struct dperf_ev_queue *queue)
{
	__autofree u64 *punted = tl->call.punted.count ? table_take(&tl->call.punted, queue->bio) : NULL;

	if (cpu->data != DPERF_DATA_DIRECT || queue->exact_op != DPERF_EXACT_WRITE)
		return 0;
	if (punted)
		return *punted;
	return queue->work == cpu->task->writes_back.work ? cpu->task->writes_back.file_key : 0;
}
