/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a sample by NMI costs the code that it strikes. No tracepoint brackets an NMI, so without
 * this its time would stay in driver CPU.
 */
#ifndef DPERF_CAPTURE_SAMPLE_COST_H
#define DPERF_CAPTURE_SAMPLE_COST_H

#include "system/base.h"

/* Much of the cost is that of walking the stack. All 0 if it is not known. */
struct sample_cost {
	double base_ns, frame_ns;
};

/* A system call that was struck by one sample, and by how much that made it longer. */
struct struck_call {
	s64 frames, excess_ns;
};

/* @fd is an event that samples the time and the call chain of the calling thread. */
struct sample_cost sample_cost_measure(int fd);
/* The line that fits @calls, whose order it changes. */
struct sample_cost sample_cost_fit(struct struck_call *calls, size_t count);

static inline u32 sample_cost_ns(const struct sample_cost *cost, u64 frames)
{
	return max(cost->base_ns + cost->frame_ns * frames, 0.0);
}

#endif /* DPERF_CAPTURE_SAMPLE_COST_H */
