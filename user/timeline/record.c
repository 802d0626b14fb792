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
	[ACTIVITY_POLL]		= "poll",
};

const char *const incident_names[INCIDENT_COUNT] = {
	[INCIDENT_TIMEOUT]	= "timeout",
	[INCIDENT_RESET]	= "reset",
	[INCIDENT_STALL]	= "stall",
	[INCIDENT_UNFINISHED]	= "unfinished",
};

const char *const exact_op_names[EXACT_COUNT] = {
	[EXACT_READ]		= "read",
	[EXACT_WRITE]		= "write",
	[EXACT_FLUSH]		= "flush",
	[EXACT_DISCARD]		= "discard",
	[EXACT_PASSTHROUGH]	= "passthrough",
	[EXACT_SECURE_ERASE]	= "secure_erase",
	[EXACT_WRITE_ZEROES]	= "write_zeroes",
	[EXACT_ZONE_APPEND]	= "zone_append",
	[EXACT_ZONE_OPEN]	= "zone_open",
	[EXACT_ZONE_CLOSE]	= "zone_close",
	[EXACT_ZONE_FINISH]	= "zone_finish",
	[EXACT_ZONE_RESET]	= "zone_reset",
	[EXACT_ZONE_RESET_ALL]	= "zone_reset_all",
};
