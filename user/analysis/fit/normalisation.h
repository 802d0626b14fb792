/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The 1991 normalisation: total time is a line in CPU-test time, and its
 * intercept is the raw-disk time. Its samples are a CSV's rows, or captures.
 */
#ifndef DPERF_ANALYSIS_FIT_NORMALISATION_H
#define DPERF_ANALYSIS_FIT_NORMALISATION_H

#include "analysis/stats/estimate.h"
#include "analysis/result.h"
#include "analysis/fit/csv.h"

/* A column is given by its heading or its number; NULL for the last two with numbers. */
struct column_choice {
	const char *x, *y;
	enum decimal decimal;
};

struct speed_sample {
	const char *path;
	double cpu_test_ns, elapsed_ns, raw_disk_ns;
};

/* Start with all zeroes, and free it either way. */
struct normalisation {
	char *x_name, *y_name;
	struct regression regression;
	struct line line;

	/* Of captures only. */
	struct setup *first;		/* a shallow copy: a result's own goes with the result */
	ARRAY(struct speed_sample) captures;
	double raw_disk_ns;		/* the mean of those that the module measured */
	double intercept_ratio;		/* the intercept over that */

	struct outcome notes;
};

int normalisation_add_csv(struct normalisation *normalisation, const char *bytes, size_t len,
			  const struct column_choice *choice);
/* The result's capture and @path must outlive it. */
int normalisation_add_result(struct normalisation *normalisation, const struct result *result,
			     const char *path);
int normalisation_finish(struct normalisation *normalisation);
void normalisation_free(struct normalisation *normalisation);

#endif /* DPERF_ANALYSIS_FIT_NORMALISATION_H */
