/* SPDX-License-Identifier: GPL-2.0-only */
/* Measures the points of a sweep: a warm-up, then each repeat over all of them in turn. */
#ifndef DPERF_WORKLOAD_MATRIX_H
#define DPERF_WORKLOAD_MATRIX_H

#include "capture/recorder.h"
#include "workload/target.h"

/* Count or time is that of a point, over all its repeats and threads. The other one is 0. */
struct effort {
	u64 repeats, count, time_ns;
};

/* Refuses what the target, memory or the kernel cannot do. */
int matrix_check(const struct sweep_setup *sweep, const struct target *target);
int matrix_run(const struct sweep_setup *sweep, const struct target *target,
	       const struct effort *effort, struct recorder *recorder);

#endif /* DPERF_WORKLOAD_MATRIX_H */
