// SPDX-License-Identifier: GPL-2.0-only
/* Tasks that sleep and wake, and the work items that drivers run. */
#include <linux/workqueue.h>

#include "boundary.h"
#include "call/call.h"
#include "probes.h"

/* Waiting for what is a spinlock on other kernels is not a sleep. */
static __always_inline enum dperf_switch switch_reason(bool preempt, unsigned int state)
{
	if (preempt || state == TASK_RUNNING || state & TASK_RTLOCK_WAIT)
		return DPERF_SWITCH_PREEMPTED;
	return state & TASK_DEAD ? DPERF_SWITCH_EXITS : DPERF_SWITCH_SLEEPS;
}

/*
 * Frames belong to a task, and a submit routine or a worker can be switched
 * out, as can a softirq on PREEMPT_RT. User space keeps them for the task. Here
 * it is enough to remember that there were some.
 */
static noinline void save_frames(struct dperf_cpu *cpu, const struct task_struct *task)
{
	dperf_trace_irqs(task);
	if (task->pid)
		set_bit(task->pid, dperf_filter.switched_out);
	cpu->depth = 0;
	cpu->announced = 0;
}

static noinline void restore_frames(struct dperf_cpu *cpu, const struct task_struct *task, u64 now)
{
	clear_bit(task->pid, dperf_filter.switched_out);
	dperf_context_push(cpu, DPERF_CONTEXT_RESUMED, 0, now);
	cpu->announced = cpu->depth;
}

static noinline void write_switch(bool preempt, struct task_struct *prev, struct task_struct *next,
				  unsigned int state)
{
	struct dperf_cpu *cpu = dperf_this_cpu();
	u64 now = dperf_stamp(cpu);

	if (unlikely(cpu->sectors))
		dperf_context_end_copy(cpu, now);
	dperf_write_pair(cpu, DPERF_EV_SWITCH, switch_reason(preempt, state), now, prev->pid,
			 next->pid);
	if (unlikely(cpu->depth))
		save_frames(cpu, prev);
	if (unlikely(state & TASK_DEAD))
		dperf_filter_forget(prev);
	if (dperf_traces_irqs(next)) {
		dperf_context_name(cpu, next, now);
		if (unlikely(test_bit(next->pid, dperf_filter.switched_out)))
			restore_frames(cpu, next, now);
	}
	dperf_cpu_settle(cpu);
}

/* Neither task is in any frame. */
static __always_inline bool try_switch(struct dperf_cpu *cpu, bool preempt,
				       const struct task_struct *prev,
				       const struct task_struct *next, unsigned int state)
{
	u64 now;

	if (unlikely(state & TASK_DEAD) || !dperf_try_stamp(cpu, sizeof(struct dperf_ev_pair), &now))
		return false;
	if (dperf_traces_irqs(next) && (test_bit(next->pid, dperf_filter.switched_out) ||
					!dperf_context_has_named(cpu, next, now)))
		return false;
	dperf_write_fast(cpu, struct dperf_ev_pair,
			 DPERF_HEAD(DPERF_EV_SWITCH, switch_reason(preempt, state), now), prev->pid,
			 next->pid);
	return true;
}

static noinline void note_switch(struct dperf_cpu *cpu, bool preempt, struct task_struct *prev,
				 struct task_struct *next, unsigned int state)
{
	if (!try_switch(cpu, preempt, prev, next, state))
		write_switch(preempt, prev, next, state);
}

static __always_inline void on_switch(bool preempt, struct task_struct *prev,
				      struct task_struct *next, unsigned int state)
{
	if (unlikely(__this_cpu_read(dperf_cpus.depth)))
		write_switch(preempt, prev, next, state);
	else if (dperf_traces_sched(prev) || dperf_traces_sched(next))
		note_switch(dperf_this_cpu(), preempt, prev, next, state);
}

