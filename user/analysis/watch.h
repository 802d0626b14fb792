/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The figures of `watch`: for each interval, and since the start. Its memory is bounded. Counts and
 * latency are of every request, from the module's counters. Stages are of those that were stamped.
 */
#ifndef DPERF_ANALYSIS_WATCH_H
#define DPERF_ANALYSIS_WATCH_H

#include "analysis/incident.h"
#include "analysis/row.h"
#include "analysis/seen.h"
#include "analysis/slowest/cause.h"
#include "capture/op_counts.h"

/* With fewer requests of a disk and operation, nothing is usual yet. */
#define MONITOR_MIN_LIKES 8

struct losses {
	u64 unmatched_requests, lost_events, missed_probes;
	u64 lost_requests;
	bool knows_lost;
};

typedef int (*slow_handler)(void *context, const struct io *io, const struct cause *cause);

enum disk_state {
	DISK_COUNTED,
	DISK_LEFT_OUT,		/* it is there, but cannot be opened */
	DISK_GONE,
};

/* One name. A disk that returns goes on where the last of that name stopped. */
struct watched_disk {
	enum disk_state state;
	bool has_figures;		/* it has been counted at some time */
	struct dperf_disk_counts last;	/* the latest reading of the module's counters */
	struct op_counts interval[OP_COUNT], total[OP_COUNT];	/* the latter of closed intervals */
	u64 interval_resets, total_resets;
	struct buckets raw_disk[OP_COUNT];	/* of what was stamped */
};

struct monitor {
	struct io_consumer consumer;	/* its setup has the disks that are stamped now */
	struct setup *setup;		/* this has all that have been watched */
	u8 places[DPERF_MAX_DISKS];	/* where each of the former is among the latter */
	struct watched_disk *disks;	/* by place */
	/* The counters go by disk and operation. With any other condition only stamps can count. */
	bool uses_counters;
	bool sees_timeouts;
	bool has_gaps;			/* stamping has been off at some time */
	bool is_aside;			/* another command has the capture */
	u64 stamped_ns, stamped_before;	/* the time for which it was on; up to this interval */
	double duty;			/* its share of the last interval */
	u64 epoch, interval_start;
	struct losses losses;		/* up to the end of the last closed interval */
	struct selection selection;
	struct seen_values seen;
	struct rows rows;		/* what was stamped, until it is folded into the tables */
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
	struct op_counts ops[OP_COUNT], all;
	double resets;			/* NAN if they cannot be seen */
	double mean_ns, p99_ns;		/* of all requests */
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
	bool uses_counters;
	struct losses losses;
	ARRAY(struct disk_reading) disks;
	struct group_list groups;
	const struct incidents *incidents;	/* an interval's are those that are new */
	u64 epoch;
};

/* The setup must have its disks. Both it and the filter must outlive the monitor. */
int monitor_init(struct monitor *monitor, struct setup *setup, const struct filter *filter);
/* Finds or makes the place of a disk's name. One that is new is DISK_GONE until it is counted. */
unsigned int monitor_place(struct monitor *monitor, const struct disk *disk);
/* Records will now be of the disks of @probed, which all have their places. */
void monitor_attach(struct monitor *monitor, const struct setup *probed);
/* Brings the tables up to date. That is due before the timeline, or its disks, go. */
int monitor_fold(struct monitor *monitor);
/* The module has begun to count the disk from zero; a later reading of those counters. */
void monitor_count_from_zero(struct monitor *monitor, unsigned int place);
void monitor_count(struct monitor *monitor, unsigned int place, const struct dperf_disk_counts *now);
/* Begins the first interval. What has been counted so far is in none. */
void monitor_begin(struct monitor *monitor, u64 now);
/* A slow request that was not stamped, a time-out or a reset. Its disk has just been read. */
int monitor_notice(struct monitor *monitor, const struct dperf_notice *notice);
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

/* A request that takes no longer is neither printed nor a stall. */
static inline u64 monitor_slow_ns(const struct monitor *monitor)
{
	return min_t(u64, monitor->slow ? monitor->slower_than_ns : UINT64_MAX, INCIDENT_STALL_NS - 1);
}

void reading_free(struct reading *reading);

#endif /* DPERF_ANALYSIS_WATCH_H */
