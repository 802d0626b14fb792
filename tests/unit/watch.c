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
	monitor_count_from_zero(&self->monitor, 0);
	self->sink = monitor_sink(&self->monitor);
}

FIXTURE_TEARDOWN(watch) {
	monitor_free(&self->monitor);
	model_free(&self->model);
}

/* The module counts a read of 4 KiB, and its counters are read. */
static void count(struct monitor *monitor, unsigned int place, u64 ns)
{
	struct dperf_disk_counts counts = monitor->disks[place].last;
	unsigned int bucket = 0;

	while (ns > dperf_bucket_bound(bucket))
		bucket++;
	counts.ops[OP_READ].buckets[bucket]++;
	counts.ops[OP_READ].ns += ns;
	counts.ops[OP_READ].bytes += 4096;
	monitor_count(monitor, place, &counts);
}

static int stamp(struct timeline_sink *sink, u64 submit_ns, enum stage rest, u64 rest_ns)
{
	struct request request = { .bytes = 4096, .end = submit_ns + rest_ns };

	request.stage_ns[STAGE_SUBMIT] = submit_ns;
	request.stage_ns[rest] = rest_ns;
	return sink->request(sink->context, &request);
}

static int add(struct timeline_sink *sink, u64 submit_ns, enum stage rest, u64 rest_ns)
{
	struct monitor *monitor = sink->context;

	count(monitor, monitor->places[0], submit_ns + rest_ns);
	return stamp(sink, submit_ns, rest, rest_ns);
}

static void filter_anew(struct monitor *monitor, const struct filter *filter)
{
	struct setup *setup = monitor->setup;

	monitor_free(monitor);
	monitor_init(monitor, setup, filter);
	monitor_count_from_zero(monitor, 0);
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
	EXPECT_TRUE(strstr(text, ",label=\"\\\"} 1\\\\x0a\\\\\\\\x1b\\\\xff\"} 1\n"));
}

