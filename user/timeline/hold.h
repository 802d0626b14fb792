/* SPDX-License-Identifier: GPL-2.0-only */
/* What held a request within the stages `throttle`, `block` and `queue`. */
#ifndef DPERF_TIMELINE_HOLD_H
#define DPERF_TIMELINE_HOLD_H

#include "capture/meta.h"
#include "timeline/stage.h"

#define for_each_hold(by) for (enum dperf_hold by = DPERF_HOLD_NONE + 1; by < DPERF_HOLD_COUNT; by++)

extern const struct hold_kind {
	const char *name;
	const char *key;	/* the name, where only letters and underscores may stand */
	const char *phrase;	/* completes "held 25 ms by ..." */
	u32 stages;		/* a bit for each that it can lie in */
	u32 hooks;		/* that it takes to see it */
} hold_kinds[DPERF_HOLD_COUNT];

/* A call's are those of the requests that it waited for, its own or not. */
struct holds {
	u64 ns[DPERF_HOLD_COUNT];
	const struct disk *disk[DPERF_HOLD_COUNT];
	const char *cgroup;	/* whose limit it was; may be NULL */
};

/* These two make up the stage `throttle`. */
static inline bool hold_is_throttle(enum dperf_hold by)
{
	return by == DPERF_HOLD_IO_MAX || by == DPERF_HOLD_IO_COST;
}

static inline bool hold_is_cgroups(enum dperf_hold by)
{
	return hold_is_throttle(by) || by == DPERF_HOLD_IO_LATENCY;
}

static inline bool hold_is_measured(enum dperf_hold by, const struct setup *setup)
{
	return (setup->probe.hooks & hold_kinds[by].hooks) == hold_kinds[by].hooks;
}

static inline bool holds_are_measured(const struct setup *setup)
{
	return hold_is_measured(DPERF_HOLD_PLUG, setup);
}

/* @holds may be NULL. */
static inline enum dperf_hold hold_longest(const struct holds *holds)
{
	enum dperf_hold longest = DPERF_HOLD_NONE;

	if (!holds)
		return longest;
	for_each_hold(by) {
		if (holds->ns[by] > holds->ns[longest])
			longest = by;
	}
	return longest;
}

#endif /* DPERF_TIMELINE_HOLD_H */
