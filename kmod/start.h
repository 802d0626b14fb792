/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When each bio in flight was queued, for the counters' latencies. Neither a bio nor a request
 * has a spare field, and the kernel's own time stamps depend on iostats.
 *
 * The table takes no lock. A start lies in one of the few slots that follow its key's hash. A slot
 * is claimed by exchanging its key, and from then on belongs to whoever holds that bio.
 */
#ifndef _DPERF_START_H
#define _DPERF_START_H

#include <linux/hash.h>

#include "compat.h"

struct dperf_start {
	const void *key;	/* a bio, or a request that was made without queueing one */
	const struct request_queue *queue;	/* that it was queued on; NULL for part of a split */
	u64 time;		/* dperf_start_clock() */
	sector_t sector;
	u32 bytes;
	blk_opf_t opf;
	u32 tid;
	u32 flags;
};

#define DPERF_START_FAILED	BIT(0)	/* a part of its request has, and that has been counted */
#define DPERF_START_TIMED_OUT	BIT(1)	/* in this attempt */

extern struct dperf_starts {
	struct dperf_start *slots;
	unsigned int shift;
	u64 mult;		/* nanoseconds per cycle, times 2^32; 0 if cycles cannot be used */
} dperf_starts;

int dperf_starts_alloc(void);
void dperf_starts_free(void);
/* NULL if all the slots that it could have are taken. */
struct dperf_start *dperf_start_claim(const void *key);
struct dperf_start *dperf_start_find(const void *key);
u64 dperf_start_clock(void);
u64 dperf_start_age_ns(u64 time);

/* Starts stay in the unit in which they began to be stamped. */
static inline void dperf_starts_set_mult(u64 mult)
{
	if (mult && READ_ONCE(dperf_starts.mult))
		WRITE_ONCE(dperf_starts.mult, mult);
}

/* Where claiming and finding look first. */
static __always_inline struct dperf_start *dperf_start_home(const void *key)
{
	return dperf_starts.slots + ((unsigned long)key * GOLDEN_RATIO_64 >> dperf_starts.shift);
}

static __always_inline void dperf_start_release(struct dperf_start *start)
{
	/* Pairs with the exchange by which the next owner claims it. */
	smp_store_release(&start->key, NULL);
}

#endif /* _DPERF_START_H */
