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

	stall(model);
	for (size_t count = 1; count <= 5; count += 4) {
		__cleanup(slowest_free) struct slowest slowest = {};

		ASSERT_EQ(0, model_slowest(&slowest, &model->capture, count, model_replay));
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

TEST(a_stall_is_one_incident_with_its_victims)
{
	__model struct model *model = quiet(100);
	const struct incidents *incidents;

	MODEL_ADD(model, DRIVER, .device_ns = 5000 * US);
	MODEL_ADD(model, DRIVER, .device_ns = 20 * US);
	stall(model);
	incidents = &model_analyse(model, NULL)->incidents;
	ASSERT_EQ(1, incidents->list.count);
	EXPECT_STREQ("4 requests on sda stalled for 4.00 s in the device",
		     incident_describe(incidents->list.at, model->setup).text);
}

TEST(a_time_out_is_neither_the_disks_nor_the_hosts_nor_a_stall)
{
	__model struct model *model = quiet(100);
	u64 start = model->window->end_ns;
	const struct result *result;

	MODEL_ADD(model, DRIVER, .recovery_ns = 3 * NSEC_PER_SEC);
	MODEL_ADD(model, DRIVER, .at = start - model->window->start_ns + 1, .device_ns = 20 * US,
		  .queue_ns = 3 * NSEC_PER_SEC + 90 * US);
	*array_add(&model->incidents) = (struct incident) {
		INCIDENT_TIMEOUT, .start = start, .end = start + 3 * NSEC_PER_SEC, .requests = 1
	};
	result = model_analyse(model, NULL);
	ASSERT_EQ(1, result->incidents.list.count);
	EXPECT_NEAR(3e9, result->time.unattributed_ns, 0);
	EXPECT_NEAR(3e9, result->time.recovery_ns, 0);
	EXPECT_NEAR(101 * 20 * US, result->time.raw_disk_ns, 0);
	EXPECT_NEAR(20 * US, result->all.request.stages[STAGE_DEVICE].mean_ns, 0);
	EXPECT_TRUE(strstr(result->conclusion, "(90.0 µs against 20.0 µs per usual request)"));
	EXPECT_TRUE(strstr(model_warning(&result->notes, "recovery"),
			   "1 request timed out on sda, which cost 3.00 s"));
}

static void leave_unfinished(struct model *model, u64 age_ns, enum stage stage)
{
	u64 now = model->window->end_ns;

	*array_add(&model->unfinished) = (struct unfinished) {
		.start = now - age_ns, .issue = now - age_ns, .now = now, .stage = stage,
	};
}

TEST(a_hang_is_not_idle_time_and_what_is_merely_in_flight_is_no_hang)
{
	__model struct model *model = quiet(100);
	const struct result *result;

	model->window->end_ns += 4 * NSEC_PER_SEC;
	leave_unfinished(model, 500 * US, STAGE_DEVICE);
	leave_unfinished(model, 2 * NSEC_PER_SEC, STAGE_THROTTLE);
	result = model_analyse(model, NULL);
	EXPECT_EQ(0, result->incidents.hung + result->incidents.list.count);
	EXPECT_EQ(0, result->notes.warnings.count);

	leave_unfinished(model, 4 * NSEC_PER_SEC, STAGE_DEVICE);
	result = model_analyse(model, NULL);
	EXPECT_EQ(1, result->incidents.hung);
	ASSERT_EQ(3, result->incidents.unfinished.count);
	EXPECT_TRUE(result->incidents.unfinished.at[0].is_hung);
	EXPECT_NEAR(0, result->time.idle_ns, 0);
	EXPECT_NEAR(4e9, result->time.unattributed_ns, 0);
	EXPECT_TRUE(strstr(result->conclusion,
			   "1 request on sda had not ended after 4.00 s, last seen in the device."));
	EXPECT_NE(NULL, model_warning(&result->notes, "unfinished"));
}

TEST(incidents_are_bounded_and_the_longest_stay)
{
	__model struct model *model = quiet(1);
	const struct incidents *incidents;
	u64 longest = 0;

	for (u64 i = 0; i < 5000; i++) {
		u64 start = model->window->start_ns + i * 1000;

		*array_add(&model->incidents) = (struct incident) {
			INCIDENT_RESET, .start = start, .end = start + (i == 7 ? 900 : 10)
		};
	}
	incidents = &model_analyse(model, NULL)->incidents;
	EXPECT_EQ(5000, incidents->count);
	EXPECT_GE(1000, incidents->list.count);
	array_for_each(row, &incidents->list)
		longest = max(longest, row->what.end - row->what.start);
	EXPECT_EQ(900, longest);
}

TEST(throttling_is_named_in_the_verdict)
{
	__model struct model *model = quiet(0);

	for (int i = 0; i < 20; i++)
		MODEL_ADD(model, DRIVER, .device_ns = 200 * US, .throttle_ns = 19500 * US);
	EXPECT_TRUE(strstr(model_analyse(model, NULL)->conclusion,
			   "its cgroup's limit holds it back for 19.5 ms"));
}

TEST(a_loss_is_blamed_on_the_ring_only_if_one_was_full)
{
	__model struct model *model = quiet(10);

	model->lost = 4886;
	EXPECT_TRUE(strstr(model_warning(&model_analyse(model, NULL)->notes, "lost_requests"),
			   "4,886 requests are missing from the figures. No ring was full"));
	model->capture.meta.outcome.lost_events = 1;
	EXPECT_TRUE(strstr(model_warning(&model_analyse(model, NULL)->notes, "lost_requests"),
			   "--ring-size"));
}

TEST_HARNESS_MAIN
