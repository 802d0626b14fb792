// SPDX-License-Identifier: GPL-2.0-only
/*
 * The moment at which a driver goes to sleep. sched_switch fires some microseconds
 * later, and how many depends on the run queue; the disk is at work all that while.
 * Every context switch passes these hooks, so they are attached only for a driver
 * whose submit routine may sleep.
 */
#include "context.h"
#include "probes.h"

static __always_inline bool driver_is_about_to_sleep(void)
{
	return !dperf_is_paused() && in_task() && !task_is_running(current) &&
	       (this_cpu_read(dperf_cpus.announced) || dperf_in_drivers_thread());
}

/* RCU is the first to be told, at the top of __schedule(), with "Start context switch". */
void dperf_on_rcu_utilization(void *data, const char *what)
{
	if (driver_is_about_to_sleep() && !memcmp(what, "Start co", 8))
		dperf_write_event(DPERF_EV_SCHEDULE, 0, 0, 0);
}

/* Before that, a workqueue's worker wakes another to take its place. */
void dperf_on_worker_waking(void *data, struct task_struct *task)
{
	if (current->flags & task->flags & PF_WQ_WORKER && driver_is_about_to_sleep())
		dperf_write_event(DPERF_EV_SCHEDULE, 0, 0, 0);
}
