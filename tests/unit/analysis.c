// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "analysis/collector.h"
#include "support/model.h"

#define USUAL .submit_ns = 50 * US, .device_ns = 200 * US, .irq_ns = 40 * US

static struct origin process(u32 pid, const char *comm)
{
	struct origin origin = { .kind = ORIGIN_PROCESS, .process = { pid, pid, "" } };

	strcpy(origin.process.comm, comm);
	return origin;
}

static struct model *opened(enum command command)
{
	struct model *model = model_new(command);

	model_window(model, 0, 0);
	return model;
}

TEST(overlapping_requests_count_once_in_the_elapsed_time)
{
	__model struct model *model = opened(COMMAND_TRACE);
	const struct result *result;

	/* In the device from 60 to 260 and from 160 to 360; outstanding from 10 to 400. */
	MODEL_ADD(model, .at = 10 * US, USUAL);
	MODEL_ADD(model, .at = 110 * US, USUAL);
	model->window->end_ns += 100 * US;
	result = model_analyse(model, NULL);
	EXPECT_NEAR(500 * US, result->time.elapsed_ns, 0);
	EXPECT_NEAR(300 * US, result->time.raw_disk_ns, 0);
	EXPECT_NEAR(90 * US, result->time.host_ns, 0);
	EXPECT_NEAR(110 * US, result->time.idle_ns, 0);
	EXPECT_NEAR(180 * US, result->time.driver_cpu_ns, 0);
	EXPECT_NEAR(580.0 / 390, result->mean_depth, 1e-9);
	EXPECT_STREQ("The disk takes 2.2 times as long as the driver (200 µs against 90.0 µs per request).",
		     result->conclusion);
}

TEST(every_grouping_holds_each_request_once)
{
	__model struct model *model = opened(COMMAND_TRACE);
	const struct result *result;
	u64 staged = 0;

	model_disk(model, "sdb");
	for (int i = 0; i < 60; i++)
		MODEL_ADD(model, .op = i % 3 ? OP_READ : OP_WRITE, .disk = i % 2, USUAL,
			  .queue_ns = i * US, .bytes = i < 45 ? 4096 : 4608,
			  .origin = process(7 + i % 5 / 4, "fio"));
	MODEL_ADD(model, .op = OP_PASSTHROUGH, .bytes = 36, .error = 5, USUAL,
		  .origin.kind = ORIGIN_UNKNOWN);
	result = model_analyse(model, NULL);
	for (int i = 0; i < REQUEST_STAGE_COUNT; i++)
		staged += result->all.request.stages[i].sum_ns;
	EXPECT_EQ(result->all.request.total.sum_ns, staged);
	EXPECT_EQ(61, result->all.request.total.count);
	EXPECT_EQ(31, result->disks.at[0].breakdown.counts.requests);
	EXPECT_EQ(30, result->disks.at[1].breakdown.counts.requests);
	ASSERT_EQ(3, result->ops.count);
	EXPECT_EQ(40, result->ops.at[0].breakdown.counts.requests);
	EXPECT_EQ(1, result->ops.at[2].breakdown.counts.errors);
	ASSERT_EQ(2, result->size_classes.count);
	EXPECT_EQ(45, result->size_classes.at[0].breakdown.counts.requests);
	ASSERT_EQ(2, result->request_sizes.count);
	EXPECT_NEAR(0.25, result->request_sizes.at[1].share, 0);
	ASSERT_EQ(3, result->processes.count);
	EXPECT_EQ(48, result->processes.at[0].breakdown.counts.requests);
	EXPECT_EQ(0, result->notes.warnings.count);
}

TEST(filters_select_and_shorten)
{
	__model struct model *model = opened(COMMAND_TRACE);

	model_disk(model, "sdb");
	model_stack(model, "md0", 1);
	for (int i = 0; i < 12; i++)
		MODEL_ADD(model, .op = i % 3 ? OP_READ : OP_WRITE, .disk = i % 2, USUAL,
			  .origin = process(7 + i / 10, "fio"));
#define ONLY(dim, ...) \
	.at = { { &dimensions[dim], .key = { .known = true, __VA_ARGS__ } } }, .count = 1
#define SELECTED(...) model_analyse(model, &(struct filter) { __VA_ARGS__ })
	EXPECT_EQ(6, SELECTED(ONLY(DIM_DISK, .text = "/dev/md0"))->all.counts.requests);
	EXPECT_EQ(4, SELECTED(ONLY(DIM_OP, .text = "write"))->all.counts.requests);
	EXPECT_EQ(2, SELECTED(ONLY(DIM_PROCESS, .number = 8))->all.counts.requests);
	EXPECT_EQ(3, SELECTED(.from_ns = 290 * US, .to_ns = 1160 * US)->all.counts.requests);
	EXPECT_NEAR(600 * US, model->result.time.raw_disk_ns, 0);
	EXPECT_NEAR(870 * US, model->result.time.elapsed_ns, 0);
	EXPECT_EQ(NULL, SELECTED(ONLY(DIM_DISK, .text = "sdz")));
}

