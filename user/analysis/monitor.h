/* SPDX-License-Identifier: GPL-2.0-only */
/* The figures of `watch`: for each interval, and since the start. Its memory is bounded. */
#ifndef DPERF_ANALYSIS_MONITOR_H
#define DPERF_ANALYSIS_MONITOR_H

#include "analysis/breakdown.h"
#include "analysis/slowest/cause.h"
#include "timeline/timeline.h"

#define MONITOR_BOUNDS 19

extern const u64 monitor_bounds_ns[MONITOR_BOUNDS];

/* Exact, so that no count ever falls. */
struct buckets {
	u64 up_to[MONITOR_BOUNDS];
	u64 count, sum_ns;
};

/* One operation on one disk. */
struct series {
	struct tally interval, total;	/* the open interval, and all closed ones */
	struct buckets latency, raw_disk;
	struct peers peers;
};

struct losses {
	u64 unmatched_requests, lost_events, missed_probes;
};

typedef int (*slow_handler)(void *context, const struct span *span, const struct cause *cause);

struct monitor {
	const struct setup *setup;
	u64 epoch, interval_start;
	struct losses losses;		/* up to the end of the last closed interval */
	struct series (*series)[OP_COUNT];

	slow_handler slow;
	void *context;
	u64 slower_than_ns;
};

/* A request's stages, in few enough groups for one line. */
enum group { GROUP_QUEUE, GROUP_DRIVER, GROUP_DEVICE, GROUP_OTHER, GROUP_COUNT };

struct disk_reading {
	const struct disk *disk;
	struct breakdown breakdown;
	struct request_counts ops[OP_COUNT];
	double iops, bytes_per_s;
	double group_shares[GROUP_COUNT];
};

struct reading {
	const struct setup *setup;
	bool is_total;
	u64 start_ns, elapsed_ns;	/* since the epoch */
	u64 requests;			/* without the bios of stacks */
	struct losses losses;
	ARRAY(struct disk_reading) disks;
};

int monitor_init(struct monitor *monitor, const struct setup *setup);
/* @handler is called for each request that takes longer than @ns. */
void monitor_follow_slow(struct monitor *monitor, u64 ns, slow_handler handler, void *context);
struct timeline_sink monitor_sink(struct monitor *monitor);
void monitor_start(struct monitor *monitor, u64 now);
/* Closes the interval and opens the next. @losses are totals. Free a reading either way. */
int monitor_read_interval(struct monitor *monitor, u64 now, const struct losses *losses,
			  struct reading *reading);
int monitor_read_total(const struct monitor *monitor, struct reading *reading);
void monitor_free(struct monitor *monitor);

void reading_free(struct reading *reading);

#endif /* DPERF_ANALYSIS_MONITOR_H */
