// SPDX-License-Identifier: GPL-2.0-only
#include <linux/random.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "filter.h"

#define MAP_LONGS BITS_TO_LONGS(PID_MAX_LIMIT)

struct dperf_filter dperf_filter __read_mostly;

int dperf_filter_alloc(bool full)
{
	dperf_filter.full = full;
	dperf_filter.key_add = get_random_u32();
	dperf_filter.key_mul = get_random_u32() | 1;

	dperf_filter.trace_sched = vcalloc((full ? 4 : 1) * MAP_LONGS, sizeof(long));
	if (!dperf_filter.trace_sched)
		return -ENOMEM;
	if (!full)
		return 0;
	dperf_filter.trace_irqs = dperf_filter.trace_sched + MAP_LONGS;
	dperf_filter.switched_out = dperf_filter.trace_irqs + MAP_LONGS;
	dperf_filter.drivers = dperf_filter.switched_out + MAP_LONGS;
	return 0;
}

/* Its pid may be given to any other task next. */
void dperf_filter_forget(const struct task_struct *task)
{
	clear_bit(task->pid, dperf_filter.trace_sched);
	clear_bit(task->pid, dperf_filter.trace_irqs);
	clear_bit(task->pid, dperf_filter.drivers);
}

/* Forgets what the probes learnt during calibration, which ran in the current task. */
void dperf_filter_reset(void)
{
	dperf_filter.deferring = false;
	atomic_set(&dperf_filter.learning, 0);
	bitmap_zero(dperf_filter.known, 1 << DPERF_KNOWN_SHIFT);
	if (dperf_filter.full)
		dperf_filter_forget(current);
}

void dperf_filter_free(void)
{
	vfree(dperf_filter.trace_sched);
	memset(&dperf_filter, 0, sizeof(dperf_filter));
}
