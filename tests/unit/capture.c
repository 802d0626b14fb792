// SPDX-License-Identifier: GPL-2.0-only
/* What the reader makes of files that are cut short, damaged or foreign. */
#include <sys/mman.h>

#include "capture/file.h"
#include "capture/merge.h"
#include "kselftest_harness.h"
#include "support/staged.h"
#include "system/error.h"

#define REQUESTS 12

static int save_some(struct script *script)
{
	for (u32 id = 1; id <= REQUESTS; id++) {
		script_submit(script, id % 2, 1000 * id, id, PID);
		interrupt(script, 2, 1000 * id + 300, id);
	}
	return script_save(script, 3000);
}

static int count_request(void *count, const struct request *request)
{
	*(int *)count += request->window == 0 && request->stage_ns[STAGE_DEVICE] == 220;
	return 0;
}

/* The number of requests that came out right, or a negative errno value. */
static int read_all(int fd, bool *warned)
{
	struct capture *capture = NULL;
	int count = 0;
	int err = capture_open_fd(&capture, fd) ?:
		  timeline_replay(capture, &(struct timeline_sink) { count_request, .context = &count },
				  NULL);

	if (capture && warned)
		*warned = capture->truncated && capture->meta.outcome.warnings.count == 1;
	capture_close(capture);
	return err ?: count;
}

TEST_F(timeline, a_file_cut_anywhere_gives_what_it_holds)
{
	int fd __autoclose = save_some(SCRIPT);
	int previous = REQUESTS, partial = 0;
	bool warned = true;

	ASSERT_EQ(REQUESTS, read_all(fd, &warned));
	ASSERT_FALSE(warned);
	for (off_t bytes = lseek(fd, 0, SEEK_END) - 1; bytes >= 0; bytes -= 7) {
		int count;

		ASSERT_EQ(0, ftruncate(fd, bytes));
		count = read_all(fd, &warned);
		ASSERT_TRUE(count >= 0 ? warned : count == -EBADMSG && previous <= 0);
		ASSERT_LE(count, previous);
		partial += count > 0 && count < REQUESTS;
		previous = count;
	}
	EXPECT_GT(partial, 100);
}

TEST_F(timeline, any_flipped_bit_is_noticed)
{
	int fd __autoclose = save_some(SCRIPT);
	off_t bytes = lseek(fd, 0, SEEK_END);

	for (off_t at = 0; at < bytes; at += at < 64 ? 1 : 5) {
		u8 byte, flipped;

		ASSERT_EQ(1, pread(fd, &byte, 1, at));
		flipped = byte ^ 1 << at % 8;
		ASSERT_EQ(1, pwrite(fd, &flipped, 1, at));
		ASSERT_EQ(-EBADMSG, read_all(fd, NULL)) TH_LOG("byte %ld", (long)at);
		ASSERT_EQ(1, pwrite(fd, &byte, 1, at));
	}
}

TEST_F(timeline, a_later_format_is_refused_by_its_number)
{
	int fd __autoclose = save_some(SCRIPT);
	u32 version = 999;

	ASSERT_EQ(4, pwrite(fd, &version, 4, offsetof(struct file_header, version)));
	EXPECT_EQ(-EBADMSG, read_all(fd, NULL));
	EXPECT_TRUE(strstr(error_last()->text, "format 999"));
}

TEST_F(timeline, an_event_from_a_cpu_that_is_not_there_is_damage)
{
	int fd __autoclose = -1;

	complete(SCRIPT, SCRIPT_CPUS, 50, 1);
	fd = save_some(SCRIPT);
	EXPECT_EQ(-EBADMSG, read_all(fd, NULL));
}

struct seen {
	size_t count;
	struct event events[4];
	union event_body bodies[4];
};

static int see_event(void *context, const struct event *event)
{
	struct seen *seen = context;

	seen->events[seen->count] = *event;
	memcpy(&seen->bodies[seen->count++], event->body, event_bytes[event->type]);
	return 0;
}

TEST(brief_events_come_out_in_full_and_each_cpu_has_its_own_last_bio)
{
	const u64 last_pid = (1U << DPERF_BRIEF_PID_BITS) - 1;
	const u64 write_to_255 = 1U << DPERF_BRIEF_WRITE_BIT | 255U << DPERF_BRIEF_PID_BITS;
	const u64 cpus[2][3] = {
		{ DPERF_HEAD(DPERF_EV_BRIEF_QUEUE, 3, 10), (write_to_255 | last_pid) << 32 | 7,
		  DPERF_HEAD(DPERF_EV_BRIEF_GETRQ, 0, 30) },
		{ DPERF_HEAD(DPERF_EV_BRIEF_QUEUE, 0, 20), 1ULL << 32 | 8,
		  DPERF_HEAD(DPERF_EV_BRIEF_GETRQ, 0, 40) },
	};
	struct seen seen = {};
	struct merge *merge = merge_new(&(struct event_sink) { see_event, .context = &seen }, -1,
					event_bytes);

	EXPECT_EQ(0, merge_add(merge, 0, cpus[0], sizeof(*cpus)) ?:
		     merge_add(merge, 1, cpus[1], sizeof(*cpus)) ?:
		     merge_round(merge, &(struct round) { NSEC_PER_SEC, NSEC_PER_SEC }));
	merge_free(merge);
	ASSERT_EQ(4, seen.count);
	EXPECT_EQ(DPERF_EV_QUEUE, seen.events[0].type);
	EXPECT_EQ(3, seen.events[0].arg);
	EXPECT_EQ(7, seen.bodies[0].queue.bio);
	EXPECT_EQ(last_pid, seen.bodies[0].queue.pid);
	EXPECT_EQ(255, seen.bodies[0].queue.partition);
	EXPECT_EQ(DPERF_EXACT_WRITE, seen.bodies[0].queue.exact_op);
	EXPECT_EQ(0, seen.bodies[1].queue.partition);
	EXPECT_EQ(DPERF_EXACT_READ, seen.bodies[1].queue.exact_op);
	EXPECT_EQ(DPERF_EV_GETRQ, seen.events[2].type);
	EXPECT_EQ(7, seen.bodies[2].pair.a);
	EXPECT_EQ(8, seen.bodies[3].pair.a);
}

