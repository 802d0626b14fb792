// SPDX-License-Identifier: GPL-2.0-only
/* Work that requests share, drivers that sleep or poll, and interrupts that are a stranger's. */
#include "kselftest_harness.h"
#include "support/staged.h"

#define US		1000
#define SUBMITTED	10, 20, 50
#define TASKLET		DPERF_SOFTIRQ_TASKLET
#define IRQ_POLL	5
#define THREAD		55
#define STRANGER	(HANDLER + 1)
#define REQUEST(n)	(SCRIPT->requests.at[n])
#define UNATTRIBUTED(n)	(REQUEST(n).stage_ns[STAGE_UNATTRIBUTED])
#define DEVICE(n)	(REQUEST(n).stage_ns[STAGE_DEVICE])

/* A handler that takes 10 ns and names no request. It raises @vector unless that is 0. */
static void handler(struct script *script, u64 time, u32 id, u8 vector)
{
	script_irq_enter(script, 0, time, 0);
	if (vector)
		script_event(script, 0, time + 5, DPERF_EV_RAISE, vector);
	script_irq_exit(script, 0, time + 10, id);
}

static void run(struct script *script, u64 start, u64 end, enum dperf_context context, u32 number)
{
	script_pair(script, 0, start, DPERF_EV_ENTER, context, THREAD, number);
	script_event(script, 0, end, DPERF_EV_EXIT, context);
}

static void switch_to(struct script *script, u64 time, enum dperf_switch why, u32 prev, u32 next)
{
	script_pair(script, 0, time, DPERF_EV_SWITCH, why, prev, next);
}

static void wake_by_interrupt(struct script *script, u64 time, u32 pid, u32 flags)
{
	handler(script, time, HANDLER, 0);
	script_pair(script, 0, time + 5, DPERF_EV_WAKE, 0, pid, flags);
}

/* Request n is handed over at 100 n + 80. */
static void submit_some(struct script *script, u32 count)
{
	for (u32 id = 1; id <= count; id++)
		script_submit(script, 1, 100 * id, id, PID);
}

TEST_F(timeline, a_softirq_under_way_takes_nothing_from_a_request_in_the_disk)
{
	submit_some(SCRIPT, 2);
	for (u32 id = 1; id <= 2; id++) {
		handler(SCRIPT, 1000 * id, HANDLER, 0);
		script_pair(SCRIPT, 0, 1000 * id + 5, DPERF_EV_DONE, 0, id, 0);
		complete(SCRIPT, 0, 2000 + 100 * id, id);
	}
	run(SCRIPT, 1020, 2300, DPERF_CONTEXT_SOFTIRQ, DPERF_SOFTIRQ_BLOCK);
	PLAY(2);
	EXPECT_STAGES(REQUEST(1), SUBMITTED, [STAGE_DEVICE] = 1720, [STAGE_IRQ] = 10,
		      [STAGE_COMPLETE] = 190);
}

TEST_F(timeline, work_that_is_queued_already_gives_each_request_its_own_interrupt)
{
	submit_some(SCRIPT, 3);
	for (u32 id = 1; id <= 3; id++) {
		handler(SCRIPT, 1000 * id, HANDLER, 0);
		complete(SCRIPT, 0, 5000 + 100 * id, id);
	}
	script_pair(SCRIPT, 0, 1005, DPERF_EV_WORK, DPERF_QUEUER_DRIVER, 0x77, 0);
	run(SCRIPT, 5000, 5400, DPERF_CONTEXT_WORK, 0x77);
	PLAY(3);
	for (u32 n = 0; n < 3; n++) {
		EXPECT_STAGES(REQUEST(n), SUBMITTED, [STAGE_DEVICE] = 820 + 900 * n,
			      [STAGE_IRQ] = 10, [STAGE_COMPLETE] = 3990 - 1000 * n,
			      [STAGE_WORKER] = 100 + 100 * n);
		EXPECT_TRUE(REQUEST(n).cost.interrupts == 1);
		EXPECT_EQ(14, REQUEST(n).irq);
	}
}

