// SPDX-License-Identifier: GPL-2.0-only
#include "kselftest_harness.h"

#include "report/prometheus.h"
#include "report/watch.h"
#include "support/model.h"

/* From the sanitizer's allocator_interface.h, which gcc does not install. */
size_t __sanitizer_get_current_allocated_bytes(void);

FIXTURE(watch) {
	struct model *model;
	struct filter filter;
	struct monitor monitor;
	struct timeline_sink sink;
};

FIXTURE_SETUP(watch) {
	self->model = model_new(COMMAND_WATCH);
	ASSERT_EQ(0, monitor_init(&self->monitor, self->model->setup, &self->filter));
	self->sink = monitor_sink(&self->monitor);
}

FIXTURE_TEARDOWN(watch) {
	monitor_free(&self->monitor);
	model_free(&self->model);
}

static int add(struct timeline_sink *sink, u64 submit_ns, enum stage rest, u64 rest_ns)
{
	struct request request = { .bytes = 4096, .end = submit_ns + rest_ns };

	request.stage_ns[STAGE_SUBMIT] = submit_ns;
	request.stage_ns[rest] = rest_ns;
	return sink->request(sink->context, &request);
}

static char *metrics_of(struct monitor *monitor)
{
	__cleanup(reading_free) struct reading reading = {};
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	monitor_read_interval(monitor, NSEC_PER_SEC, &(struct losses){}, &reading);
	prometheus_print(out, monitor);
	fclose(out);
	return text;
}

TEST_F(watch, an_interval_has_only_its_own_requests_and_losses) {
	__cleanup(reading_free) struct reading first = {}, second = {}, total = {};
	struct monitor *monitor = &self->monitor;

	add(&self->sink, 500, STAGE_DEVICE, 500);
	monitor_read_interval(monitor, NSEC_PER_SEC, &(struct losses){ .lost_events = 3 }, &first);
	add(&self->sink, 100, STAGE_DEVICE, 300);
	add(&self->sink, 100, STAGE_DEVICE, 300);
	monitor_read_interval(monitor, 5 * NSEC_PER_SEC, &(struct losses){ .lost_events = 7 },
			      &second);
	monitor_read_total(monitor, &total);

	EXPECT_NEAR(0.5, second.disks.at[0].iops, 0);
	EXPECT_NEAR(0.25, second.disks.at[0].layer_shares[LAYER_DRIVER], 1e-9);
	EXPECT_NEAR(0.75, second.disks.at[0].layer_shares[LAYER_DEVICE], 1e-9);
	EXPECT_EQ(4, second.losses.lost_events);
	EXPECT_EQ(3, total.requests);
	EXPECT_EQ(7, total.losses.lost_events);
	EXPECT_NEAR(3 * 4096 / 5.0, total.disks.at[0].bytes_per_s, 1e-6);
}

TEST_F(watch, buckets_are_exact_and_hold_no_unseen_device_time) {
	__autofree char *text = NULL;

	add(&self->sink, 50 * US, STAGE_DEVICE, 50 * US);
	add(&self->sink, 50 * US, STAGE_DEVICE, 50 * US + 1);
	add(&self->sink, 50 * US, STAGE_UNATTRIBUTED, 900 * US);
	text = metrics_of(&self->monitor);
	EXPECT_TRUE(strstr(text, "request_duration_seconds_bucket{device=\"sda\",op=\"read\",le=\"0.0001\"} 1\n"));
	EXPECT_TRUE(strstr(text, "request_duration_seconds_count{device=\"sda\",op=\"read\"} 3\n"));
	EXPECT_TRUE(strstr(text, "raw_disk_duration_seconds_count{device=\"sda\",op=\"read\"} 2\n"));
	EXPECT_TRUE(strstr(text, "stage=\"submit\"} 0.000150000\n"));
}

TEST_F(watch, light_detail_has_no_metric_that_it_cannot_measure) {
	__autofree char *text = NULL;

	self->model->setup->detail = DETAIL_LIGHT;
	add(&self->sink, 0, STAGE_UNATTRIBUTED, 1000);
	text = metrics_of(&self->monitor);
	EXPECT_TRUE(strstr(text, "stage=\"unattributed\"} 0.000001000\n"));
	EXPECT_FALSE(strstr(text, "stage=\"device\"") || strstr(text, "dperf_driver_cpu") ||
		     strstr(text, "dperf_raw_disk"));
}

