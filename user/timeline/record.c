// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/record.h"

const char *const stage_names[STAGE_COUNT] = {
	[STAGE_BLOCK]		= "block",
	[STAGE_QUEUE]		= "queue",
	[STAGE_SUBMIT]		= "submit",
	[STAGE_IRQ]		= "irq",
	[STAGE_WORKER]		= "worker",
	[STAGE_COMPLETE]	= "complete",
	[STAGE_DEVICE]		= "device",
	[STAGE_UNATTRIBUTED]	= "unattributed",
	[STAGE_PROBE]		= "probe",
	[STAGE_KERNEL]		= "kernel",
	[STAGE_WAKE]		= "wake",
	[STAGE_RUNNABLE]	= "runnable",
	[STAGE_INDIRECT]	= "indirect",
	[STAGE_BLOCKED]		= "blocked",
};

const char *const origin_names[ORIGIN_COUNT] = {
	[ORIGIN_PROCESS]	= "process",
	[ORIGIN_TOOL]		= "tool",
	[ORIGIN_CAPTURE]	= "capture",
	[ORIGIN_WRITEBACK]	= "writeback",
	[ORIGIN_KERNEL]		= "kernel",
	[ORIGIN_UNKNOWN]	= "unknown",
};

const char *const activity_names[ACTIVITY_COUNT] = {
	[ACTIVITY_SUBMIT]	= "submit",
	[ACTIVITY_IRQ]		= "irq",
	[ACTIVITY_TIMER]	= "timer",
	[ACTIVITY_IRQ_THREAD]	= "irq_thread",
	[ACTIVITY_IPI]		= "ipi",
	[ACTIVITY_SOFTIRQ]	= "softirq",
	[ACTIVITY_WORKER]	= "worker",
};

bool stage_is_measured(enum stage stage, enum detail detail)
{
	if (detail != DETAIL_LIGHT)
		return detail == DETAIL_FULL;
	return stage == STAGE_BLOCK || stage == STAGE_QUEUE || stage == STAGE_UNATTRIBUTED ||
	       stage == STAGE_PROBE;
}
