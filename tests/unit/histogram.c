// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>
#include <math.h>

#include "analysis/stats/histogram.h"

#define VALUES 20000

static int ascending(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

TEST(percentiles_are_within_one_percent_at_every_scale)
{
	static const unsigned int thousandths[] = { 1, 100, 500, 990, 999, 1000 };
	static u64 values[VALUES];

	srand48(1);
	for (int bits = 2; bits <= 48; bits += 2) {
		struct histogram halves[2] = {}, all = {};
		u64 sum = 0;

		for (size_t i = 0; i < VALUES; i++) {
			values[i] = i % 7 ? exp2(drand48() * bits) : 0;
			sum += values[i];
			ASSERT_EQ(0,
				  histogram_add(&halves[values[i] >> (bits / 2) != 0], values[i]));
		}
		ASSERT_EQ(0, histogram_merge(&all, &halves[1]));
		ASSERT_EQ(0, histogram_merge(&all, &halves[0]));
		qsort(values, VALUES, sizeof(*values), ascending);
		for (size_t i = 0; i < ARRAY_SIZE(thousandths); i++) {
			double exact = values[VALUES / 1000 * thousandths[i] - 1];

			EXPECT_TRUE(fabs(histogram_percentile(&all, thousandths[i] / 1e3) -
					 exact) <= exact / 100);
		}
		EXPECT_EQ(sum, all.sum);
		EXPECT_EQ(0, all.min);
		EXPECT_EQ(values[VALUES - 1], all.max);
		histogram_free(&halves[0]);
		histogram_free(&halves[1]);
		histogram_free(&all);
	}
}

TEST(one_value_is_given_back_exactly)
{
	static const u64 values[] = { 0, 1, 63, 64, 123457, UINT64_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		struct histogram histogram = {};
		struct summary summary;

		ASSERT_EQ(0, histogram_add(&histogram, values[i]));
		ASSERT_EQ(0, histogram_add(&histogram, values[i]));
		summary = histogram_summary(&histogram);
		EXPECT_EQ(values[i], summary.min_ns);
		EXPECT_EQ(values[i], summary.p50_ns);
		EXPECT_EQ(values[i], summary.p999_ns);
		histogram_free(&histogram);
	}
}

TEST(a_freed_histogram_is_empty)
{
	struct histogram histogram = {};

	for (u64 value = 0; value < 10; value++)
		ASSERT_EQ(0, histogram_add(&histogram, value * 1000));
	EXPECT_EQ(4500, histogram_summary(&histogram).mean_ns);
	histogram_free(&histogram);
	EXPECT_TRUE(isnan(histogram_summary(&histogram).mean_ns));
}

TEST_HARNESS_MAIN
