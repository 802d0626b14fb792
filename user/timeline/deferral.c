// SPDX-License-Identifier: GPL-2.0-only
/* What a context leaves for later: raised softirqs and queued work items. */
#include "timeline/context.h"

/* After a completion, that is the upper layers' business. */
static bool driver_defers(const struct cpu *cpu)
{
	return cpu->top && !cpu->top->work.completions;
}

void deferral_on_raise(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	if (driver_defers(cpu) && event->arg < SOFTIRQS)
		activity_defer(tl, cpu->top, &cpu->softirqs[event->arg], ACTIVITY_SOFTIRQ);
}

void deferral_on_work(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct task *task = task_make_current(tl, cpu, event->body->pair.b);
	struct work *work = table_get_or_add(&tl->works, event->body->pair.a, sizeof(*work));

	if (!ensure(tl, work))
		return;
	work->queued = event->arg == DPERF_QUEUER_PROCESS ? tl->now : 0;
	work->origin = task_origin(tl, task);
	if (event->arg == DPERF_QUEUER_DRIVER && driver_defers(cpu))
		activity_defer(tl, cpu->top, &work->activity, ACTIVITY_WORKER);
}

struct open_activity **deferral_slot(struct timeline *tl, struct cpu *cpu,
				     enum dperf_context context, u32 number)
{
	struct work *work = context == DPERF_CONTEXT_WORK ? table_get(&tl->works, number) : NULL;

	if (context == DPERF_CONTEXT_SOFTIRQ && number < SOFTIRQS)
		return &cpu->softirqs[number];
	return work ? &work->activity : NULL;
}

static bool expire(void *value, void *time)
{
	struct work *work = value;

	if (work->activity || work->queued >= *(const u64 *)time)
		return false;
	free(work);
	return true;
}

void deferrals_expire(struct timeline *tl, u64 time)
{
	table_sweep(&tl->works, expire, &time);
}
