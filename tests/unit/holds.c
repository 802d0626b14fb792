// SPDX-License-Identifier: GPL-2.0-only
/* Which bios a sleeping task holds, and which settings govern a hold. */
#include "kselftest_harness.h"

#include "analysis/holds.h"
#include "capture/hold_settings.h"
#include "support/staged.h"
#include "support/tree.h"

#define MOST_REQUESTS	4
#define NULLB		"sys/devices/virtual/block/nullb0/"

struct found {
	size_t count;
	u64 ns[MOST_REQUESTS][DPERF_HOLD_COUNT];
};

static int on_request(void *context, const struct request *request)
{
	struct found *found = context;

	if (request->holds && found->count < MOST_REQUESTS)
		memcpy(found->ns[found->count], request->holds->ns, sizeof(request->holds->ns));
	found->count++;
	return 0;
}

static struct found play(struct script *script)
{
	struct found found = {};
	struct timeline_sink sink = { .request = on_request, .context = &found };
	struct capture *capture;
	int fd __autoclose = -1;

	script->setup.probe.hooks = DPERF_HOOK_KPROBES | DPERF_HOOK_INSERT | DPERF_HOOK_WAITS |
				    DPERF_HOOK_FREEZE;
	/* So waits in the queue count from 101 ns up. */
	script->setup.probe.costs[DPERF_EV_QUEUE].before_ns = 1;
	fd = script_save(script, NSEC_PER_SEC);
	if (!capture_open_fd(&capture, fd)) {
		timeline_replay(capture, &sink, NULL);
		capture_close(capture);
	}
	return found;
}

/* The bio has its request at @getrq, which is issued at @issue and ends much later. */
static void serve(struct script *script, u32 id, u64 getrq, u64 issue)
{
	script_pair(script, 0, getrq, DPERF_EV_GETRQ, 0, id, 0);
	script_issue(script, 0, issue, DPERF_EV_ISSUE, id, id, OP_READ);
	complete(script, 0, 100000 + id, id);
}

static void sleep_for(struct script *script, u64 time, u32 pid, enum dperf_hold hold)
{
	script_pair(script, 0, time, DPERF_EV_HOLD, hold, pid, 0);
}

#define EXPECT_HOLDS(ns, ...)								\
	do {										\
		const u64 wanted[DPERF_HOLD_COUNT] = { __VA_ARGS__ };			\
											\
		for_each_hold(by) {							\
			EXPECT_EQ(wanted[by], (ns)[by])					\
				TH_LOG("by %s", hold_kinds[by].name);			\
		}									\
	} while (0)

TEST_F(timeline, each_wait_lasts_until_the_next_and_holds_no_other_task)
{
	struct found found;

	script_queue(SCRIPT, 0, 100, 1, PID, 0);
	script_queue(SCRIPT, 0, 110, 2, PID + 1, 0);
	sleep_for(SCRIPT, 200, PID, DPERF_HOLD_FREEZE);
	sleep_for(SCRIPT, 1200, PID, DPERF_HOLD_IO_LATENCY);
	sleep_for(SCRIPT, 3200, PID, DPERF_HOLD_TAG);
	sleep_for(SCRIPT, 4200, PID, DPERF_HOLD_TAG);
	serve(SCRIPT, 1, 7200, 7210);
	serve(SCRIPT, 2, 8000, 8010);
	found = play(SCRIPT);
	ASSERT_EQ(2, found.count);
	EXPECT_HOLDS(found.ns[0], [DPERF_HOLD_FREEZE] = 1000, [DPERF_HOLD_IO_LATENCY] = 2000,
		     [DPERF_HOLD_TAG] = 4000);
	EXPECT_HOLDS(found.ns[1], 0);
}

TEST_F(timeline, a_wait_holds_both_halves_of_a_split_and_the_bios_queued_with_it)
{
	struct found found;

	script_queue(SCRIPT, 0, 100, 2, PID, 0);
	script_queue(SCRIPT, 0, 110, 3, PID, 0);
	script_pair(SCRIPT, 0, 120, DPERF_EV_SPLIT, 0, 1, 2);
	sleep_for(SCRIPT, 200, PID, DPERF_HOLD_WBT);
	serve(SCRIPT, 1, 1200, 1201);
	serve(SCRIPT, 2, 1210, 1211);
	serve(SCRIPT, 3, 1220, 1221);
	found = play(SCRIPT);
	ASSERT_EQ(3, found.count);
	for (int i = 0; i < 3; i++)
		EXPECT_HOLDS(found.ns[i], [DPERF_HOLD_WBT] = 1000 + 10 * i);
}

