/* SPDX-License-Identifier: GPL-2.0-only */
/* What else may explain a result: the machine that it was measured on. */
#ifndef DPERF_SYSTEM_ENVIRONMENT_H
#define DPERF_SYSTEM_ENVIRONMENT_H

#include "system/disk.h"

#define ENVIRONMENT_TEXT_MAX 128

/* A text that is not known is empty, and such a number is 0. */
struct environment {
	char kernel[ENVIRONMENT_TEXT_MAX];
	char architecture[ENVIRONMENT_TEXT_MAX];
	char cpu[ENVIRONMENT_TEXT_MAX];
	u32 cpus;
	u64 cpu_hz;
	char governor[ENVIRONMENT_TEXT_MAX];
	char idle_states[ENVIRONMENT_TEXT_MAX];
	char clock_source[ENVIRONMENT_TEXT_MAX];
	char virtualisation[ENVIRONMENT_TEXT_MAX];	/* "none" on bare metal */
	char file_system[ENVIRONMENT_TEXT_MAX];
	struct disk_set disks;
};

/* Fills in all but the file system and the disks. */
void environment_read(struct environment *environment);

/* Keeps the CPUs out of deep idle states until the descriptor that it returns is closed. */
int idle_states_forbid(void);

#endif /* DPERF_SYSTEM_ENVIRONMENT_H */