static noinline void switch_with_calls(bool preempt, struct task_struct *prev,
				       struct task_struct *next, unsigned int state)
{
	dperf_call_switch_out(prev, switch_reason(preempt, state) == DPERF_SWITCH_SLEEPS, state);
	on_switch(preempt, prev, next, state);
}

/* Interrupts are off. */
void dperf_on_sched_switch(void *data, bool preempt, struct task_struct *prev,
			   struct task_struct *next, unsigned int state)
{
	if (dperf_context_exits_in_pause())
		return;
	if (unlikely(dperf_filter.calls))
		switch_with_calls(preempt, prev, next, state);
	else
		on_switch(preempt, prev, next, state);
}

/*
 * Before the first completion nothing says which thread is the driver's. So any
 * is traced that a submit routine or an interrupt wakes, but for the core kernel's.
 */
static noinline void guess_drivers_thread(const struct task_struct *task)
{
	unsigned long flags;
	const struct dperf_frame *frame = dperf_context_top(dperf_cpu_get(flags));
	bool by_driver = frame ? dperf_frame_context(frame) != DPERF_CONTEXT_TIMER &&
				 !(frame->flags & DPERF_FRAME_FINISHED) :
				 in_task() && dperf_in_dedicated_thread() &&
				 dperf_traces_irqs(current);

	dperf_cpu_put(flags);
	if (!by_driver || (task->flags & (PF_KTHREAD | PF_WQ_WORKER)) != PF_KTHREAD ||
	    str_has_prefix(task->comm, "ksoftirqd/") || str_has_prefix(task->comm, "ktimers/") ||
	    str_has_prefix(task->comm, "rcu"))
		return;
	set_bit(task->pid, dperf_filter.drivers);
	dperf_trace_irqs(task);
}

static noinline u32 describe_drivers_wake(struct dperf_cpu *cpu)
{
	struct dperf_frame *frame = dperf_context_top(cpu);

	if (frame)
		frame->flags |= DPERF_FRAME_OURS;
	dperf_context_note_packet(frame);
	return DPERF_WAKE_DRIVER;
}

static __always_inline u32 wake_kind(const struct task_struct *task)
{
	return READ_ONCE(task->__state) & (TASK_INTERRUPTIBLE | TASK_NOLOAD) ? DPERF_WAKE_IDLE :
									       DPERF_WAKE_BLOCKED;
}

/*
 * The way back from an interrupt may wake ksoftirqd or a handler's thread. Where that takes
 * time from code that starts the disk or polls it, user space needs to know, to find the
 * doorbell or the poll's first look. A driver's thread has no frame.
 */
static bool any_wake_counts(struct dperf_cpu *cpu)
{
	const struct dperf_frame *frame = dperf_context_top(cpu);

	if (!frame)
		return dperf_is_drivers_thread(current);
	return cpu->announced == cpu->depth &&
	       (frame->context == DPERF_CONTEXT_SUBMIT || frame->context == DPERF_CONTEXT_WORK ||
		frame->context == DPERF_CONTEXT_POLL || frame->context == DPERF_CONTEXT_RESUMED);
}

static noinline void write_wake(struct task_struct *task)
{
	struct dperf_cpu *cpu;
	unsigned long flags;
	u32 kind;
	u64 now;

	if (!dperf_traces_sched(task) && dperf_filter_is_learning())
		guess_drivers_thread(task);
	if (dperf_filter.calls)
		dperf_call_wake(task);
	cpu = dperf_cpu_get(flags);
	if (!dperf_traces_sched(task) && !any_wake_counts(cpu)) {
		dperf_cpu_put(flags);
		return;
	}
	now = dperf_stamp(cpu);
	kind = wake_kind(task);
	if (unlikely(test_bit(task->pid, dperf_filter.drivers)))
		kind |= describe_drivers_wake(cpu);
	dperf_write_pair(cpu, DPERF_EV_WAKE, unlikely(dperf_filter.calls) ? dperf_waker() : 0, now,
			 task->pid, kind);
	dperf_cpu_put(flags);
}

