// SPDX-License-Identifier: GPL-2.0-only
/* How a call's time is divided between its thread and its requests. */
#include "kselftest_harness.h"
#include "support/staged.h"

static void call(struct script *script, u64 start, u64 end, enum op op)
{
	script_pair(script, STREAM_THREAD(0), 1, EV_THREAD, 0, PID, 0);
	script_event(script, STREAM_THREAD(0), start, EV_CALL_BEGIN, 0);
	script_event(script, STREAM_THREAD(0), end, EV_CALL_END, op)->call.bytes = 4096;
}

static void doze(struct script *script, u64 start, u64 woken, u64 running)
{
	script_pair(script, 0, start, DPERF_EV_SWITCH, 1, PID, 0);
	script_pair(script, 1, woken, DPERF_EV_WAKE, 0, PID, 0);
	script_pair(script, 0, running, DPERF_EV_SWITCH, 0, 0, PID);
}

#define CALL (SCRIPT->calls.at[0])

TEST_F(timeline, a_read_is_kernel_then_its_request_then_the_wake_up)
{
	call(SCRIPT, 70, 520, OP_READ);
	script_submit(SCRIPT, 0, 100, 1, PID);
	interrupt(SCRIPT, 1, 380, 1);
	doze(SCRIPT, 200, 423, 500);
	PLAY(1);
	ASSERT_EQ(1, SCRIPT->calls.count);
	EXPECT_STAGES(CALL, [STAGE_KERNEL] = 50, [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 20,
		      [STAGE_SUBMIT] = 50, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40,
		      [STAGE_WAKE] = 80);
	EXPECT_EQ(60 + 20 + 20, CALL.cpu_ns);
	EXPECT_EQ(SCRIPT->requests.at[0].id, CALL.last_request);
	ASSERT_EQ(1, SCRIPT->wakeups.count);
	EXPECT_EQ(77, SCRIPT->wakeups.at[0].running - SCRIPT->wakeups.at[0].woken);
}

TEST_F(timeline, calls_in_flight_together_have_their_threads_time_and_not_its_wake_up)
{
	script_pair(SCRIPT, STREAM_THREAD(0), 1, EV_THREAD, 0, PID, 0);
	script_pair(SCRIPT, 0, 100, DPERF_EV_SWITCH, 0, 0, PID);
	doze(SCRIPT, 200, 423, 500);
	script_event(SCRIPT, STREAM_THREAD(0), 530, EV_CALL_ASYNC, OP_READ);
	script_event(SCRIPT, STREAM_THREAD(0), 540, EV_CALL_ASYNC, OP_READ);
	PLAY(0);
	ASSERT_EQ(2, SCRIPT->calls.count);
	EXPECT_EQ(100 + 30, CALL.cpu_ns);
	EXPECT_EQ(10, SCRIPT->calls.at[1].cpu_ns);
}

TEST_F(timeline, the_request_that_ends_last_owns_the_time)
{
	call(SCRIPT, 90, 1040, OP_READ);
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_submit(SCRIPT, 0, 200, 2, PID);
	interrupt(SCRIPT, 1, 500, 2);
	interrupt(SCRIPT, 1, 1000, 1);
	PLAY(2);
	EXPECT_STAGES(CALL, [STAGE_KERNEL] = 10, [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 20,
		      [STAGE_SUBMIT] = 50, [STAGE_DEVICE] = 820, [STAGE_IRQ] = 40);
	EXPECT_EQ(2, CALL.requests);
}

TEST_F(timeline, read_ahead_that_outlives_a_call_is_not_its_wait)
{
	call(SCRIPT, 50, 250, OP_READ);
	script_submit(SCRIPT, 0, 100, 1, PID);
	interrupt(SCRIPT, 1, 1000, 1);
	PLAY(1);
	EXPECT_STAGES(CALL, [STAGE_KERNEL] = 200);
}

TEST_F(timeline, sleep_is_indirect_while_the_disk_works_for_another)
{
	call(SCRIPT, 50, 1000, OP_WRITE);
	script_submit(SCRIPT, 2, 100, 1, 55);
	interrupt(SCRIPT, 1, 400, 1);
	doze(SCRIPT, 60, 900, 930);
	script_pair(SCRIPT, 0, 950, DPERF_EV_SWITCH, 0, PID, 56);
	script_pair(SCRIPT, 0, 990, DPERF_EV_SWITCH, 0, 56, PID);
	PLAY(1);
	EXPECT_STAGES(CALL, [STAGE_KERNEL] = 40, [STAGE_INDIRECT] = 300, [STAGE_BLOCKED] = 540,
		      [STAGE_RUNNABLE] = 70);
}

TEST_F(timeline, preemption_by_the_recorder_is_our_own_cost_in_any_stage)
{
	call(SCRIPT, 10, 430, OP_READ);
	script_pair(SCRIPT, 0, 20, DPERF_EV_SWITCH, 0, PID, SCRIPT_RECORDER);
	script_pair(SCRIPT, 0, 70, DPERF_EV_SWITCH, 1, SCRIPT_RECORDER, PID);
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_pair(SCRIPT, 0, 112, DPERF_EV_SWITCH, 0, PID, 56);
	script_pair(SCRIPT, 0, 115, DPERF_EV_SWITCH, 1, 56, SCRIPT_RECORDER);
	script_pair(SCRIPT, 0, 127, DPERF_EV_SWITCH, 1, SCRIPT_RECORDER, PID);
	interrupt(SCRIPT, 1, 380, 1);
	PLAY(1);
	EXPECT_STAGES(CALL, [STAGE_KERNEL] = 50, [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 8,
		      [STAGE_SUBMIT] = 50, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40,
		      [STAGE_PROBE] = 50 + 12);
}

TEST_F(timeline, a_flush_belongs_to_the_call_that_waits_on_it)
{
	call(SCRIPT, 90, 600, OP_FLUSH);
	script_queue(SCRIPT, 0, 100, 1, PID, DPERF_BIO_FLUSH);
	script_pair(SCRIPT, 0, 110, DPERF_EV_GETRQ, 0, 1, 0);
	script_pair(SCRIPT, 2, 200, DPERF_EV_SUBMIT_ENTER, 0, 55, 0);
	script_issue(SCRIPT, 2, 210, DPERF_EV_ISSUE, 9, 0, OP_FLUSH);
	script_event(SCRIPT, 2, 250, DPERF_EV_SUBMIT_EXIT, 1);
	interrupt(SCRIPT, 1, 450, 9);
	script_issue(SCRIPT, 1, 492, DPERF_EV_UNISSUED, 1, 1, OP_WRITE);
	complete(SCRIPT, 1, 492, 1);
	doze(SCRIPT, 150, 493, 600);
	PLAY(1);
	EXPECT_EQ(OP_FLUSH, SCRIPT->requests.at[0].op);
	EXPECT_STAGES(CALL, [STAGE_KERNEL] = 10, [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 92,
		      [STAGE_SUBMIT] = 50, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40,
		      [STAGE_WAKE] = 108);
}

TEST_F(timeline, a_call_across_a_gap_has_its_total_and_no_stages)
{
	call(SCRIPT, 50, 500, OP_READ);
	script_event(SCRIPT, 3, 200, DPERF_EV_GAP, 0);
	PLAY(0);
	ASSERT_EQ(1, SCRIPT->calls.count);
	EXPECT_FALSE(CALL.staged);
	EXPECT_EQ(450, CALL.end - CALL.start);
}

TEST_HARNESS_MAIN
