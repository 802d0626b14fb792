// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "analysis/compare/gate.h"
#include "support/model.h"
#include "system/error.h"
#include "system/text.h"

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

/* The number of regressions, or an error. */
static int gate_try(const struct comparison *comparison, enum gate_metric metric, double percent)
{
	__cleanup(gate_free) struct gate gate = {};

	gate.limits[metric] = (struct gate_limit){ true, percent };
	return gate_judge(&gate, comparison) ?: (int)gate.regressions.count;
}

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

/* Only a fixture's test can be given more time, which these need on a busy machine. */
FIXTURE(trials) {};
FIXTURE_SETUP(trials) {}
FIXTURE_TEARDOWN(trials) {}

TEST_F_TIMEOUT(trials, false_alarms_stay_below_five_percent, 200)
{
	for (enum command command = COMMAND_RUN; command <= COMMAND_TRACE; command++) {
		double share;

		srand48(command);
		share = share_found(command, 1, TRIALS);
		TH_LOG("%s: %.1f%% of %d", command_names[command], 100 * share, TRIALS);
		EXPECT_TRUE(share <= 0.05);
	}
}

TEST_F_TIMEOUT(trials, a_planted_rise_of_five_percent_is_found, 200)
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

	EXPECT_EQ(1, gate_try(&pair->comparison, GATE_DRIVER, 10));
	EXPECT_EQ(0, gate_try(&pair->comparison, GATE_DRIVER, 100 * (figure->ratio - 1) - 0.1));
	EXPECT_NE(NULL, strstr(pair->comparison.conclusion, "clear rise from a to b: driver CPU per request is dearer"));
}