void dperf_on_sched_waking(void *data, struct task_struct *task)
{
	if (dperf_is_paused())
		return;
	if (!dperf_traces_sched(task)) {
		if (unlikely(dperf_filter_is_learning() || this_cpu_read(dperf_cpus.announced) ||
			     dperf_is_drivers_thread(current) || dperf_filter.calls))
			write_wake(task);
	} else if (unlikely(dperf_filter.calls || test_bit(task->pid, dperf_filter.drivers)) ||
		   !dperf_try(dperf_try_pair, DPERF_EV_WAKE, 0, task->pid, wake_kind(task))) {
		write_wake(task);
	}
}

static bool queued_by_driver(struct dperf_cpu *cpu, const struct dperf_frame *frame,
			     const struct work_struct *work)
{
	/* A driver's thread has no frame. */
	if (!frame)
		return dperf_in_drivers_thread();
	if (dperf_filter_knows(dperf_id(work->func)))
		return true;
	if (frame->flags & DPERF_FRAME_FINISHED)
		return false;

	switch (dperf_frame_context(frame)) {
	case DPERF_CONTEXT_IRQ:
		return cpu->announced == cpu->depth || READ_ONCE(dperf_filter.deferring);
	case DPERF_CONTEXT_SUBMIT:
	case DPERF_CONTEXT_RESUMED:
		return true;
	default:
		return false;
	}
}

/*
 * A file system may leave a process's bios to a worker. What is queued inside
 * submit_bio(), or by a plug on the way to sleep, is the block layer's own
 * work, for whichever disk, and its bios have been seen if they are ours.
 */
static bool queued_by_process(void)
{
	return in_task() && !(current->flags & PF_KTHREAD) && !current->bio_list &&
	       task_is_running(current);
}

static noinline void write_work(const struct work_struct *work)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	struct dperf_frame *frame = dperf_context_top(cpu);
	bool driver = queued_by_driver(cpu, frame, work);

	if (dperf_filter.calls)
		dperf_waker_note_work(work);
	if (driver || (!frame && queued_by_process())) {
		u64 now = dperf_stamp(cpu);

		if (!driver) {
			dperf_context_name(cpu, current, now);
		} else {
			dperf_filter_learn(dperf_id(work->func));
			dperf_context_note_packet(frame);
			if (frame)
				frame->flags |= DPERF_FRAME_OURS;
		}
		dperf_write_pair(cpu, DPERF_EV_WORK,
				 driver ? DPERF_QUEUER_DRIVER : DPERF_QUEUER_PROCESS, now,
				 dperf_id(work), current->pid);
	}
	dperf_cpu_put(flags);
}

void dperf_on_workqueue_queue_work(void *data, int target, struct pool_workqueue *pwq,
				   struct work_struct *work)
{
	if (dperf_is_paused())
		return;
	if (this_cpu_read(dperf_cpus.depth) || current->flags & PF_KTHREAD || queued_by_process())
		write_work(work);
}

void dperf_on_workqueue_execute_start(void *data, struct work_struct *work)
{
	if (dperf_is_paused())
		return;
	if (dperf_filter_knows(dperf_id(work->func)))
		dperf_context_enter(DPERF_CONTEXT_WORK, dperf_id(work), true);
}

/* The work item may have freed itself. */
void dperf_on_workqueue_execute_end(void *data, struct work_struct *work, work_func_t func)
{
	if (dperf_context_exits_in_pause())
		return;
	/* It has finished a request, though its start was not recorded. The next one's will be. */
	if (unlikely(dperf_is_drivers_thread(current))) {
		clear_bit(current->pid, dperf_filter.drivers);
		dperf_filter_learn(dperf_id(func));
	}
	if (dperf_filter_knows(dperf_id(func)))
		dperf_context_exit(DPERF_CONTEXT_WORK, NULL, NULL);
}
