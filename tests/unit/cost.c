// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "analysis/fit/cost.h"
#include "analysis/fit/normalisation.h"
#include "support/model.h"
#include "system/number.h"

#define SIZES 9

/* The driver takes 20 µs + 3 µs a page, and @step_ns more above two pages. */
static struct model *sweep(u32 repeats, double noise, u64 step_ns)
{
	struct model *model = model_new(COMMAND_SWEEP);

	for (int i = 0; i < SIZES; i++)
		model_point(model, 512 << i);
	for (u32 i = 0; i < repeats * SIZES; i++) {
		u32 bytes = 512 << i % SIZES;
		double cost = 20 * US + 3 * US * bytes / PAGE_BYTES + (bytes > 8192) * step_ns;

		model_window(model, i / SIZES, i % SIZES);
		MODEL_ADD(model, .bytes = bytes, .kernel_ns = 4 * US, .device_ns = 100 * US,
			  .submit_ns = cost * (1 + noise * model_noise()),
			  .after_completion_ns = US);
	}
	return model;
}

TEST(three_costs_are_fitted)
{
	__model struct model *model = sweep(3, 0, 0);
	const struct result *result = model_analyse(model, NULL);
	const struct point_result *point = &result->sweep.points.at[3];

	EXPECT_NEAR(20 * US, cost_fit_find(result, COST_DRIVER)->fixed_ns, 1e-3);
	EXPECT_NEAR(25 * US, cost_fit_find(result, COST_CPU)->fixed_ns, 1e-3);
	EXPECT_NEAR(124 * US, cost_fit_find(result, COST_LATENCY)->fixed_ns, 1e-3);
	array_for_each(fit, &result->fits) {
		EXPECT_NEAR(3 * US, fit->per_page_ns, 1e-3);
		EXPECT_EQ(LINEARITY_LINE, fit->linearity);
	}
	EXPECT_NEAR(28 * US, point->cpu_ns[CPU_MEASURED], 0);
	EXPECT_NEAR(27 * US, point->cpu_ns[CPU_ACCOUNTED], 0);
	EXPECT_TRUE(isnan(point->cpu_ns[CPU_SOAKED]));
	EXPECT_NEAR(4096 / 127e-6, point->bytes_per_s, 1);
	EXPECT_STREQ("driver overhead: 20.0 µs per transfer + 3.00 µs per page",
		     result->conclusion);
}

