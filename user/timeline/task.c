// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/task.h"

/* The idle task stands in if memory runs out. */
struct task *task_add(struct timeline *tl, u32 tid)
{
	struct task *task = table_get_or_add(&tl->tasks, tid, sizeof(*task));

	if (!ensure(tl, task))
		return tl->idle;
	task->process.pid = tid;
	task->process.tid = tid;
	return task;
}

void task_on_name(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_task *body = &event->body->task;
	struct task *task = task_make_current(tl, cpu, body->pid);
	struct process *process = &task->process;

	if (task == tl->idle)
		return;
	/* Its exit went unseen, and a process has the kernel thread's pid. */
	if (task->flags & ~event->arg & DPERF_TASK_KERNEL)
		task->role = TASK_OTHER;
	task->flags = event->arg;
	process->pid = body->tgid;
	memset(process->comm, 0, sizeof(process->comm));
	memcpy(process->comm, body->comm, strnlen(body->comm, sizeof(process->comm) - 1));
}

enum origin_kind task_origin_kind(const struct timeline *tl, const struct task *task)
{
	const struct probe_setup *probe = &tl->setup->probe;

	if (!task->process.tid || task->flags & DPERF_TASK_KERNEL)
		return ORIGIN_KERNEL;
	if (task->process.tid == probe->recorder_tid)
		return ORIGIN_CAPTURE;
	if (task->process.pid == probe->pid)
		return setup_has_workload(tl->setup) ? ORIGIN_TOOL : ORIGIN_CAPTURE;
	return ORIGIN_PROCESS;
}

static bool task_free(void *value, void *context)
{
	struct task *task = value;

	array_free(&task->batch);
	free(task);
	return true;
}

static bool expire(void *value, void *context)
{
	const struct task *task = value;

	if (task->seen >= *(const u64 *)context || task->stack || task->in_workload || task->call ||
	    task->role || task->batch.count || task->poll.call)
		return false;
	return task_free(value, NULL);
}

static bool expire_work(void *value, void *time)
{
	struct work *work = value;

	if (work->queued >= *(const u64 *)time)
		return false;
	free(work);
	return true;
}

void works_expire(struct timeline *tl, u64 time)
{
	table_sweep(&tl->works, expire_work, &time);
}

void tasks_expire(struct timeline *tl, u64 time)
{
	for (unsigned int i = 0; i < tl->nr_cpus; i++)
		tl->cpus[i].task->seen = tl->now;
	table_sweep(&tl->tasks, expire, &time);
}

void tasks_free(struct timeline *tl)
{
	table_sweep(&tl->tasks, task_free, NULL);
	table_free(&tl->tasks);
	task_free(tl->idle, NULL);
}
