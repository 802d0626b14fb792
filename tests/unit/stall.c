// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "analysis/slowest/slowest.h"
#include "support/model.h"

#define DRIVER .submit_ns = 50 * US, .irq_ns = 40 * US

/* The driver takes 90 µs and the disk 20. */
static struct model *quiet(int requests)
{
	struct model *model = model_new(COMMAND_TRACE);

	model_window(model, 0, 0);
	while (requests--)
		MODEL_ADD(model, DRIVER, .device_ns = 20 * US);
	return model;
}

/* One request is stuck for 4 s, and three queue behind it. */
static void stall(struct model *model)
{
	u64 at = model->window->end_ns - model->window->start_ns;

	MODEL_ADD(model, DRIVER, .device_ns = 4 * NSEC_PER_SEC);
	for (u64 i = 1; i <= 3; i++)
		MODEL_ADD(model, DRIVER, .at = at + i, .device_ns = 20 * US,
			  .queue_ns = 4 * NSEC_PER_SEC + i * 110 * US);
}

TEST(one_stall_does_not_reverse_the_verdict)
{
	__model struct model *model = quiet(5000);
	const struct result *result;

	EXPECT_EQ(0, model_analyse(model, NULL)->stall.requests);
	stall(model);
	result = model_analyse(model, NULL);
	EXPECT_STREQ("The driver takes 4.5 times as long as the disk (90.0 µs against 20.0 µs per usual request), most in its submit routine. Apart from those, 4 stalled for up to 4.00 s in the device.",
		     result->conclusion);
	EXPECT_EQ(5000, result->usual.requests);
	EXPECT_NEAR(110 * US, result->usual.total_ns, 0);
	EXPECT_EQ(5000 * 110 * US, result->stall.start - result->epoch);
}

TEST(a_slow_kind_of_request_is_no_stall)
{
	__model struct model *model = quiet(1000);

	for (int i = 0; i < 10; i++)
		MODEL_ADD(model, DRIVER, .op = OP_FLUSH, .device_ns = 50000 * US);
	EXPECT_EQ(0, model_analyse(model, NULL)->stall.requests);
}

TEST(a_stall_is_found_among_ever_slower_requests)
{
	__model struct model *model = quiet(10);

	stall(model);
	for (int i = 0; i < 20000; i++)
		MODEL_ADD(model, DRIVER, .device_ns = 20 * US + i);
	EXPECT_EQ(4, model_analyse(model, NULL)->stall.requests);
}

TEST(the_slowest_begin_with_the_culprit)
{
	__model struct model *model = quiet(100);
	struct selection all;

	stall(model);
	ASSERT_EQ(0, selection_make(&all, &(struct filter) {}, &model->capture.meta));
	for (size_t count = 1; count <= 5; count += 4) {
		__cleanup(slowest_free) struct slowest slowest = {};

		ASSERT_EQ(0, slowest_find_with(&slowest, &model->capture, &all, count, false,
					       model_replay));
		ASSERT_EQ(count, slowest.list.count);
		EXPECT_STREQ("It spent 4.00 s (100%) in the device; 20.1 µs is usual.",
			     slowest.list.at[0].cause.sentence);
		EXPECT_EQ(3, slowest.list.at[0].victims);
		for (size_t i = 1; i < count; i++) {
			EXPECT_EQ(i <= 3, slowest.list.at[i].culprit);
			EXPECT_EQ(0, slowest.list.at[i].victims);
			EXPECT_NEAR(110 * US, slowest.list.at[i].cause.usual_ns, US);
		}
	}
}

TEST(what_was_not_seen_is_neither_zero_nor_the_hosts)
{
	__model struct model *model = quiet(100);
	const struct result *result;

	for (int i = 0; i < 100; i++)
		MODEL_ADD(model, .submit_ns = 50 * US, .unattributed_ns = 60 * US);
	result = model_analyse(model, NULL);
	EXPECT_NEAR(20 * US, result->all.request.stages[STAGE_DEVICE].mean_ns, 0);
	EXPECT_EQ(100, result->all.request.stages[STAGE_DEVICE].count);
	EXPECT_NEAR(100 * 20 * US, result->time.raw_disk_ns, 0);
	EXPECT_NEAR(100 * 60 * US, result->time.unattributed_ns, 0);
	EXPECT_NEAR(100 * (90 + 50) * US, result->time.host_ns, 0);
	EXPECT_TRUE(strstr(result->conclusion, "(90.0 µs against 20.0 µs per request)"));
	EXPECT_TRUE(strstr(result->conclusion, "in the 50% of requests that could be split"));
}

TEST_HARNESS_MAIN
