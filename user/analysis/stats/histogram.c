// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "analysis/stats/histogram.h"
#include "system/error.h"

static u64 bucket_middle(u32 index)
{
	unsigned int shift = index < HISTOGRAM_STEPS ? 0 : index / HISTOGRAM_STEPS - 1;

	return ((u64)(index - shift * HISTOGRAM_STEPS) << shift) + (1ULL << shift) / 2;
}

/* Widens the range, by whole powers of two, until it holds @index. */
static int histogram_reach(struct histogram *histogram, u32 index)
{
	u32 first = index - index % HISTOGRAM_STEPS, end = first + HISTOGRAM_STEPS;
	u64 *buckets;

	if (histogram->buckets) {
		first = min(first, histogram->first);
		end = max(end, histogram->first + histogram->nr_buckets);
		if (end - first == histogram->nr_buckets)
			return 0;
	}
	buckets = calloc(end - first, sizeof(*buckets));
	if (!buckets)
		return error_nomem();
	if (histogram->buckets)
		memcpy(buckets + (histogram->first - first), histogram->buckets,
		       histogram->nr_buckets * sizeof(*buckets));
	free(histogram->buckets);
	histogram->buckets = buckets;
	histogram->first = first;
	histogram->nr_buckets = end - first;
	return 0;
}

int histogram_add_extreme(struct histogram *histogram, u64 value)
{
	if (value && histogram_reach(histogram, histogram_index(value)))
		return -ENOMEM;
	if (value)
		histogram->buckets[histogram_index(value) - histogram->first]++;
	histogram->min = histogram->count++ ? min(histogram->min, value) : value;
	histogram->max = max(histogram->max, value);
	histogram->sum += value;
	return 0;
}

int histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return 0;
	if (from->buckets) {
		int err = histogram_reach(into, from->first) ?:
			  histogram_reach(into, from->first + from->nr_buckets - 1);

		if (err)
			return err;
		for (u32 i = 0; i < from->nr_buckets; i++)
			into->buckets[from->first - into->first + i] += from->buckets[i];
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