/* A call on sdb ends after thousands of later requests on sda. */
static int replay_late_call(const struct capture *capture, const struct timeline_sink *sink,
			    struct timeline_counts *counts)
{
	const struct call call = { .id = 1, .disk = NO_DISK, .last_request = 1, .last_disk = 1 };

	return model_replay(capture, sink, counts) ?: sink->call(sink->context, &call);
}

TEST(a_call_counts_for_its_requests_disk_however_many_came_between)
{
	__model struct model *model = opened(COMMAND_TRACE);

	model_disk(model, "sdb");
	for (u32 i = 0; i < 5000; i++)
		MODEL_ADD(model, USUAL, .disk = !i);
	ASSERT_EQ(0, result_make_with(&model->result, &model->capture, NULL, NULL, replay_late_call));
	EXPECT_EQ(0, model->result.disks.at[0].breakdown.call.total.count);
	EXPECT_EQ(1, model->result.disks.at[1].breakdown.call.total.count);
}

TEST(a_busy_process_is_found_among_thousands)
{
	__model struct model *model = opened(COMMAND_TRACE);
	const struct result *result;
	u64 requests = 0, lost = 0;

	for (u32 i = 0; i < 3000; i++) {
		struct origin origin = process(i >= 1000 && i % 4 == 0 ? 5 : 1000 + i, "sh");

		MODEL_ADD(model, USUAL, .origin = origin, .interrupted = origin.process);
	}
	result = model_analyse(model, NULL);
	EXPECT_EQ(PROCESSES_MAX + 1, result->processes.count);
	EXPECT_EQ(5, key_pid(result->processes.at[0].key));
	EXPECT_EQ(500, result->processes.at[0].breakdown.counts.requests);
	array_for_each(row, &result->processes)
		requests += row->breakdown.counts.requests;
	EXPECT_EQ(3000, requests);
	EXPECT_EQ(5, result->all.interrupted.list.at[0].process.pid);
	array_for_each(victim, &result->all.interrupted.list)
		lost += victim->irq_ns;
	EXPECT_EQ(3000 * 40 * US, lost + result->all.interrupted.others_ns);
}

TEST(write_back_is_blamed_on_no_worker)
{
	__model struct model *model = opened(COMMAND_TRACE);

	MODEL_ADD(model, USUAL, .origin = { ORIGIN_WRITEBACK, { 8, 8, "kworker/u4:0" } });
	MODEL_ADD(model, USUAL, .origin = { ORIGIN_WRITEBACK, { 9, 9, "kworker/u4:1" } });
	ASSERT_EQ(1, model_analyse(model, NULL)->processes.count);
	EXPECT_FALSE(model->result.processes.at[0].key->text);
}

TEST(a_stack_has_a_total_and_its_own_cost_but_no_stages)
{
	__model struct model *model = opened(COMMAND_TRACE);
	const struct group_row *stack;

	model_stack(model, "dm-0", 0);
	MODEL_ADD(model, USUAL);
	*array_add(&model->bios) = (struct stacked_bio) {
		.disk = 1, .end = 300 * US, .has_members = true, .own_ns = 10 * US
	};
	stack = &model_analyse(model, NULL)->disks.at[1];
	EXPECT_EQ(1, model->result.all.counts.requests);
	EXPECT_EQ(300 * US, stack->breakdown.request.total.max_ns);
	EXPECT_FALSE(stack->breakdown.request.staged);
	EXPECT_TRUE(isnan(stack->breakdown.driver.cpu_ns));
	EXPECT_EQ(10 * US, stack->breakdown.own.sum_ns);
}

/* Three repeats whose disk takes 200, 900 and 300 µs, for two writes and two reads each. */
static struct model *record_test(void)
{
	static const u64 device_ns[] = { 200 * US, 900 * US, 300 * US };
	struct model *model = model_new(COMMAND_RUN);

	model->setup->run.cpu_test_ns = 100 * US;
	for (u32 repeat = 0; repeat < 3; repeat++) {
		model_window(model, repeat, 0);
		for (u32 i = 0; i < 4; i++)
			MODEL_ADD(model, .op = i < 2 ? OP_WRITE : OP_READ, .thread = i % 2,
				  .bytes = 4096 << i % 2, .submit_ns = (50 + 2 * (1 << i % 2)) * US,
				  .device_ns = device_ns[repeat], .after_completion_ns = 7 * US);
	}
	return model;
}

