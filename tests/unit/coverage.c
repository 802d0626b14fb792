// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "analysis/stats/coverage.h"

TEST(union_equals_a_painted_line)
{
	for (int seed = 0; seed < 50; seed++) {
		struct coverage coverage = {};
		char painted[12000] = {};
		u64 expected = 0;

		srand48(seed);
		for (u64 horizon = 0; horizon < 10000; horizon += lrand48() % 60) {
			u64 start = horizon + lrand48() % 900, len = lrand48() % (5 + 4 * seed);

			memset(painted + start, 1, len);
			ASSERT_EQ(0, coverage_add(&coverage, start, start + len));
			if (lrand48() % 4 == 0)
				coverage_retire(&coverage, horizon);
		}
		for (size_t i = 0; i < sizeof(painted); i++)
			expected += painted[i];
		EXPECT_EQ(expected, coverage_close(&coverage));
	}
}

TEST(a_stuck_request_costs_neither_memory_nor_accuracy)
{
	const u64 passing = 10 * COVERAGE_MAX_EXTENTS;

	for (int stuck = 0; stuck < 2; stuck++) {
		struct coverage coverage = {};

		for (u64 i = 1; i <= passing; i++)
			ASSERT_EQ(0, coverage_add(&coverage, i * 10, i * 10 + 3));
		EXPECT_GE(COVERAGE_MAX_EXTENTS, coverage.extents.room);
		ASSERT_EQ(0, coverage_add(&coverage, 0, stuck ? passing * 10 : 0));
		EXPECT_EQ(stuck ? passing * 10 + 3 : passing * 3, coverage_close(&coverage));
	}
}

TEST_HARNESS_MAIN
