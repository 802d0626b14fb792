/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A distribution of times. Each power of two has 64 buckets, so the middle of
 * one is within 0.8% of all that it holds. Only the range in use takes memory.
 * All zeroes is an empty one.
 */
#ifndef DPERF_ANALYSIS_STATS_HISTOGRAM_H
#define DPERF_ANALYSIS_STATS_HISTOGRAM_H

#include <float.h>

#include "system/base.h"

#define HISTOGRAM_STEP_BITS	6
#define HISTOGRAM_STEPS		(1U << HISTOGRAM_STEP_BITS)

struct histogram {
	u64 count, sum, min, max;
	u32 first, nr_buckets;
	/* Zeroes are in none of them. While only one value is not zero, there are none. */
	u64 *buckets;
};

/* STAT in the JSON. With a count of 0, the doubles are NAN. */
struct summary {
	u64 count, sum_ns;
	double mean_ns, min_ns, p50_ns, p99_ns, p999_ns, max_ns;
};

/* A bucket's index is the exponent of the value as a double, and the top of its mantissa. */
#define HISTOGRAM_SHIFT (DBL_MANT_DIG - 1 - HISTOGRAM_STEP_BITS)

union double_bits {
	double value;
	u64 bits;
};

static inline u32 histogram_index(s64 value)
{
	const union double_bits real = { .value = value };

	return real.bits >> HISTOGRAM_SHIFT;
}

/* For a value that is zero, or outside the range so far. */
int histogram_add_extreme(struct histogram *histogram, u64 value);

static inline int histogram_add(struct histogram *histogram, u64 value)
{
	u32 bucket = histogram_index(value) - histogram->first;

	if (__builtin_expect(!value || value < histogram->min || value > histogram->max ||
			     bucket >= histogram->nr_buckets, 0))
		return histogram_add_extreme(histogram, value);
	histogram->buckets[bucket]++;
	histogram->sum += value;
	histogram->count++;
	return 0;
}

/* A view of it with as many zeroes as bring it to @count. It shares the buckets. */
static inline struct histogram histogram_padded(const struct histogram *histogram, u64 count)
{
	struct histogram padded = *histogram;

	padded.min = padded.count < count ? 0 : padded.min;
	padded.count = count;
	return padded;
}

int histogram_merge(struct histogram *into, const struct histogram *from);
/* The least value that @fraction of all do not exceed. */
u64 histogram_percentile(const struct histogram *histogram, double fraction);
struct summary histogram_summary(const struct histogram *histogram);
/* It is empty afterwards, and can be used again. */
void histogram_free(struct histogram *histogram);

#endif /* DPERF_ANALYSIS_STATS_HISTOGRAM_H */