TEST_F(timeline, the_queue_is_the_plug_and_then_the_scheduler_unless_it_is_brief)
{
	struct found found;

	script_queue(SCRIPT, 0, 100, 1, PID, 0);
	serve(SCRIPT, 1, 110, 3110);
	script_pair(SCRIPT, 0, 1110, DPERF_EV_INSERT, DPERF_HOLD_SCHEDULER, 1, 0);
	script_queue(SCRIPT, 0, 4000, 2, PID, 0);
	serve(SCRIPT, 2, 4010, 4150);
	script_pair(SCRIPT, 0, 4080, DPERF_EV_INSERT, DPERF_HOLD_SCHEDULER, 2, 0);
	found = play(SCRIPT);
	ASSERT_EQ(2, found.count);
	EXPECT_HOLDS(found.ns[0], [DPERF_HOLD_PLUG] = 1000, [DPERF_HOLD_SCHEDULER] = 2000);
	EXPECT_HOLDS(found.ns[1], 0);
}

FIXTURE(machine) {
	struct setup setup;
};

FIXTURE_SETUP(machine)
{
	tree_enter();
	self->setup = (struct setup) {};
	tree_disk("virtual/block/nullb0", "250:0", true);
	tree_disk("virtual/block/nullb1", "250:1", true);
	ASSERT_EQ(0, disk_set_add(&self->setup.environment.disks, "nullb0", SCOPE_WHOLE));
}

FIXTURE_TEARDOWN(machine)
{
	setup_free(&self->setup);
	tree_leave();
}

static struct hold_row row_of(const struct setup *setup, enum dperf_hold by, const char *cgroup)
{
	struct holds holds = { .cgroup = cgroup };

	holds.disk[by] = setup->environment.disks.at;
	return hold_row_of(&holds, by, setup);
}

#define EXPECT_SETTING(wanted, by, cgroup)						\
	do {										\
		const struct hold_row row = row_of(&self->setup, by, cgroup);		\
											\
		EXPECT_STREQ(wanted, row.setting);					\
	} while (0)

TEST_F(machine, a_limit_is_an_ancestors_and_a_latency_target_a_siblings)
{
	static const char *const cgroups[] = { "", "/a", "/a/b", "/ab", "/db" };

	tree_file("none /cg cgroup2 rw 0 0", "proc/self/mounts");
	for (size_t i = 0; i < ARRAY_SIZE(cgroups); i++)
		tree_file("", "cg%s/io.stat", cgroups[i]);
	tree_file("250:1 rbps=1 wbps=max\n250:0 rbps=max wbps=4096 riops=max wiops=9", "cg/a/io.max");
	tree_file("250:0 target=75", "cg/db/io.latency");
	ASSERT_EQ(0, hold_settings_read(&self->setup.hold_settings, &self->setup.environment.disks,
					false));
	EXPECT_SETTING("io.max of /a is wbps=4096 wiops=9", DPERF_HOLD_IO_MAX, "/a/b");
	EXPECT_SETTING("", DPERF_HOLD_IO_MAX, "/ab");
	EXPECT_SETTING("io.latency of /db is target=75", DPERF_HOLD_IO_LATENCY, "/a/b");
	EXPECT_SETTING("", DPERF_HOLD_IO_LATENCY, "/db");
}

TEST_F(machine, cgroup_v1_has_limits_too)
{
	tree_file("none /cg cgroup2 rw 0 0\nnone /v1 cgroup rw,blkio 0 0", "proc/self/mounts");
	tree_file("", "v1/blkio.throttle.read_bps_device");
	tree_file("250:0 1000", "v1/a/blkio.throttle.read_bps_device");
	ASSERT_EQ(0, hold_settings_read(&self->setup.hold_settings, &self->setup.environment.disks,
					false));
	EXPECT_SETTING("blkio.throttle.read_bps_device of /a is 1000", DPERF_HOLD_IO_MAX, "/a");
}

TEST_F(machine, a_changed_setting_has_both_values_but_a_busy_disks_is_not_read_again)
{
	__cleanup(hold_settings_free) struct hold_settings later = {};
	const struct disk_set *disks = &self->setup.environment.disks;

	tree_file("0", NULLB "queue/wbt_lat_usec");
	ASSERT_EQ(0, hold_settings_read(&self->setup.hold_settings, disks, false));
	tree_file("1000", NULLB "queue/wbt_lat_usec");
	tree_file("0 10", NULLB "inflight");
	ASSERT_EQ(0, hold_settings_read(&later, disks, true));
	EXPECT_EQ(0, later.count);
	tree_file("0 0", NULLB "inflight");
	ASSERT_EQ(0, hold_settings_read(&later, disks, true) ?:
		     hold_settings_merge(&self->setup.hold_settings, &later));
	EXPECT_SETTING("wbt_lat_usec is 0, later 1000", DPERF_HOLD_WBT, NULL);
}

TEST_HARNESS_MAIN
