// SPDX-License-Identifier: GPL-2.0-only
/* Which time is the driver's, however the driver goes about it. */
#include "kselftest_harness.h"
#include "support/staged.h"

/* The stages are in the order block, queue, submit. */
#define SUBMITTED 10, 20, 50
#define FIRST (SCRIPT->requests.at[0])

TEST_F(timeline, the_device_is_what_lies_between_submit_and_interrupt)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	interrupt(SCRIPT, 1, 380, 1);
	PLAY(1);
	EXPECT_STAGES(FIRST, SUBMITTED, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40);
	EXPECT_EQ(95, FIRST.cost.cpu_ns);
	EXPECT_EQ(45, FIRST.cost.irq_ns);
	EXPECT_EQ(5, FIRST.cost.after_completion_ns);
	EXPECT_TRUE(FIRST.cost.interrupts == 1);
}

TEST_F(timeline, probes_leave_the_stage_that_they_fell_in_and_no_more)
{
	struct dperf_cost *costs = SCRIPT->setup.probe.costs;

	costs[DPERF_EV_QUEUE].after_ns = 500;
	costs[DPERF_EV_ISSUE] = (struct dperf_cost) { 3, 4 };
	costs[DPERF_EV_ENTER] = (struct dperf_cost) { 2, 6 };
	costs[DPERF_EV_COMPLETE] = (struct dperf_cost) { 1, 3 };
	script_submit(SCRIPT, 0, 100, 1, PID);
	interrupt(SCRIPT, 1, 380, 1);
	PLAY(1);
	EXPECT_STAGES(FIRST, [STAGE_QUEUE] = 20, [STAGE_SUBMIT] = 43, [STAGE_DEVICE] = 198,
		      [STAGE_IRQ] = 33, [STAGE_PROBE] = 10 + 7 + 2 + 7);
	EXPECT_EQ(95 - 17, FIRST.cost.cpu_ns);
}

TEST_F(timeline, the_probes_of_a_nested_interrupt_cost_more)
{
	struct dperf_cost *costs = SCRIPT->setup.probe.costs;

	costs[DPERF_EV_ENTER].after_ns = 2;
	costs[DPERF_EV_NESTED_ENTER] = (struct dperf_cost) { 4, 3 };
	costs[DPERF_EV_NESTED_EXIT] = (struct dperf_cost) { 1, 5 };
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_irq_enter(SCRIPT, 0, 150, PID);
	complete(SCRIPT, 0, 160, 1);
	script_irq_exit(SCRIPT, 0, 170, HANDLER);
	script_submit(SCRIPT, 0, 1100, 2, PID);
	interrupt(SCRIPT, 0, 1380, 2);
	PLAY(2);
	EXPECT_EQ(10 - 2 - 3, FIRST.stage_ns[STAGE_IRQ]);
	EXPECT_EQ(50 - 2 - 7 - 6, FIRST.cost.cpu_ns);
	EXPECT_EQ(40 - 2, SCRIPT->requests.at[1].stage_ns[STAGE_IRQ]);
}

TEST_F(timeline, a_completion_inside_submit_leaves_no_device_time)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_irq_enter(SCRIPT, 0, 150, PID);
	complete(SCRIPT, 0, 160, 1);
	script_irq_exit(SCRIPT, 0, 170, HANDLER);
	PLAY(1);
	EXPECT_STAGES(FIRST, [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 20, [STAGE_SUBMIT] = 20,
		      [STAGE_IRQ] = 10);
	EXPECT_EQ(50, FIRST.cost.cpu_ns);
}

/* A submit routine of 1 µs, from which another device's handler takes 8 just after the issue. */
static void submit_interrupted(struct script *script, u64 way_ns)
{
	script_queue(script, 0, 100, 1, PID, 0);
	script_pair(script, 0, 110, DPERF_EV_GETRQ, 0, 1, 0);
	script_pair(script, 0, 130, DPERF_EV_SUBMIT_ENTER, 0, PID, 0);
	script_issue(script, 0, 200, DPERF_EV_ISSUE, 1, 1, OP_READ);
	script_irq_enter(script, 0, 230 + way_ns, PID);
	script_irq_exit(script, 0, 8230 - way_ns, HANDLER + 1);
	script_event(script, 0, 9130, DPERF_EV_SUBMIT_EXIT, 1);
	interrupt(script, 0, 19130, 1);
}

