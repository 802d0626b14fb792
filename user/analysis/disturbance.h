/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the probes really cost, against what their calibration says. Each pair of a trial's
 * slices gives one such ratio: see workload/trial.h.
 */
#ifndef DPERF_ANALYSIS_DISTURBANCE_H
#define DPERF_ANALYSIS_DISTURBANCE_H

#include "analysis/stats/map.h"
#include "timeline/record.h"

struct driver_means;
struct result;

struct disturbance {
	u64 pairs, transfers, bytes;	/* of the trials */
	double ratio, low, high;	/* the pairs' median and its 95% interval, or NAN */
	double stamping_ns;		/* per transfer, by calibration: what the ratio is to */
};

/* The size of a transfer hardly bears on the probes, so the points of a series share their trials. */
struct trial_table {
	const struct meta *meta;
	MAP(struct series_trials) series;	/* by their first point; a run is one series */
	struct trial_slice first;		/* of a pair, if it has any transfers */
};

int trial_table_add(struct trial_table *table, const struct trial_slice *slice);
int trial_table_point(struct trial_table *table, u32 point, struct disturbance *disturbance);
/* Fills in the result's disturbance, or why it has none. Its repeats must be complete. */
int trial_table_finish(struct trial_table *table, struct result *result);
void trial_table_free(struct trial_table *table);

/* Fills in the range of driver CPU. @disturbance may be NULL. */
void driver_means_bound(struct driver_means *driver, const struct disturbance *disturbance);

#endif /* DPERF_ANALYSIS_DISTURBANCE_H */
