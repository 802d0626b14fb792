/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A trial shows what the probes really cost. It follows a window, and does more of the same
 * work in short slices, of which every other one is not stamped. The CPU time of each slice
 * comes from the kernel's account of idle time. analysis/disturbance.h draws the conclusion.
 */
#ifndef DPERF_WORKLOAD_TRIAL_H
#define DPERF_WORKLOAD_TRIAL_H

#include "workload/soaker.h"
#include "workload/thread_pool.h"

/* Of the trials of one run, or of one series of a sweep. All zeroes before the first. */
struct trial_account {
	u64 pairs;		/* of slices */
	s64 credit_ns;		/* that the windows have earned, and the trials have not spent */
};

struct trial {
	struct recorder *recorder;
	struct thread_pool *pool;
	const struct job *job;		/* does one slice, and the same amount of work each time */
	const struct soakers *soakers;	/* or NULL */
	struct trial_account *account;
	bool may_be_last;		/* of that account */
};

/* How many transfers a slice should have, if all the windows together have so many. May be 0. */
u64 trial_slice_transfers(u64 transfers);
/* @window has just been closed. Where no trial is due or can tell anything, this does nothing. */
int trial_run(const struct trial *trial, const struct window *window);

#endif /* DPERF_WORKLOAD_TRIAL_H */
