/* SPDX-License-Identifier: GPL-2.0-only */
/* CPU time as the kernel accounts it. */
#ifndef DPERF_WORKLOAD_USAGE_H
#define DPERF_WORKLOAD_USAGE_H

#include <sys/resource.h>

#include "system/base.h"

struct cpu_usage {
	u64 user_ns, system_ns;
};

static inline u64 thread_cpu_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline struct cpu_usage cpu_usage_of(const struct rusage *usage)
{
	return (struct cpu_usage){
		usage->ru_utime.tv_sec * NSEC_PER_SEC + usage->ru_utime.tv_usec * NSEC_PER_USEC,
		usage->ru_stime.tv_sec * NSEC_PER_SEC + usage->ru_stime.tv_usec * NSEC_PER_USEC,
	};
}

static inline struct cpu_usage thread_usage(void)
{
	struct rusage usage;

	/* RUSAGE_THREAD lags by up to a tick, unless this clock has just been read. */
	thread_cpu_now();
	getrusage(RUSAGE_THREAD, &usage);
	return cpu_usage_of(&usage);
}

#endif /* DPERF_WORKLOAD_USAGE_H */
