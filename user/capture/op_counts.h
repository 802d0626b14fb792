/* SPDX-License-Identifier: GPL-2.0-only */
/* What watch counts of every request of one disk and operation. No count ever falls. */
#ifndef DPERF_ANALYSIS_OP_COUNTS_H
#define DPERF_ANALYSIS_OP_COUNTS_H

#include "system/base.h"
#include "uapi/counts.h"

/* The module's buckets, whose bounds are exact. */
struct buckets {
	u64 within[DPERF_BUCKETS];	/* that bound, and not the one before */
	u64 count, sum_ns;
};

struct op_counts {
	u64 requests, bytes, data_bytes, errors, timeouts, requeues;
	struct buckets latency;
};

void buckets_add(struct buckets *buckets, u64 ns);
void buckets_merge(struct buckets *into, const struct buckets *from);
/* The least bound that @fraction of all do not exceed; NAN if there is none. */
double buckets_percentile(const struct buckets *buckets, double fraction);

void op_counts_merge(struct op_counts *into, const struct op_counts *from);
/* Adds what the module has counted between two readings. */
void op_counts_add_gain(struct op_counts *into, const struct dperf_op_counts *before,
			const struct dperf_op_counts *now, bool moves_data);

#endif /* DPERF_ANALYSIS_OP_COUNTS_H */
