// SPDX-License-Identifier: GPL-2.0-only
/* Other programs' calls, with more files and processes than the timeline keeps. */
#include <stdio.h>

#include "kselftest_harness.h"
#include "support/script.h"

#define PROCESSES	10000
#define FILES_EACH	10
#define CALL_NS		NSEC_PER_MSEC

size_t __sanitizer_get_current_allocated_bytes(void);

struct seen {
	u64 calls, named;
	size_t before, peak_bytes[2];	/* in either half of the calls */
};

static int on_call(void *context, const struct call *call)
{
	struct seen *seen = context;
	size_t *peak = &seen->peak_bytes[seen->calls >= PROCESSES * FILES_EACH / 2];
	const char *file = call->origin.owner.file;
	char name[32];

	snprintf(name, sizeof(name), "sda:/%06u", (unsigned int)seen->calls++);
	seen->named += file && !strcmp(file, name);
	if (!(seen->calls % 100))
		*peak = max(*peak, __sanitizer_get_current_allocated_bytes() - seen->before);
	return 0;
}

static void write_to_new_file(struct script *script, u32 number)
{
	u64 time = (number + 1ULL) * CALL_NS;
	u32 pid = 1000 + number / FILES_EACH;
	union event_body *body;

	body = script_event(script, 0, time, DPERF_EV_NAME, 0);
	snprintf(body->name.text, sizeof(body->name.text), "%06u", number);
	script_event(script, 0, time, DPERF_EV_FILE, 0)->file.key = number + 1;
	body = script_event(script, 0, time, DPERF_EV_CALL_ENTER, DPERF_CALL_WRITE);
	body->call_enter.pid = pid;
	body->call_enter.file = number + 1;
	script_pair(script, 0, time + 1000, DPERF_EV_CALL_EXIT, 1, pid, 1);
}

TEST(memory_stops_growing_and_every_call_has_its_file)
{
	struct seen seen = {};
	struct timeline_sink sink = { .call = on_call, .context = &seen };
	struct capture *capture;
	struct script script;
	int fd __autoclose = -1;

	script_init(&script, DETAIL_FULL);
	script.setup.calls = true;
	for (u32 i = 0; i < PROCESSES * FILES_EACH; i++)
		write_to_new_file(&script, i);
	fd = script_save(&script, NSEC_PER_SEC);
	ASSERT_EQ(0, capture_open_fd(&capture, fd));
	seen.before = __sanitizer_get_current_allocated_bytes();
	ASSERT_EQ(0, timeline_replay(capture, &sink, &script.counts));
	capture_close(capture);
	script_free(&script);

	TH_LOG("%zu bytes at most, and then %zu", seen.peak_bytes[0], seen.peak_bytes[1]);
	EXPECT_EQ(PROCESSES * FILES_EACH, seen.named);
	EXPECT_GE(seen.peak_bytes[0] + seen.peak_bytes[0] / 10, seen.peak_bytes[1]);
}

TEST_HARNESS_MAIN
