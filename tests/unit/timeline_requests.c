// SPDX-License-Identifier: GPL-2.0-only
/* How bios become requests, and which of them count. */
#include "kselftest_harness.h"
#include "support/staged.h"

TEST_F(timeline, light_detail_never_claims_device_time)
{
	SCRIPT->setup.detail = DETAIL_LIGHT;
	script_queue(SCRIPT, 0, 100, 1, PID, 0);
	script_pair(SCRIPT, 0, 110, DPERF_EV_GETRQ, 0, 1, 0);
	script_issue(SCRIPT, 0, 140, DPERF_EV_ISSUE, 1, 1, OP_READ);
	complete(SCRIPT, 1, 400, 1);
	PLAY(1);
	EXPECT_STAGES(SCRIPT->requests.at[0], [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 30,
		      [STAGE_UNATTRIBUTED] = 260);
}

TEST_F(timeline, a_merged_request_starts_with_its_earliest_bio)
{
	script_queue(SCRIPT, 0, 100, 2, PID, 0);
	script_pair(SCRIPT, 0, 110, DPERF_EV_GETRQ, 0, 2, 0);
	script_queue(SCRIPT, 1, 150, 1, PID + 1, 0);
	script_pair(SCRIPT, 0, 200, DPERF_EV_MEMBER, 0, 9, 2);
	script_issue(SCRIPT, 0, 200, DPERF_EV_ISSUE, 9, 1, OP_WRITE);
	complete(SCRIPT, 0, 300, 9);
	PLAY(1);
	EXPECT_EQ(SCRIPT_EPOCH + 100, SCRIPT->requests.at[0].start);
	EXPECT_EQ(1, SCRIPT->requests.at[0].merges);
	EXPECT_EQ(PID, SCRIPT->requests.at[0].origin.process.pid);
}

TEST_F(timeline, both_halves_of_a_split_start_with_the_whole)
{
	script_queue(SCRIPT, 0, 100, 1, PID, 0);
	script_pair(SCRIPT, 0, 110, DPERF_EV_SPLIT, 0, 2, 1);
	for (u32 bio = 2; bio; bio--) {
		script_pair(SCRIPT, 0, 200 - 40 * bio, DPERF_EV_GETRQ, 0, bio, 0);
		script_issue(SCRIPT, 0, 210 - 40 * bio, DPERF_EV_ISSUE, bio, bio, OP_READ);
		complete(SCRIPT, 0, 400 - bio, bio);
	}
	PLAY(2);
	EXPECT_EQ(20, SCRIPT->requests.at[0].stage_ns[STAGE_BLOCK]);
	EXPECT_EQ(60, SCRIPT->requests.at[1].stage_ns[STAGE_BLOCK]);
	EXPECT_EQ(1, SCRIPT->requests.at[0].splits + SCRIPT->requests.at[1].splits);
}

TEST_F(timeline, a_requeued_request_counts_once_and_waits_in_the_queue)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_irq_enter(SCRIPT, 0, 280, 0);
	script_pair(SCRIPT, 0, 290, DPERF_EV_COMPLETE, DPERF_EXTENT_PART, 1, EIO);
	script_pair(SCRIPT, 0, 300, DPERF_EV_REQUEUE, 0, 1, 0);
	script_irq_exit(SCRIPT, 0, 300, HANDLER);
	script_pair(SCRIPT, 1, 800, DPERF_EV_SUBMIT_ENTER, 0, 50, 0);
	script_issue(SCRIPT, 1, 810, DPERF_EV_ISSUE, 1, 1, OP_READ);
	script_event(SCRIPT, 1, 850, DPERF_EV_SUBMIT_EXIT, 1);
	interrupt(SCRIPT, 0, 950, 1);
	PLAY(1);
	EXPECT_STAGES(SCRIPT->requests.at[0], [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 520,
		      [STAGE_SUBMIT] = 100, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 60);
	EXPECT_EQ(1, SCRIPT->requests.at[0].requeues);
	EXPECT_EQ(EIO, SCRIPT->requests.at[0].error);
}

TEST_F(timeline, only_the_chosen_partition_counts)
{
	struct disk *disk = &SCRIPT->setup.environment.disks.at[0];

	disk->partition = 2;
	disk->start_sector = 12;
	disk->sectors = 8;
	for (u32 id = 1; id <= 3; id++) {
		script_submit(SCRIPT, 0, 1000 * id, id, PID);
		interrupt(SCRIPT, 0, 1000 * id + 500, id);
	}
	PLAY(1);
	EXPECT_EQ(4, SCRIPT->requests.at[0].sector);
}

TEST_F(timeline, requests_in_flight_at_either_end_are_cut)
{
	interrupt(SCRIPT, 0, 100, 1);
	script_issue(SCRIPT, 0, 200, DPERF_EV_ISSUE, 2, 2, OP_READ);
	interrupt(SCRIPT, 0, 300, 2);
	script_submit(SCRIPT, 0, 400, 3, PID);
	script_play(SCRIPT, 100);
	EXPECT_EQ(0, SCRIPT->requests.count);
	EXPECT_EQ(3, SCRIPT->counts.cut);
	EXPECT_EQ(0, SCRIPT->counts.unmatched);
}

/* The first request's completion and the second's issue are lost, and both have the same id. */
TEST_F(timeline, nothing_is_joined_across_a_gap)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_event(SCRIPT, 0, 300, DPERF_EV_GAP, 0);
	interrupt(SCRIPT, 1, 1500, 1);
	script_submit(SCRIPT, 0, 2000, 1, PID);
	interrupt(SCRIPT, 1, 2280, 1);
	script_play(SCRIPT, 1000);
	ASSERT_EQ(1, SCRIPT->requests.count);
	EXPECT_EQ(SCRIPT_EPOCH + 2000, SCRIPT->requests.at[0].start);
	EXPECT_EQ(200, SCRIPT->requests.at[0].stage_ns[STAGE_DEVICE]);
	EXPECT_EQ(1, SCRIPT->counts.unmatched);
	EXPECT_EQ(1, SCRIPT->counts.gaps);
}

