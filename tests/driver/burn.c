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

void kc_burn_calibrate(void)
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
}

void kc_burn(s64 ns)
{
	u64 last;

	if (ns <= 0)
		return;

	/* The first reading costs a lap as well, and half a lap rounds to the nearest. */
	ns -= lap_ns + lap_ns / 2;
	last = ktime_get_ns();
	while (ns > 0) {
		u64 now = ktime_get_ns();

		ns -= now - last < STOLEN_LAPS * lap_ns ? now - last : lap_ns;
		last = now;
	}
}
