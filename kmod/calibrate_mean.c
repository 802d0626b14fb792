// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timing something with a clock whose tick may be longer. Many Arm boards' ticks every
 * 52 ns, so a probe of 10 ns is timed as 0 in four rounds out of five, and as 52 in the
 * fifth. The mean is right if the rounds begin anywhere within a tick, and if that fifth
 * round is not taken for an outlier.
 */
#include <linux/hash.h>
#include <linux/sort.h>

#include "calibrate.h"
#include "clock.h"

#define ROUNDS		DPERF_CALIBRATION_ROUNDS
#define DITHER_BITS	8

/* Rounds of equal length could all begin at the same point of a tick. */
void dperf_calibration_dither(unsigned int round)
{
	for (unsigned int spins = hash_32(round, DITHER_BITS); spins; spins--)
		barrier();
}

static int compare_samples(const void *a, const void *b)
{
	u32 x = *(const u32 *)a, y = *(const u32 *)b;

	return (x > y) - (x < y);
}

/* The mean of the middle half, and of all that is no more than a tick away from it. */
u32 dperf_calibration_mean(u32 samples[ROUNDS])
{
	s64 margin = dperf_clock_tick_ns() * 3LL / 2;
	unsigned int count = 0;
	u64 sum = 0;

	sort(samples, ROUNDS, sizeof(*samples), compare_samples, NULL);
	for (unsigned int i = 0; i < ROUNDS; i++) {
		if (samples[i] < samples[ROUNDS / 4] - margin ||
		    samples[i] > samples[ROUNDS * 3 / 4 - 1] + margin)
			continue;
		sum += samples[i];
		count++;
	}
	return (sum + count / 2) / count;
}
