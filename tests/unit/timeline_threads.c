// SPDX-License-Identifier: GPL-2.0-only
/* Which sleeps of a traced program were for the disk, and which calls count. */
#include "kselftest_harness.h"
#include "support/staged.h"

#define OTHER_PID	8
#define WAITER_CPU	2

struct account {
	struct program program;
	char asleep_in[32];
};

static int keep(void *context, const struct program *program)
{
	struct account *account = context;

	account->program = *program;
	strcpy(account->asleep_in, program->asleep_in ?: "");
	return 0;
}

static struct account account_of(struct script *script)
{
	struct account account = {};
	struct timeline_sink sink = { .program = keep, .context = &account };
	int fd __autoclose = script_save(script, 100);
	struct capture *capture;

	if (!capture_open_fd(&capture, fd)) {
		timeline_replay(capture, &sink, NULL);
		capture_close(capture);
	}
	return account;
}

/* The program starts at 10 and runs from 20. It enters a call at 100, and sleeps from 150. */
static void sleep_in(struct script *script, const char *name)
{
	struct dperf_ev_announce *announce;

	script->setup.calls = true;
	script_pair(script, WAITER_CPU, 10, DPERF_EV_THREAD_START, 0, PID, 0);
	script_pair(script, WAITER_CPU, 20, DPERF_EV_SWITCH, DPERF_SWITCH_PREEMPTED, 0, PID);
	announce = &script_event(script, WAITER_CPU, 150, DPERF_EV_CALL_ANNOUNCE,
				 DPERF_CALL_NAMED)->announce;
	announce->pid = PID;
	announce->age_ns = 50;
	strcpy(announce->name, name);
	script_pair(script, WAITER_CPU, 150, DPERF_EV_SWITCH, DPERF_SWITCH_SLEEPS, PID, 0);
}

/* It runs 10 ns later, leaves its call after 10 more, and exits after another 10. */
static void wake(struct script *script, unsigned int cpu, u64 time, enum dperf_waker waker, u32 how)
{
	script_pair(script, cpu, time, DPERF_EV_WAKE, waker, PID, how);
	script_pair(script, WAITER_CPU, time + 10, DPERF_EV_SWITCH, DPERF_SWITCH_PREEMPTED, 0, PID);
	script_pair(script, WAITER_CPU, time + 20, DPERF_EV_CALL_EXIT, DPERF_EXIT_RESULT, PID, 0);
	script_pair(script, WAITER_CPU, time + 30, DPERF_EV_SWITCH, DPERF_SWITCH_EXITS, PID, 0);
}

/* Its request is with the driver from 540, and is completed at 1,040. */
static void another_reads(struct script *script)
{
	script_submit(script, 0, 500, 1, OTHER_PID);
	script_pair(script, 0, 600, DPERF_EV_SWITCH, DPERF_SWITCH_SLEEPS, OTHER_PID, 0);
	interrupt(script, 1, 1000, 1);
	script_pair(script, 1, 1042, DPERF_EV_WAKE, 0, OTHER_PID, DPERF_WAKE_BLOCKED);
	script_pair(script, 0, 1100, DPERF_EV_SWITCH, DPERF_SWITCH_PREEMPTED, 0, OTHER_PID);
}

TEST_F(timeline, a_call_that_sleeps_until_a_request_ends_counts_from_its_entry)
{
	struct account account;

	sleep_in(SCRIPT, "getdents64");
	another_reads(SCRIPT);
	wake(SCRIPT, 1, 1043, DPERF_WAKER_OTHER, DPERF_WAKE_BLOCKED);
	PLAY(1);
	ASSERT_EQ(1, SCRIPT->calls.count);
	EXPECT_EQ(1063 - 100, SCRIPT->calls.at[0].end - SCRIPT->calls.at[0].start);
	EXPECT_EQ(1043 - 150, SCRIPT->calls.at[0].wait_ns[WAIT_READ]);
	account = account_of(SCRIPT);
	EXPECT_EQ(130 + 20, account.program.ns[PROGRAM_RUNNING]);
	EXPECT_EQ(1043 - 150, account.program.ns[PROGRAM_DISK]);
	EXPECT_EQ(10 + 10, account.program.ns[PROGRAM_RUNNABLE]);
	EXPECT_EQ(0, account.program.ns[PROGRAM_ASLEEP]);
}

TEST_F(timeline, a_busy_disk_does_not_make_another_sleep_its_own)
{
	struct account account;

	sleep_in(SCRIPT, "openat");
	another_reads(SCRIPT);
	wake(SCRIPT, 3, 2000, DPERF_WAKER_TASK, DPERF_WAKE_BLOCKED);
	PLAY(1);
	EXPECT_EQ(0, SCRIPT->calls.count);
	account = account_of(SCRIPT);
	EXPECT_EQ(0, account.program.ns[PROGRAM_DISK]);
	EXPECT_EQ(2000 - 150, account.program.ns[PROGRAM_ASLEEP]);
	EXPECT_STREQ("openat", account.asleep_in);
}

TEST_F(timeline, a_lock_is_the_disks_only_while_its_holder_waits_for_the_disk)
{
	sleep_in(SCRIPT, "fchmod");
	another_reads(SCRIPT);
	wake(SCRIPT, 0, 5000, DPERF_WAKER_TASK, DPERF_WAKE_BLOCKED);
	PLAY(1);
	ASSERT_EQ(1, SCRIPT->calls.count);
	EXPECT_EQ(1042 - 600, SCRIPT->calls.at[0].wait_ns[WAIT_LOCK]);
	EXPECT_EQ(1042 - 600, account_of(SCRIPT).program.ns[PROGRAM_DISK]);
}

TEST_F(timeline, waiting_for_events_is_no_call_and_the_disks_only_while_it_works)
{
	sleep_in(SCRIPT, "epoll_wait");
	another_reads(SCRIPT);
	wake(SCRIPT, 1, 1043, DPERF_WAKER_OTHER, DPERF_WAKE_IDLE);
	PLAY(1);
	EXPECT_EQ(0, SCRIPT->calls.count);
	EXPECT_EQ(1040 - 540, account_of(SCRIPT).program.ns[PROGRAM_DISK]);
}

TEST_F(timeline, lost_events_leave_no_account)
{
	sleep_in(SCRIPT, "openat");
	script_event(SCRIPT, 0, 300, DPERF_EV_GAP, 0);
	wake(SCRIPT, 3, 2000, DPERF_WAKER_TASK, DPERF_WAKE_BLOCKED);
	EXPECT_EQ(0, account_of(SCRIPT).program.threads);
}

TEST_HARNESS_MAIN