TEST_F(timeline, work_that_is_queued_while_its_worker_is_preempted_runs_again)
{
	submit_some(SCRIPT, 2);
	for (u32 id = 1; id <= 2; id++) {
		handler(SCRIPT, 1000 * id, HANDLER, 0);
		script_pair(SCRIPT, 0, 1000 * id + 5, DPERF_EV_WORK, DPERF_QUEUER_DRIVER, 0x77, 0);
		run(SCRIPT, 100 * US * id, 100 * US * id + 200, DPERF_CONTEXT_WORK, 0x77);
		complete(SCRIPT, 0, 100 * US * id + 100, id);
	}
	switch_to(SCRIPT, 1500, DPERF_SWITCH_PREEMPTED, THREAD, 0);
	switch_to(SCRIPT, 99 * US, DPERF_SWITCH_PREEMPTED, 0, THREAD);
	PLAY(2);
	EXPECT_EQ(820, DEVICE(0));
	EXPECT_EQ(1720, DEVICE(1));
}

TEST_F(timeline, a_worker_that_is_preempted_as_the_capture_ends_keeps_what_it_has_ended)
{
	submit_some(SCRIPT, 1);
	handler(SCRIPT, 1000, HANDLER, 0);
	script_pair(SCRIPT, 0, 1005, DPERF_EV_WORK, DPERF_QUEUER_DRIVER, 0x77, 0);
	script_pair(SCRIPT, 0, 5000, DPERF_EV_ENTER, DPERF_CONTEXT_WORK, THREAD, 0x77);
	complete(SCRIPT, 0, 5100, 1);
	switch_to(SCRIPT, 5300, DPERF_SWITCH_PREEMPTED, THREAD, PID);
	switch_to(SCRIPT, 900 * US, DPERF_SWITCH_SLEEPS, PID, 0);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), SUBMITTED, [STAGE_DEVICE] = 820, [STAGE_IRQ] = 10,
		      [STAGE_COMPLETE] = 3990, [STAGE_WORKER] = 100);
	EXPECT_EQ(300, REQUEST(0).cost.own_ns[STAGE_WORKER] + REQUEST(0).cost.after_completion_ns);
}

TEST_F(timeline, a_request_that_is_left_to_a_worker_was_not_in_the_disk_before)
{
	script_queue(SCRIPT, 0, 100, 1, PID, 0);
	script_pair(SCRIPT, 0, 110, DPERF_EV_GETRQ, 0, 1, 0);
	script_pair(SCRIPT, 0, 130, DPERF_EV_SUBMIT_ENTER, 0, PID, 0);
	script_issue(SCRIPT, 0, 140, DPERF_EV_ISSUE, 1, 1, OP_READ);
	switch_to(SCRIPT, 200, DPERF_SWITCH_PREEMPTED, PID, 0);
	switch_to(SCRIPT, 50 * US, DPERF_SWITCH_PREEMPTED, 0, PID);
	script_pair(SCRIPT, 0, 50 * US + 100, DPERF_EV_WORK, DPERF_QUEUER_DRIVER, 0x77, PID);
	script_event(SCRIPT, 0, 50 * US + 200, DPERF_EV_SUBMIT_EXIT, 1);
	run(SCRIPT, 51 * US, 52 * US, DPERF_CONTEXT_WORK, 0x77);
	handler(SCRIPT, 60 * US, HANDLER, 0);
	complete(SCRIPT, 0, 60 * US + 5, 1);
	PLAY(1);
	EXPECT_EQ(8 * US, DEVICE(0));
}

