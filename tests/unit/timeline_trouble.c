// SPDX-License-Identifier: GPL-2.0-only
/* Time-outs, resets, long waits, requests that never end, and counts that do not add up. */
#include "kselftest_harness.h"
#include "support/staged.h"

#define SECOND		NSEC_PER_SEC
#define REQUEST(n)	(SCRIPT->requests.at[n])
#define INCIDENT(n)	(SCRIPT->incidents.at[n])

/* In the submit routine from @time to @time + 50, and issued at +10. */
static void reissue(struct script *script, u64 time, u32 id)
{
	script_pair(script, 0, time, DPERF_EV_SUBMIT_ENTER, 0, 50, 0);
	script_issue(script, 0, time + 10, DPERF_EV_ISSUE, id, id, OP_READ);
	script_event(script, 0, time + 50, DPERF_EV_SUBMIT_EXIT, 1);
}

TEST_F(timeline, an_attempt_that_times_out_is_recovery_and_an_incident)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_pair(SCRIPT, 0, 5000, DPERF_EV_TIMEOUT, 0, 1, 0);
	script_pair(SCRIPT, 0, 5500, DPERF_EV_REQUEUE, 0, 1, 0);
	reissue(SCRIPT, 6180, 1);
	interrupt(SCRIPT, 0, 6430, 1);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), 10, 20, 100, [STAGE_RECOVERY] = 6000, [STAGE_DEVICE] = 200,
		      [STAGE_IRQ] = 40);
	ASSERT_EQ(1, SCRIPT->incidents.count);
	EXPECT_EQ(INCIDENT_TIMEOUT, INCIDENT(0).kind);
	EXPECT_EQ(6050, INCIDENT(0).end - INCIDENT(0).start);
	EXPECT_EQ(1, INCIDENT(0).requests);
}

TEST_F(timeline, a_lost_interrupt_makes_no_thread_the_drivers)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_event(SCRIPT, 1, 4000, DPERF_EV_TASK, DPERF_TASK_KERNEL)->task.pid = 55;
	script_pair(SCRIPT, 1, 5000, DPERF_EV_TIMEOUT, 0, 1, 0);
	complete(SCRIPT, 1, 5180, 1);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), 10, 20, 50, [STAGE_RECOVERY] = 5000);
	EXPECT_EQ(50, REQUEST(0).cost.cpu_ns);
}

TEST_F(timeline, a_bio_that_waits_for_a_reset_is_in_recovery)
{
	script_queue(SCRIPT, 0, 100, 1, PID, 0);
	script_pair(SCRIPT, 1, 1000, DPERF_EV_RESET, 0, 1, 0);
	script_pair(SCRIPT, 1, 9000, DPERF_EV_RESET, 0, 0, 0);
	script_pair(SCRIPT, 0, 9100, DPERF_EV_GETRQ, 0, 1, 0);
	reissue(SCRIPT, 9120, 1);
	interrupt(SCRIPT, 0, 9370, 1);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), 1000, 20, 50, [STAGE_RECOVERY] = 8000, [STAGE_DEVICE] = 200,
		      [STAGE_IRQ] = 40);
	ASSERT_EQ(1, SCRIPT->incidents.count);
	EXPECT_EQ(INCIDENT_RESET, INCIDENT(0).kind);
	EXPECT_EQ(1, INCIDENT(0).requests);
}