TEST(a_slope_that_the_data_cannot_support_is_not_claimed)
{
	static const double per_page_ns[][3] = {
		{ 0, 0, 0 }, { -900, 100, 1000 }, { -500, -501, -502 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(per_page_ns); i++) {
		__model struct model *model = model_new(COMMAND_SWEEP);

		model_point(model, 4096);
		model_point(model, 12288);
		for (u32 j = 0; j < 6; j++) {
			model_window(model, j / 2, j % 2);
			MODEL_ADD(model, .bytes = j % 2 ? 12288 : 4096, .device_ns = 100 * US,
				  .submit_ns = 20 * US + (j % 2 ? 1 : -1) * per_page_ns[i][j / 2]);
		}
		EXPECT_STREQ("driver overhead: 20.0 µs per transfer, with no clear cost per page",
			     model_analyse(model, NULL)->conclusion);
	}
}

TEST(intervals_hold_the_truth_19_times_in_20_and_noise_is_no_bend)
{
	int held = 0, bent = 0;

	srand48(1);
	for (int trial = 0; trial < 400; trial++) {
		__model struct model *model = sweep(5, 0.05, 0);
		const struct cost_fit *fit = model_analyse(model, NULL)->fits.at;

		held += fabs(fit->fixed_ns - 20 * US) <= fit->fixed_ci95_ns;
		held += fabs(fit->per_page_ns - 3 * US) <= fit->per_page_ci95_ns;
		bent += fit->linearity == LINEARITY_BENT;
	}
	EXPECT_NEAR(0.95, held / 800.0, 0.025);
	EXPECT_GT(40, bent);
}

TEST(lost_requests_do_not_make_the_driver_cheaper)
{
	__model struct model *model = sweep(3, 0, 0);

	array_for_each(window, &model->capture.meta.windows) {
		model->unmatched += window->transfers;
		window->transfers *= 2;
		window->bytes *= 2;
	}
	EXPECT_NEAR(20 * US, model_analyse(model, NULL)->fits.at->fixed_ns, 1e-3);
}

TEST(a_step_is_found_where_it_is)
{
	__model struct model *model = sweep(5, 0.005, 5 * US);
	const struct cost_fit *fit = model_analyse(model, NULL)->fits.at;

	EXPECT_EQ(LINEARITY_BENT, fit->linearity);
	EXPECT_NEAR(8192, fit->step_from_bytes, 0);
	EXPECT_NEAR(16384, fit->step_to_bytes, 0);
	EXPECT_NEAR(5 * US, fit->step_ns, 0.5 * US);
}

/* NVMe's costs where memory is cleared as it is allocated. */
TEST(a_cost_that_is_no_line_is_given_as_its_steps)
{
	static const struct {
		u32 kib[9], ns[9];
		const char *said;
	} cases[] = {
		{ { 4, 16, 64 }, { 810, 6630, 9470 },
		  "0.81 µs at 4 KiB, +5.82 µs to 16 KiB, +2.84 µs to 64 KiB" },
		{ { 1, 2, 4, 8, 16, 32, 64, 128 }, { 810, 810, 810, 5730, 6630, 7580, 9470, 13350 },
		  "0.81 µs at 1 KiB, the same to 4 KiB, +4.92 µs to 8 KiB, +0.90 µs to 16 KiB, +0.24 µs per page to 128 KiB" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		__model struct model *model = model_new(COMMAND_SWEEP);
		const struct result *result;

		for (size_t j = 0; cases[i].kib[j]; j++) {
			model_window(model, 0, model_point(model, cases[i].kib[j] * KIB));
			MODEL_ADD(model, .bytes = cases[i].kib[j] * KIB, .submit_ns = cases[i].ns[j]);
		}
		result = model_analyse(model, NULL);
		EXPECT_STREQ(cases[i].said, result->conclusion + strlen("driver overhead, not a line: "));
		EXPECT_NEAR(4096, result->fits.at->step_from_bytes, 0);
		EXPECT_LT(0, (int)result->fits.at->step_ns);
	}
}

TEST(large_sizes_do_not_drown_the_fixed_part)
{
	__model struct model *model = sweep(1, 0, 0);

	/* 4 MiB costs a tenth more than the line says. Unweighted, the fixed part would be 18.5. */
	model_window(model, 0, model_point(model, 4 << 20));
	MODEL_ADD(model, .bytes = 4 << 20, .submit_ns = 3400 * US);
	EXPECT_NEAR(20 * US, model_analyse(model, NULL)->fits.at->fixed_ns, 0.3 * US);
}

/* 64 KB reads on two CPUs of 733 MHz, from MSR-TR-2000-55. */
TEST(chungs_clocks_per_byte)
{
	static const struct {
		double bytes_per_s, utilisation, clocks_per_byte;
	} rows[] = { { 19e6, 0.03, 2.3 }, { 4.3e6, 0.50, 170.5 } };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		__model struct model *model = model_new(COMMAND_SWEEP);
		u64 ns = 65536 / rows[i].bytes_per_s * NSEC_PER_SEC;
		const struct point_result *point;

		model->setup->detail = DETAIL_NONE;
		model->setup->environment.cpus = 2;
		model->setup->environment.cpu_hz = 733000000;
		model_window(model, 0, model_point(model, 65536));
		MODEL_ADD(model, .bytes = 65536, .device_ns = ns);
		model->window->soaked_ns = 2 * ns * rows[i].utilisation;
		point = model_analyse(model, NULL)->sweep.points.at;
		EXPECT_NEAR(rows[i].clocks_per_byte, point->clocks_per_byte, 0.05);
		EXPECT_NEAR(rows[i].utilisation, point->cpu_utilisation, 1e-6);
	}
}

TEST(the_intercept_over_cpu_speeds_is_the_raw_disk_time)
{
	struct normalisation normalisation = {};
	struct model *models[4];

	for (int shift = 0; shift < 4; shift++) {
		struct model *model = models[shift] = model_new(COMMAND_RUN);

		model->setup->run.cpu_test_ns = 10 * US << shift;
		model_window(model, 0, 0);
		MODEL_ADD(model, .submit_ns = 25 * US << shift, .device_ns = 900 * US);
		ASSERT_EQ(0, normalisation_add_result(&normalisation, model_analyse(model, NULL), "a"));
		result_free(&model->result);
	}
	ASSERT_EQ(0, normalisation_finish(&normalisation));
	EXPECT_NEAR(2.5, normalisation.line.slope, 1e-9);
	EXPECT_NEAR(1, normalisation.intercept_ratio, 1e-9);
	models[3]->setup->run.io = IO_SYNC;
	EXPECT_GT(0, normalisation_add_result(&normalisation, model_analyse(models[3], NULL), "b"));
	normalisation_free(&normalisation);
	for (int shift = 0; shift < 4; shift++)
		model_free(&models[shift]);
}

TEST(students_t_matches_the_tables)
{
	EXPECT_NEAR(12.706, estimate_student(1), 0.001);
	EXPECT_NEAR(3.575, estimate_student(2.5), 0.02);
	EXPECT_NEAR(2.447, estimate_student(6), 0.002);
	EXPECT_NEAR(2.228, estimate_student(10), 0.001);
	EXPECT_NEAR(2.000, estimate_student(60), 0.001);
}

TEST_HARNESS_MAIN
