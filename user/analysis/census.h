/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds out whether a capture has the values that --where names, and else what it has. */
#ifndef DPERF_ANALYSIS_CENSUS_H
#define DPERF_ANALYSIS_CENSUS_H

#include "analysis/filter.h"

/* All zeroes, but for @filter, is an empty one. */
struct census {
	const struct filter *filter;
	bool met[FILTER_MAX];
	ARRAY(struct groups) values;	/* a table for each dimension, with no tallies */
};

/* Takes every I/O, whether it is selected or not. */
int census_add(struct census *census, const struct io *io);
/* A usage error that lists the known values, if a condition was never met. */
int census_check(const struct census *census);
void census_free(struct census *census);

#endif /* DPERF_ANALYSIS_CENSUS_H */
