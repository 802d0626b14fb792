/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds up the timeline's records as they come. The analysis's own. */
#ifndef DPERF_ANALYSIS_COLLECTOR_H
#define DPERF_ANALYSIS_COLLECTOR_H

#include <stdio.h>

#include "analysis/busiest.h"
#include "analysis/row.h"
#include "analysis/seen.h"
#include "analysis/window.h"

#define PROCESSES_MAX		128
#define FILES_MAX		64

struct collector {
	struct io_consumer consumer;
	const struct analysis_ops *ops;
	const struct meta *meta;
	struct selection selection;
	struct scope scope;
	struct result *result;		/* whose repeats fill up meanwhile */

	struct rows rows;
	/* Sums of the rows. Only the second has the bios of stacks. */
	struct groups leaves;		/* by disk, operation and size class */
	struct groups disk_ops, syscalls;
	struct busiest processes, wanted;	/* the second is by the user's dimensions */
	struct busiest files;
	MAP(struct tally) parts;	/* the command's: points, or threads and directions */

	/* These need more than a row tells. */
	MAP(struct request_size) sizes;
	struct latencies latencies;
	struct stall_finder stalls;
	struct handler_table handlers;
	struct seen_values seen;
	struct trial_table trials;

	struct window_tally *windows;
	size_t first_open;
	u64 slice_ns;			/* a trace's repeats are slices of this length */

	ARRAY(struct request) waiting;	/* run: for their calls, to learn their threads */
};

/* What a command adds to the analysis. */
extern const struct analysis_ops {
	int (*prepare)(struct collector *c);
	/* Each I/O of the command's own workload, and each row of it. Either may be NULL. */
	int (*take)(struct collector *c, const struct io *io);
	int (*fold)(struct collector *c, const struct row *row);
	int (*finish)(struct collector *c, struct result *result);
	void (*conclude)(FILE *out, const struct result *result);
} run_analysis, sweep_analysis, trace_analysis;

/*
 * Replays the capture into a collector that is zeroes but for @ops and @consumer.next.
 * Free it either way.
 */
int collector_run(struct collector *c, const struct capture *capture, struct result *result,
		  typeof(timeline_replay) *replay);
void collector_free(struct collector *c);

/* A part is known by its number. One that was given nothing has an empty breakdown. */
struct tally *collector_part_tally(struct collector *c, size_t part);
int collector_part(struct collector *c, size_t part, struct breakdown *breakdown, bool activities);
/* Of the bytes that the workload read in a window, how many came from a disk; or NAN. */
double collector_disk_read_bytes(const struct collector *c, size_t window);

int tables_finish(struct collector *c, struct result *result);
struct time_split time_split_of(const struct result *result, const struct window_tally *window,
				const struct driver_cost *cost);
/* Fills in the figures of the repeat that a window is. */
void repeat_finish(const struct collector *c, size_t window);
int warnings_add(struct result *result, const struct outcome *outcome);
void conclude_breakdown(FILE *out, const struct result *result);
/* Whether the workload's transfers never left memory. */
bool result_is_of_memory(const struct result *result);

#endif /* DPERF_ANALYSIS_COLLECTOR_H */
