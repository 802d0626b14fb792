/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a request's or a call's time. docs/reference/stages.md defines them. */
#ifndef DPERF_TIMELINE_STAGE_H
#define DPERF_TIMELINE_STAGE_H

#include "system/base.h"

enum stage {
	STAGE_BLOCK,
	STAGE_QUEUE,
	STAGE_SUBMIT,
	STAGE_IRQ,
	STAGE_WORKER,
	STAGE_COMPLETE,
	STAGE_DEVICE,
	STAGE_UNATTRIBUTED,
	STAGE_PROBE,
	STAGE_THROTTLE,
	STAGE_POLL,
	STAGE_RECOVERY,
	/* Only calls have these. */
	STAGE_KERNEL,
	STAGE_WAKE,
	STAGE_RUNNABLE,
	STAGE_INDIRECT,
	STAGE_BLOCKED,
	STAGE_STACK,
	STAGE_COUNT
};

#define REQUEST_STAGE_COUNT STAGE_KERNEL

enum stage_owner {
	OWNER_BLOCK_LAYER,
	OWNER_DRIVER,
	OWNER_DISK,
	OWNER_UNKNOWN,		/* the driver or the disk */
	OWNER_RECOVERY,		/* neither: something went wrong */
	OWNER_DPERF,
	OWNER_CALLER,		/* the thread that made the call */
};

extern const struct stage_info {
	const char *name;
	enum stage_owner owner;
	unsigned int order;	/* a call goes through the stages from the lowest up */
	const char *phrase;	/* completes "It spent 5 ms ..." */
	const char *place;	/* a driver's stage: completes "The driver spent most in ..." */
} stage_table[STAGE_COUNT];

/* The stage that comes @position-th in that order. */
enum stage stage_at(unsigned int position);

static inline const char *stage_name(enum stage stage)
{
	return stage_table[stage].name;
}

static inline bool stage_is_drivers(enum stage stage)
{
	return stage_table[stage].owner == OWNER_DRIVER;
}

#endif /* DPERF_TIMELINE_STAGE_H */
