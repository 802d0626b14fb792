/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tally takes in records. A breakdown is what they come to: BREAKDOWN in the
 * JSON. Here and in all results, a double that was not measured is NAN.
 */
#ifndef DPERF_ANALYSIS_BREAKDOWN_H
#define DPERF_ANALYSIS_BREAKDOWN_H

#include <math.h>

#include "analysis/calls.h"
#include "analysis/disturbance.h"
#include "analysis/holds.h"
#include "analysis/io.h"
#include "analysis/registers.h"
#include "analysis/stats/histogram.h"
#include "analysis/stats/map.h"

#define PROTOCOL_COUNT		(DPERF_PROTOCOL_NCQ + 1)

extern const char *const protocol_names[PROTOCOL_COUNT];

static inline double quotient(double dividend, double divisor)
{
	return divisor > 0 ? dividend / divisor : NAN;
}

/* Nothing but counters, so that they can be added up as an array. */
struct request_counts {
	u64 requests, bytes, data_bytes;
	u64 merges, splits, flushes, requeues, errors, polled, timeouts, copies_timed;
	u64 segments, with_segments, with_batch;	/* the last two count requests */
	u64 protocols[PROTOCOL_COUNT];
};

void counts_add(struct request_counts *into, const struct request_counts *from);

/* A process that lost time to the driver's interrupts. */
struct victim {
	struct process process;
	u64 id, irq_ns;
};

struct victims {
	ARRAY(struct victim) list;
	u64 others_ns;		/* of the least hurt, for whom the list had no room */
};

/* The same while it is tallied. Beyond some thousands, the half that lost least is dropped. */
struct victim_table {
	MAP(struct victim) list;
	u64 others_ns;
};

struct stage_tally {
	struct histogram total;
	struct histogram stages[STAGE_COUNT];	/* without their zeroes: see stage_histogram() */
	u64 hide_device;		/* those whose device time is not zero but unknown */
	struct hold_tally *holds;
	struct histogram unstaged;	/* the totals of those that have no stages */
};

/* All zeroes is an empty one. */
struct tally {
	struct stage_tally request, call;
	struct request_counts counts;
	struct call_counts calls;
	struct driver_cost cost;
	double batches;			/* each request counts for its share of its batch */
	u64 depth_sum;
	u32 depth_max;
	struct histogram own;		/* of a stack's bios */
	struct victim_table interrupted;
};

static inline u64 tally_calls(const struct tally *tally)
{
	return tally->call.total.count + tally->call.unstaged.count;
}

/* With the zeroes. It shares the tally's memory. */
struct histogram stage_histogram(const struct stage_tally *tally, enum stage stage);

/* A bio counts as a request with no stages. */
int tally_add(struct tally *tally, const struct io *io);
int tally_merge(struct tally *into, const struct tally *from);
/* It is empty afterwards, and can be used again. */
void tally_free(struct tally *tally);

/*
 * Where some have stages and some have none, @total covers only the former, so
 * that the stages still add up to it, and @left_out counts the rest.
 */
struct latency {
	struct summary total;
	u64 left_out;
	bool staged;
	bool measured[STAGE_COUNT];		/* the capture can see the stage at all */
	struct summary stages[STAGE_COUNT];	/* "device" without those that hide it */
	double shares[STAGE_COUNT];		/* of the total, from 0 to 1 */
	struct hold_list holds;
};

/* Per request, but for the totals. */
struct driver_means {
	double bounces;
	double mapping_ns;	/* with --functions, and of all requests together only */
	double own_ns;		/* "driver CPU": @cpu_ns less the part after completion */
	double own_range_ns[2];	/* where that lies, given what the probes were seen to cost */
	double cpu_ns, irq_ns, poll_ns, copy_ns, after_completion_ns, probe_ns;
	double interrupts;
	double registers[ACCESS_COUNT];	/* of all requests together, and of a sweep's points */
	double total_cpu_ns, total_own_ns;
};

struct breakdown {
	bool traced;			/* if not, nothing is known of requests */
	struct latency request, call;
	struct driver_means driver;
	struct call_means calls;
	struct request_counts counts;
	double requests, bytes, flushes, errors;	/* the counts again, where they are known */
	double merges, splits, requeues, polled, timeouts;
	double data_bytes;		/* without discards and the like, which move none */
	double mean_bytes, segments, requests_per_submit;
	struct summary own;		/* a stack's time above its members */
	double depth_at_issue, max_depth;
	bool knows_interrupted;
	struct victims interrupted;	/* the worst hit first */
};

/* What a tally was able to take in. */
struct scope {
	const struct setup *setup;
	/* An interrupt is over before anything but its request's disk and operation is known. */
	bool has_activities;
	const struct disturbance *disturbance;	/* or NULL */
};

int breakdown_make(struct breakdown *breakdown, const struct tally *tally, struct scope scope);
void breakdown_free(struct breakdown *breakdown);

/* Whether a capture can see the stage at all. If not, it is null, never zero. */
bool stage_is_measured(enum stage stage, const struct setup *setup);
/* Whether driver CPU is known, which takes full detail and a hook on the submit routine. */
bool driver_is_measured(const struct setup *setup);

#endif /* DPERF_ANALYSIS_BREAKDOWN_H */
