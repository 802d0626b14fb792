// SPDX-License-Identifier: GPL-2.0-only
/* A verdict covers each point of a sweep, and all CPU beside the driver's. */
#include <kselftest_harness.h>

#include "analysis/compare/gate.h"
#include "support/model.h"
#include "system/error.h"
#include "system/text.h"

struct costs {
	u64 submit_ns[2], kernel_ns[2];		/* at depths 1 and 16 */
	u32 sizes;				/* so many, doubling from 4 KiB */
	double noise;
};

FIXTURE(sides) {
	struct model *models[2];
	struct comparison comparison;
	struct gate gate;
};

#define sides_t struct _test_data_sides

static struct model *sweep_of(struct costs costs)
{
	struct model *model = model_new(COMMAND_SWEEP);
	u32 points = 2 * (costs.sizes ?: 2);

	for (u32 i = 0; i < points; i++) {
		model_point(model, 4096 << i / 2);
		model->setup->sweep.points.at[i].depth = i % 2 ? 16 : 1;
	}
	for (u32 i = 0; i < 5 * points; i++) {
		model_window(model, i / points, i % points);
		MODEL_ADD(model, .bytes = 4096 << i % points / 2, .device_ns = 100 * US,
			  .submit_ns = costs.submit_ns[i % 2] * (1 + costs.noise * model_noise()),
			  .kernel_ns = costs.kernel_ns[i % 2]);
	}
	return model;
}

static int compare(sides_t *self, struct model *old, struct model *new)
{
	self->models[0] = old;
	self->models[1] = new;
	return comparison_add(&self->comparison, model_analyse(old, NULL), "old") ?:
	       comparison_add(&self->comparison, model_analyse(new, NULL), "new") ?:
	       comparison_finish(&self->comparison) ?: gate_judge(&self->gate, &self->comparison);
}

static void sides_free(sides_t *self)
{
	gate_free(&self->gate);
	comparison_free(&self->comparison);
	model_free(&self->models[0]);
	model_free(&self->models[1]);
}

#define SWEEP(...)	sweep_of((struct costs){ __VA_ARGS__ })
#define USUAL		SWEEP({ 2000, 2000 }, { 8000, 8000 })

FIXTURE_SETUP(sides)
{
	*self = (sides_t){ .gate.bare = { true, 3 } };
}

FIXTURE_TEARDOWN(sides)
{
	sides_free(self);
}

TEST_F(sides, a_loss_at_one_depth_is_not_paid_for_by_a_gain_at_another)
{
	ASSERT_EQ(0, compare(self, USUAL, SWEEP({ 2500, 1000 }, { 7500, 9000 })));
	EXPECT_NEAR(0.875, self->comparison.leading->figures[1].ratio, 1e-9);
	EXPECT_EQ(VERDICT_MIXED, self->comparison.leading->figures[1].verdict);
	EXPECT_STREQ("There are gains and losses from old to new: driver CPU per request is cheaper at depth 16 (up to -50.0%), dearer at depth 1 (up to +25.0%); all CPU per transfer shows no clear difference.",
		     self->comparison.sides[1].verdict);
	ASSERT_EQ(1, self->gate.regressions.count);
	EXPECT_EQ(1, self->gate.regressions.at->row->point->depth);
}

TEST_F(sides, work_that_leaves_the_driver_fails_a_bare_limit)
{
	ASSERT_EQ(0, compare(self, USUAL, SWEEP({ 1500, 1500 }, { 9000, 10000 })));
	ASSERT_EQ(1, self->gate.regressions.count);
	EXPECT_EQ(METRIC_CPU, self->gate.regressions.at->row->metric);
	EXPECT_EQ(16, self->gate.regressions.at->row->point->depth);
	EXPECT_NE(NULL, strstr(self->comparison.conclusion,
			       "all CPU per transfer is dearer at every point (up to +15.0%). The rise in all CPU lies outside the driver."));
}

TEST_F(sides, a_named_limit_stands_before_a_bare_one)
{
	self->gate.limits[GATE_CPU] = (struct gate_limit){ true, 20 };
	ASSERT_EQ(0, compare(self, USUAL, SWEEP({ 1500, 1500 }, { 9000, 10000 })));
	EXPECT_EQ(0, self->gate.regressions.count);
}