TEST(a_run_gives_its_median_repeat_and_scores_it)
{
	__model struct model *model = record_test();
	const struct result *result = model_analyse(model, NULL);
	const struct phase_result *phase = &result->run.threads.at[1].phases[DIRECTION_READ];

	EXPECT_NEAR(1200 * US, result->time.raw_disk_ns, 0);
	EXPECT_NEAR(212 * US, result->time.host_ns, 0);
	EXPECT_NEAR(118977.7 / 1.2, result->run.score, 1e-6);
	EXPECT_NEAR(100000, result->run.cpu_performance, 1e-6);
	EXPECT_NEAR(1, result->disk_read_share, 0);
	EXPECT_NEAR(354 * US, phase->ns, 0);
	EXPECT_EQ(3 * 8192, phase->breakdown.counts.bytes);
	EXPECT_EQ(3, phase->breakdown.call.total.count);
	EXPECT_NEAR(53 * US, result->all.driver.own_ns, 0);
	EXPECT_NEAR(60 * US, result->all.driver.cpu_ns, 0);
	EXPECT_NEAR(4 * 53 * US, result->time.driver_own_ns, 0);
	ASSERT_EQ(2, result->fits.count);
	EXPECT_NEAR(50 * US, result->fits.at[1].fixed_ns, 1e-3);
	EXPECT_NEAR(2 * US, result->fits.at[1].per_page_ns, 1e-3);
}

TEST(a_blind_spot_is_not_raw_disk_time)
{
	__model struct model *model = opened(COMMAND_RUN);
	const struct result *result;

	MODEL_ADD(model, .submit_ns = 5 * US, .unattributed_ns = 200 * US);
	result = model_analyse(model, NULL);
	EXPECT_TRUE(isnan(result->time.raw_disk_ns) && isnan(result->time.host_ns));
	EXPECT_TRUE(isnan(result->run.score));
	EXPECT_NE(NULL, model_warning(&result->notes, "unattributed"));

	MODEL_ADD(model, .device_ns = 1 * US);
	EXPECT_STREQ("too much time is unattributed", model_analyse(model, NULL)->run.no_score);
}

TEST(a_slope_stands_in_for_the_module)
{
	__model struct model *model = record_test();

	model->setup->detail = DETAIL_NONE;
	EXPECT_STREQ("the module was not used", model_analyse(model, NULL)->run.no_score);
	model->setup->run.slope = 2.12;
	EXPECT_NEAR(118977.7 / 1.2, model_analyse(model, NULL)->run.score, 1e-3);
	model->setup->run.slope = 15;
	EXPECT_TRUE(isnan(model_analyse(model, NULL)->run.score));
	EXPECT_NE(NULL, model_warning(&model->result.notes, "slope_misfit"));
}

TEST(what_spoils_a_run_is_warned_of)
{
	static const char *const codes[] = {
		"lost_events", "unmatched_requests", "missed_probes", "foreign_io", "io_errors",
		"memory_measured",
	};
	__model struct model *model = record_test();

	EXPECT_EQ(0, model_analyse(model, NULL)->notes.warnings.count);
	model->capture.meta.outcome = (struct outcome) { .lost_events = 9, .missed_probes = 1 };
	model->unmatched = 2;
	MODEL_ADD(model, USUAL, .error = 5, .origin = process(9, "updatedb"));
	array_for_each(window, &model->capture.meta.windows)
		window->disk_read_bytes = 0;
	EXPECT_STREQ("events were lost", model_analyse(model, NULL)->run.no_score);
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		EXPECT_NE(NULL, model_warning(&model->result.notes, codes[i]))
			TH_LOG("%s", codes[i]);
	}
	EXPECT_NE(NULL, strstr(model_warning(&model->result.notes, "foreign_io"), "updatedb"));
}

TEST(memory_gets_no_score)
{
	__model struct model *model = record_test();

	model->setup->detail = DETAIL_NONE;
	model->setup->run.slope = 1;
	model->setup->environment.disks.count = 0;
	strcpy(model->setup->environment.file_system, "tmpfs");
	EXPECT_STREQ("memory was measured", model_analyse(model, NULL)->run.no_score);
	EXPECT_TRUE(isnan(model->result.time.raw_disk_ns));
	EXPECT_NE(NULL, model_warning(&model->result.notes, "memory_measured"));
}

TEST_HARNESS_MAIN
