// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "analysis/fit/scaling.h"
#include "support/model.h"

static const u32 depths[] = { 16, 1, 4, 2, 8 };

/* A transfer takes 10 µs of the one CPU and @device_ns in a disk that serves @slots at once. */
static struct model *machine(u64 device_ns, u32 slots)
{
	struct model *model = model_new(COMMAND_SWEEP);

	for (u32 i = 0; i < ARRAY_SIZE(depths); i++) {
		u64 gap = max((device_ns + 10 * US) / min(depths[i], slots), 10 * US);

		model_window(model, 0, model_point(model, 4096));
		model->setup->sweep.points.at[i].depth = depths[i];
		for (int n = 0; n < 1000; n++)
			MODEL_ADD(model, .at = n * gap + 1, .kernel_ns = 8 * US, .submit_ns = 2 * US,
				  .device_ns = device_ns);
	}
	return model;
}

TEST(the_cpu_is_the_limit)
{
	__model struct model *model = machine(30 * US, 64);
	const struct sweep_result *sweep = &model_analyse(model, NULL)->sweep;
	u32 depth = 1;

	ASSERT_EQ(1, sweep->curves.count);
	curve_for_each(point, sweep->curves.at) {
		EXPECT_EQ(depth, point->point.depth);
		EXPECT_NEAR(100000, point->iops_per_core, 1e-6);
		depth *= 2;
	}
	EXPECT_EQ(4, sweep->curves.at->knee->point.depth);
	EXPECT_EQ(LIMIT_CPU, sweep->curves.at->limit);
}

TEST(the_disk_is_the_limit)
{
	__model struct model *model = machine(990 * US, 2);

	EXPECT_STREQ("Throughput stops growing at depth 2, with 1,998 IOPS. The disk limits it, with the CPU 2% busy.",
		     model_analyse(model, NULL)->conclusion);
}

TEST(a_curve_that_still_grows_has_no_limit)
{
	__model struct model *model = machine(990 * US, 64);
	const struct curve *curve = model_analyse(model, NULL)->sweep.curves.at;

	EXPECT_EQ(NULL, curve->knee);
	EXPECT_NE(NULL, strstr(curve->sentence, "still grows at depth 16"));
}

TEST(a_disk_that_was_not_traced_is_not_blamed)
{
	__model struct model *model = machine(990 * US, 2);

	model->setup->detail = DETAIL_NONE;
	EXPECT_EQ(LIMIT_UNKNOWN, model_analyse(model, NULL)->sweep.curves.at->limit);
}

TEST(a_cpu_that_polls_is_not_blamed)
{
	__model struct model *model = machine(30 * US, 64);

	array_for_each(point, &model->setup->sweep.points)
		point->api = API_POLL;
	EXPECT_EQ(LIMIT_UNKNOWN, model_analyse(model, NULL)->sweep.curves.at->limit);
}

TEST_HARNESS_MAIN
