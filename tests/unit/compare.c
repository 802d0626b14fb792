// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "analysis/compare/compare.h"
#include "support/model.h"

#define TRIALS 300

struct pair {
	struct model *models[2];
	struct comparison comparison;
};

/*
 * Each request's cost has 5% of noise. On top of that the machine wanders by
 * 2%, and keeps half of its error from one repeat to the next.
 */
static struct model *noisy(enum command command, u32 repeats, double cost_ns)
{
	struct model *model = model_new(command);
	double drift = 0.02 * model_noise();

	if (command == COMMAND_SWEEP)
		model_point(model, 4096);
	for (u32 repeat = 0; repeat < repeats; repeat++) {
		if (!repeat || command != COMMAND_TRACE)
			model_window(model, repeat, 0);
		drift = 0.5 * drift + 0.02 * sqrt(0.75) * model_noise();
		for (int i = 0; i < 10; i++)
			MODEL_ADD(model, .device_ns = 200 * US,
				  .submit_ns = cost_ns * (1 + drift + 0.05 * model_noise()));
	}
	return model;
}

static struct pair *pair_new(struct model *a, struct model *b)
{
	struct pair *pair = calloc(1, sizeof(*pair));

	pair->models[0] = a;
	pair->models[1] = b;
	if (comparison_add(&pair->comparison, model_analyse(a, NULL), "dir/a.dperf") ||
	    comparison_add(&pair->comparison, model_analyse(b, NULL), "b.dperf") ||
	    comparison_finish(&pair->comparison))
		pair->comparison.leading = NULL;
	return pair;
}

static void pair_free(struct pair **pair)
{
	comparison_free(&(*pair)->comparison);
	model_free(&(*pair)->models[0]);
	model_free(&(*pair)->models[1]);
	free(*pair);
}

#define __pair __cleanup(pair_free)

static double share_found(enum command command, double rise, int trials)
{
	int found = 0;

	for (int trial = 0; trial < trials; trial++) {
		struct model *before = noisy(command, 30, 50 * US);
		__pair struct pair *pair = pair_new(before, noisy(command, 30, 50 * US * rise));
		enum verdict verdict = pair->comparison.leading->figures[1].verdict;

		found += verdict == VERDICT_HIGHER || (verdict == VERDICT_LOWER && rise == 1);
	}
	return (double)found / trials;
}

TEST(false_alarms_stay_near_five_percent)
{
	for (enum command command = COMMAND_RUN; command <= COMMAND_TRACE; command++) {
		double share;

		srand48(command);
		share = share_found(command, 1, TRIALS);
		TH_LOG("%s: %.1f%% of %d", command_names[command], 100 * share, TRIALS);
		EXPECT_NEAR(0.05, share, 0.035);
	}
}

TEST(a_planted_rise_of_five_percent_is_found)
{
	for (enum command command = COMMAND_RUN; command <= COMMAND_TRACE; command++) {
		double share;

		srand48(command);
		share = share_found(command, 1.05, TRIALS / 3);
		TH_LOG("%s: %.1f%% of %d", command_names[command], 100 * share, TRIALS / 3);
		EXPECT_TRUE(share >= 0.9);
	}
}

TEST(only_a_clear_rise_above_the_limit_is_a_regression)
{
	struct model *before = noisy(COMMAND_RUN, 30, 50 * US);
	__pair struct pair *pair = pair_new(before, noisy(COMMAND_RUN, 30, 60 * US));
	const struct figure *figure = &pair->comparison.leading->figures[1];

	EXPECT_EQ(1, comparison_regression(&pair->comparison, 10));
	EXPECT_EQ(0, comparison_regression(&pair->comparison, 100 * (figure->ratio - 1) - 0.1));
	EXPECT_NE(NULL, strstr(pair->comparison.conclusion, "clear rise in driver CPU per request: b"));
}

TEST(two_repeats_are_too_few)
{
	struct model *before = noisy(COMMAND_RUN, 30, 50 * US);
	__pair struct pair *pair = pair_new(before, noisy(COMMAND_RUN, 2, 500 * US));

	EXPECT_EQ(VERDICT_TOO_FEW, pair->comparison.leading->figures[1].verdict);
	EXPECT_NE(NULL, model_warning(&pair->comparison.notes, "too_few_repeats"));
	EXPECT_GT(0, comparison_regression(&pair->comparison, 1));
}

TEST(other_causes_are_listed)
{
	struct model *before = noisy(COMMAND_RUN, 3, 50 * US),
		     *after = noisy(COMMAND_RUN, 3, 50 * US);
	__pair struct pair *pair = NULL;
	char keys[256] = "";

	strcpy(after->setup->environment.kernel, "6.1");
	strcpy(after->setup->environment.disks.at[0].scheduler, "bfq");
	after->setup->run.io = IO_SYNC;
	MODEL_ADD(after, .bytes = 1 << 20, .device_ns = US, .origin.process = { 9, 9, "cp" });
	pair = pair_new(before, after);
	array_for_each(difference, &pair->comparison.differences)
		strcat(strcat(keys, " "), difference->key);
	EXPECT_STREQ(" scheduler io mean_request_bytes foreign_requests kernel", keys);
}

TEST(the_mixture_of_points_does_not_pass_for_a_change)
{
	struct model *models[2];
	__pair struct pair *pair = NULL;

	for (u32 side = 0; side < 2; side++) {
		models[side] = model_new(COMMAND_SWEEP);
		model_point(models[side], 4096);
		model_point(models[side], 65536);
		for (u32 i = 0; i < 6; i++) {
			model_window(models[side], i / 2, i % 2);
			for (int n = i % 2 == side ? 9 : 1; n--;)
				MODEL_ADD(models[side], .submit_ns = i % 2 ? 90 * US : 10 * US);
		}
	}
	pair = pair_new(models[0], models[1]);
	EXPECT_NEAR(1, pair->comparison.leading->figures[1].ratio, 1e-9);
}

TEST(kinds_do_not_mix)
{
	struct model *run = noisy(COMMAND_RUN, 3, US);
	__pair struct pair *pair = pair_new(run, noisy(COMMAND_TRACE, 3, US));

	EXPECT_EQ(1, pair->comparison.count);
}

TEST_HARNESS_MAIN
