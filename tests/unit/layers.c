// SPDX-License-Identifier: GPL-2.0-only
/* Whose layer the time between events is, and whether it counts. */
#include <kselftest_harness.h>

#include "analysis/result.h"
#include "support/script.h"

enum { READER = 7, STRANGER, WORKER, ITEM = 50, REQUEST = 1, HANDLER = 9 };

FIXTURE(layers) {
	struct script script;
	struct capture *capture;
	struct result result;
};

FIXTURE_SETUP(layers)
{
	script_init(&self->script, DETAIL_FULL);
	self->script.setup.layers = true;
}

FIXTURE_TEARDOWN(layers)
{
	result_free(&self->result);
	capture_close(self->capture);
	script_free(&self->script);
}

#define SCRIPT		(&self->script)
#define NS(layer)	lround(self->result.layers.ns[DPERF_LAYER_##layer])
#define ANALYSE()								\
	do {									\
		int fd __autoclose = script_save(SCRIPT, 100000);		\
										\
		ASSERT_EQ(0, capture_open_fd(&self->capture, fd));		\
		ASSERT_EQ(0, result_make(&self->result, self->capture, NULL));	\
	} while (0)

/* Each layer has one border, whose id is the layer's number plus one. */
static void enter(struct script *script, u64 time, u32 pid, enum dperf_layer layer, u32 flags)
{
	script_pair(script, 0, time, DPERF_EV_FUNCTION_ENTER, 0, layer + 1,
		    pid << DPERF_FUNCTION_PID_SHIFT | DPERF_FUNCTION_MARK(layer) | flags);
}

static void leave(struct script *script, u64 time, u32 pid, enum dperf_layer layer)
{
	script_pair(script, 0, time, DPERF_EV_FUNCTION_EXIT, 0, layer + 1,
		    pid << DPERF_FUNCTION_PID_SHIFT);
}

static void within(struct script *script, u64 from, u64 to, u32 pid, enum dperf_layer layer)
{
	enter(script, from, pid, layer, 0);
	leave(script, to, pid, layer);
}

/* From 1000 to 1900: 100 in the system call, 400 in the file system, 150 block, 50 driver, 200 wakeup. */
static void submit_and_sleep(struct script *script, u32 next)
{
	script_pair(script, 0, 1000, DPERF_EV_SYSCALL, DPERF_STEP_BEGINS, READER, 0);
	enter(script, 1100, READER, DPERF_LAYER_FILESYSTEM, DPERF_FUNCTION_OURS);
	within(script, 1400, 1600, READER, DPERF_LAYER_BLOCK);
	script_submit(script, 0, 1450, REQUEST, READER);
	enter(script, 1700, READER, DPERF_LAYER_WAKEUP, 0);
	script_pair(script, 0, 1900, DPERF_EV_SWITCH, DPERF_SWITCH_SLEEPS, READER, next);
}

/* From 5000 to 5100: 30 in the driver, and 70 in its callbacks. */
static void interrupt(struct script *script, u32 pid)
{
	script_irq_enter(script, 0, 5000, pid);
	script_pair(script, 0, 5030, DPERF_EV_COMPLETE, DPERF_EXTENT_FINAL, REQUEST, 0);
	script_irq_exit(script, 0, 5100, HANDLER);
}

/* From 6000 to 6500: 100 of wakeup, 300 in the file system, and 100 in the system call. */
static void wake_and_return(struct script *script, u32 prev, enum dperf_switch reason)
{
	script_pair(script, 0, 6000, DPERF_EV_SWITCH, reason, prev, READER);
	leave(script, 6100, READER, DPERF_LAYER_WAKEUP);
	leave(script, 6400, READER, DPERF_LAYER_FILESYSTEM);
	script_pair(script, 0, 6500, DPERF_EV_SYSCALL, DPERF_STEP_ENDS, READER, 0);
}

static void read_once(struct script *script)
{
	submit_and_sleep(script, 0);
	interrupt(script, 0);
	wake_and_return(script, 0, DPERF_SWITCH_PREEMPTED);
}

TEST_F(layers, the_innermost_border_owns_the_time)
{
	read_once(SCRIPT);
	within(SCRIPT, 1410, 1440, READER, DPERF_LAYER_IOSCHED);
	within(SCRIPT, 5040, 5060, 0, DPERF_LAYER_IOSCHED);
	ANALYSE();
	EXPECT_EQ(200, NS(SYSCALL));
	EXPECT_EQ(700, NS(FILESYSTEM));
	EXPECT_EQ(0, NS(STACK));
	EXPECT_EQ(120, NS(BLOCK));
	EXPECT_EQ(50, NS(IOSCHED));
	EXPECT_EQ(80, NS(DRIVER));
	EXPECT_EQ(50, NS(COMPLETION));
	EXPECT_EQ(300, NS(WAKEUP));
}

TEST_F(layers, probes_are_taken_out_on_both_sides_of_a_border)
{
	SCRIPT->setup.probe.costs[DPERF_EV_FUNCTION_ENTER] = (struct dperf_cost) { 10, 5 };
	read_once(SCRIPT);
	ANALYSE();
	EXPECT_EQ(200 - 10, NS(SYSCALL));
	EXPECT_EQ(700 - 5 - 2 * 10, NS(FILESYSTEM));
	EXPECT_EQ(150 - 5, NS(BLOCK));
}

