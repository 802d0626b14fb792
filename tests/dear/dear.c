// SPDX-License-Identifier: GPL-2.0-only
#include <linux/moduleparam.h>

#include "calibrate.h"

DEFINE_PER_CPU(struct dear_delay, dear_delays);

static int before_ns, after_ns;
static unsigned int slow_cpu, slow_ns;

module_param(before_ns, int, 0644);
MODULE_PARM_DESC(before_ns, "added to the delay before each stamp, once the probes are calibrated");
module_param(after_ns, int, 0644);
MODULE_PARM_DESC(after_ns, "the same after each stamp");
module_param(slow_cpu, uint, 0644);
module_param(slow_ns, uint, 0644);
MODULE_PARM_DESC(slow_ns, "a delay on both sides of each stamp of slow_cpu, also in calibration");

static void set_delays(int before, int after)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		int always = cpu == slow_cpu ? slow_ns : 0;

		per_cpu(dear_delays, cpu) = (struct dear_delay) {
			max(always + before, 0), max(always + after, 0)
		};
	}
}

/* Kbuild has capture.c call this in place of dperf_calibrate(). */
typeof(dperf_calibrate) dear_calibrate;

int dear_calibrate(struct dperf_cost costs[DPERF_EV_COUNT],
		   struct dperf_cost paused_costs[DPERF_EV_COUNT])
{
	int err;

	set_delays(0, 0);
	err = dperf_calibrate(costs, paused_costs);
	set_delays(before_ns, after_ns);
	return err;
}