TEST_F(timeline, what_irq_poll_leaves_over_waits_for_the_softirq_and_not_the_disk)
{
	submit_some(SCRIPT, 3);
	handler(SCRIPT, 1000, HANDLER, IRQ_POLL);
	complete(SCRIPT, 0, 1002, 1);
	run(SCRIPT, 1020, 1100, DPERF_CONTEXT_SOFTIRQ, IRQ_POLL);
	complete(SCRIPT, 0, 1050, 2);
	script_event(SCRIPT, 0, 1090, DPERF_EV_RAISE, IRQ_POLL);
	run(SCRIPT, 3000 * US, 3001 * US, DPERF_CONTEXT_SOFTIRQ, IRQ_POLL);
	complete(SCRIPT, 0, 3000 * US + 10, 3);
	PLAY(3);
	EXPECT_STAGES(REQUEST(2), SUBMITTED, [STAGE_DEVICE] = 620, [STAGE_IRQ] = 10,
		      [STAGE_COMPLETE] = 3000 * US - 1000);
}

TEST_F(timeline, a_second_interrupt_before_the_thread_sleeps_is_the_second_requests)
{
	submit_some(SCRIPT, 2);
	for (u32 id = 1; id <= 2; id++) {
		script_irq_enter(SCRIPT, 2, 1000 * id, 0);
		script_irq_exit(SCRIPT, 2, 1000 * id + 10, HANDLER);
		SCRIPT->events.at[SCRIPT->events.count - 1].body.exit.thread = THREAD;
	}
	switch_to(SCRIPT, 1500, DPERF_SWITCH_PREEMPTED, 0, THREAD);
	complete(SCRIPT, 0, 1600, 1);
	complete(SCRIPT, 0, 2100, 2);
	switch_to(SCRIPT, 2200, DPERF_SWITCH_SLEEPS, THREAD, 0);
	PLAY(2);
	EXPECT_STAGES(REQUEST(0), SUBMITTED, [STAGE_DEVICE] = 820, [STAGE_IRQ] = 110,
		      [STAGE_COMPLETE] = 490);
	EXPECT_STAGES(REQUEST(1), SUBMITTED, [STAGE_DEVICE] = 1720, [STAGE_IRQ] = 100);
	ASSERT_EQ(3, SCRIPT->handlers.count);
	EXPECT_TRUE(SCRIPT->handlers.at[2].thread);
	EXPECT_EQ(490, SCRIPT->handlers.at[2].delay_ns);
	EXPECT_EQ(700, SCRIPT->handlers.at[2].cpu_ns);
}

TEST_F(timeline, a_stranger_in_the_same_tasklet_pass_is_not_learnt)
{
	submit_some(SCRIPT, 3);
	for (u32 id = 1; id <= 3; id++) {
		if (id > 1)
			handler(SCRIPT, 1000 * id - 200, STRANGER, TASKLET);
		handler(SCRIPT, 1000 * id, HANDLER, TASKLET);
		run(SCRIPT, 1000 * id + 20, 1000 * id + 50, DPERF_CONTEXT_SOFTIRQ, TASKLET);
		complete(SCRIPT, 0, 1000 * id + 40, id);
	}
	handler(SCRIPT, 2500, STRANGER, 0);
	PLAY(3);
	for (u32 n = 0; n < 3; n++) {
		EXPECT_EQ(820 + 900 * n, DEVICE(n));
		EXPECT_TRUE(REQUEST(n).cost.interrupts == 1);
	}
}

TEST_F(timeline, a_handler_that_fires_while_the_disk_is_idle_is_shared)
{
	script_submit(SCRIPT, 1, 100, 1, PID);
	interrupt(SCRIPT, 0, 400, 1);
	for (u64 time = 1000; time <= 3000; time += 500)
		handler(SCRIPT, time, HANDLER, 0);
	script_submit(SCRIPT, 1, 2100, 2, PID);
	interrupt(SCRIPT, 0, 3180, 2);
	PLAY(2);
	EXPECT_STAGES(REQUEST(1), SUBMITTED, [STAGE_DEVICE] = 1000, [STAGE_IRQ] = 40);
}