TEST_F(layers, an_interrupts_way_is_wakeup_only_if_it_is_the_disks)
{
	SCRIPT->setup.probe.costs[DPERF_EV_IRQ_WAY] = (struct dperf_cost) { 20, 30 };
	read_once(SCRIPT);
	script_irq_enter(SCRIPT, 0, 6200, READER);
	script_irq_exit(SCRIPT, 0, 6300, HANDLER + 1);
	ANALYSE();
	EXPECT_EQ(300 + 50, NS(WAKEUP));
	EXPECT_EQ(700 - 100 - 50, NS(FILESYSTEM));
	EXPECT_EQ(80, NS(DRIVER));
}

TEST_F(layers, a_call_that_touches_no_traced_disk_does_not_count)
{
	read_once(SCRIPT);
	script_pair(SCRIPT, 0, 7000, DPERF_EV_SYSCALL, DPERF_STEP_BEGINS, READER, 0);
	within(SCRIPT, 7100, 7800, READER, DPERF_LAYER_FILESYSTEM);
	script_pair(SCRIPT, 0, 8000, DPERF_EV_SYSCALL, DPERF_STEP_ENDS, READER, 0);
	ANALYSE();
	EXPECT_EQ(200, NS(SYSCALL));
	EXPECT_EQ(700, NS(FILESYSTEM));
}

TEST_F(layers, a_preempted_strangers_halves_of_the_switches_count)
{
	enter(SCRIPT, 100, STRANGER, DPERF_LAYER_WAKEUP, 0);
	submit_and_sleep(SCRIPT, STRANGER);
	leave(SCRIPT, 1940, STRANGER, DPERF_LAYER_WAKEUP);
	interrupt(SCRIPT, STRANGER);
	enter(SCRIPT, 5500, STRANGER, DPERF_LAYER_WAKEUP, 0);
	wake_and_return(SCRIPT, STRANGER, DPERF_SWITCH_PREEMPTED);
	ANALYSE();
	EXPECT_EQ(300 + 40 + 500, NS(WAKEUP));
}

TEST_F(layers, a_stranger_that_ran_unseen_adds_nothing)
{
	submit_and_sleep(SCRIPT, STRANGER);
	enter(SCRIPT, 2000, STRANGER, DPERF_LAYER_WAKEUP, 0);
	interrupt(SCRIPT, WORKER);
	wake_and_return(SCRIPT, WORKER, DPERF_SWITCH_SLEEPS);
	ANALYSE();
	EXPECT_EQ(300, NS(WAKEUP));
}

TEST_F(layers, a_work_item_goes_on_in_the_layer_that_queued_it)
{
	read_once(SCRIPT);
	script_pair(SCRIPT, 0, 1200, DPERF_EV_WORK_STEP, DPERF_STEP_QUEUED, READER, ITEM);
	for (u64 time = 10000; time <= 20000; time += 10000) {
		script_pair(SCRIPT, 1, time, DPERF_EV_WORK_STEP, DPERF_STEP_BEGINS, WORKER, ITEM);
		script_pair(SCRIPT, 1, time + 900, DPERF_EV_WORK_STEP, DPERF_STEP_ENDS, WORKER, ITEM);
	}
	ANALYSE();
	EXPECT_EQ(700 + 900, NS(FILESYSTEM));
}

TEST_F(layers, nothing_is_said_of_a_stretch_that_lost_events)
{
	read_once(SCRIPT);
	script_event(SCRIPT, 0, 1050, DPERF_EV_GAP, 0);
	ANALYSE();
	EXPECT_TRUE(isnan(self->result.layers.total_ns));
}

/* A capture is not trusted. */
TEST_F(layers, events_may_come_in_any_order)
{
	static const u8 types[] = {
		DPERF_EV_FUNCTION_ENTER, DPERF_EV_FUNCTION_ENTER, DPERF_EV_FUNCTION_TAIL,
		DPERF_EV_FUNCTION_ROUTINE, DPERF_EV_FUNCTION_EXIT, DPERF_EV_SYSCALL, DPERF_EV_WORK_STEP,
		DPERF_EV_SWITCH, DPERF_EV_WAKE, DPERF_EV_ENTER, DPERF_EV_EXIT, DPERF_EV_SUBMIT_ENTER,
		DPERF_EV_SUBMIT_EXIT, DPERF_EV_QUEUE, DPERF_EV_ISSUE, DPERF_EV_COMPLETE, DPERF_EV_POLL,
	};

	SCRIPT->setup.functions = FUNCTIONS_TRACE;
	srand48(1);
	for (u64 time = 1; time < 50000; time++) {
		u8 type = types[lrand48() % ARRAY_SIZE(types)];
		bool names_disk = type == DPERF_EV_SUBMIT_ENTER || type == DPERF_EV_QUEUE ||
				  type == DPERF_EV_ISSUE || type == DPERF_EV_POLL;
		bool is_call = type >= DPERF_EV_FUNCTION_ENTER && type <= DPERF_EV_FUNCTION_EXIT;

		script_pair(SCRIPT, lrand48() % 2, time, type, lrand48() % (names_disk ? 2 : 7),
			    lrand48() % 4, lrand48() % (is_call ? 4 << DPERF_FUNCTION_PID_SHIFT : 4));
	}
	ANALYSE();
	EXPECT_FALSE(isinf(self->result.layers.total_ns));
}

TEST_HARNESS_MAIN