TEST_F(sides, all_cpu_is_said_once)
{
	ASSERT_EQ(0, compare(self, USUAL, SWEEP({ 2000, 2000 }, { 9000, 9000 })));
	EXPECT_FALSE(comparison_row(&self->comparison, METRIC_CPU)->says_nothing);
	EXPECT_TRUE(comparison_row(&self->comparison, METRIC_CLOCKS_PER_BYTE)->says_nothing);
	EXPECT_TRUE(comparison_row(&self->comparison, METRIC_CPU_PER_MB_S)->says_nothing);
}

TEST_F(sides, clocks_per_byte_are_shown_where_they_say_more)
{
	struct model *faster = USUAL;

	faster->setup->environment.cpu_hz *= 2;
	ASSERT_EQ(0, compare(self, USUAL, faster));
	EXPECT_FALSE(comparison_row(&self->comparison, METRIC_CLOCKS_PER_BYTE)->says_nothing);
}

/* Were each of the 16 intervals one of 95%, more than half of the pairs would show a change. */
TEST(many_points_raise_no_more_false_alarms_than_one)
{
	int alarms = 0;

	srand48(1);
	for (int trial = 0; trial < 200; trial++) {
		const struct costs noisy = { { 2000, 2000 }, { 8000, 8000 }, 8, 0.1 };
		struct model *old = sweep_of(noisy);
		sides_t sides = {};
		bool alarm = false;

		ASSERT_EQ(0, compare(&sides, old, sweep_of(noisy)));
		for_each_point_row(row, &sides.comparison, sides.comparison.leading)
			alarm |= figure_is_clear(&row->figures[1]);
		alarms += alarm;
		sides_free(&sides);
	}
	TH_LOG("%d of 200", alarms);
	EXPECT_GE(10, alarms);
}

/* These are the points of t for 99% and 99.5%. */
TEST(students_t_for_many_intervals_matches_the_tables)
{
	EXPECT_NEAR(63.657, estimate_student_among(1, 5), 0.001);
	EXPECT_NEAR(9.925, estimate_student_among(2, 5), 0.001);
	EXPECT_NEAR(3.581, estimate_student_among(10, 10), 0.001);
}

static struct model *booted(const char *argument, const char *wbt)
{
	struct model *model = USUAL;
	struct environment *environment = &model->setup->environment;

	setting_add(&environment->kernel_arguments, "quiet", "given");
	if (argument)
		setting_add(&environment->kernel_arguments, argument, "0");
	setting_add(&environment->queue_settings, "wbt_lat_usec", wbt);
	return model;
}

TEST_F(sides, an_added_kernel_argument_and_a_queues_setting_are_named)
{
	const struct difference *found;

	ASSERT_EQ(0, compare(self, booted(NULL, "2000"), booted("init_on_alloc", "0")));
	ASSERT_EQ(2, self->comparison.differences.count);
	found = self->comparison.differences.at;
	EXPECT_STREQ("wbt_lat_usec", found[0].name);
	EXPECT_STREQ("init_on_alloc", found[1].name);
	EXPECT_STREQ("", found[1].values[0]);
	EXPECT_STREQ("0", found[1].values[1]);
}

TEST_F(sides, arguments_that_were_not_recorded_are_no_difference)
{
	ASSERT_EQ(0, compare(self, USUAL, booted("init_on_alloc", "0")));
	EXPECT_EQ(0, self->comparison.differences.count);
}

static struct model *labelled(struct model *model, const char *label, bool layers)
{
	text_keep(&model->setup->label, label);
	model->setup->layers = layers;
	return model;
}

TEST(pooled_captures_with_layers_only_explain)
{
	struct model *models[] = {
		labelled(SWEEP({ 3000, 3000 }, { 8000, 8000 }), "old", true),
		labelled(USUAL, "old", false), labelled(USUAL, "new", false),
		labelled(SWEEP({ 9000, 9000 }, { 8000, 8000 }), "new", true),
	};
	struct comparison comparison = { .pool = true };

	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		ASSERT_EQ(0, comparison_add(&comparison, model_analyse(models[i], NULL), "file"));
	ASSERT_EQ(0, comparison_finish(&comparison));
	EXPECT_NEAR(2000, comparison.leading->figures[1].estimate.value, 1e-9);
	EXPECT_EQ(0, comparison.differences.count);
	EXPECT_EQ(3, captures_with(&comparison, PROBED_FOR_LAYERS)->at[1].number);
	comparison_free(&comparison);
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		model_free(&models[i]);
}

TEST_HARNESS_MAIN