TEST_F(timeline, an_interrupt_without_a_tracepoint_is_seen_where_it_raises_its_softirq)
{
	submit_some(SCRIPT, 1);
	script_event(SCRIPT, 0, 1000, DPERF_EV_RAISE, TASKLET | DPERF_CONTEXT_HARD);
	run(SCRIPT, 1020, 1100, DPERF_CONTEXT_SOFTIRQ, TASKLET);
	complete(SCRIPT, 0, 1050, 1);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), SUBMITTED, [STAGE_DEVICE] = 820, [STAGE_COMPLETE] = 50);
	EXPECT_EQ(UNKNOWN, REQUEST(0).irq);
}

/* The routine runs for 10 µs after the issue, sleeps for 100, and finishes the request itself. */
static void submit_and_sleep(struct script *script)
{
	script_queue(script, 0, 100, 1, PID, 0);
	script_pair(script, 0, 110, DPERF_EV_GETRQ, 0, 1, 0);
	script_pair(script, 0, 130, DPERF_EV_SUBMIT_ENTER, 0, PID, 0);
	script_issue(script, 0, 140, DPERF_EV_ISSUE, 1, 1, OP_READ);
	switch_to(script, 10 * US, DPERF_SWITCH_SLEEPS, PID, 0);
	switch_to(script, 111 * US, DPERF_SWITCH_PREEMPTED, 0, PID);
	complete(script, 0, 112 * US, 1);
	script_event(script, 0, 120 * US, DPERF_EV_SUBMIT_EXIT, 1);
}

TEST_F(timeline, a_sleep_that_an_interrupt_ends_is_the_disks)
{
	submit_and_sleep(SCRIPT);
	wake_by_interrupt(SCRIPT, 110 * US, PID, DPERF_WAKE_BLOCKED);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), 10, 20, [STAGE_SUBMIT] = 11 * US - 130,
		      [STAGE_DEVICE] = 100 * US, [STAGE_IRQ] = 10, [STAGE_COMPLETE] = 990);
	EXPECT_EQ(19 * US - 130 + 10, REQUEST(0).cost.cpu_ns);
}

TEST_F(timeline, a_sleep_begins_at_the_first_sign_of_schedule)
{
	submit_and_sleep(SCRIPT);
	script_pair(SCRIPT, 0, 4 * US, DPERF_EV_SCHEDULE, 0, 0, 0);
	script_pair(SCRIPT, 0, 6 * US, DPERF_EV_SCHEDULE, 0, 0, 0);
	wake_by_interrupt(SCRIPT, 110 * US, PID, DPERF_WAKE_BLOCKED);
	PLAY(1);
	EXPECT_EQ(106 * US, DEVICE(0));
	EXPECT_EQ(19 * US - 130 + 10, REQUEST(0).cost.cpu_ns);
}

TEST_F(timeline, a_preemption_on_the_way_into_schedule_is_unattributed)
{
	submit_and_sleep(SCRIPT);
	script_pair(SCRIPT, 0, 2 * US, DPERF_EV_SCHEDULE, 0, 0, 0);
	switch_to(SCRIPT, 4 * US, DPERF_SWITCH_PREEMPTED, PID, THREAD);
	switch_to(SCRIPT, 5 * US, DPERF_SWITCH_SLEEPS, THREAD, PID);
	script_pair(SCRIPT, 0, 8 * US, DPERF_EV_SCHEDULE, 0, 0, 0);
	wake_by_interrupt(SCRIPT, 110 * US, PID, DPERF_WAKE_BLOCKED);
	PLAY(1);
	EXPECT_EQ(102 * US, DEVICE(0));
	EXPECT_EQ(8 * US - 140, UNATTRIBUTED(0));
}

TEST_F(timeline, and_so_is_an_interrupt_on_the_way_there)
{
	submit_and_sleep(SCRIPT);
	handler(SCRIPT, 5 * US, STRANGER, 0);
	script_pair(SCRIPT, 0, 6400, DPERF_EV_SCHEDULE, 0, 0, 0);
	wake_by_interrupt(SCRIPT, 110 * US, PID, DPERF_WAKE_BLOCKED);
	PLAY(1);
	EXPECT_EQ(110 * US - 6400, DEVICE(0));
	EXPECT_EQ(10, UNATTRIBUTED(0));
}

