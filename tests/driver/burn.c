// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spending an exact amount of CPU time. The loop watches the clock, and a lap that takes far
 * longer than usual was interrupted or preempted: it counts as one usual lap.
 */
#include <linux/ktime.h>

#include "knowncost.h"

#define CALIBRATION_LAPS	1000
#define STOLEN_LAPS		5

static u64 lap_ns;

/* Returns false if only the timer tick moves the clock, so that a handler would spin for ever. */
bool kc_burn_calibrate(void)
{
	u64 last = ktime_get_ns();
	int i;

	lap_ns = U64_MAX;
	for (i = 0; i < CALIBRATION_LAPS; i++) {
		u64 now = ktime_get_ns();

		if (now != last)
			lap_ns = min(lap_ns, now - last);
		last = now;
	}
	return lap_ns < TICK_NSEC / 2;
}

/* Returns the time that others took meanwhile. */
u64 kc_burn(s64 ns)
{
	u64 last, stolen_ns = 0;

	if (ns <= 0)
		return 0;

	/* The first reading costs a lap as well, and half a lap rounds to the nearest. */
	ns -= lap_ns + lap_ns / 2;
	last = ktime_get_ns();
	while (ns > 0) {
		u64 lap = ktime_get_ns() - last;

		last += lap;
		if (lap >= STOLEN_LAPS * lap_ns) {
			stolen_ns += lap - lap_ns;
			lap = lap_ns;
		}
		ns -= lap;
	}
	return stolen_ns;
}
