/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * With DPERF_F_LAYERS the function tracer goes beyond the driver. It follows every task whose
 * switches are recorded, which is any that has used a traced disk. Of the tool's threads it
 * follows only those that have enrolled: writing the events must not make more of them.
 */
#ifndef _DPERF_LAYER_H
#define _DPERF_LAYER_H

#include "../context.h"
#include "border.h"

static __always_inline bool dperf_layers_follow_current(void)
{
	return test_bit(current->pid, current->tgid == dperf_disks.shown_for ?
				      dperf_filter.trace_irqs : dperf_filter.trace_sched);
}

/*
 * Whether the present call is traced, whatever function it is of. Another task is followed from
 * the moment it gives way until the switch has turned interrupts on again. One calibrated cost is
 * taken out for every call, so all of these cases take one path.
 */
static __always_inline bool dperf_layers_follow(struct dperf_cpu *cpu, bool irqs_on)
{
	bool is_followed = dperf_layers_follow_current(), must_yield = tif_need_resched();
	bool irqs_off = !irqs_on, in_context = cpu->announced;

	cpu->following = is_followed | (cpu->following & (irqs_off | must_yield));
	return (cpu->following | in_context) & (cpu->announced == cpu->depth);
}

/* Whether a border is called for a file on a traced disk. If so, the task is followed from now on. */
bool dperf_layers_follow_file(enum dperf_border_kind kind, const void *argument);
/* From now on, a worker is followed once it runs an item with this function. */
void dperf_layers_follow_work(const void *work_function);
void dperf_layers_forget_work(void);

#endif /* _DPERF_LAYER_H */
