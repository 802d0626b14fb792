/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every figure of one capture. Printers show it and compute nothing. A double
 * that was not measured is NAN. docs/reference/json.md says what each figure means.
 */
#ifndef DPERF_ANALYSIS_RESULT_H
#define DPERF_ANALYSIS_RESULT_H

#include "analysis/filter.h"
#include "analysis/functions/profile.h"
#include "analysis/handlers.h"
#include "analysis/incident.h"
#include "analysis/outlier.h"
#include "analysis/program.h"
#include "analysis/stall.h"
#include "analysis/sweep.h"

/* With less of the bytes read coming from a disk, it is memory that was measured. */
#define DISK_READ_SHARE_LIMIT 0.5

#define PAGE_BYTES		4096.0
/* The raw-disk time of the disk that scores 1, and the CPU test's on the CPU that does. */
#define SCORE_RAW_DISK_NS	118977.7e6
#define SCORE_CPU_TEST_NS	10000e6

struct time_split {
	double elapsed_ns;
	double raw_disk_ns, host_ns, unattributed_ns, idle_ns;	/* these add up to it */
	double recovery_ns;		/* with a request in that stage */
	double driver_cpu_ns, driver_own_ns;	/* with and without the part after completion */
};

/* One repeat, or one slice of a trace. Requests are not independent samples; these nearly are. */
struct repeat {
	u32 repeat, point;
	bool whole;		/* a repeat that ended, and that no filter cuts into */
	struct time_split time;
	u64 requests, bytes, request_ns, stage_ns[REQUEST_STAGE_COUNT];
	struct driver_cost cost;	/* of all its requests */
	u64 data_bytes;			/* without discards and the like */
	u64 device_requests;		/* those whose device time was seen */
	u64 segments;		/* likewise; 0 if they are not known */
	u64 own_driver_ns;	/* for the workload's own requests, up to their completion */
	u64 hard_irq_ns, irq_thread_ns;	/* in the disks' interrupt handlers, and in their threads */
	double registers[ACCESS_COUNT];
	u64 calls, call_ns;
	u64 transfers, transfer_bytes;
	double accounted_ns, measured_ns, soaked_ns;	/* all CPU time, three ways */
	double layer_ns[DPERF_LAYER_COUNT];
	bool layers_lost;		/* with some events */
};

/* Of reads and writes. */
struct request_size {
	u32 bytes;
	u64 requests;
	double share;
};

enum direction { DIRECTION_WRITE, DIRECTION_READ, DIRECTION_COUNT };

struct phase_result {
	double ns, min_ns, max_ns;	/* the median over the repeats, and their range */
	struct breakdown breakdown;
};

struct thread_result {
	struct record_spec records;
	struct phase_result phases[DIRECTION_COUNT];
};

struct run_result {
	ARRAY(struct thread_result) threads;
	size_t repeats;
	double min_elapsed_ns, max_elapsed_ns;
	double cpu_test_ns, cpu_performance;
	double score;
	const char *no_score;		/* why there is none */
	bool from_slope;		/* raw-disk time and score are --slope's */
	bool slope_misfits;		/* it leaves no time for the disk */
	double slope_raw_disk_ns, slope_score;
};

struct result {
	const struct setup *setup;
	struct setup *own_setup;	/* a shallow copy, to which the above then points */
	bool has_workload;		/* the command made the I/O itself */
	struct filter filter;
	u64 epoch;			/* when measuring began */
	struct timeline_counts counts;
	double lost_requests;		/* by the kernel's own counters */
	u64 lost_events, missed_probes;
	bool truncated;			/* those two are not known, then */

	struct breakdown all;
	const char *no_stages;		/* why requests have none, or NULL */
	const char *no_raw_disk;	/* why there is no raw-disk time, or NULL */
	struct time_split time;		/* of a run, its median repeat's */
	double measured_ns;		/* all windows together */
	double raw_disk_share;
	double disk_read_share;		/* a run's: of the bytes that it read */
	struct disturbance disturbance;
	const char *no_range;		/* why the probes are known only by calibration, or NULL */
	double mean_depth, iops, bytes_per_s;
	double cpu_percent_per_mb_s;	/* the driver's */
	u64 foreign_requests;		/* run and sweep: those of other processes */

	struct group_list disks, ops, exact_ops, size_classes, processes;
	struct group_list groups;	/* those that the filter asks for */
	struct outliers outliers;
	struct usual usual;
	struct stall stall;
	struct incidents incidents;
	struct handlers handlers;
	ARRAY(struct request_size) request_sizes;	/* the most common first */
	ARRAY(struct repeat) repeats;
	ARRAY(struct cost_fit) fits;
	struct group_list syscalls, files;	/* with --calls */
	struct program_account program;
	struct layers layers;
	struct profile profile;
	struct registers registers;
	struct run_result run;
	struct sweep_result sweep;

	char *conclusion;
	struct outcome notes;		/* its warnings: the capture's, then the analysis's */
};

extern const char *const direction_names[DIRECTION_COUNT];
extern const char *const cpu_source_names[CPU_SOURCE_COUNT];
extern const char *const cost_names[COST_COUNT];

/* The table by operation that says more. */
const struct group_list *result_ops(const struct result *result);
double repeat_cpu_ns(const struct repeat *repeat, enum cpu_source source);

/* How many requests are missing, as far as anything tells. */
static inline u64 result_lost(const struct result *result)
{
	return max(result->counts.unmatched, result->counts.lost_known ? result->counts.lost : 0);
}

/* Chung's measure of what moving data costs. */
static inline double clocks_per_byte(double cpu_ns, double cpu_hz, double bytes)
{
	return cpu_hz > 0 ? quotient(cpu_ns / NSEC_PER_SEC * cpu_hz, bytes) : NAN;
}

/* Bonnie's: the percentage of one CPU that each MB/s takes. */
static inline double cpu_percent_per_mb_s(double cpu_ns, double bytes)
{
	return quotient(100 * cpu_ns / NSEC_PER_SEC, bytes / 1e6);
}

/* @filter may be NULL. The capture must outlive the result. Free it either way. */
int result_make(struct result *result, const struct capture *capture,
		const struct filter *filter);
/* The same, with the records from @replay. @others, a list or NULL, get them too. */
int result_make_with(struct result *result, const struct capture *capture,
		     const struct filter *filter, struct io_consumer *others,
		     typeof(timeline_replay) *replay);
void result_free(struct result *result);

#endif /* DPERF_ANALYSIS_RESULT_H */
