// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "analysis/stats/histogram.h"
#include "system/error.h"

static u64 bucket_middle(u32 index)
{
	const union double_bits middle = { .bits = (2ULL * index + 1) << (HISTOGRAM_SHIFT - 1) };

	return middle.value;
}

static u32 index_of(u64 value)
{
	return histogram_index(min(value, (u64)INT64_MAX));
}

/* Widens the range, by whole powers of two, until it holds the buckets from @low to @high. */
static int histogram_reach(struct histogram *histogram, u32 low, u32 high)
{
	u32 first = histogram->buckets ? histogram->first :
		    histogram->max ? index_of(histogram->max) : low;
	u32 end = first + (histogram->nr_buckets ?: 1);
	u64 *buckets;

	first = min(first, low) & -HISTOGRAM_STEPS;
	end = (max(end - 1, high) | (HISTOGRAM_STEPS - 1)) + 1;
	if (end - first == histogram->nr_buckets)
		return 0;
	buckets = calloc(end - first, sizeof(*buckets));
	if (!buckets)
		return error_nomem();
	if (histogram->buckets)
		memcpy(buckets + (histogram->first - first), histogram->buckets,
		       histogram->nr_buckets * sizeof(*buckets));
	else if (histogram->max)
		buckets[index_of(histogram->max) - first] = 1;
	free(histogram->buckets);
	histogram->buckets = buckets;
	histogram->first = first;
	histogram->nr_buckets = end - first;
	return 0;
}

int histogram_add_extreme(struct histogram *histogram, u64 value)
{
	return histogram_merge(histogram, &(struct histogram) { 1, value, value, value });
}

int histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return 0;
	if (from->buckets || (from->max && into->max)) {
		u32 high = index_of(from->max);
		u32 low = from->buckets ? max(from->first, index_of(from->min)) : high;

		if (histogram_reach(into, low, high))
			return -ENOMEM;
		for (u32 i = low; i <= high; i++)
			into->buckets[i - into->first] +=
				from->buckets ? from->buckets[i - from->first] : 1;
	}
	into->min = into->count ? min(into->min, from->min) : from->min;
	into->max = max(into->max, from->max);
	into->count += from->count;
	into->sum += from->sum;
	return 0;
}

u64 histogram_percentile(const struct histogram *histogram, double fraction)
{
	/* The nudge keeps a product such as 0.07 * 100 from rounding up to the next rank. */
	u64 rank = max(ceil(fraction * histogram->count - 1e-6), 1.0);
	u64 below = histogram->count;

	if (rank >= histogram->count)
		return histogram->max;
	for (u32 i = histogram->nr_buckets; i--;) {
		below -= histogram->buckets[i];
		if (below < rank)
			return min(max(bucket_middle(histogram->first + i), histogram->min),
				   histogram->max);
	}
	return 0;
}

struct summary histogram_summary(const struct histogram *histogram)
{
	if (!histogram->count)
		return (struct summary) { 0, 0, NAN, NAN, NAN, NAN, NAN, NAN };
	return (struct summary) {
		.count = histogram->count,
		.sum_ns = histogram->sum,
		.mean_ns = (double)histogram->sum / histogram->count,
		.min_ns = histogram->min,
		.p50_ns = histogram_percentile(histogram, 0.5),
		.p99_ns = histogram_percentile(histogram, 0.99),
		.p999_ns = histogram_percentile(histogram, 0.999),
		.max_ns = histogram->max,
	};
}

void histogram_free(struct histogram *histogram)
{
	free(histogram->buckets);
	*histogram = (struct histogram) {};
}