TEST_F(timeline, requests_taken_back_from_a_stopped_queue_show_a_reset)
{
	for (u32 id = 1; id <= 2; id++) {
		script_submit(SCRIPT, 0, 100 * id, id, PID);
		script_pair(SCRIPT, 1, 1000, DPERF_EV_REQUEUE, DPERF_QUIESCED, id, 0);
		reissue(SCRIPT, 5080 + 100 * id, id);
		interrupt(SCRIPT, 1, 5330 + 100 * id, id);
	}
	PLAY(2);
	for (u32 n = 0; n < 2; n++)
		EXPECT_STAGES(REQUEST(n), 10, 20, 100, [STAGE_RECOVERY] = 5000,
			      [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40);
	ASSERT_EQ(1, SCRIPT->incidents.count);
	EXPECT_EQ(2, INCIDENT(0).requests);
}

TEST_F(timeline, what_never_ends_is_told_with_its_stage_and_stops_holding_the_horizon)
{
	SCRIPT->wants_overdue = true;
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_queue(SCRIPT, 0, 200, 2, PID, 0);
	for (u64 time = SECOND; time <= 5 * SECOND; time += SECOND) {
		script_submit(SCRIPT, 0, time, 3, PID);
		interrupt(SCRIPT, 0, time + 280, 3);
	}
	script_play(SCRIPT, NSEC_PER_MSEC);
	EXPECT_EQ(2, SCRIPT->overdue.count);
	EXPECT_GT(SCRIPT->horizon, SCRIPT_EPOCH + 3 * SECOND);
	ASSERT_EQ(2, SCRIPT->unfinished.count);
	EXPECT_EQ(STAGE_DEVICE, SCRIPT->unfinished.at[0].stage);
	EXPECT_EQ(STAGE_BLOCK, SCRIPT->unfinished.at[1].stage);
	EXPECT_EQ(5 * SECOND + 125, SCRIPT->unfinished.at[1].now - SCRIPT->unfinished.at[1].start);
}

TEST_F(timeline, a_request_that_hung_before_the_capture_has_its_age)
{
	struct dperf_ev_old_request *old =
		&script_event(SCRIPT, 0, 100, DPERF_EV_OLD_REQUEST, 0)->old_request;

	old->issue.rq = 1;
	old->age_ns = 20 * SECOND;
	script_play(SCRIPT, 1000);
	ASSERT_EQ(1, SCRIPT->unfinished.count);
	EXPECT_EQ(20 * SECOND, SCRIPT->unfinished.at[0].now - SCRIPT->unfinished.at[0].start);
	EXPECT_EQ(1, SCRIPT->counts.cut);
}

TEST_F(timeline, a_throttled_bio_is_its_submitters_however_long_it_waits)
{
	struct dperf_ev_queue *first = &script_event(SCRIPT, 0, 100, DPERF_EV_THROTTLE, 0)->queue;

	first->bio = 1;
	first->pid = PID;
	script_submit(SCRIPT, 0, 400 * SECOND + 100, 1, 55);
	interrupt(SCRIPT, 0, 400 * SECOND + 380, 1);
	script_event(SCRIPT, 1, 350 * SECOND, DPERF_EV_TASK, 0);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), 10, 20, 50, [STAGE_THROTTLE] = 400 * SECOND,
		      [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40);
	EXPECT_EQ(PID, REQUEST(0).origin.process.pid);
}

TEST_F(timeline, what_the_kernel_counted_and_we_did_not_is_lost)
{
	for (u8 disk = 0; disk < 2; disk++) {
		script_pair(SCRIPT, STREAM_CONTROL, 1, EV_COUNTER, disk, UINT32_MAX - 2, 0);
		script_pair(SCRIPT, STREAM_CONTROL, 900, EV_COUNTER, disk, disk ? -3 : 7, 0);
	}
	script_submit(SCRIPT, 0, 100, 1, PID);
	interrupt(SCRIPT, 0, 380, 1);
	PLAY(1);
	EXPECT_TRUE(SCRIPT->counts.lost_known);
	EXPECT_EQ(9, SCRIPT->counts.lost);
}

/* Two were in flight at first. One is seen to end, and the other had passed its last tracepoint. */
TEST_F(timeline, what_was_in_flight_before_the_probes_is_not_lost)
{
	script_pair(SCRIPT, STREAM_CONTROL, 1, EV_COUNTER, 0, 100, 2);
	interrupt(SCRIPT, 0, 10, 7);
	script_submit(SCRIPT, 0, 100, 1, PID);
	interrupt(SCRIPT, 0, 380, 1);
	script_pair(SCRIPT, STREAM_CONTROL, 900, EV_COUNTER, 0, 100 + 2 + 1 + 4, 5);
	script_play(SCRIPT, 100);
	EXPECT_EQ(1, SCRIPT->counts.cut);
	EXPECT_EQ(4, SCRIPT->counts.lost);
}

/* The kernel has counted it, but the submit routine that ended it has not returned. */
TEST_F(timeline, what_has_ended_as_the_probes_pause_is_not_lost)
{
	script_pair(SCRIPT, STREAM_CONTROL, 1, EV_COUNTER, 0, 100, 0);
	script_submit(SCRIPT, 0, 100, 1, PID);
	complete(SCRIPT, 0, 150, 1);
	script_pair(SCRIPT, STREAM_CONTROL, 160, EV_COUNTER, 0, 100 + 1 + 4, 0);
	script_pair(SCRIPT, STREAM_CONTROL, 170, EV_PAUSE, 0, 1, 0);
	script_play(SCRIPT, 100);
	EXPECT_EQ(1, SCRIPT->counts.cut);
	EXPECT_EQ(4, SCRIPT->counts.lost);
}

