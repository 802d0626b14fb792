/* SPDX-License-Identifier: GPL-2.0-only */
/* The statistics: means with their errors, ratios with their intervals, and lines. */
#ifndef DPERF_ANALYSIS_STATS_ESTIMATE_H
#define DPERF_ANALYSIS_STATS_ESTIMATE_H

#include <math.h>

#include "system/base.h"

/*
 * A machine drifts, so neighbouring repeats resemble each other. However many
 * there are, they are pooled into this many runs of neighbours, which do not.
 */
#define ESTIMATE_BATCHES 5

static inline size_t estimate_batch_of(size_t index, size_t count)
{
	return count > ESTIMATE_BATCHES ? index * ESTIMATE_BATCHES / count : index;
}

/* Such as CPU time, and the requests that it was spent on. */
struct sample {
	double sum, weight;
};

struct estimate {
	double value;		/* all sums over all weights */
	double error;		/* its standard error; NAN with one batch */
	size_t batches;
};

/* @samples are in order of time. Those with no weight, or NAN for a sum, do not count. */
struct estimate estimate_mean(const struct sample *samples, size_t count);
/* Half the width of its 95% interval. */
double estimate_ci95(const struct estimate *estimate);
/* The same for the difference of two, each error scaled first, by Welch's method. */
double estimate_gap_ci95(const struct estimate *a, double scale_a, const struct estimate *b,
			 double scale_b, size_t intervals);
/* The 97.5th percentile of Student's t. */
double estimate_student(double degrees);
/* The t with which so many @intervals all hold together 19 times in 20, by Bonferroni's rule. */
double estimate_student_among(double degrees, size_t intervals);
/* Sorts @values. */
double estimate_median(double *values, size_t count);

/* Weighted least squares, a point at a time. All zeroes is an empty one. */
struct regression {
	size_t count;
	double weight, mean_x, mean_y, xx, xy, yy;
};

struct line {
	double slope, intercept, r2;
	double slope_ci95, intercept_ci95;	/* half widths, from the residuals */
};

void regression_add(struct regression *regression, double x, double y, double weight);
/* All NAN unless x has varied. */
struct line regression_line(const struct regression *regression);

#endif /* DPERF_ANALYSIS_STATS_ESTIMATE_H */
