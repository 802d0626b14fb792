/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which tasks, interrupts and work items have to do with the traced disks.
 * The probes learn it as they go. Bits are set without a lock, and stay until
 * their task exits. One too many costs some events that user space then ignores.
 */
#ifndef _DPERF_FILTER_H
#define _DPERF_FILTER_H

#include <linux/bitops.h>
#include <linux/sched.h>

#define DPERF_KNOWN_SHIFT 13

struct dperf_filter {
	bool full;
	bool functions;		/* the function tracer is on */
	bool layers;		/* so are the borders between layers */
	bool calls;		/* so are the probes on other programs' calls */
	/* A driver finishes requests in a tasklet or thread, so interrupts that defer count. */
	bool deferring;
	/* Packets bring a disk's replies, so the interrupts that raise NET_RX count. */
	bool networked;
	/* Hardware queues that await their first completion. Until then any interrupt may count. */
	atomic_t learning;
	u32 key_add, key_mul;
	/* By pid. Light detail has only the first, which there says that a task has had a bio. */
	unsigned long *trace_sched;	/* its switches and wake-ups are recorded */
	unsigned long *trace_irqs;	/* so is every interrupt and softirq that strikes it */
	unsigned long *switched_out;	/* it left its CPU inside a submit routine or work item */
	unsigned long *drivers;		/* it finishes requests, outside any such context */
	/* By id: interrupt handlers and work functions. */
	DECLARE_BITMAP(known, 1 << DPERF_KNOWN_SHIFT);
};

extern struct dperf_filter dperf_filter;

int dperf_filter_alloc(bool full);
void dperf_filter_reset(void);
void dperf_filter_forget(const struct task_struct *task);
void dperf_filter_free(void);

/*
 * A secret offset hides the address, and the odd factor spreads the result.
 * Both are one-to-one, so only objects a multiple of 32 GiB apart share an id.
 */
static __always_inline u32 dperf_id(const void *object)
{
	return ((u32)((unsigned long)object >> 3) + dperf_filter.key_add) * dperf_filter.key_mul;
}

/* Looks first, so that the line stays shared between CPUs. */
static __always_inline void dperf_filter_set(unsigned long nr, unsigned long *map)
{
	if (unlikely(!test_bit(nr, map)))
		set_bit(nr, map);
}

static __always_inline bool dperf_filter_knows(u32 id)
{
	return test_bit(id >> (32 - DPERF_KNOWN_SHIFT), dperf_filter.known);
}

static __always_inline void dperf_filter_learn(u32 id)
{
	dperf_filter_set(id >> (32 - DPERF_KNOWN_SHIFT), dperf_filter.known);
}

static __always_inline bool dperf_filter_is_learning(void)
{
	return atomic_read(&dperf_filter.learning) > 0;
}

static __always_inline bool dperf_traces_sched(const struct task_struct *task)
{
	return test_bit(task->pid, dperf_filter.trace_sched);
}

static __always_inline bool dperf_traces_irqs(const struct task_struct *task)
{
	return test_bit(task->pid, dperf_filter.trace_irqs);
}

static __always_inline bool dperf_is_drivers_thread(const struct task_struct *task)
{
	return dperf_filter.full && test_bit(task->pid, dperf_filter.drivers);
}

static __always_inline void dperf_trace_sched(const struct task_struct *task)
{
	if (task->pid)
		dperf_filter_set(task->pid, dperf_filter.trace_sched);
}

static inline void dperf_trace_irqs(const struct task_struct *task)
{
	dperf_trace_sched(task);
	if (task->pid)
		dperf_filter_set(task->pid, dperf_filter.trace_irqs);
}

#endif /* _DPERF_FILTER_H */
