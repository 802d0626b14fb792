/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a machine has fast and slow cores, the probes are calibrated on one core of each kind. */
#ifndef DPERF_CAPTURE_CPU_KINDS_H
#define DPERF_CAPTURE_CPU_KINDS_H

#include <sched.h>

#include "capture/meta.h"

struct cpu_kinds {
	unsigned int count;
	unsigned int example[META_MAX_KINDS];	/* an allowed CPU of each */
};

/*
 * Fills in @probe's kind of each CPU, unless all are alike. One whose kind has no CPU
 * among the @allowed is given kind 0.
 */
void cpu_kinds_find(struct cpu_kinds *kinds, const cpu_set_t *allowed, struct probe_setup *probe);

static inline unsigned int probe_kind_of(const struct probe_setup *probe, unsigned int cpu)
{
	unsigned int kind = cpu < sizeof(probe->cpu_kinds) ? probe->cpu_kinds[cpu] - '0' : 0;

	return kind < META_MAX_KINDS ? kind : 0;
}

static inline const struct dperf_cost *probe_costs(const struct probe_setup *probe, unsigned int cpu)
{
	unsigned int kind = probe_kind_of(probe, cpu);

	return kind ? probe->other_kinds[kind - 1].costs : probe->costs;
}

static inline const struct dperf_cost *probe_paused_costs(const struct probe_setup *probe,
							  unsigned int cpu)
{
	unsigned int kind = probe_kind_of(probe, cpu);

	return kind ? probe->other_kinds[kind - 1].paused_costs : probe->paused_costs;
}

#endif /* DPERF_CAPTURE_CPU_KINDS_H */