TEST(two_repeats_are_too_few)
{
	struct model *before = noisy(COMMAND_RUN, 30, 50 * US);
	__pair struct pair *pair = pair_new(before, noisy(COMMAND_RUN, 2, 500 * US));

	EXPECT_EQ(VERDICT_TOO_FEW, pair->comparison.leading->figures[1].verdict);
	EXPECT_NE(NULL, model_warning(&pair->comparison.notes, "too_few_repeats"));
	EXPECT_GT(0, gate_try(&pair->comparison, GATE_DRIVER, 1));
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

/* Five repeats without noise, of one page and of eight. */
static struct model *exact(struct transfer transfer, double per_page_ns)
{
	struct model *model = model_new(COMMAND_SWEEP);
	u64 fixed_ns = transfer.submit_ns;

	model_point(model, 4096);
	model_point(model, 8 * 4096);
	for (u32 i = 0; i < 10; i++) {
		model_window(model, i / 2, i % 2);
		transfer.bytes = i % 2 ? 8 * 4096 : 4096;
		transfer.submit_ns = fixed_ns + per_page_ns * transfer.bytes / 4096;
		model_add(model, transfer);
	}
	return model;
}

#define EXACT(per_page_ns, ...) \
	exact((struct transfer){ .device_ns = 200 * US, __VA_ARGS__ }, per_page_ns)

TEST(what_follows_completion_is_not_the_drivers)
{
	struct model *before = EXACT(0, .submit_ns = 2 * US, .irq_ns = US);
	__pair struct pair *pair = pair_new(before, EXACT(0, .submit_ns = 2 * US, .irq_ns = US,
							  .after_completion_ns = 2 * US));
	const struct metric_row *all = comparison_row(&pair->comparison,
						      METRIC_DRIVER_AND_CALLBACKS);

	EXPECT_NEAR(1, pair->comparison.leading->figures[1].ratio, 1e-9);
	EXPECT_NEAR(5.0 / 3, all->figures[1].ratio, 1e-9);
	EXPECT_EQ(0, gate_try(&pair->comparison, GATE_DRIVER, 0));
}

TEST(a_boots_luck_is_no_clear_difference)
{
	struct model *before = EXACT(0, .submit_ns = 10000);
	__pair struct pair *pair = pair_new(before, EXACT(0, .submit_ns = 10170));

	EXPECT_EQ(VERDICT_UNCLEAR, pair->comparison.leading->figures[1].verdict);
	EXPECT_EQ(0, gate_try(&pair->comparison, GATE_DRIVER, 0));
	EXPECT_NE(NULL, strstr(pair->comparison.caveat, "cannot cover"));
}

TEST(a_figure_near_zero_has_a_difference_and_no_ratio)
{
	struct model *before = EXACT(15, .submit_ns = 30 * US);
	__pair struct pair *pair = pair_new(before, EXACT(218015, .submit_ns = 30 * US));
	const struct metric_row *row = comparison_row(&pair->comparison, METRIC_PER_PAGE);

	EXPECT_TRUE(isnan(row->figures[1].ratio));
	EXPECT_STREQ("+218 µs", row_change(row, 1).text);
	EXPECT_EQ(1, gate_try(&pair->comparison, GATE_PER_PAGE, 50));
}

TEST(a_negative_slope_is_not_printed)
{
	struct model *before = EXACT(-100, .submit_ns = 30 * US);
	__pair struct pair *pair = pair_new(before, EXACT(100, .submit_ns = 30 * US));
	const struct metric_row *row = comparison_row(&pair->comparison, METRIC_PER_PAGE);

	EXPECT_STREQ("unclear", row_value(row, 0).text);
	EXPECT_STREQ("100 ns", row_value(row, 1).text);
}

TEST(a_limit_that_cannot_be_judged_is_an_error)
{
	struct model *before = noisy(COMMAND_SWEEP, 5, US);
	__pair struct pair *pair = pair_new(before, noisy(COMMAND_SWEEP, 5, US));

	EXPECT_EQ(-ENODATA, gate_try(&pair->comparison, GATE_PER_PAGE, 3));
}

/* Even captures are labelled "old", and odd ones "new". Returns the verdict on the latter. */
static struct figure pooled(const u64 *submit_ns, size_t count)
{
	struct comparison comparison = { .pool = true };
	struct figure figure = {};
	struct model *models[8];

	for (size_t i = 0; i < count; i++) {
		models[i] = EXACT(0, .submit_ns = submit_ns[i]);
		text_keep(&models[i]->setup->label, i % 2 ? "new" : "old");
		comparison_add(&comparison, model_analyse(models[i], NULL), "capture");
	}
	if (!comparison_finish(&comparison) && comparison.count == 2)
		figure = comparison.leading->figures[1];
	comparison_free(&comparison);
	while (count)
		model_free(&models[--count]);
	return figure;
}

TEST(pooled_intervals_come_from_the_spread_between_captures)
{
	struct figure wide = pooled((u64[]){ 9000, 9500, 10000, 10500, 11000, 11500 }, 6);
	struct figure tight = pooled((u64[]){ 9990, 10140, 10000, 10150, 10010, 10160 }, 6);

	/* A deviation of 1000 in three: t is 4.303 for one side, and 2.776 for the difference. */
	EXPECT_NEAR(10500, wide.estimate.value, 1e-6);
	EXPECT_NEAR(4.303 * 1000 / sqrt(3), wide.ci95, 1);
	EXPECT_NEAR(2.776 * 1000 * sqrt(2.0 / 3), wide.delta_ci95, 1);
	EXPECT_EQ(VERDICT_UNCLEAR, wide.verdict);
	EXPECT_EQ(VERDICT_HIGHER, tight.verdict);
	EXPECT_EQ(VERDICT_UNCLEAR, pooled((u64[]){ 9990, 10150, 10000 }, 3).verdict);
}

static struct model *configured(enum iommu_mode iommu, const char *quirks)
{
	struct model *model = noisy(COMMAND_RUN, 3, 50 * US);
	struct environment *environment = &model->setup->environment;

	environment->page_bytes = 4096;
	environment->disks.at[0].iommu = iommu;
	setting_add(&environment->parameters, "sdhci.debug_quirks", quirks);
	setting_add(&environment->parameters, "sdhci.debug_quirks2", "0");
	return model;
}

TEST(the_iommu_and_parameters_are_named)
{
	struct model *before = configured(IOMMU_LAZY, "0");
	__pair struct pair *pair = pair_new(before, configured(IOMMU_STRICT, "96"));
	const struct difference *found = pair->comparison.differences.at;

	ASSERT_EQ(2, pair->comparison.differences.count);
	EXPECT_STREQ("sdhci.debug_quirks", found[0].name);
	EXPECT_STREQ("96", found[0].values[1]);
	EXPECT_STREQ("iommu", found[1].key);
	EXPECT_STREQ("lazy", found[1].values[0]);
}

TEST(what_an_old_capture_lacks_is_not_compared)
{
	struct model *before = noisy(COMMAND_RUN, 3, 50 * US);
	__pair struct pair *pair = pair_new(before, configured(IOMMU_STRICT, "96"));
	int found = 0;

	EXPECT_EQ(0, pair->comparison.differences.count);
	array_for_each(aspect, &pair->comparison.aspects)
		found += (!strcmp(aspect->key, "iommu") && !aspect->compared) +
			 (!strcmp(aspect->key, "kernel") && aspect->compared);
	EXPECT_EQ(2, found);
}

TEST(kinds_do_not_mix)
{
	struct model *run = noisy(COMMAND_RUN, 3, US);
	__pair struct pair *pair = pair_new(run, noisy(COMMAND_TRACE, 3, US));

	EXPECT_EQ(1, pair->comparison.count);
}

TEST_HARNESS_MAIN