/* A second request, after one that slept. Its routine is preempted from 210 to 900 µs. */
static void submit_and_be_preempted(struct script *script)
{
	submit_and_sleep(script);
	wake_by_interrupt(script, 110 * US, PID, DPERF_WAKE_BLOCKED);
	script_queue(script, 0, 200 * US, 2, PID, 0);
	script_pair(script, 0, 200 * US + 10, DPERF_EV_GETRQ, 0, 2, 0);
	script_pair(script, 0, 200 * US + 30, DPERF_EV_SUBMIT_ENTER, 0, PID, 0);
	script_issue(script, 0, 200 * US + 40, DPERF_EV_ISSUE, 2, 2, OP_READ);
	switch_to(script, 210 * US, DPERF_SWITCH_PREEMPTED, PID, 0);
	switch_to(script, 900 * US, DPERF_SWITCH_PREEMPTED, 0, PID);
	complete(script, 0, 905 * US, 2);
	script_event(script, 0, 910 * US, DPERF_EV_SUBMIT_EXIT, 1);
}

TEST_F(timeline, a_routine_that_never_got_to_sleep_has_its_interrupt_and_no_device_time)
{
	submit_and_be_preempted(SCRIPT);
	handler(SCRIPT, 310 * US, HANDLER, 0);
	PLAY(2);
	EXPECT_STAGES(REQUEST(1), 10, 20, 10, [STAGE_UNATTRIBUTED] = 705 * US - 50, [STAGE_IRQ] = 10);
	EXPECT_TRUE(REQUEST(1).cost.interrupts == 1);
}

TEST_F(timeline, a_strangers_interrupt_does_not_make_a_preemption_the_disks_time)
{
	submit_and_be_preempted(SCRIPT);
	handler(SCRIPT, 310 * US, STRANGER, 0);
	PLAY(2);
	EXPECT_EQ(0, DEVICE(1));
	EXPECT_TRUE(REQUEST(1).cost.interrupts == 0);
}

TEST_F(timeline, a_sleep_that_a_timer_ends_is_nobodys)
{
	submit_and_sleep(SCRIPT);
	script_pair(SCRIPT, 0, 110 * US, DPERF_EV_ENTER, DPERF_CONTEXT_TIMER | DPERF_CONTEXT_HARD, 0,
		    0);
	script_pair(SCRIPT, 0, 110 * US + 5, DPERF_EV_WAKE, 0, PID, DPERF_WAKE_BLOCKED);
	script_event(SCRIPT, 0, 110 * US + 10, DPERF_EV_EXIT, DPERF_CONTEXT_TIMER);
	PLAY(1);
	EXPECT_EQ(0, DEVICE(0));
	EXPECT_EQ(101 * US, UNATTRIBUTED(0));
}

/* As usb-storage: the thread sends the command, and is woken for the data and for the status. */
static void thread_serves(struct script *script, u64 time, u32 id)
{
	script_submit(script, 1, time, id, PID);
	script_pair(script, 1, time + 50, DPERF_EV_WAKE, 0, THREAD,
		    DPERF_WAKE_IDLE | DPERF_WAKE_DRIVER);
	for (u64 at = time + US; at < time + 300 * US; at += 100 * US) {
		if (at > time + US)
			wake_by_interrupt(script, at - 100, THREAD,
					  DPERF_WAKE_IDLE | DPERF_WAKE_DRIVER);
		switch_to(script, at, DPERF_SWITCH_PREEMPTED, 0, THREAD);
		switch_to(script, at + 10 * US, DPERF_SWITCH_SLEEPS, THREAD, 0);
	}
	complete(script, 0, time + 205 * US, id);
}

