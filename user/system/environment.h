/* SPDX-License-Identifier: GPL-2.0-only */
/* What else may explain a result: the machine that it was measured on. */
#ifndef DPERF_SYSTEM_ENVIRONMENT_H
#define DPERF_SYSTEM_ENVIRONMENT_H

#include "system/array.h"
#include "system/disk.h"

#define ENVIRONMENT_TEXT_MAX 128

struct setting {
	char *name, *value;	/* the value is NULL if there is none */
};

struct settings {
	struct setting *at;
	size_t count, room;
};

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
	u32 page_bytes;					/* from here on, not in format 1 */
	char huge_pages[ENVIRONMENT_TEXT_MAX];		/* the policy for transparent ones */
	struct settings mitigations;			/* each flaw of the CPU, and its state */
	struct settings modules;			/* that drive the disks, with versions */
	struct settings parameters;			/* theirs, as "sdhci.debug_quirks" */
	struct settings kernel_arguments;		/* from here on, not in format 2 */
	struct settings queue_settings;			/* as "iosched/slice_idle" */
};

/* Fills in all but the file system, the disks and the lists of settings. */
void environment_read(struct environment *environment);
/* Fills in those lists, once the disks are known. setup_free() frees them. */
int environment_read_settings(struct environment *environment);

const struct setting *setting_find(const struct settings *settings, const char *name);
int setting_add(struct settings *settings, const char *name, const char *value);

/* Keeps the CPUs out of deep idle states until the descriptor that it returns is closed. */
int idle_states_forbid(void);

#endif /* DPERF_SYSTEM_ENVIRONMENT_H */
