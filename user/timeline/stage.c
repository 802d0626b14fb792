// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/stage.h"

const struct stage_info stage_table[STAGE_COUNT] = {
	[STAGE_KERNEL] = { "kernel", OWNER_CALLER, 10,
		"running in the system call and the file system" },
	[STAGE_THROTTLE] = { "throttle", OWNER_BLOCK_LAYER, 15, "held back by its cgroup's limit" },
	[STAGE_BLOCK] = { "block", OWNER_BLOCK_LAYER, 20,
		"in the block layer before it had a request" },
	[STAGE_QUEUE] = { "queue", OWNER_BLOCK_LAYER, 30, "queued before the driver took it" },
	[STAGE_SUBMIT] = { "submit", OWNER_DRIVER, 40,
		"in the driver's submit routine", "its submit routine" },
	[STAGE_WORKER] = { "worker", OWNER_DRIVER, 50,
		"in the driver's kernel thread", "its worker thread" },
	[STAGE_DEVICE] = { "device", OWNER_DISK, 60, "in the device" },
	[STAGE_UNATTRIBUTED] = { "unattributed", OWNER_UNKNOWN, 70,
		"in the driver or the device (no boundary was seen between them)" },
	[STAGE_RECOVERY] = { "recovery", OWNER_RECOVERY, 75,
		"in a time-out, error handling or a reset" },
	[STAGE_IRQ] = { "irq", OWNER_DRIVER, 80,
		"in the driver's interrupt handler", "its interrupt handler" },
	[STAGE_POLL] = { "poll", OWNER_DRIVER, 85,
		"in the driver's poll routine", "its poll routine" },
	[STAGE_COMPLETE] = { "complete", OWNER_DRIVER, 90,
		"between the interrupt and its deferred completion", "deferred completion" },
	[STAGE_STACK] = { "stack", OWNER_BLOCK_LAYER, 95,
		"in dm or md after the disks were done, as for decryption" },
	[STAGE_WAKE] = { "wake", OWNER_CALLER, 100,
		"waiting for a CPU after the I/O had completed" },
	[STAGE_RUNNABLE] = { "runnable", OWNER_CALLER, 110,
		"ready to run while the CPU did other work" },
	[STAGE_INDIRECT] = { "indirect", OWNER_CALLER, 120,
		"asleep while the disk worked for another task" },
	[STAGE_BLOCKED] = { "blocked", OWNER_CALLER, 130,
		"asleep on something other than the disk" },
	[STAGE_PROBE] = { "probe", OWNER_DPERF, 140, "on dperf's own work" },
};

enum stage stage_at(unsigned int position)
{
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		unsigned int earlier = 0;

		for (enum stage other = 0; other < STAGE_COUNT; other++)
			earlier += stage_table[other].order < stage_table[stage].order;
		if (earlier == position)
			return stage;
	}
	return STAGE_COUNT;
}
