// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hardirq.h>
#include <linux/interrupt.h>

#include "fast.h"

static_assert(DPERF_SOFTIRQ_HI == HI_SOFTIRQ);
static_assert(DPERF_SOFTIRQ_NET_RX == NET_RX_SOFTIRQ);
static_assert(DPERF_SOFTIRQ_BLOCK == BLOCK_SOFTIRQ);
static_assert(DPERF_SOFTIRQ_TASKLET == TASKLET_SOFTIRQ);

DEFINE_PER_CPU(struct dperf_cpu, dperf_cpus);

void dperf_context_write_name(struct dperf_cpu *cpu, const struct task_struct *task, u64 time)
{
	unsigned int set = task->pid & (DPERF_NAME_SETS - 1);
	struct dperf_name *name = &cpu->names[0][set];
	struct dperf_ev_task *event = dperf_ring_reserve(&cpu->ring);
	u8 flags = (task->flags & PF_KTHREAD ? DPERF_TASK_KERNEL : 0) |
		   (task->flags & PF_WQ_WORKER ? DPERF_TASK_WORKER : 0) |
		   (dperf_is_drivers_thread(task) ? DPERF_TASK_DRIVER : 0);

	cpu->names[1][set] = *name;
	memcpy(name->comm, task->comm, sizeof(name->comm));
	event->head = DPERF_HEAD(DPERF_EV_TASK, flags, time);
	event->pid = task->pid;
	event->tgid = task->tgid;
	memcpy(event->comm, name->comm, sizeof(event->comm));
	dperf_ring_commit(&cpu->ring, event, sizeof(*event));
	name->key = cpu->ring.dropping ? 0 : dperf_name_key(task, time);
}

void dperf_context_write_handler(struct dperf_cpu *cpu, const struct irqaction *action, u64 time)
{
	struct dperf_ev_handler *event = dperf_ring_reserve(&cpu->ring);
	u32 id = dperf_id(action);

	event->head = DPERF_HEAD(DPERF_EV_HANDLER, 0, time);
	event->id = id;
	event->irq = action->irq;
	strscpy_pad(event->name, action->name ?: "", sizeof(event->name));
	dperf_ring_commit(&cpu->ring, event, sizeof(*event));
	*dperf_named_handler(cpu, id) = cpu->ring.dropping ? 0 : dperf_handler_key(id, time);
}

static noinline void write_event(u8 type, u8 arg, u32 a, u32 b)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 now = dperf_stamp(cpu);

	dperf_write_pair(cpu, type, arg, now, a, b);
	dperf_cpu_put(flags);
}

void dperf_write_event(u8 type, u8 arg, u32 a, u32 b)
{
	if (!dperf_try(dperf_try_pair, type, arg, a, b))
		write_event(type, arg, a, b);
}

void dperf_context_forget_frames(void)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);

	cpu->depth = 0;
	cpu->announced = 0;
	cpu->sectors = 0;
	dperf_cpu_put(flags);
}

/* A probe that began before the pause may still run. None of these fields is an index. */
void dperf_contexts_reset(void)
{
	int id;

	for_each_possible_cpu(id) {
		struct dperf_cpu *cpu = per_cpu_ptr(&dperf_cpus, id);

		WRITE_ONCE(cpu->raised, 0);
		WRITE_ONCE(cpu->brief_bio, NULL);
		WRITE_ONCE(cpu->empty_polls.count, 0);
		WRITE_ONCE(cpu->empty_polls.ns, 0);
	}
	if (!dperf_filter.full)
		return;
	for_each_set_bit(id, dperf_filter.switched_out, PID_MAX_LIMIT)
		clear_bit(id, dperf_filter.switched_out);
}

void dperf_context_announce(struct dperf_cpu *cpu)
{
	while (cpu->announced < cpu->depth) {
		const struct dperf_frame *frame = &cpu->frames[cpu->announced++];

		if (current->pid)
			dperf_context_name(cpu, current, frame->time);
		dperf_write_pair(cpu, DPERF_EV_ENTER, frame->context, frame->time, current->pid,
				 frame->number);
	}
}

/* That takes a probe off its fast path. The event is there only for what this costs. */
void dperf_context_announce_late(struct dperf_cpu *cpu)
{
	dperf_context_announce(cpu);
	dperf_write_bare(cpu, DPERF_EV_LATE, 0, cpu->frames[cpu->depth - 1].time);
}

static __always_inline bool try_announce(struct dperf_cpu *cpu)
{
	const struct dperf_frame *frame = cpu->frames;
	size_t bytes = sizeof(struct dperf_ev_pair) + sizeof(struct dperf_ev_bare);

	if (cpu->depth != 1 || cpu->announced || cpu->sectors ||
	    !dperf_ring_fits(&cpu->ring, bytes) ||
	    (current->pid && !dperf_context_has_named(cpu, current, frame->time)))
		return false;
	dperf_write_fast(cpu, struct dperf_ev_pair,
			 DPERF_HEAD(DPERF_EV_ENTER, frame->context, frame->time), current->pid,
			 frame->number);
	dperf_write_fast(cpu, struct dperf_ev_bare, DPERF_HEAD(DPERF_EV_LATE, 0, frame->time));
	cpu->announced = 1;
	cpu->clock.fast_span = cpu->clock.span;
	return true;
}

bool dperf_context_try_announce(void)
{
	return dperf_try(try_announce);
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

/* @frame, which may be NULL, finishes a request or sets a driver's thread or work item going. */
void dperf_context_note_packet(const struct dperf_frame *frame)
{
	if (frame && frame->context == DPERF_CONTEXT_SOFTIRQ && frame->number == NET_RX_SOFTIRQ &&
	    !READ_ONCE(dperf_filter.networked))
		WRITE_ONCE(dperf_filter.networked, true);
}

static void finish_in_task(struct dperf_cpu *cpu, u64 time, bool by_driver)
{
	bool is_new = by_driver && !dperf_is_drivers_thread(current);

	if (is_new) {
		set_bit(current->pid, dperf_filter.drivers);
		dperf_trace_irqs(current);
	}
	if (by_driver)
		note_deferring();
	/* Unless the switch to this task was recorded, say who runs. */
	if (is_new || !dperf_traces_sched(current))
		dperf_context_write_name(cpu, current, time);
}

/* A request ends in deferred work or in a thread, so such work is traced from now on. */
void dperf_context_finish_elsewhere(struct dperf_cpu *cpu, u64 time, bool by_driver)
{
	const struct dperf_frame *frame = dperf_context_top(cpu);

	if (!frame) {
		if (in_task() && current->pid)
			finish_in_task(cpu, time, by_driver);
	} else if (frame->context != DPERF_CONTEXT_POLL && !dperf_frame_is_block_softirq(frame)) {
		dperf_context_note_packet(frame);
		note_deferring();
	}
}

void dperf_context_end_copy(struct dperf_cpu *cpu, u64 time)
{
	dperf_write_pair(cpu, DPERF_EV_COPY_END, 0, time, 0, cpu->sectors - 1);
	cpu->sectors = 0;
}
