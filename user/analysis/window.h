/* SPDX-License-Identifier: GPL-2.0-only */
/* What is added up for each window: who had its time, and what its workload did. */
#ifndef DPERF_ANALYSIS_WINDOW_H
#define DPERF_ANALYSIS_WINDOW_H

#include "analysis/fit/cost.h"
#include "analysis/stats/coverage.h"

struct window_tally {
	u64 start, end;			/* cut down to the filter's range */
	bool whole;			/* it closed, and the filter leaves its transfers in */
	struct coverage device, issued, outstanding;
	/* In the device, or possibly so. Until some time is in doubt, @device serves for it. */
	struct coverage not_hosts;
	bool has_doubt;
	struct coverage recovery;
	u64 issued_ns;			/* summed over requests, where the coverage is a union */

	/* Of the workload's own requests and calls. */
	u64 bytes, cpu_ns, probe_cpu_ns, read_bytes;
	double interrupts;
	u64 staged_calls, call_cpu_ns;
	u64 inside_ns, outside_ns;	/* the driver's CPU time in its threads, and elsewhere */
	ARRAY(struct observation) sizes[DIRECTION_COUNT];
};

int window_cover_request(struct window_tally *window, const struct request *request);
int window_cover_bio(struct window_tally *window, const struct io *bio);
int window_cover_hung(struct window_tally *window, const struct unfinished *hung);

static inline u64 window_not_hosts_ns(const struct window_tally *window)
{
	return window->has_doubt ? window->not_hosts.retired : window->device.retired;
}

/* Nothing that is yet to come starts before @time. Returns whether that closed the window. */
bool window_retire(struct window_tally *window, u64 time);

#endif /* DPERF_ANALYSIS_WINDOW_H */
