// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/record.h"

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