static void stack_event(struct script *script, u64 time, u8 type, u32 bio, u32 pid, u64 sector)
{
	struct dperf_ev_stack *stack = &script_event(script, 0, time, type, 1)->stack;

	stack->queue.bio = bio;
	stack->queue.pid = pid;
	stack->sector = sector;
	stack->bytes = 8192;
}

TEST_F(timeline, a_stack_hands_down_its_submitter_and_keeps_its_own_cost)
{
	SCRIPT->setup.environment.disks.at[1].bio_based = true;
	stack_event(SCRIPT, 100, DPERF_EV_STACK_QUEUE, 20, PID, 1000);
	stack_event(SCRIPT, 110, DPERF_EV_STACK_QUEUE, 21, PID + 1, 2000);
	stack_event(SCRIPT, 290, DPERF_EV_STACK_REMAP, 1, 55, 1008);
	script_submit(SCRIPT, 0, 300, 1, 55);
	interrupt(SCRIPT, 0, 500, 1);
	script_pair(SCRIPT, 0, 600, DPERF_EV_STACK_END, 0, 20, 0);
	PLAY(1);
	EXPECT_EQ(PID, SCRIPT->requests.at[0].origin.process.pid);
	EXPECT_EQ(210, SCRIPT->requests.at[0].stage_ns[STAGE_BLOCK]);
	ASSERT_EQ(1, SCRIPT->stacked.count);
	EXPECT_EQ(200 + 60, SCRIPT->stacked.at[0].own_ns);
}

TEST_F(timeline, write_back_and_helpers_are_seen_through)
{
	script_pair(SCRIPT, 0, 50, DPERF_EV_WORK, DPERF_QUEUER_PROCESS, 0x77, PID);
	for (u32 id = 1; id <= 2; id++) {
		script_submit(SCRIPT, 0, 1000 * id, id, 55);
		SCRIPT->events.at[SCRIPT->events.count - 5].body.queue.work = 0x77;
		SCRIPT->events.at[SCRIPT->events.count - 5].body.queue.flags =
			id == 2 ? DPERF_BIO_WRITEBACK : 0;
		interrupt(SCRIPT, 0, 1000 * id + 500, id);
	}
	PLAY(2);
	EXPECT_EQ(PID, SCRIPT->requests.at[0].origin.process.pid);
	EXPECT_EQ(ORIGIN_WRITEBACK, SCRIPT->requests.at[1].origin.kind);
}