TEST_F(timeline, what_interrupts_the_submit_routine_after_the_issue_is_unattributed)
{
	submit_interrupted(SCRIPT, 0);
	PLAY(1);
	EXPECT_STAGES(FIRST, 10, 20, 1000, [STAGE_UNATTRIBUTED] = 8000, [STAGE_DEVICE] = 10000,
		      [STAGE_IRQ] = 40);
	EXPECT_EQ(1045, FIRST.cost.cpu_ns);
	EXPECT_TRUE(FIRST.cost.interrupts == 1);
}

TEST_F(timeline, so_is_the_way_into_that_interrupt_and_out_of_it)
{
	SCRIPT->setup.probe.costs[DPERF_EV_IRQ_WAY] = (struct dperf_cost) { 240, 240 };
	submit_interrupted(SCRIPT, 240);
	PLAY(1);
	EXPECT_STAGES(FIRST, 10, 20, 1000, [STAGE_UNATTRIBUTED] = 8000, [STAGE_DEVICE] = 10000,
		      [STAGE_IRQ] = 40);
	EXPECT_EQ(1045, FIRST.cost.cpu_ns);
}

/* Calls of 600 and 1,400 ns. A quarter are interrupted at no cost, the long ones more often. */
TEST_F(timeline, long_submit_calls_are_not_taken_for_interrupted_ones)
{
	u64 sum = 0;

	for (u32 id = 1; id <= 20; id++) {
		u64 time = 10000 * id, ns = id <= 12 ? 600 : 1400;

		script_submit(SCRIPT, 0, time, id, PID);
		SCRIPT->events.count--;
		if (id == 1 || id > 16) {
			script_irq_enter(SCRIPT, 0, time + 100, PID);
			script_irq_exit(SCRIPT, 0, time + 100, HANDLER + 1);
		}
		script_event(SCRIPT, 0, time + 30 + ns, DPERF_EV_SUBMIT_EXIT, 1);
		interrupt(SCRIPT, 0, time + 5000, id);
	}
	PLAY(20);
	array_for_each(request, &SCRIPT->requests)
		sum += request->cost.own_ns[STAGE_SUBMIT];
	EXPECT_EQ(920, sum / 20);
}

/* One handler completes two requests. Only the first one's callbacks wake a task, which is slow. */
static void complete_two(struct script *script)
{
	script->setup.probe.hooks = DPERF_HOOK_FREED;
	script_submit(script, 0, 100, 1, PID);
	script_submit(script, 0, 200, 2, PID);
	script_irq_enter(script, 0, 1000, 0);
	complete(script, 0, 1100, 1);
	complete(script, 0, 2500, 2);
	script_irq_exit(script, 0, 2800, HANDLER);
}

TEST_F(timeline, a_batch_of_completions_has_none_of_the_drivers_code_in_it)
{
	complete_two(SCRIPT);
	PLAY(2);
	EXPECT_EQ(100 / 2, FIRST.cost.own_ns[STAGE_IRQ]);
	EXPECT_EQ(1700 / 2, FIRST.cost.after_completion_ns);
}

TEST_F(timeline, the_driver_has_the_cpu_back_once_a_request_is_freed)
{
	complete_two(SCRIPT);
	script_event(SCRIPT, 0, 2300, DPERF_EV_FREED, 0);
	script_event(SCRIPT, 0, 2700, DPERF_EV_FREED, 0);
	PLAY(2);
	EXPECT_EQ((100 + 200 + 100) / 2, FIRST.cost.own_ns[STAGE_IRQ]);
	EXPECT_EQ((1200 + 200) / 2, FIRST.cost.after_completion_ns);
}

