// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/hold.h"

#define THROTTLE	(1U << STAGE_THROTTLE)
#define BLOCK		(1U << STAGE_BLOCK)
#define QUEUE		(1U << STAGE_QUEUE)

/* A capture without the first of these is older than holds, and has no settings. */
#define BASIC	(DPERF_HOOK_INSERT | DPERF_HOOK_KPROBES)
#define WAITS	(BASIC | DPERF_HOOK_WAITS)
#define FREEZE	(BASIC | DPERF_HOOK_FREEZE)

const struct hold_kind hold_kinds[DPERF_HOLD_COUNT] = {
	[DPERF_HOLD_TAG] = { "tag", "tag", "the wait for a free tag", BLOCK | QUEUE, WAITS },
	[DPERF_HOLD_WBT] = { "wbt", "wbt", "write-back throttling", BLOCK, WAITS },
	[DPERF_HOLD_IO_MAX] = { "io.max", "io_max", "a cgroup's limit", THROTTLE, BASIC },
	[DPERF_HOLD_IO_COST] = { "io.cost", "io_cost", "the io.cost controller", THROTTLE, BASIC },
	[DPERF_HOLD_IO_LATENCY] = { "io.latency", "io_latency", "another cgroup's latency target",
				    BLOCK, WAITS },
	[DPERF_HOLD_PLUG] = { "plug", "plug", "the submitting task's plug", QUEUE, BASIC },
	[DPERF_HOLD_SCHEDULER] = { "scheduler", "scheduler", "the I/O scheduler", QUEUE, BASIC },
	[DPERF_HOLD_FREEZE] = { "freeze", "freeze", "a frozen queue", BLOCK | QUEUE, FREEZE },
	[DPERF_HOLD_RESUME] = { "resume", "resume", "the device's resume from suspend", BLOCK, FREEZE },
};