TEST_F(timeline, a_drivers_thread_works_while_it_runs_and_waits_for_the_disk_in_between)
{
	thread_serves(SCRIPT, 0, 1);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), 10, 940, 50, [STAGE_WORKER] = 24 * US,
		      [STAGE_DEVICE] = 2 * (90 * US - 100), [STAGE_IRQ] = 20,
		      [STAGE_COMPLETE] = 180);
	EXPECT_EQ(50 + 30 * US + 20, REQUEST(0).cost.cpu_ns);
	EXPECT_TRUE(REQUEST(0).cost.interrupts == 2);
}

TEST_F(timeline, a_step_that_ends_while_the_thread_is_preempted_is_unattributed)
{
	thread_serves(SCRIPT, 0, 1);
	script_submit(SCRIPT, 1, 1000 * US, 2, PID);
	script_pair(SCRIPT, 1, 1000 * US + 50, DPERF_EV_WAKE, 0, THREAD,
		    DPERF_WAKE_IDLE | DPERF_WAKE_DRIVER);
	switch_to(SCRIPT, 1001 * US, DPERF_SWITCH_PREEMPTED, 0, THREAD);
	switch_to(SCRIPT, 1011 * US, DPERF_SWITCH_PREEMPTED, THREAD, 0);
	handler(SCRIPT, 1100 * US, HANDLER, 0);
	switch_to(SCRIPT, 1500 * US, DPERF_SWITCH_PREEMPTED, 0, THREAD);
	switch_to(SCRIPT, 1520 * US, DPERF_SWITCH_SLEEPS, THREAD, 0);
	wake_by_interrupt(SCRIPT, 1600 * US, THREAD, DPERF_WAKE_BLOCKED | DPERF_WAKE_DRIVER);
	switch_to(SCRIPT, 1601 * US, DPERF_SWITCH_PREEMPTED, 0, THREAD);
	complete(SCRIPT, 0, 1605 * US, 2);
	switch_to(SCRIPT, 1611 * US, DPERF_SWITCH_SLEEPS, THREAD, 0);
	PLAY(2);
	EXPECT_EQ((1600 - 1520) * US, DEVICE(1));
	EXPECT_EQ((1520 - 1001) * US - 10, UNATTRIBUTED(1));
	EXPECT_TRUE(REQUEST(1).cost.interrupts == 2);
}

TEST_F(timeline, a_threads_pid_is_forgotten_when_it_exits)
{
	thread_serves(SCRIPT, 0, 1);
	switch_to(SCRIPT, 400 * US, DPERF_SWITCH_PREEMPTED, 0, THREAD);
	switch_to(SCRIPT, 400 * US, DPERF_SWITCH_EXITS, THREAD, 0);
	script_submit(SCRIPT, 1, 500 * US, 2, PID);
	switch_to(SCRIPT, 510 * US, DPERF_SWITCH_PREEMPTED, 0, THREAD);
	switch_to(SCRIPT, 590 * US, DPERF_SWITCH_SLEEPS, THREAD, 0);
	interrupt(SCRIPT, 0, 600 * US + 80, 2);
	PLAY(2);
	EXPECT_STAGES(REQUEST(1), SUBMITTED, [STAGE_DEVICE] = 100 * US, [STAGE_IRQ] = 40);
	EXPECT_EQ(95, REQUEST(1).cost.cpu_ns);
}

/* A stranger takes 10 to 30 µs and 50 to 70 µs from the routine, which ends @rest later. */
static void submit_interrupted(struct script *script, u64 rest)
{
	script_queue(script, 0, 100, 1, PID, 0);
	script_pair(script, 0, 110, DPERF_EV_GETRQ, 0, 1, 0);
	script_pair(script, 0, 130, DPERF_EV_SUBMIT_ENTER, 0, PID, 0);
	script_issue(script, 0, 140, DPERF_EV_ISSUE, 1, 1, OP_READ);
	for (u64 time = 10 * US; time <= 50 * US; time += 40 * US) {
		script_irq_enter(script, 0, time, PID);
		script_irq_exit(script, 0, time + 20 * US, STRANGER);
	}
	script_event(script, 0, 70 * US + rest, DPERF_EV_SUBMIT_EXIT, 1);
	interrupt(script, 0, 250 * US, 1);
}

