// SPDX-License-Identifier: GPL-2.0-only
/*
 * All CPU time, by a means that needs no probe. A tickless kernel reads the clock whenever
 * a CPU enters or leaves idle, also for an interrupt. /proc/stat rounds the sums to 10 ms.
 */
#include <linux/kernel_stat.h>
#include <linux/tick.h>

#include "context.h"
#include "cpu_time.h"

struct dperf_cpu_time dperf_cpu_time(void)
{
	struct dperf_cpu_time sum = {};
	int cpu;

	for_each_online_cpu(cpu) {
		u64 idle_us = get_cpu_idle_time_us(cpu, NULL);

		if (idle_us == U64_MAX)
			return (struct dperf_cpu_time) {};
		idle_us += get_cpu_iowait_time_us(cpu, NULL);
		sum.busy_ns += ktime_get_ns() - idle_us * NSEC_PER_USEC;
		sum.drops += READ_ONCE(per_cpu(dperf_cpus, cpu).drops);
		sum.renewals += READ_ONCE(per_cpu(dperf_cpus, cpu).renewals);
	}
	return sum;
}
