// SPDX-License-Identifier: GPL-2.0-only
/* A trace has no repeats of its own, so it is cut into slices that serve as such. */
#include "analysis/collector.h"
#include "system/error.h"

#define TRACE_SLICES 30

static int trace_prepare(struct collector *c)
{
	size_t n = c->meta->windows.count;

	if (!n)
		return 0;
	c->slice_ns = time_since(c->windows[0].start, c->windows[n - 1].end) / TRACE_SLICES ?: 1;
	for (c->result->repeats.count = 0; c->result->repeats.count < TRACE_SLICES;)
		if (!array_add(&c->result->repeats))
			return -ENOMEM;
	return 0;
}

static int trace_finish(struct collector *c, struct result *result)
{
	array_for_each(slice, &result->repeats) {
		slice->repeat = slice - result->repeats.at;
		slice->accounted_ns = slice->measured_ns = slice->soaked_ns = NAN;
		/* Who had the disk is known only for the whole. */
		slice->time = time_split_of(result, c->windows, &slice->cost);
		slice->time.elapsed_ns = c->slice_ns;
		slice->time.raw_disk_ns = slice->time.host_ns = slice->time.idle_ns = NAN;
		slice->time.unattributed_ns = slice->time.recovery_ns = NAN;
	}
	return program_finish(result);
}

static void trace_conclude(FILE *out, const struct result *result)
{
	conclude_breakdown(out, result);
	program_conclude(out, result);
}

const struct analysis_ops trace_analysis = {
	.prepare = trace_prepare,
	.finish = trace_finish,
	.conclude = trace_conclude,
};
