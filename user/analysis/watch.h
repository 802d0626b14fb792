/* SPDX-License-Identifier: GPL-2.0-only */
/* The figures of `watch`: for each interval, and since the start. Its memory is bounded. */
#ifndef DPERF_ANALYSIS_WATCH_H
#define DPERF_ANALYSIS_WATCH_H

#include "analysis/census.h"
#include "analysis/incident.h"
#include "analysis/slowest/cause.h"
#include "system/iostat.h"

#define MONITOR_BOUNDS 19

extern const u64 monitor_bounds_ns[MONITOR_BOUNDS];

/* Exact, so that no count ever falls. */
struct buckets {
	u64 within[MONITOR_BOUNDS];	/* that bound, and not the one before */
	u64 count, sum_ns;
};

/* The private part of a row of the totals. */
struct series {
	struct buckets latency, raw_disk;
};

struct losses {
	u64 unmatched_requests, lost_events, missed_probes;
	u64 lost_requests;
	bool knows_lost;
};

typedef int (*slow_handler)(void *context, const struct io *io, const struct cause *cause);

struct op_count {
	u64 requests, bytes;
};

/*
 * A request is counted by the kernel if it ended before the last reading of the disk's counters,
 * and by its stamps if after. So it counts once, however late it is analysed, and even if the
 * disk is gone before the next reading.
 */
struct watched_disk {
	bool is_gone;
	bool has_counters;		/* the kernel's, which @last is a reading of */
	struct iostat last;
	u64 read_at;
	struct op_count until_read[OP_COUNT], since_read[OP_COUNT];
	struct request_counts reported[OP_COUNT];	/* the sum of the closed intervals */
};

struct monitor {
	struct io_consumer consumer;	/* its setup has the disks that the probes are on now */
	struct setup *setup;		/* this has all that they have been on */
	u8 places[DPERF_MAX_DISKS];	/* where each of the former is among the latter */
	struct watched_disk disks[DPERF_MAX_DISKS];
	/* The probes have been off for some time, so from then on counts are the kernel's. */
	bool has_gaps;
	bool is_aside;			/* another capture has the module */
	u64 stamped_ns, stamped_before;	/* the time for which they were on; up to this interval */
	double duty;			/* its share of the last interval */
	u64 epoch, interval_start;
	struct losses losses;		/* up to the end of the last closed interval */
	struct selection selection;
	struct census census;
	struct groups interval, total;	/* by disk and op */
	struct groups wanted_interval, wanted_total;	/* by the user's dimensions */
	struct incidents incidents;

	slow_handler slow;		/* for each request that takes too long; or NULL */
	unfinished_fn *hanging;		/* the same, once, for one that has not ended yet */
	ARRAY(u64) announced, in_flight;	/* serials: at the last look, and at this one */
	void *context;
	u64 slower_than_ns;
};

/* A request's stages, summed to few enough for one line. */
enum layer { LAYER_QUEUE, LAYER_DRIVER, LAYER_DEVICE, LAYER_OTHER, LAYER_COUNT };

struct disk_reading {
	const struct disk *disk;
	struct breakdown breakdown;
	struct request_counts ops[OP_COUNT];
	double iops, bytes_per_s;
	u64 oldest_ns;			/* the age of what is in flight */
	double layer_shares[LAYER_COUNT];
};

struct reading {
	const struct setup *setup;
	bool is_total;
	u64 start_ns, elapsed_ns;	/* since the epoch */
	u64 requests;			/* that were stamped, without the bios of stacks */
	double duty;			/* the share of the time in which they were */
	bool counts_are_kernels;
	struct losses losses;
	ARRAY(struct disk_reading) disks;
	struct group_list groups;
	const struct incidents *incidents;	/* an interval's are those that are new */
	u64 epoch;
};

/* The setup must have its disks. Both it and the filter must outlive the monitor. */
int monitor_init(struct monitor *monitor, struct setup *setup, const struct filter *filter);
/* Records will now be of the disks of @probed, which are known by their names. */
void monitor_attach(struct monitor *monitor, const struct setup *probed);
/* Takes in the kernel's counters as they were at @time, or NULL if they cannot be read. */
void monitor_count(struct monitor *monitor, unsigned int disk, const struct iostat *now, u64 time);
struct timeline_sink monitor_sink(struct monitor *monitor);
/* A look at what is in flight: monitor_look() for each, between the other two. */
void monitor_look_begin(struct monitor *monitor);
unfinished_fn monitor_look;
int monitor_look_end(struct monitor *monitor);
/* The incidents so far are no longer new. */
void monitor_reported(struct monitor *monitor);
/* Closes the interval and opens the next. @losses are totals. Free a reading either way. */
int monitor_read_interval(struct monitor *monitor, u64 now, const struct losses *losses,
			  struct reading *reading);
int monitor_read_total(const struct monitor *monitor, struct reading *reading);
void monitor_free(struct monitor *monitor);

void reading_free(struct reading *reading);

#endif /* DPERF_ANALYSIS_WATCH_H */