struct order {
	u64 count, time;
	u16 stream;
};

static int check_order(void *context, const struct event *event)
{
	struct order *last = context;
	bool in_order = event->time > last->time ||
			(event->time == last->time && event->stream >= last->stream);

	*last = (struct order) { last->count + 1, event->time, event->stream };
	return in_order && event->body->pair.a == event->time ? 0 : -EILSEQ;
}

TEST(streams_merge_by_time_then_number_wherever_their_pieces_end)
{
	struct order order = {};
	struct merge *merge = merge_new(&(struct event_sink) { check_order, .context = &order }, -1,
					event_bytes);
	struct dperf_ev_pair events[500];

	srand48(1);
	for (int stream = 7; stream--;) {
		u32 time = 1;

		for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
			time += lrand48() % 8 ? lrand48() % 2 : 20;
			events[i] = (struct dperf_ev_pair) { DPERF_HEAD(DPERF_EV_DONE, 0, time), time };
		}
		for (size_t at = 0, bytes; at < sizeof(events); at += bytes) {
			bytes = min(8U * (1 + lrand48() % 30U), sizeof(events) - at);
			ASSERT_EQ(0, merge_add(merge, stream, (char *)events + at, bytes));
		}
	}
	EXPECT_EQ(0, merge_round(merge, &(struct round) { NSEC_PER_SEC, NSEC_PER_SEC }));
	EXPECT_EQ(7 * ARRAY_SIZE(events), order.count);
	merge_free(merge);
}

/* As a later version might write: a longer issue, a shorter one, and things that are unknown. */
static int save_with_issue_of(struct script *script, size_t bytes)
{
	int fd = memfd_create("capture", MFD_CLOEXEC);
	struct event_sizes sizes;
	u64 words[32] = {}, *at = words;
	struct round round = { 1000, 1000 };

	memcpy(&sizes, event_bytes, sizeof(sizes));
	sizes.bytes[DPERF_EV_ISSUE] = bytes;
	sizes.bytes[100] = 24;
	sizes.bytes[200] = 8;
	memcpy(at, &(struct dperf_ev_issue) {
		DPERF_HEAD(DPERF_EV_ISSUE, 0, 10), .rq = 1, .op = OP_FLUSH, .queue = 4, .segments = 2
	}, min(bytes, sizeof(struct dperf_ev_issue)));
	at += bytes / 8;
	*at = DPERF_HEAD(100, 0, 20);
	at += 3;
	*at++ = DPERF_HEAD(200, 0, 20);
	*at++ = DPERF_HEAD(DPERF_EV_COMPLETE, 0, 30);
	*at++ = 1;
	return file_write_start(fd, &script->setup) ?:
	       file_write_chunk(fd, CHUNK_SIZES, 0, &sizes, sizeof(sizes)) ?:
	       file_write_chunk(fd, 77, 0, "names", 5) ?:
	       file_write_chunk(fd, CHUNK_EVENTS, 0, words, (at - words) * 8) ?:
	       file_write_chunk(fd, CHUNK_ROUND, 0, &round, sizeof(round)) ?: fd;
}

static int keep_request(void *kept, const struct request *request)
{
	*(struct request *)kept = *request;
	return 0;
}

TEST_F(timeline, unknown_fields_events_and_chunks_are_skipped_and_missing_fields_unknown)
{
	for (size_t bytes = 32; bytes <= 48; bytes += 8) {
		int fd __autoclose = save_with_issue_of(SCRIPT, bytes);
		struct request request = {};
		struct timeline_sink sink = { keep_request, .context = &request };
		struct capture *capture;

		ASSERT_EQ(0, capture_open_fd(&capture, fd));
		EXPECT_EQ(0, timeline_replay(capture, &sink, NULL));
		EXPECT_EQ(20, request.end - request.start);
		EXPECT_EQ(bytes == 32 ? UNKNOWN : 3, request.queue);
		EXPECT_EQ(bytes == 32 ? UNKNOWN : 2, request.phys_segments);
		capture_close(capture);
	}
}

TEST(other_files_are_refused)
{
	struct capture *capture;

	EXPECT_EQ(-EBADMSG, capture_open(&capture, "LICENSE"));
	EXPECT_TRUE(strstr(error_last()->text, "LICENSE: not a dperf capture"));
	EXPECT_EQ(-EBADMSG, capture_open(&capture, "tests"));
	EXPECT_EQ(-ENOENT, capture_open(&capture, "tests/absent"));
}

TEST_HARNESS_MAIN
