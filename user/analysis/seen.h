/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds out whether a capture has the values that --where names, and else what it has. */
#ifndef DPERF_ANALYSIS_SEEN_H
#define DPERF_ANALYSIS_SEEN_H

#include "analysis/filter.h"

/* All zeroes, but for @filter, is an empty one. */
struct seen_values {
	const struct filter *filter;
	bool met[FILTER_MAX];
	MAP(struct groups) values;	/* by dimension; only their keys and weights are used */
};

/* Takes every I/O, whether it is selected or not. */
int seen_values_add(struct seen_values *seen, const struct io *io);
/* A usage error that lists the known values, if a condition was never met. */
int seen_values_check(const struct seen_values *seen);
void seen_values_free(struct seen_values *seen);

#endif /* DPERF_ANALYSIS_SEEN_H */
