/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds up the timeline's records as they come. The analysis's own. */
#ifndef DPERF_ANALYSIS_COLLECTOR_H
#define DPERF_ANALYSIS_COLLECTOR_H

#include "analysis/fit/cost.h"
#include "analysis/stats/coverage.h"
#include "analysis/processes.h"
#include "analysis/sizes.h"

#define SIZE_CLASS_COUNT	6
/* The leaves for what has no size class, and for calls that waited on no disk. */
#define NO_SIZE_CLASS		SIZE_CLASS_COUNT
#define DISKLESS			DPERF_MAX_DISKS

#define TRACE_BLOCKS		30
#define RECENT_REQUESTS		4096

extern const u32 size_class_limits[SIZE_CLASS_COUNT];

struct window_tally {
	u64 start, end;			/* cut down to the filter's range */
	bool whole;			/* it closed, and the filter leaves its transfers in */
	struct coverage device, issued, outstanding;
	u64 issued_ns;			/* summed over requests, where the coverage is a union */

	/* Of the workload's own requests and calls. */
	u64 bytes, cpu_ns, probe_cpu_ns, read_bytes;
	double interrupts;
	u64 staged_calls, call_cpu_ns;
	u64 inside_ns, outside_ns;	/* the driver's CPU time in its threads, and elsewhere */
	ARRAY(struct observation) sizes[DIRECTION_COUNT];
};

struct stack_tally {
	struct tally bios;
	struct histogram own;
};

struct collector {
	const struct meta *meta;
	typeof(timeline_replay) *replay;
	struct selection selection;
	struct result *result;		/* whose blocks fill up meanwhile */

	/* A record goes to one leaf. Disks, ops and size classes are sums of them. */
	struct tally *leaves[DISKLESS + 1][OP_COUNT][NO_SIZE_CLASS + 1];
	struct stack_tally *stacks;	/* by disk */
	struct tally *parts;		/* by point, or by thread and direction */
	size_t nr_parts;
	struct process_table processes;
	struct size_table sizes;

	struct window_tally *windows;
	size_t first_open;
	u64 slice_ns;			/* the length of a trace's block */

	ARRAY(struct request) waiting;	/* for their calls, to learn their threads */
	u8 recent_disks[RECENT_REQUESTS];	/* by request id */
};

/* Replays the capture into a collector that has only its @replay set. Free it either way. */
int collector_run(struct collector *collector, const struct capture *capture,
		  struct result *result);
void collector_free(struct collector *collector);

/* The steps of result_make() that have files of their own, in their order. */
int groups_finish(struct collector *collector, struct result *result);
int record_test_finish(struct collector *collector, struct result *result);
int sweep_finish(struct collector *collector, struct result *result);
int warnings_add(struct result *result, const struct outcome *outcome);
int conclusion_add(struct result *result);

/* Whether the workload's transfers never left memory. */
bool result_is_of_memory(const struct result *result);
/* Of the bytes that the workload read in a window, how many came from a disk; or NAN. */
double collector_disk_read_bytes(const struct collector *collector, size_t window);

#endif /* DPERF_ANALYSIS_COLLECTOR_H */
