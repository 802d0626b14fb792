/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a result that is about a sweep's points, and the costs that are fitted to sizes. */
#ifndef DPERF_ANALYSIS_SWEEP_H
#define DPERF_ANALYSIS_SWEEP_H

#include "analysis/breakdown.h"
#include "analysis/layers.h"

enum cpu_source { CPU_MEASURED, CPU_SOAKED, CPU_ACCOUNTED, CPU_SOURCE_COUNT };

struct point_result {
	struct sweep_point point;
	size_t series;		/* points that differ only in size share it; from 0 up */
	size_t repeats;
	u64 transfers, bytes, read_bytes;
	double elapsed_ns, user_ns, system_ns;
	double bytes_per_s, iops;
	double disk_read_share;
	double cpu_ns[CPU_SOURCE_COUNT];	/* per transfer */
	enum cpu_source cpu_source;		/* the best of them, which the next four use */
	double cpu_utilisation, clocks_per_byte, cpu_percent_per_mb_s;
	double iops_per_core;
	double cpu_busy_share;		/* of the CPUs that its threads can use, probes included */
	double disk_busy_share;		/* of the time, with a request in the disk */
	double iops_share;		/* of the fastest point of its size */
	struct point_result *next;	/* on its curve, with more transfers in flight */
	double driver_ns, interrupts;		/* per transfer; what the driver's fit is over */
	double driver_range_ns[2];		/* of that */
	struct disturbance disturbance;
	struct layers layers;
	struct breakdown breakdown;
	struct register_functions register_functions;
};

enum limit { LIMIT_UNKNOWN, LIMIT_CPU, LIMIT_DISK, LIMIT_COUNT };

/* Points that differ only in their depth, or else in their number of threads. */
struct curve {
	struct point_result *first;		/* with the fewest transfers in flight */
	const struct point_result *knee;	/* where throughput stops growing, or NULL */
	bool over_threads;
	enum limit limit;
	char name[128];				/* what tells it from the other curves */
	char sentence[512];			/* empty if it has only one point */
};

struct sweep_result {
	ARRAY(struct point_result) points;
	size_t nr_series;
	ARRAY(struct curve) curves;
	double syscall_ns;
	double zero_fixed_ns, zero_per_page_ns;	/* reading /dev/zero */
};

enum cost { COST_DRIVER, COST_CPU, COST_LATENCY, COST_COUNT };
enum linearity { LINEARITY_UNKNOWN, LINEARITY_LINE, LINEARITY_BENT };

struct fit_point {
	double bytes, ns, fitted_ns;
};

struct fit_repeat {
	double fixed_ns, per_page_ns;
};

/* cost = fixed + per page * bytes / PAGE_BYTES */
struct cost_fit {
	enum cost cost;
	struct sweep_point series;	/* without a size; of a run, only the op and I/O mode */
	enum cpu_source cpu_source;	/* COST_CPU */
	double fixed_ns, per_page_ns;
	double fixed_ci95_ns, per_page_ci95_ns;		/* half of the interval's width */
	double r2;
	bool has_slope;		/* the cost per page is clearly above zero */
	double mean_ns;		/* per transfer, whatever its size */
	enum linearity linearity;
	double step_from_bytes, step_to_bytes, step_ns;	/* where it bends most */
	ARRAY(struct fit_point) points;			/* by size */
	ARRAY(struct fit_repeat) repeats;
};

#endif /* DPERF_ANALYSIS_SWEEP_H */
