/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_CALIBRATE_H
#define _DPERF_CALIBRATE_H

#include "uapi/event.h"

/* Enough to find a length to a twentieth of the clock's tick. */
#define DPERF_CALIBRATION_ROUNDS 128

/* calibrate_mean.c */
void dperf_calibration_dither(unsigned int round);
u32 dperf_calibration_mean(u32 samples[DPERF_CALIBRATION_ROUNDS]);

/* The rings are empty and no disk is shown, before and after. */
int dperf_calibrate(struct dperf_cost costs[DPERF_EV_COUNT],
		    struct dperf_cost paused_costs[DPERF_EV_COUNT]);
/* interrupt_cost.c. It comes before the function tracer, which slows interrupts down. */
void dperf_calibrate_interrupts(struct dperf_cost costs[DPERF_EV_COUNT]);

#endif /* _DPERF_CALIBRATE_H */
