/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When watch stamps. Time is cut into rounds, each with one slice at a random
 * place, so that no periodic load is always hit or always missed. A slice costs
 * more the more requests it holds, so the round after a costly one begins with a rest.
 */
#ifndef DPERF_CLI_DUTY_H
#define DPERF_CLI_DUTY_H

#include "system/base.h"

struct duty {
	double wanted, share;	/* of the time: as asked for, and at present */
	u64 interval_ns;
	u64 round_start, round_end, slice_start, slice_end;
	u64 slice_ns, rest_ns;
	u64 busy_ns;		/* that the analysis has taken in this round */
	u64 cpu_ns;		/* that its requests have cost: their analysis */
	u64 lost_events;	/* up to its start */
	unsigned int easy_rounds;
};

void duty_start(struct duty *duty, double share, u64 interval_ns, u64 now);
/* Begins the next round, with a lower share if the analysis fell behind, or a higher one again. */
void duty_next_round(struct duty *duty, u64 lost_events, u64 now);
/* When the next slice or round begins or ends. */
u64 duty_next_change(const struct duty *duty, u64 now);
/* The share of one CPU to which rests hold that cost. */
double duty_allowance(const struct duty *duty);
/* How long the pause after this slice is likely to be. */
double duty_pause_in_slices(const struct duty *duty);

static inline bool duty_is_on(const struct duty *duty, u64 now)
{
	return duty->share >= 1 || (now >= duty->slice_start && now < duty->slice_end);
}

/* A slice that has not been taken is due even if its time is over. */
static inline bool duty_is_due(const struct duty *duty, u64 now)
{
	return duty->share >= 1 ||
	       (now >= duty->slice_start && duty->slice_end > duty->slice_start);
}

static inline void duty_end_slice(struct duty *duty)
{
	duty->slice_end = duty->slice_start;
}

#endif /* DPERF_CLI_DUTY_H */