TEST_F(watch, two_names_never_become_one_label) {
	static const char *const names[][2] = {
		{ "caf\xe9", "caf\\\\xe9" }, { "caf\xe8", "caf\\\\xe8" }, { "café", "café" },
		{ "caf\\xe9", "caf\\\\x5cxe9" }, { "caf\ufffd", "caf\ufffd" },
		{ "a\\x2db.slice", "a\\\\x2db.slice" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		__autofree char *text = NULL;
		char wanted[64];

		free(self->model->setup->label);
		self->model->setup->label = strdup(names[i][0]);
		text = metrics_of(&self->monitor);
		snprintf(wanted, sizeof(wanted), "label=\"%s\"}", names[i][1]);
		EXPECT_TRUE(strstr(text, wanted));
	}
}

TEST(each_time_falls_into_the_first_bucket_that_holds_it) {
	for (unsigned int i = 0; i < DPERF_BUCKETS - 1; i++) {
		struct buckets buckets = {};

		buckets_add(&buckets, dperf_bucket_bound(i) - 1);
		buckets_add(&buckets, dperf_bucket_bound(i));
		buckets_add(&buckets, dperf_bucket_bound(i) + 1);
		EXPECT_EQ(2, buckets.within[i]);
		EXPECT_EQ(1, buckets.within[i + 1]);
	}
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
	filter_anew(&self->monitor, &self->filter);
	add(&self->sink, 50 * US, STAGE_DEVICE, 50 * US);
	text = metrics_of(&self->monitor);
	EXPECT_TRUE(strstr(text, "dperf_group_requests_total{queue=\"0\"} 1\n"));
	EXPECT_TRUE(strstr(text, "_total{queue=\"0\",stage=\"device\"} 0.000050000\n"));
}

TEST_F(watch, counts_and_latency_are_of_all_and_the_stages_of_the_stamped) {
	__cleanup(reading_free) struct reading reading = {};
	struct monitor *monitor = &self->monitor;
	__autofree char *text = NULL;

	monitor->has_gaps = true;
	add(&self->sink, 50 * US, STAGE_DEVICE, 150 * US);
	for (int i = 0; i < 19; i++)
		count(monitor, 0, 2200 * US);
	monitor_read_interval(monitor, NSEC_PER_SEC, &(struct losses){}, &reading);
	EXPECT_NEAR(20, reading.disks.at->iops, 0);
	EXPECT_NEAR(2100 * US, reading.disks.at->mean_ns, 0);
	EXPECT_NEAR(2500 * US, reading.disks.at->p99_ns, 0);
	EXPECT_NEAR(150 * US, reading.disks.at->breakdown.request.stages[STAGE_DEVICE].mean_ns, 0);
	text = metrics_of(monitor);
	EXPECT_TRUE(strstr(text, "dperf_requests_total{device=\"sda\",op=\"read\"} 20\n"));
	EXPECT_TRUE(strstr(text, "request_duration_seconds_count{device=\"sda\",op=\"read\"} 20\n"));
	EXPECT_TRUE(strstr(text, "dperf_stamped_requests_total{device=\"sda\",op=\"read\"} 1\n"));
	EXPECT_TRUE(strstr(text, "dperf_errors_total{device=\"sda\",op=\"flush\"} 0\n"));
}

TEST_F(watch, no_count_falls_when_a_bucket_wraps_or_the_disk_returns) {
	struct monitor *monitor = &self->monitor;

	monitor->disks[0].last.ops[OP_READ].buckets[0] = UINT32_MAX;
	count(monitor, 0, 1);
	count(monitor, 0, 1);
	monitor_count_from_zero(monitor, 0);
	count(monitor, 0, 1);
	EXPECT_EQ(3, monitor->disks[0].interval[OP_READ].requests);
}

TEST_F(watch, a_condition_that_the_counters_cannot_apply_counts_the_stamped) {
	__autofree char *text = NULL;

	self->filter.at[self->filter.count++] = (struct condition) {
		dimension_find("queue"), .key = KEY(0, NULL)
	};
	filter_anew(&self->monitor, &self->filter);
	add(&self->sink, 50 * US, STAGE_DEVICE, 50 * US);
	count(&self->monitor, 0, US);
	text = metrics_of(&self->monitor);
	EXPECT_TRUE(strstr(text, "dperf_requests_total{device=\"sda\",op=\"read\"} 1\n"));
	EXPECT_TRUE(strstr(text, "request_duration_seconds_sum{device=\"sda\",op=\"read\"} 0.000100000"));
}

TEST_F(watch, a_slow_request_between_slices_is_printed_and_is_a_stall) {
	struct ticker ticker = { .monitor = &self->monitor };
	__autofree char *text = NULL;
	size_t size;

	ticker.out = open_memstream(&text, &size);
	self->monitor.slow = ticker_print_slow;
	self->monitor.context = &ticker;
	for (int i = 0; i < 10; i++)
		count(&self->monitor, 0, 190 * US);
	ASSERT_EQ(0, monitor_notice(&self->monitor, &(struct dperf_notice) {
		.end = 50 * NSEC_PER_MSEC, .sector = 8, .bytes = 4096, .tid = 7, .pid = 7, .comm = "dd",
	}));
	fclose(ticker.out);
	EXPECT_TRUE(strstr(text, "slow: 50.0 ms, read of 4 KiB on sda at sector 8 by dd (pid 7). It was not stamped"));
	EXPECT_TRUE(strstr(text, "up to 200"));
	EXPECT_EQ(1, self->monitor.incidents.disks[0].count[INCIDENT_STALL]);
}

TEST_F(watch, a_time_out_that_a_slice_sees_too_counts_once) {
	const struct incident stamped = { INCIDENT_TIMEOUT, .start = 90, .end = 250, .requests = 1 };
	struct monitor *monitor = &self->monitor;

	monitor_notice(monitor, &(struct dperf_notice) { 100, 200, .kind = DPERF_NOTICE_TIMEOUT });
	self->sink.incident(self->sink.context, &stamped);
	ASSERT_EQ(1, monitor->incidents.list.count);
	EXPECT_EQ(1, monitor->incidents.list.at->what.requests);
	EXPECT_EQ(160, monitor->incidents.disks[0].ns[INCIDENT_TIMEOUT]);
}

TEST_F(watch, disks_may_come_and_go_for_ever) {
	__autofree struct setup *probed = calloc(1, sizeof(*probed));
	struct disk_set *disks = &probed->environment.disks;
	struct monitor *monitor = &self->monitor;
	__autofree char *text = NULL;

	disks->count = 2;
	strcpy(disks->at[1].name, "sda");
	for (int i = 0; i < 3 * DPERF_MAX_DISKS; i++) {
		struct request request = { .disk = 1, .end = US };
		unsigned int place;

		sprintf(disks->at[0].name, "loop%d", i);
		place = monitor_place(monitor, &disks->at[0]);
		monitor_count_from_zero(monitor, place);
		monitor_attach(monitor, probed);
		add(&self->sink, US, STAGE_DEVICE, US);
		self->sink.request(self->sink.context, &request);
		count(monitor, 0, US);
		ASSERT_EQ(0, monitor_fold(monitor));
		monitor->disks[place].state = DISK_GONE;
	}
	text = metrics_of(monitor);
	EXPECT_EQ(DPERF_MAX_DISKS, monitor->total.rows.count);
	EXPECT_EQ(3 * DPERF_MAX_DISKS, monitor->disks[0].total[OP_READ].requests);
	for (int i = 1; i < DPERF_MAX_DISKS; i++)
		EXPECT_EQ(1, monitor->disks[i].total[OP_READ].requests);
}

TEST_F_TIMEOUT(watch, memory_is_flat_over_five_million_requests, 200) {
	size_t early = 0;

	for (u64 interval = 1; interval <= 500; interval++) {
		struct reading reading;
		int err = 0;

		for (int i = 0; i < 10000; i++)
			err |= stamp(&self->sink, 1000 + random() % 1000, STAGE_DEVICE,
				     1000 << random() % (i % 100 ? 14 : 20));
		ASSERT_EQ(0, err | monitor_read_interval(&self->monitor, interval * NSEC_PER_SEC,
							 &(struct losses){}, &reading));
		reading_free(&reading);
		early = early ?: __sanitizer_get_current_allocated_bytes();
	}
	EXPECT_EQ(early, __sanitizer_get_current_allocated_bytes());
}

TEST_HARNESS_MAIN