/* One had passed its last tracepoint. In the next slice, one was not yet counted as in flight. */
TEST_F(timeline, each_slice_has_its_own_older_requests)
{
	script_pair(SCRIPT, STREAM_CONTROL, 1, EV_COUNTER, 0, 100, 1);
	script_pair(SCRIPT, STREAM_CONTROL, 100, EV_COUNTER, 0, 101, 0);
	script_pair(SCRIPT, STREAM_CONTROL, 110, EV_PAUSE, 0, 1, 0);
	script_pair(SCRIPT, STREAM_CONTROL, 200, EV_PAUSE, 0, 0, 0);
	script_pair(SCRIPT, STREAM_CONTROL, 210, EV_COUNTER, 0, 200, 0);
	interrupt(SCRIPT, 0, 300, 7);
	script_pair(SCRIPT, STREAM_CONTROL, 900, EV_COUNTER, 0, 200 + 1 + 4, 0);
	script_play(SCRIPT, 100);
	EXPECT_EQ(4, SCRIPT->counts.lost);
}

static struct dperf_ev_stack *on_stack(struct script *script, u64 time, u8 type, u32 bio,
				       u64 sector)
{
	struct dperf_ev_stack *stack = &script_event(script, 0, time, type, 1)->stack;

	script->setup.environment.disks.at[1].below.bits[0] = 1;
	stack->queue.bio = bio;
	stack->queue.pid = PID;
	stack->sector = sector;
	stack->bytes = 4096;
	return stack;
}

TEST_F(timeline, a_cloned_request_counts_once_on_its_path)
{
	script_queue(SCRIPT, 0, 10, 20, PID, 0);
	script_pair(SCRIPT, 0, 20, DPERF_EV_GETRQ, 0, 20, 0);
	script_issue(SCRIPT, 0, 30, DPERF_EV_ISSUE, 21, 20, OP_READ);
	for (size_t i = SCRIPT->events.count - 3; i < SCRIPT->events.count; i += 2)
		SCRIPT->events.at[i].body.head |= DPERF_HEAD(0, 1, 0);
	on_stack(SCRIPT, 40, DPERF_EV_STACK_REMAP, 1, 8 * 21)->queue.flags = DPERF_BIO_CLONE;
	script_queue(SCRIPT, 0, 50, 1, 55, DPERF_BIO_CLONE);
	reissue(SCRIPT, 60, 1);
	interrupt(SCRIPT, 0, 310, 1);
	complete(SCRIPT, 0, 352, 21);
	complete(SCRIPT, 0, 354, 21);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), 40, 10, 50, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40);
	EXPECT_EQ(PID, REQUEST(0).origin.process.pid);
	ASSERT_EQ(1, SCRIPT->stacked.count);
	EXPECT_EQ(42, SCRIPT->stacked.at[0].own_ns);
}

TEST_F(timeline, a_stacks_own_reads_are_its_members_time)
{
	SCRIPT->setup.environment.disks.at[1].bio_based = true;
	on_stack(SCRIPT, 100, DPERF_EV_STACK_QUEUE, 20, 1000);
	script_event(SCRIPT, 0, 110, DPERF_EV_TASK, DPERF_TASK_KERNEL)->task.pid = 55;
	script_submit(SCRIPT, 0, 120, 1, 55);
	interrupt(SCRIPT, 0, 1120, 1);
	on_stack(SCRIPT, 1190, DPERF_EV_STACK_REMAP, 2, 1000);
	script_submit(SCRIPT, 0, 1200, 2, 55);
	interrupt(SCRIPT, 0, 2200, 2);
	script_pair(SCRIPT, 0, 2250, DPERF_EV_STACK_END, 0, 20, 0);
	PLAY(2);
	EXPECT_EQ(100 + 10, SCRIPT->stacked.at[0].own_ns);
}

TEST_F(timeline, bios_that_wait_for_one_sector_are_passed_down_in_turn)
{
	SCRIPT->setup.environment.disks.at[1].bio_based = true;
	for (u32 id = 1; id <= 3; id++) {
		on_stack(SCRIPT, id, DPERF_EV_STACK_QUEUE, 20 + id, 1005)->queue.pid = id;
		on_stack(SCRIPT, 1000 * id, DPERF_EV_STACK_REMAP, id, 1005);
		script_submit(SCRIPT, 0, 1000 * id + 10, id, 55);
		interrupt(SCRIPT, 0, 5000 + 100 * id, id);
	}
	PLAY(3);
	for (u32 n = 0; n < 3; n++)
		EXPECT_EQ(n + 1, REQUEST(n).origin.process.pid);
}

TEST_HARNESS_MAIN
