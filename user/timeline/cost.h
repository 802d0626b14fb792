/* SPDX-License-Identifier: GPL-2.0-only */
/* The CPU time and the interrupts that a driver spent on a request, or on many. */
#ifndef DPERF_TIMELINE_COST_H
#define DPERF_TIMELINE_COST_H

#include "timeline/stage.h"

struct driver_cost {
	u64 cpu_ns;		/* less the probes' */
	u64 irq_ns, poll_ns, copy_ns, after_completion_ns;	/* parts of cpu_ns, which overlap */
	u64 own_ns[REQUEST_STAGE_COUNT];	/* driver_cost_own_ns(), by where it was spent */
	u64 probe_ns;		/* what was taken out of cpu_ns */
	double interrupts;	/* one that serves n requests counts 1/n for each */
	double bounces;		/* segments that swiotlb copied */
	double submits;		/* calls of queue_rq or queue_rqs, likewise */
};

static inline void driver_cost_add(struct driver_cost *sum, const struct driver_cost *cost)
{
	sum->cpu_ns += cost->cpu_ns;
	sum->irq_ns += cost->irq_ns;
	sum->poll_ns += cost->poll_ns;
	sum->copy_ns += cost->copy_ns;
	sum->after_completion_ns += cost->after_completion_ns;
	sum->probe_ns += cost->probe_ns;
	sum->interrupts += cost->interrupts;
	sum->bounces += cost->bounces;
	sum->submits += cost->submits;
#pragma GCC unroll 32
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		sum->own_ns[stage] += cost->own_ns[stage];
}

/* What follows a completion is the upper layers' callbacks and the wake-up, not the driver. */
static inline u64 driver_cost_own_ns(const struct driver_cost *cost)
{
	return time_since(cost->after_completion_ns, cost->cpu_ns);
}

#endif /* DPERF_TIMELINE_COST_H */