/* The recorder has the CPU for 6 ns from @time on. */
static void yield_to_recorder(struct script *script, u64 time, enum dperf_switch reason)
{
	script_pair(script, 0, time, DPERF_EV_SWITCH, reason, PID, SCRIPT_RECORDER);
	script_pair(script, 0, time + 6, DPERF_EV_SWITCH, DPERF_SWITCH_SLEEPS, SCRIPT_RECORDER, PID);
}

TEST_F(timeline, waiting_behind_the_recorder_is_our_own_cost)
{
	for (u32 id = 1; id <= 4; id++) {
		script_submit(SCRIPT, 0, 1000 * id, id, PID);
		interrupt(SCRIPT, 1, 1000 * id + 280, id);
	}
	yield_to_recorder(SCRIPT, 1002, DPERF_SWITCH_PREEMPTED);
	yield_to_recorder(SCRIPT, 2012, DPERF_SWITCH_PREEMPTED);
	yield_to_recorder(SCRIPT, 3032, DPERF_SWITCH_PREEMPTED);
	/* This one waits for a tag, and leaves the CPU of its own accord. */
	yield_to_recorder(SCRIPT, 4002, DPERF_SWITCH_SLEEPS);
	PLAY(4);
	EXPECT_STAGES(SCRIPT->requests.at[0], [STAGE_BLOCK] = 4, [STAGE_QUEUE] = 20,
		      [STAGE_SUBMIT] = 50, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40, [STAGE_PROBE] = 6);
	EXPECT_STAGES(SCRIPT->requests.at[1], [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 14,
		      [STAGE_SUBMIT] = 50, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40, [STAGE_PROBE] = 6);
	EXPECT_STAGES(SCRIPT->requests.at[2], [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 20,
		      [STAGE_SUBMIT] = 44, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40, [STAGE_PROBE] = 6);
	EXPECT_STAGES(SCRIPT->requests.at[3], [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 20,
		      [STAGE_SUBMIT] = 50, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40);
}

/* Another task interrupts the first request's recorder. The second is preempted twice. */
TEST_F(timeline, each_run_of_the_recorder_is_our_own_cost)
{
	for (u32 id = 1; id <= 2; id++) {
		script_submit(SCRIPT, 0, 1000 * id, id, PID);
		interrupt(SCRIPT, 1, 1000 * id + 280, id);
	}
	script_pair(SCRIPT, 0, 1012, DPERF_EV_SWITCH, DPERF_SWITCH_PREEMPTED, PID, SCRIPT_RECORDER);
	script_pair(SCRIPT, 0, 1019, DPERF_EV_SWITCH, DPERF_SWITCH_PREEMPTED, SCRIPT_RECORDER, 56);
	script_pair(SCRIPT, 0, 1021, DPERF_EV_SWITCH, DPERF_SWITCH_SLEEPS, 56, SCRIPT_RECORDER);
	script_pair(SCRIPT, 0, 1024, DPERF_EV_SWITCH, DPERF_SWITCH_SLEEPS, SCRIPT_RECORDER, PID);
	yield_to_recorder(SCRIPT, 2002, DPERF_SWITCH_PREEMPTED);
	yield_to_recorder(SCRIPT, 2012, DPERF_SWITCH_PREEMPTED);
	PLAY(2);
	EXPECT_STAGES(SCRIPT->requests.at[0], [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 10,
		      [STAGE_SUBMIT] = 50, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40, [STAGE_PROBE] = 10);
	EXPECT_STAGES(SCRIPT->requests.at[1], [STAGE_BLOCK] = 4, [STAGE_QUEUE] = 14,
		      [STAGE_SUBMIT] = 50, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40, [STAGE_PROBE] = 12);
}

TEST_HARNESS_MAIN
