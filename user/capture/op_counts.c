// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "capture/op_counts.h"

static struct dperf_bucket_finder finder;

static __attribute__((constructor)) void finder_init(void)
{
	dperf_bucket_finder_init(&finder);
}

void buckets_add(struct buckets *buckets, u64 ns)
{
	buckets->within[dperf_bucket_of(&finder, ns)]++;
	buckets->count++;
	buckets->sum_ns += ns;
}

void buckets_merge(struct buckets *into, const struct buckets *from)
{
	for (int i = 0; from->count && i < DPERF_BUCKETS; i++)
		into->within[i] += from->within[i];
	into->count += from->count;
	into->sum_ns += from->sum_ns;
}

double buckets_percentile(const struct buckets *buckets, double fraction)
{
	/* The nudge keeps a product such as 0.07 * 100 from rounding up to the next rank. */
	u64 rank = fmax(ceil(fraction * buckets->count - 1e-6), 1), seen = 0;

	for (int i = 0; i < DPERF_BUCKETS - 1; i++) {
		seen += buckets->within[i];
		if (seen >= rank)
			return finder.bounds[i];
	}
	return NAN;
}

void op_counts_merge(struct op_counts *into, const struct op_counts *from)
{
	into->requests += from->requests;
	into->bytes += from->bytes;
	into->data_bytes += from->data_bytes;
	into->errors += from->errors;
	into->timeouts += from->timeouts;
	into->requeues += from->requeues;
	buckets_merge(&into->latency, &from->latency);
}

void op_counts_add_gain(struct op_counts *into, const struct dperf_op_counts *before,
			const struct dperf_op_counts *now, bool moves_data)
{
	u64 timed = 0;

	for (int i = 0; i < DPERF_BUCKETS; i++) {
		u32 gain = now->buckets[i] - before->buckets[i];

		into->latency.within[i] += gain;
		timed += gain;
	}
	into->latency.count += timed;
	into->latency.sum_ns += now->ns - before->ns;
	into->requests += timed + now->untimed - before->untimed;
	into->bytes += now->bytes - before->bytes;
	into->data_bytes += moves_data ? now->bytes - before->bytes : 0;
	into->errors += now->errors - before->errors;
	into->timeouts += now->timeouts - before->timeouts;
	into->requeues += now->requeues - before->requeues;
}