TEST_F(timeline, the_way_back_from_an_interrupt_has_no_known_length_if_it_wakes_a_thread)
{
	submit_interrupted(SCRIPT, 2500);
	PLAY(1);
	EXPECT_EQ(40 * US, UNATTRIBUTED(0));
	script_pair(SCRIPT, 0, 70 * US + 300, DPERF_EV_WAKE, 0, THREAD, DPERF_WAKE_IDLE);
	PLAY(1);
	EXPECT_EQ(40 * US + 2500, UNATTRIBUTED(0));
	EXPECT_EQ(180 * US - 2500, DEVICE(0));
}

/* Three requests, and two interrupts for them. Nothing says which of those signalled two. */
TEST_F(timeline, between_interrupts_that_may_each_be_its_own_a_request_is_unattributed)
{
	submit_some(SCRIPT, 3);
	handler(SCRIPT, 1000, HANDLER, TASKLET);
	handler(SCRIPT, 1500, HANDLER, 0);
	run(SCRIPT, 2000, 2400, DPERF_CONTEXT_SOFTIRQ, TASKLET);
	for (u32 id = 1; id <= 3; id++)
		complete(SCRIPT, 0, 2000 + 100 * id, id);
	PLAY(3);
	for (u32 n = 0; n < 3; n++) {
		EXPECT_EQ(820 - 100 * n, DEVICE(n));
		EXPECT_EQ(500, UNATTRIBUTED(n));
	}
}

/* The call that finds it lasts 100 ns, and the completion follows in a batch. */
static void poll_finds(struct script *script, u64 time, u64 last_empty, u64 end)
{
	struct dperf_ev_poll *poll;

	script_submit(script, 0, 100, 1, PID);
	script->events.at[script->events.count - 2].body.issue.flags = DPERF_RQ_POLLED;
	script->events.at[script->events.count - 2].body.issue.queue = 3 + 1;
	script_pair(script, 0, time, DPERF_EV_ENTER, DPERF_CONTEXT_POLL, PID, 0);
	poll = &script_event(script, 0, end, DPERF_EV_POLL, 0)->poll;
	*poll = (struct dperf_ev_poll) { poll->head, 3, 10, 1, true, 700, end - last_empty };
	complete(script, 0, end + 30, 1);
}

TEST_F(timeline, polling_is_the_disks_time_until_the_last_call_that_finds_nothing)
{
	poll_finds(SCRIPT, 2180, 2150, 2280);
	PLAY(1);
	EXPECT_STAGES(REQUEST(0), SUBMITTED, [STAGE_DEVICE] = 1970, [STAGE_UNATTRIBUTED] = 30,
		      [STAGE_POLL] = 100, [STAGE_COMPLETE] = 30);
	EXPECT_EQ(800, REQUEST(0).cost.poll_ns);
	EXPECT_EQ(850, REQUEST(0).cost.cpu_ns);
	EXPECT_EQ(3, REQUEST(0).queue);
}

TEST_F(timeline, a_poll_that_is_preempted_may_not_have_looked_yet)
{
	poll_finds(SCRIPT, 2180, 2150, 50 * US);
	switch_to(SCRIPT, 5500, DPERF_SWITCH_PREEMPTED, PID, THREAD);
	switch_to(SCRIPT, 40 * US, DPERF_SWITCH_SLEEPS, THREAD, PID);
	PLAY(1);
	EXPECT_EQ(1970, DEVICE(0));
	EXPECT_EQ(50 * US - 2150, UNATTRIBUTED(0));
}

TEST_F(timeline, while_nobody_polls_the_time_is_unattributed)
{
	poll_finds(SCRIPT, 5000 * US, 2180, 5000 * US + 100);
	PLAY(1);
	EXPECT_EQ(2000, DEVICE(0));
	EXPECT_EQ(5000 * US - 2180, REQUEST(0).stage_ns[STAGE_UNATTRIBUTED]);
}

TEST_HARNESS_MAIN
