// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hardirq.h>
#include <linux/interrupt.h>

#include "context.h"

static_assert(DPERF_SOFTIRQ_BLOCK == BLOCK_SOFTIRQ);

DEFINE_PER_CPU(struct dperf_cpu, dperf_cpus);

void dperf_context_write_name(struct dperf_cpu *cpu, const struct task_struct *task, u64 time)
{
	struct dperf_name *name = &cpu->names[task->pid & (DPERF_NAMES - 1)];
	struct dperf_ev_task *event = dperf_ring_reserve(&cpu->ring);
	u8 flags = (task->flags & PF_KTHREAD ? DPERF_TASK_KERNEL : 0) |
		   (task->flags & PF_WQ_WORKER ? DPERF_TASK_WORKER : 0);

	memcpy(name->comm, task->comm, sizeof(name->comm));
	event->head = DPERF_HEAD(DPERF_EV_TASK, flags, time);
	event->pid = task->pid;
	event->tgid = task->tgid;
	memcpy(event->comm, name->comm, sizeof(event->comm));
	dperf_ring_commit(&cpu->ring, event, sizeof(*event));
	name->key = cpu->ring.dropping ? 0 : dperf_name_key(task, time);
}

void dperf_context_announce(struct dperf_cpu *cpu)
{
	__dperf_context_announce(cpu);
}

void dperf_context_overflow(struct dperf_cpu *cpu)
{
	WRITE_ONCE(cpu->missed, cpu->missed + cpu->depth);
	cpu->depth = 0;
	cpu->announced = 0;
}

static void note_deferring(void)
{
	if (!READ_ONCE(dperf_filter.deferring))
		WRITE_ONCE(dperf_filter.deferring, true);
}

static void finish_in_task(struct dperf_cpu *cpu, u64 time)
{
	bool drivers_own = dperf_in_dedicated_thread();

	/* No switch to this task was recorded, so say who runs. */
	if (current->pid && !(drivers_own ? dperf_traces_irqs(current) :
					    dperf_traces_sched(current)))
		dperf_context_write_name(cpu, current, time);
	if (current->flags & PF_KTHREAD)
		note_deferring();
	if (drivers_own)
		dperf_trace_irqs(current);
}

/* A request ends in deferred work or in a thread, so such work is traced from now on. */
void dperf_context_finish_elsewhere(struct dperf_cpu *cpu, u64 time)
{
	const struct dperf_frame *frame = dperf_context_top(cpu);

	if (!frame) {
		if (in_task())
			finish_in_task(cpu, time);
	} else if (dperf_frame_context(frame) != DPERF_CONTEXT_SOFTIRQ ||
		   frame->number != BLOCK_SOFTIRQ) {
		note_deferring();
	}
}

/* An interrupt that serves another disk is not all ours, and may not be ours at all. */
void dperf_context_count_foreign(const struct request *rq)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	struct dperf_frame *frame = dperf_context_top(cpu);

	if (frame && frame->foreign < U16_MAX && (!frame->foreign || cpu->foreign != rq))
		frame->foreign++;
	cpu->foreign = rq;
	dperf_cpu_put(flags);
}

void dperf_context_end_copy(struct dperf_cpu *cpu, u64 time)
{
	dperf_write_pair(cpu, DPERF_EV_COPY_END, 0, time, 0, cpu->sectors - 1);
	cpu->sectors = 0;
}