TEST_F(watch, a_label_stays_within_its_quotes) {
	__autofree char *text = NULL;

	self->model->setup->label = strdup("\"} 1\n\\\033\xff");
	text = metrics_of(&self->monitor);
	EXPECT_TRUE(strstr(text, ",label=\"\\\"} 1\\\\x0a\\\\\\\\x1b\ufffd\"} 1\n"));
}

TEST_F(watch, a_slow_request_is_one_harmless_line) {
	struct request request = { .end = 11, .origin.process = { 7, 7, "a\n\033[2J" } };
	struct ticker ticker = { .monitor = &self->monitor };
	__autofree char *text = NULL;
	size_t size;

	ticker.out = open_memstream(&text, &size);
	self->monitor.slow = ticker_print_slow;
	self->monitor.slower_than_ns = 10;
	self->monitor.context = &ticker;
	add(&self->sink, 5, STAGE_DEVICE, 5);
	self->sink.request(self->sink.context, &request);
	fclose(ticker.out);
	EXPECT_TRUE(strstr(text, "slow: 11 ns, read on sda by a\\x0a\\x1b[2J (pid 7)."));
	EXPECT_EQ(text + size - 1, strchr(text, '\n'));
}

TEST_F(watch, a_request_that_hangs_is_printed_once_and_its_age_goes_on) {
	struct unfinished hung = { .serial = 9, .stage = STAGE_DEVICE };
	struct ticker ticker = { .monitor = &self->monitor };
	__autofree char *text = NULL, *metrics = NULL;
	size_t size;

	ticker.out = open_memstream(&text, &size);
	self->monitor.hanging = ticker_print_hanging;
	self->monitor.slower_than_ns = 500 * NSEC_PER_MSEC;
	self->monitor.context = &ticker;
	for (hung.now = 0; hung.now <= 3 * NSEC_PER_SEC; hung.now += 300 * NSEC_PER_MSEC) {
		monitor_look_begin(&self->monitor);
		ASSERT_EQ(0, monitor_look(&self->monitor, &hung) ?: monitor_look_end(&self->monitor));
	}
	fclose(ticker.out);
	EXPECT_TRUE(strstr(text, "unfinished: read on sda") && strstr(text, "600 ms old"));
	EXPECT_EQ(text + size - 1, strchr(text, '\n'));
	metrics = metrics_of(&self->monitor);
	EXPECT_TRUE(strstr(metrics, "oldest_request_age_seconds{device=\"sda\"} 3.000000000\n"));
	EXPECT_TRUE(strstr(metrics, "incidents_total{device=\"sda\",kind=\"unfinished\"} 1\n"));
	EXPECT_TRUE(strstr(metrics, "kind=\"unfinished\"} 3.000000000\n"));
}

TEST_F(watch, a_stall_is_an_incident_of_its_interval) {
	__autofree char *metrics = NULL;

	for (int i = 0; i < 100; i++)
		add(&self->sink, 50 * US, STAGE_DEVICE, i == 50 ? 50000 * US : 200 * US);
	metrics = metrics_of(&self->monitor);
	EXPECT_TRUE(strstr(metrics, "incidents_total{device=\"sda\",kind=\"stall\"} 1\n"));
	EXPECT_TRUE(self->monitor.incidents.list.at->is_new);
}

TEST_F(watch, the_users_dimensions_become_labels) {
	__autofree char *text = NULL;

	self->filter.by = (struct grouping) { 1, { dimension_find("queue") } };
	ASSERT_EQ(0, monitor_init(&self->monitor, self->model->setup, &self->filter));
	add(&self->sink, 50 * US, STAGE_DEVICE, 50 * US);
	text = metrics_of(&self->monitor);
	EXPECT_TRUE(strstr(text, "dperf_group_requests_total{queue=\"0\"} 1\n"));
	EXPECT_TRUE(strstr(text, "_total{queue=\"0\",stage=\"device\"} 0.000050000\n"));
}

