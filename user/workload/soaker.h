/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread of idle priority on each CPU takes whatever time nobody else wants.
 * The work that they fail to get done is what everything else cost, interrupts
 * included, whoever the kernel charges for it.
 */
#ifndef DPERF_WORKLOAD_SOAKER_H
#define DPERF_WORKLOAD_SOAKER_H

#include "capture/meta.h"

struct soakers;

struct soak_mark {
	u64 time, work;
};

int soakers_start(struct soakers **out, enum soak kind);
void soakers_free(struct soakers *soakers);

/* Sleeps a moment, to see how fast they work when left alone. */
int soakers_calibrate(struct soakers *soakers);
struct soak_mark soakers_mark(const struct soakers *soakers);
/* Summed over the CPUs. */
u64 soakers_lost_between(const struct soakers *soakers, struct soak_mark from, struct soak_mark to);

#endif /* DPERF_WORKLOAD_SOAKER_H */
