// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "analysis/compare/gate.h"
#include "capture/cpu_kinds.h"
#include "support/model.h"
#include "support/tree.h"

#define PROBE_NS	400	/* in driver CPU, by calibration */
#define STAMPING_NS	1000	/* of a whole transfer, likewise */
#define SLICE		100
#define CPU		"sys/devices/system/cpu/cpu%d/"

/* What the next replay's trials show. One follows each window. */
static struct {
	double ratio, noise;
	int pairs;
	const struct timeline_sink *sink;
} trials;

static int with_probes(void *context, const struct request *request)
{
	struct request probed = *request;

	probed.cost.probe_ns = PROBE_NS;
	return trials.sink->request(context, &probed);
}

static int replay(const struct capture *capture, const struct timeline_sink *sink,
		  struct timeline_counts *counts)
{
	struct timeline_sink probed = *sink;
	int err;

	trials.sink = sink;
	probed.request = with_probes;
	err = model_replay(capture, &probed, counts);
	for (u32 window = 0; window < capture->meta.windows.count; window++) {
		for (int i = 0; !err && i < 2 * trials.pairs; i++) {
			bool stamped = (i + 1) / 2 % 2;
			double ratio = stamped * trials.ratio + trials.noise * model_noise();

			err = sink->slice(sink->context, &(struct trial_slice) {
				.window = window, .stamped = stamped, .transfers = SLICE,
				.cpu_ns = SLICE * (9000 + ratio * STAMPING_NS),
				.stamping_ns = stamped * SLICE * STAMPING_NS,
			});
		}
	}
	return err;
}

/* Four repeats of a driver whose figure holds all that its probes cost beyond their calibration. */
static struct model *measured(double driver_ns, double ratio, double noise, int pairs)
{
	struct model *model = model_new(COMMAND_SWEEP);

	model_point(model, 4096);
	for (u32 repeat = 0; repeat < 4; repeat++) {
		model_window(model, repeat, 0);
		MODEL_ADD(model, .submit_ns = driver_ns + (ratio - 1) * PROBE_NS, .device_ns = US,
			  .kernel_ns = 9000);
	}
	trials = (typeof(trials)) { ratio, noise, pairs };
	if (result_make_with(&model->result, &model->capture, NULL, NULL, replay))
		abort();
	return model;
}

TEST(the_range_reaches_from_the_figure_to_the_truth)
{
	__model struct model *dear = measured(1000, 3, 0, 3), *cheap = measured(1000, 0.5, 0, 3);
	const double *range_ns = dear->result.sweep.points.at->breakdown.driver.own_range_ns;

	EXPECT_NEAR(3, dear->result.disturbance.ratio, 1e-6);
	EXPECT_NEAR(1000, range_ns[0], 1e-3);
	EXPECT_NEAR(1800, range_ns[1], 1e-3);
	EXPECT_NEAR(800, cheap->result.all.driver.own_range_ns[0], 1e-3);
	EXPECT_NEAR(1000, cheap->result.all.driver.own_range_ns[1], 1e-3);
	EXPECT_STREQ("1.80 µs (1.00 to 1.80)", units_time_within(1800, range_ns).text);
	EXPECT_STREQ("107.6 to 107.9", units_micros_range((double[]) { 107600, 107900 }).text);
	EXPECT_NEAR(1000, dear->result.sweep.points.at->driver_range_ns[0], 1e-3);
}

TEST(noisy_trials_miss_the_truth_less_than_once_in_twenty)
{
	int missed = 0;

	srand48(1);
	for (int i = 0; i < 400; i++) {
		__model struct model *model = measured(1000, 2, 0.5, 3);

		missed += !(model->result.all.driver.own_range_ns[0] <= 1000);
	}
	EXPECT_LT(missed, 20);
}

TEST(too_few_pairs_give_no_range)
{
	__model struct model *model = measured(1000, 2, 0, 1);

	EXPECT_TRUE(isnan(model->result.all.driver.own_range_ns[0]));
	EXPECT_NE(NULL, strstr(model->result.no_range, "too little"));
}

static int regressions(double old_ratio, double new_ratio, double new_ns, double noise)
{
	__model struct model *old = measured(1000, old_ratio, noise, 3);
	__model struct model *new = measured(new_ns, new_ratio, noise, 3);
	__cleanup(comparison_free) struct comparison comparison = {};
	__cleanup(gate_free) struct gate gate = { .limits[GATE_DRIVER] = { true, 2 } };

	return comparison_add(&comparison, &old->result, "old") ?:
	       comparison_add(&comparison, &new->result, "new") ?: comparison_finish(&comparison) ?:
	       gate_judge(&gate, &comparison) ?: (int)gate.regressions.count;
}

TEST(dearer_probes_are_no_regression_and_hide_none)
{
	EXPECT_EQ(0, regressions(1, 3, 1000, 0));
	EXPECT_EQ(1, regressions(1, 3, 1100, 0));
}

TEST(the_disturbance_that_two_sides_share_cancels)
{
	srand48(1);
	for (int i = 0; i < 20; i++)
		EXPECT_EQ(1, regressions(3, 3, 1080, 0.5));
}

TEST(cores_are_of_one_kind_if_their_design_and_speed_agree)
{
	static const char *const khz[] = { "5000000", "4800000", "3600000", "3600000", "5000000" };
	static struct probe_setup probe;
	struct cpu_kinds kinds;
	cpu_set_t allowed = {};

	tree_enter();
	for (int cpu = 0; cpu < 5; cpu++)
		tree_file(khz[cpu], CPU "cpufreq/cpuinfo_max_freq", cpu);
	tree_file("0x410fd080", CPU "regs/identification/midr_el1", 4);
	CPU_SET(0, &allowed);
	CPU_SET(1, &allowed);
	cpu_kinds_find(&kinds, &allowed, &probe);
	EXPECT_STREQ("", probe.cpu_kinds);

	CPU_SET(3, &allowed);
	cpu_kinds_find(&kinds, &allowed, &probe);
	EXPECT_STREQ("00110", probe.cpu_kinds);
	EXPECT_EQ(3U, kinds.example[1]);

	CPU_SET(4, &allowed);
	cpu_kinds_find(&kinds, &allowed, &probe);
	EXPECT_STREQ("00112", probe.cpu_kinds);
	EXPECT_TRUE(probe_costs(&probe, 4) == probe.other_kinds[1].costs);
	EXPECT_TRUE(probe_costs(&probe, 5) == probe.costs);
	tree_leave();
}

TEST_HARNESS_MAIN