TEST_F(watch, after_a_gap_the_counts_are_the_kernels_and_the_stages_the_stamped) {
	__cleanup(reading_free) struct reading reading = {};
	struct monitor *monitor = &self->monitor;
	__autofree char *text = NULL;

	monitor_count(monitor, 0, &(struct iostat) { .requests[OP_READ] = 7000 }, 0);
	add(&self->sink, 50 * US, STAGE_DEVICE, 50 * US);
	monitor_read_interval(monitor, NSEC_PER_SEC, &(struct losses){}, &reading);
	reading_free(&reading);
	monitor->has_gaps = true;
	add(&self->sink, 50 * US, STAGE_DEVICE, 150 * US);
	monitor_count(monitor, 0, &(struct iostat) { .requests[OP_READ] = 7021 }, NSEC_PER_SEC);
	monitor_read_interval(monitor, 2 * NSEC_PER_SEC, &(struct losses){}, &reading);
	EXPECT_NEAR(20, reading.disks.at->iops, 0);
	EXPECT_NEAR(150 * US, reading.disks.at->breakdown.request.stages[STAGE_DEVICE].mean_ns, 0);
	text = metrics_of(monitor);
	EXPECT_TRUE(strstr(text, "dperf_requests_total{device=\"sda\",op=\"read\"} 21\n"));
}

/* Of three requests the kernel counts two. All are analysed in the next interval. */
static u64 count_with_last_reading(struct monitor *monitor, const struct iostat *last)
{
	__cleanup(reading_free) struct reading first = {}, second = {};
	struct timeline_sink sink = monitor_sink(monitor);

	monitor->has_gaps = true;
	monitor_count(monitor, 0, &(struct iostat) { .requests[OP_READ] = 7000 }, 0);
	monitor_count(monitor, 0, &(struct iostat) { .requests[OP_READ] = 7002 }, 250 * US);
	monitor_read_interval(monitor, 250 * US, &(struct losses){}, &first);
	for (int i = 1; i <= 3; i++)
		add(&sink, 0, STAGE_DEVICE, i * 100 * US);
	monitor_count(monitor, 0, last, 500 * US);
	monitor_read_interval(monitor, 500 * US, &(struct losses){}, &second);
	return monitor->disks[0].reported[OP_READ].requests;
}

TEST_F(watch, the_last_requests_of_a_disk_that_is_gone_count_once) {
	EXPECT_EQ(3, count_with_last_reading(&self->monitor, NULL));
}

TEST_F(watch, so_do_those_of_one_whose_counters_are_cleared_as_it_goes) {
	EXPECT_EQ(3, count_with_last_reading(&self->monitor, &(struct iostat){}));
}

TEST_F(watch, disks_may_come_and_go_for_ever) {
	__autofree struct setup *probed = calloc(1, sizeof(*probed));
	struct disk_set *disks = &probed->environment.disks;
	__autofree char *text = NULL;

	disks->count = 2;
	strcpy(disks->at[1].name, "sda");
	for (int i = 0; i < 3 * DPERF_MAX_DISKS; i++) {
		struct request request = { .disk = 1, .end = US };

		sprintf(disks->at[0].name, "loop%d", i);
		monitor_attach(&self->monitor, probed);
		add(&self->sink, US, STAGE_DEVICE, US);
		self->sink.request(self->sink.context, &request);
	}
	text = metrics_of(&self->monitor);
	EXPECT_EQ(DPERF_MAX_DISKS, self->monitor.total.rows.count);
	EXPECT_EQ(3 * DPERF_MAX_DISKS, self->monitor.disks[0].reported[OP_READ].requests);
	for (int i = 1; i < DPERF_MAX_DISKS; i++)
		EXPECT_EQ(1, self->monitor.disks[i].reported[OP_READ].requests);
}

TEST_F_TIMEOUT(watch, memory_is_flat_over_five_million_requests, 200) {
	size_t early = 0;

	for (u64 interval = 1; interval <= 500; interval++) {
		struct reading reading;
		int err = 0;

		for (int i = 0; i < 10000; i++)
			err |= add(&self->sink, 1000 + random() % 1000, STAGE_DEVICE,
				   1000 << random() % 20);
		ASSERT_EQ(0, err | monitor_read_interval(&self->monitor, interval * NSEC_PER_SEC,
							 &(struct losses){}, &reading));
		reading_free(&reading);
		early = early ?: __sanitizer_get_current_allocated_bytes();
	}
	EXPECT_EQ(early, __sanitizer_get_current_allocated_bytes());
}

TEST_HARNESS_MAIN
