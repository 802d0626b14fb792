// SPDX-License-Identifier: GPL-2.0-only
/* Interrupts that find their handler's thread awake, so that one run of it serves several. */
#include "kselftest_harness.h"
#include "support/staged.h"

#define THREAD		55
#define WORK		77
#define REQUEST(n)	(SCRIPT->requests.at[n])

static void ask_for_thread(struct script *script, u64 time)
{
	script_irq_enter(script, 2, time, 0);
	script_irq_exit(script, 2, time + 10, HANDLER);
	script->events.at[script->events.count - 1].body.exit.thread = THREAD;
}

static void thread_runs(struct script *script, u64 start, u64 end)
{
	script_pair(script, 0, start, DPERF_EV_SWITCH, DPERF_SWITCH_PREEMPTED, 0, THREAD);
	script_pair(script, 0, end, DPERF_EV_SWITCH, DPERF_SWITCH_SLEEPS, THREAD, 0);
}

TEST_F(timeline, each_step_of_a_transfer_counts_though_the_thread_seldom_sleeps)
{
	for (u32 id = 1; id <= 2; id++) {
		u64 begin = 10000 * id;

		script_submit(SCRIPT, 1, begin, id, PID);
		for (u64 time = begin + 1000; time <= begin + 4000; time += 1000) {
			ask_for_thread(SCRIPT, time);
			script_pair(SCRIPT, 0, time + 200, DPERF_EV_ATA_SERVE, 0, id, 0);
		}
		thread_runs(SCRIPT, begin + 1100, begin + 2500);
		thread_runs(SCRIPT, begin + 3100, begin + 4500);
		complete(SCRIPT, 0, begin + 4300, id);
	}
	PLAY(2);
	EXPECT_EQ(4, REQUEST(0).cost.interrupts);
	EXPECT_EQ(4, REQUEST(1).cost.interrupts);
}

/* As UAS: the data and the status interrupt in turn, and a BH work item finishes the request. */
TEST_F(timeline, queueing_work_for_a_softirq_passes_on_one_interrupt_and_not_two)
{
	script_submit(SCRIPT, 1, 100, 1, PID);
	ask_for_thread(SCRIPT, 1000);
	ask_for_thread(SCRIPT, 1200);
	thread_runs(SCRIPT, 1100, 30000);
	script_pair(SCRIPT, 0, 1300, DPERF_EV_WORK, 0, WORK, THREAD);
	script_event(SCRIPT, 0, 1310, DPERF_EV_RAISE, DPERF_SOFTIRQ_TASKLET);
	script_pair(SCRIPT, 0, 1400, DPERF_EV_ENTER, DPERF_CONTEXT_SOFTIRQ, THREAD,
		    DPERF_SOFTIRQ_TASKLET);
	script_pair(SCRIPT, 0, 1500, DPERF_EV_ENTER, DPERF_CONTEXT_WORK, THREAD, WORK);
	complete(SCRIPT, 0, 1600, 1);
	script_event(SCRIPT, 0, 1700, DPERF_EV_EXIT, DPERF_CONTEXT_WORK);
	script_event(SCRIPT, 0, 1800, DPERF_EV_EXIT, DPERF_CONTEXT_SOFTIRQ);
	PLAY(1);
	EXPECT_EQ(2, REQUEST(0).cost.interrupts);
	EXPECT_EQ(820, REQUEST(0).stage_ns[STAGE_DEVICE]);
}

TEST_HARNESS_MAIN