TEST_F(timeline, every_interrupt_counts_even_for_the_first_request)
{
	for (u32 id = 1; id <= 2; id++) {
		script_submit(SCRIPT, 0, 1000 * id, id, PID);
		for (u64 time = 1000 * id + 100; time < 1000 * id + 400; time += 100) {
			script_irq_enter(SCRIPT, 1, time, 42);
			script_irq_exit(SCRIPT, 1, time + 40, HANDLER);
		}
		interrupt(SCRIPT, 1, 1000 * id + 400, id);
	}
	PLAY(2);
	array_for_each(request, &SCRIPT->requests) {
		EXPECT_STAGES(*request, SUBMITTED, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 160);
		EXPECT_TRUE(request->cost.interrupts == 4);
	}
	EXPECT_TRUE(SCRIPT->activities.at[1].interrupts_task);
	EXPECT_EQ(42, SCRIPT->activities.at[1].process.pid);
}

TEST_F(timeline, an_interrupt_for_another_disk_is_left_to_it)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_irq_enter(SCRIPT, 0, 200, 0);
	script_irq_exit(SCRIPT, 0, 300, HANDLER);
	SCRIPT->events.at[SCRIPT->events.count - 1].body.exit.foreign = 1;
	interrupt(SCRIPT, 0, 380, 1);
	PLAY(1);
	EXPECT_STAGES(FIRST, SUBMITTED, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40);
}

TEST_F(timeline, a_batch_waits_for_its_last_call_and_shares_the_cost)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	SCRIPT->events.at[SCRIPT->events.count - 1].body.head =
		DPERF_HEAD(DPERF_EV_SUBMIT_EXIT, 0, SCRIPT_EPOCH + 180);
	script_submit(SCRIPT, 0, 200, 2, PID);
	script_irq_enter(SCRIPT, 0, 500, 0);
	complete(SCRIPT, 0, 560, 1);
	complete(SCRIPT, 0, 580, 2);
	script_irq_exit(SCRIPT, 0, 600, HANDLER);
	PLAY(2);
	EXPECT_STAGES(FIRST, [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 20, [STAGE_SUBMIT] = 150,
		      [STAGE_DEVICE] = 220, [STAGE_IRQ] = 60);
	EXPECT_STAGES(SCRIPT->requests.at[1], SUBMITTED, [STAGE_DEVICE] = 220, [STAGE_IRQ] = 80);
	array_for_each(request, &SCRIPT->requests) {
		EXPECT_EQ(100, request->cost.cpu_ns);
		EXPECT_TRUE(request->cost.interrupts == 0.5);
	}
}

static void run_in(struct script *script, unsigned int cpu, u64 start, u64 end,
		   enum dperf_context context, u32 number)
{
	script_pair(script, cpu, start, DPERF_EV_ENTER, context, 55, number);
	script_event(script, cpu, end, DPERF_EV_EXIT, context & ~DPERF_CONTEXT_HARD);
}

TEST_F(timeline, another_cpu_completes)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_irq_enter(SCRIPT, 1, 380, 0);
	script_pair(SCRIPT, 1, 410, DPERF_EV_DONE, 0, 1, 0);
	script_irq_exit(SCRIPT, 1, 420, HANDLER);
	run_in(SCRIPT, 0, 450, 460, DPERF_CONTEXT_IPI | DPERF_CONTEXT_HARD, 0);
	script_event(SCRIPT, 0, 455, DPERF_EV_RAISE, DPERF_SOFTIRQ_BLOCK);
	run_in(SCRIPT, 0, 470, 500, DPERF_CONTEXT_SOFTIRQ, DPERF_SOFTIRQ_BLOCK);
	complete(SCRIPT, 0, 490, 1);
	PLAY(1);
	EXPECT_STAGES(FIRST, SUBMITTED, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40,
		      [STAGE_COMPLETE] = 70);
	EXPECT_EQ(50 + 40 + 10 + 30, FIRST.cost.cpu_ns);
	EXPECT_TRUE(FIRST.cost.interrupts == 1);
}

