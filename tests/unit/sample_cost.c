// SPDX-License-Identifier: GPL-2.0-only
#include "capture/sample_cost.h"
#include "kselftest_harness.h"

TEST(calls_that_were_also_preempted_do_not_move_the_line)
{
	struct struck_call calls[90];
	struct sample_cost cost;

	for (int i = 0; i < 90; i++) {
		int frames = 3 + i % 3 * 4;

		calls[i] = (struct struck_call) { frames, i % 7 ? 900 + 60 * frames : 4000000 };
	}
	cost = sample_cost_fit(calls, 90);
	EXPECT_EQ(900 + 60 * 25, sample_cost_ns(&cost, 25));
}

TEST(one_depth_gives_no_slope_and_no_calls_no_cost)
{
	struct struck_call calls[] = { { 5, 1000 }, { 5, 1000 }, { 5, 1000 } };
	struct sample_cost cost = sample_cost_fit(calls, 3);

	EXPECT_EQ(1000, sample_cost_ns(&cost, 25));
	cost = sample_cost_fit(calls, 0);
	EXPECT_EQ(0, sample_cost_ns(&cost, 25));
}

TEST_HARNESS_MAIN
