// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "cli/duty.h"
#include "support/model.h"

static void round_pass(struct duty *duty, double busy, u64 lost_events)
{
	duty->busy_ns = busy * (duty->round_end - duty->round_start);
	duty_next_round(duty, duty->lost_events + lost_events, duty->round_end);
}

TEST(slices_add_up_to_the_share_and_favour_no_part_of_a_second)
{
	u64 on_ns = 0, early = 0;
	struct duty duty;

	duty_start(&duty, 0.05, 15 * NSEC_PER_SEC, NSEC_PER_SEC);
	EXPECT_TRUE(duty_is_on(&duty, NSEC_PER_SEC));
	for (int i = 0; i < 1000; i++) {
		for (u64 now = duty.round_start; now < duty.round_end;) {
			u64 next = duty_next_change(&duty, now);

			on_ns += duty_is_on(&duty, now) * (next - now);
			now = next;
		}
		early += duty.slice_start % NSEC_PER_SEC < 475 * NSEC_PER_MSEC;
		round_pass(&duty, 0, 0);
	}
	EXPECT_NEAR(50e9, on_ns, 1e4);
	EXPECT_NEAR(500, early, 60);
}

TEST(a_slice_that_was_slept_through_is_still_taken_once)
{
	struct duty duty;

	duty_start(&duty, 0.05, NSEC_PER_SEC, NSEC_PER_SEC);
	EXPECT_FALSE(duty_is_due(&duty, duty.slice_start - 1));
	EXPECT_TRUE(duty_is_due(&duty, duty.slice_end + 1));
	duty_end_slice(&duty);
	EXPECT_FALSE(duty_is_due(&duty, duty.slice_end + 1));
	EXPECT_EQ(duty.round_end, duty_next_change(&duty, duty.slice_end + 1));
}

TEST(it_is_lowered_while_the_analysis_falls_behind_and_comes_back)
{
	struct duty duty;

	duty_start(&duty, 1, NSEC_PER_SEC, 0);
	round_pass(&duty, 0.01, 500);
	EXPECT_NEAR(1, duty.share, 0);
	round_pass(&duty, 0.6, 500);
	round_pass(&duty, 0.95, 0);
	round_pass(&duty, 0.5, 0);
	EXPECT_NEAR(0.25, duty.share, 0);
	for (int i = 0; i < 100; i++)
		round_pass(&duty, 0.1, 0);
	EXPECT_NEAR(1, duty.share, 0);
}

/* The share of a CPU that the analysis has over many rounds, if every @nth slice takes @cpu_ns. */
static double cpu_share(double wanted, u64 cpu_ns, int nth)
{
	struct duty duty;
	u64 spent = 0;

	duty_start(&duty, wanted, NSEC_PER_SEC, 0);
	for (int i = 0; i < 1000; i++) {
		duty.cpu_ns = i % nth ? 0 : cpu_ns;
		spent += duty.cpu_ns;
		round_pass(&duty, 0, 0);
	}
	return (double)spent / duty.round_start;
}

TEST(rests_hold_the_analysis_to_a_fifth_of_the_share)
{
	EXPECT_NEAR(0.004, cpu_share(0.05, 4 * NSEC_PER_MSEC, 1), 1e-5);
	EXPECT_NEAR(0.01, cpu_share(0.05, 30 * NSEC_PER_MSEC, 1), 1e-4);
	EXPECT_NEAR(0.01, cpu_share(0.05, 90 * NSEC_PER_MSEC, 1), 1e-4);
	EXPECT_NEAR(0.04, cpu_share(0.2, 200 * NSEC_PER_MSEC, 1), 1e-4);
	EXPECT_GE(0.01, cpu_share(0.05, 90 * NSEC_PER_MSEC, 2));
	EXPECT_NEAR(0.5, cpu_share(1, 500 * NSEC_PER_MSEC, 1), 1e-4);
}

TEST(a_rest_shortens_no_slice_and_ends_with_the_load)
{
	struct duty duty;

	duty_start(&duty, 0.05, NSEC_PER_SEC, 0);
	duty.cpu_ns = 60 * NSEC_PER_SEC;
	round_pass(&duty, 0, 0);
	EXPECT_EQ(11 * NSEC_PER_SEC, duty.round_end - duty.round_start);
	EXPECT_EQ(50 * NSEC_PER_MSEC, duty.slice_end - duty.slice_start);
	EXPECT_FALSE(duty_is_on(&duty, duty.round_start + 9 * NSEC_PER_SEC));
	round_pass(&duty, 0, 0);
	EXPECT_EQ(NSEC_PER_SEC, duty.round_end - duty.round_start);
}

TEST_HARNESS_MAIN