TEST_F(timeline, a_worker_that_outruns_its_interrupt_is_still_tied_to_it)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_irq_enter(SCRIPT, 1, 380, 0);
	script_pair(SCRIPT, 1, 390, DPERF_EV_WORK, DPERF_QUEUER_DRIVER, 0x77, 0);
	run_in(SCRIPT, 0, 400, 430, DPERF_CONTEXT_WORK, 0x77);
	complete(SCRIPT, 0, 420, 1);
	script_irq_exit(SCRIPT, 1, 450, HANDLER);
	PLAY(1);
	EXPECT_STAGES(FIRST, SUBMITTED, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40);
	EXPECT_EQ(50 + 70 + 30, FIRST.cost.cpu_ns);
}

TEST_F(timeline, the_wait_for_a_worker_is_not_the_disks)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_pair(SCRIPT, 0, 170, DPERF_EV_WORK, DPERF_QUEUER_DRIVER, 0x77, PID);
	run_in(SCRIPT, 0, 200, 270, DPERF_CONTEXT_WORK, 0x77);
	interrupt(SCRIPT, 0, 470, 1);
	PLAY(1);
	EXPECT_STAGES(FIRST, [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 40, [STAGE_SUBMIT] = 50,
		      [STAGE_WORKER] = 70, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40);
}

TEST_F(timeline, a_threaded_handler_runs_from_its_switch_to_its_sleep)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	script_irq_enter(SCRIPT, 1, 380, 0);
	script_irq_exit(SCRIPT, 1, 382, HANDLER);
	SCRIPT->events.at[SCRIPT->events.count - 1].body.exit.thread = 55;
	script_pair(SCRIPT, 1, 390, DPERF_EV_SWITCH, 0, 0, 55);
	complete(SCRIPT, 1, 430, 1);
	script_pair(SCRIPT, 1, 435, DPERF_EV_SWITCH, 1, 55, 0);
	PLAY(1);
	EXPECT_STAGES(FIRST, SUBMITTED, [STAGE_DEVICE] = 200, [STAGE_IRQ] = 42,
		      [STAGE_COMPLETE] = 8);
	EXPECT_TRUE(FIRST.cost.interrupts == 1);
}

TEST_F(timeline, a_submit_routine_can_sleep_and_move)
{
	script_queue(SCRIPT, 0, 100, 1, PID, 0);
	script_pair(SCRIPT, 0, 110, DPERF_EV_GETRQ, 0, 1, 0);
	script_pair(SCRIPT, 0, 130, DPERF_EV_SUBMIT_ENTER, 0, PID, 0);
	script_pair(SCRIPT, 0, 150, DPERF_EV_SWITCH, 1, PID, 0);
	script_pair(SCRIPT, 2, 250, DPERF_EV_SWITCH, 0, 0, PID);
	script_issue(SCRIPT, 2, 260, DPERF_EV_ISSUE, 1, 1, OP_READ);
	script_event(SCRIPT, 2, 280, DPERF_EV_SUBMIT_EXIT, 1);
	interrupt(SCRIPT, 0, 480, 1);
	PLAY(1);
	EXPECT_STAGES(FIRST, [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 120, [STAGE_SUBMIT] = 50,
		      [STAGE_DEVICE] = 200, [STAGE_IRQ] = 40);
}

TEST_F(timeline, without_an_interrupt_the_remainder_is_unattributed)
{
	script_submit(SCRIPT, 0, 100, 1, PID);
	complete(SCRIPT, 0, 380, 1);
	PLAY(1);
	EXPECT_STAGES(FIRST, SUBMITTED, [STAGE_UNATTRIBUTED] = 200);
	EXPECT_TRUE(FIRST.cost.interrupts == 0);
}

TEST_F(timeline, after_a_missed_submit_probe_the_remainder_is_unattributed)
{
	script_queue(SCRIPT, 0, 100, 1, PID, 0);
	script_pair(SCRIPT, 0, 110, DPERF_EV_GETRQ, 0, 1, 0);
	script_issue(SCRIPT, 0, 140, DPERF_EV_ISSUE, 1, 1, OP_READ);
	interrupt(SCRIPT, 0, 380, 1);
	PLAY(1);
	EXPECT_STAGES(FIRST, [STAGE_BLOCK] = 10, [STAGE_QUEUE] = 30, [STAGE_UNATTRIBUTED] = 240,
		      [STAGE_IRQ] = 40);
}

TEST_HARNESS_MAIN
