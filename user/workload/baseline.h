/* SPDX-License-Identifier: GPL-2.0-only */
/* What this CPU does with no disk involved. */
#ifndef DPERF_WORKLOAD_BASELINE_H
#define DPERF_WORKLOAD_BASELINE_H

#include "capture/meta.h"

/* The time of one pass of the 1991 CPU test, from at least 200 ms of them. */
u64 baseline_cpu_test(void);
/* Adds a bare system call, and a read of /dev/zero for each size among the points. */
int baseline_measure(struct sweep_setup *sweep);

#endif /* DPERF_WORKLOAD_BASELINE_H */
