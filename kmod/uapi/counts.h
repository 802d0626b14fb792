/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module counts for a disk, whether or not a capture runs. dperf.h has the commands. */
#ifndef _UAPI_DPERF_COUNTS_H
#define _UAPI_DPERF_COUNTS_H

#include "event.h"

#define DPERF_COUNTED_OPS	(DPERF_OP_OTHER + 1)

/* Latency has ten buckets a decade from 1 µs to 100 s, and one for all that is longer. */
#define DPERF_BUCKETS		82

/* The longest time in a bucket, in nanoseconds. The steps include 1, 2.5 and 5. */
static inline __u64 dperf_bucket_bound(unsigned int bucket)
{
	static const __u16 steps[] = { 1000, 1250, 1600, 2000, 2500, 3200, 4000, 5000, 6400, 8000 };
	__u64 bound = steps[bucket % 10];

	if (bucket >= DPERF_BUCKETS - 1)
		return ~0ULL;
	for (; bucket >= 10; bucket -= 10)
		bound *= 10;
	return bound;
}

/* A cell is an eighth of a power of two, and so holds at most one bound between buckets. */
struct dperf_bucket_finder {
	__u8 first_of_cell[64 * 8];
	__u64 bounds[DPERF_BUCKETS];
};

static inline unsigned int dperf_cell_of(__u64 ns)
{
	unsigned int shift = (63 ^ __builtin_clzll(ns | 8)) - 3;

	return shift * 8 + (ns >> shift);
}

static inline void dperf_bucket_finder_init(struct dperf_bucket_finder *finder)
{
	unsigned int bucket, cell = 0;

	for (bucket = 0; bucket < DPERF_BUCKETS; bucket++) {
		finder->bounds[bucket] = dperf_bucket_bound(bucket);
		for (; cell <= dperf_cell_of(finder->bounds[bucket]); cell++)
			finder->first_of_cell[cell] = bucket;
	}
}

static inline unsigned long dperf_bucket_of(const struct dperf_bucket_finder *finder, __u64 ns)
{
	unsigned long bucket = finder->first_of_cell[dperf_cell_of(ns)];

	return bucket + (ns > finder->bounds[bucket]);
}

/* A request that has ended is in one bucket, or else untimed. On a bio-based disk it is a bio. */
struct dperf_op_counts {
	__u64 bytes;
	__u64 ns;			/* the sum of the latencies in the buckets */
	__u64 untimed;			/* requests whose start was not seen */
	__u64 errors, timeouts, requeues;
	__u32 buckets[DPERF_BUCKETS];	/* they wrap */
};

struct dperf_disk_counts {
	struct dperf_op_counts ops[DPERF_COUNTED_OPS];
	__u64 resets;
};

enum dperf_notice_kind {
	DPERF_NOTICE_SLOW,		/* a request that the client's own capture has not stamped */
	DPERF_NOTICE_TIMEOUT,		/* from the start of the attempt */
	DPERF_NOTICE_TIMEOUT_AGAIN,	/* the driver had chosen to wait on */
	DPERF_NOTICE_RESET_BEGIN,
	DPERF_NOTICE_RESET_END,
};

/* Notices wait for their client in a list of this length. When it is full, the slowest stay. */
#define DPERF_MAX_NOTICES	256
#define DPERF_NOTICES_PER_REPLY	48

/* Something that a count alone would not tell enough about. The request is that of a slow one. */
struct dperf_notice {
	__u64 start, end;	/* CLOCK_MONOTONIC */
	__u64 sector;		/* on the whole disk */
	__u32 bytes;
	__u32 tid;		/* that queued it, or 0 */
	__u32 pid;		/* this and the name are empty if that thread has exited */
	char comm[16];
	__u32 error;		/* a positive errno value, or 0 */
	__u8 kind, disk, op, exact_op;
	__u32 is_kernel_thread;
};

#endif /* _UAPI_DPERF_COUNTS_H */
