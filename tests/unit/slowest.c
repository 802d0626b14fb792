// SPDX-License-Identifier: GPL-2.0-only
#include "kselftest_harness.h"

#include "report/html.h"
#include "support/model.h"

static const struct setup full = { .detail = DETAIL_FULL };

static struct io io_with(u64 submit_ns, u64 device_ns)
{
	static const struct request request;

	return (struct io) {
		.kind = IO_REQUEST,
		.request = &request,
		.end = submit_ns + device_ns,
		.staged = true,
		.stage_ns = { [STAGE_SUBMIT] = submit_ns, [STAGE_DEVICE] = device_ns },
	};
}

/* Among nine that take 50 and 5,000 µs. */
static struct cause cause_of(struct io io, struct queueing ahead)
{
	struct io usual = io_with(50 * US, 5000 * US);
	__cleanup(tally_free) struct tally peers = {};
	struct cause cause;

	for (int i = 0; i < 9; i++)
		tally_add(&peers, &usual);
	tally_add(&peers, &io);
	cause_find(&cause, &io, &peers, ahead, &full);
	return cause;
}

TEST(an_outlier_is_blamed_on_the_stage_that_grew)
{
	struct cause cause = cause_of(io_with(3000 * US, 5000 * US), (struct queueing){});

	EXPECT_STREQ("It spent 3.00 ms (38%) in the driver's submit routine; 50.0 µs is usual.",
		     cause.sentence);
}

TEST(an_ordinary_one_is_blamed_on_its_longest_stage)
{
	struct cause cause = cause_of(io_with(90 * US, 5000 * US), (struct queueing){});

	EXPECT_STREQ("It spent 5.00 ms (98%) in the device; others like it take about as long.",
		     cause.sentence);
}

TEST(others_are_blamed_only_if_they_were_there_for_long)
{
	struct io io = io_with(50 * US, 20000 * US);

	EXPECT_TRUE(strstr(cause_of(io, (struct queueing){ 3, .ns = 15000 * US }).sentence, "behind 3"));
	EXPECT_FALSE(strstr(cause_of(io, (struct queueing){ 3, .ns = 100 * US }).sentence, "behind"));
}

TEST(a_shortlist_keeps_the_heaviest)
{
	SHORTLIST(u64) list = {};
	u64 sum = 0;

	ASSERT_TRUE(shortlist_init(&list, 3));
	for (u64 i = 0; i < 101; i++) {
		u64 weight = i * 37 % 101, *place = shortlist_offer(&list, weight);

		if (place)
			*place = weight;
	}
	array_for_each(weight, &list)
		sum += *weight;
	EXPECT_EQ(100 + 99 + 98, sum);
	shortlist_free(&list);
}

struct plain_count {
	const struct io *subject;
	u64 longer, ahead;
};

static int count_request(void *context, const struct request *request)
{
	struct plain_count *count = context;

	count->longer += request->end - request->start > io_ns(count->subject);
	count->ahead += request->id < count->subject->id && request->end > count->subject->start;
	return 0;
}

TEST(ranks_and_blockers_agree_with_a_plain_count)
{
	__cleanup(slowest_free) struct slowest slowest = {};
	struct capture *capture;

	ASSERT_EQ(0, capture_open(&capture, "tests/fixtures/trace.dperf"));
	ASSERT_EQ(0, model_slowest(&slowest, capture, 20, timeline_replay));
	ASSERT_EQ(20, slowest.list.count);
	array_for_each(slow, &slowest.list) {
		struct plain_count count = { .subject = &slow->io };
		const struct timeline_sink sink = { .request = count_request, .context = &count };

		ASSERT_EQ(0, timeline_replay(capture, &sink, NULL));
		EXPECT_LE(count.longer, slow - slowest.list.at);
		EXPECT_EQ(count.ahead, slow->ahead.ranking.offered);
	}
	capture_close(capture);
}

/* Far more than is kept, with long numbers and a name that needs the longest escapes. */
static void crowd(struct slow *slow, const struct disk *disk)
{
	static struct segment segments[600];
	const u64 day = 86400 * NSEC_PER_SEC;
	struct io io = io_with(day, day);
	struct activity activity = { .end = day, .interrupts_task = true };

	for (size_t i = 0; i < ARRAY_SIZE(segments); i++)
		segments[i] = (struct segment){ day, 2 * day, .stage = STAGE_UNATTRIBUTED };
	memset(activity.process.comm, '<', sizeof(activity.process.comm) - 1);
	io.origin.process = activity.process;
	io.origin.process.tid = 1;
	io.disk = disk;
	io.request = NULL;
	io.segments = segments;
	io.nr_segments = ARRAY_SIZE(segments);
	io_keep(&slow->io, &io, io.nr_segments);
	nearby_open(&slow->nearby, &io);
	for (int i = 0; i < 1000; i++) {
		nearby_add_io(&slow->nearby, &io, false);
		nearby_add_activity(&slow->nearby, &activity, false);
	}
	nearby_close(&slow->nearby);
}

TEST(the_fullest_page_is_under_five_megabytes)
{
	__model struct model *model = model_new(COMMAND_TRACE);
	__cleanup(slowest_free) struct slowest slowest = { .setup = model->setup };
	__autofree struct heatmaps *maps = calloc(1, sizeof(*maps));
	FILE *out = tmpfile();

	model_window(model, 0, 0);
	for (u32 pid = 1; pid < 2000; pid++)
		MODEL_ADD(model, .bytes = 4096, .device_ns = 100 * US,
			  .origin.process = { pid, pid, "dd" }, .interrupted = { pid, pid, "sh" },
			  .irq_ns = US);
	for (struct heatmap *map = maps->of; map < maps->of + IO_KIND_COUNT; map++) {
		map->count = 10000000;
		map->end_row = HEATMAP_ROWS;
		for (int cell = 0; cell < HEATMAP_ROWS * HEATMAP_COLUMNS; cell++)
			map->cells[cell / HEATMAP_COLUMNS][cell % HEATMAP_COLUMNS] = 1000;
	}
	for (int i = 0; i < HTML_SLOWEST; i++)
		crowd(array_add(&slowest.list), model->setup->environment.disks.at);

	ASSERT_EQ(0, html_print_result(out, model_analyse(model, NULL), maps, &slowest));
	TH_LOG("%ld bytes", ftell(out));
	EXPECT_LT(ftell(out), 5000000);
	fclose(out);
}

TEST_HARNESS_MAIN
