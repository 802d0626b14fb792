/* SPDX-License-Identifier: GPL-2.0-only */
/* Captures of one kind side by side, as ratios to the first. */
#ifndef DPERF_ANALYSIS_COMPARE_COMPARE_H
#define DPERF_ANALYSIS_COMPARE_COMPARE_H

#include "analysis/stats/estimate.h"
#include "analysis/result.h"
#include "analysis/units.h"

#define COMPARE_MAX_CAPTURES	32
#define COMPARE_MIN_REPEATS	3

enum metric {
	METRIC_DRIVER_CPU,
	METRIC_INTERRUPTS,
	METRIC_FIXED,
	METRIC_PER_PAGE,
	METRIC_STAGE,
	METRIC_REQUEST,
	METRIC_CALL,
	METRIC_ELAPSED,
	METRIC_RAW_DISK,
	METRIC_THROUGHPUT,
	METRIC_ACCOUNTED,
	METRIC_CPU,
	METRIC_UTILISATION,
	METRIC_CLOCKS_PER_BYTE,
	METRIC_CPU_PER_MB_S,
	METRIC_COUNT
};

/* How the captures of one command are compared. */
struct capture_kind {
	const char *repeats, *how_to_get_more;	/* words for a warning */
	bool own_workload;	/* it knows its transfers, and all the CPU time that they took */
	bool fixed_work;	/* each repeat does the same work: times compare, and fits are by op */
};

extern const struct metric_kind {
	const char *key, *title;
	struct quantity (*format)(double value);
	double unit;		/* of a table that names the unit in its heading */
} metric_kinds[METRIC_COUNT];

enum verdict {
	VERDICT_NOT_MEASURED,
	VERDICT_REFERENCE,	/* the first capture's */
	VERDICT_TOO_FEW,
	VERDICT_UNCLEAR,
	VERDICT_LOWER,
	VERDICT_HIGHER,
	VERDICT_COUNT
};

/* In words, which the JSON uses too. */
extern const char *const verdict_names[VERDICT_COUNT];

struct figure {
	struct estimate estimate;
	double ci95;
	double share;				/* of the largest value in its row */
	double ratio, ratio_low, ratio_high;	/* NAN unless both values are above zero */
	enum verdict verdict;
};

struct metric_row {
	enum metric metric;
	enum stage stage;			/* METRIC_STAGE */
	const struct cost_fit *fit;		/* fixed and per page: the first capture's */
	const struct sweep_point *point;	/* if it is of one point of a sweep alone */
	struct row_title { char text[192]; } title;
	bool empty;				/* a stage in which no side spent time */
	struct figure figures[COMPARE_MAX_CAPTURES];
};

/* Something besides the figures that is not the same in all captures. */
struct difference {
	const char *key, *title;
	char values[COMPARE_MAX_CAPTURES][ENVIRONMENT_TEXT_MAX];
};

struct side {
	const char *path;
	char *name;		/* its label, or else its file's name */
	struct result result;
	enum dperf_protocol protocol;	/* of most of its requests */
	/* The process, other than the test, that lost most to its interrupts; or NULL. */
	const struct victim *bystander;
	double bystander_share, bystander_ns_per_request;	/* the first is of the time */
};

struct comparison {
	enum command command;
	const struct capture_kind *kind;
	size_t count;
	struct side sides[COMPARE_MAX_CAPTURES];
	/* Of the CPU figures: the best that all have. A trace has only the driver's. */
	enum cpu_source cpu_source;
	ARRAY(struct sweep_point) points;	/* that every sweep has */
	ARRAY(struct metric_row) rows;		/* those that some capture measured */
	ARRAY(struct difference) differences;
	const struct metric_row *leading;	/* what the conclusion is about, or NULL */
	bool pio_against_dma;
	char *conclusion;
	struct outcome notes;
};

#define for_each_side(i, comparison) for (size_t i = 0; i < (comparison)->count; i++)

/* Start with all zeroes. It takes the result over, and leaves an empty one. @path is kept. */
int comparison_add(struct comparison *comparison, struct result *result, const char *path);
int comparison_finish(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* The first row of this metric that is not of one point alone, or NULL. */
const struct metric_row *comparison_row(const struct comparison *comparison, enum metric metric);
/*
 * The first side whose driver CPU per request is clearly more than @percent
 * above the first's, or 0 for none. It is an error if that cannot be judged.
 */
int comparison_regression(const struct comparison *comparison, double percent);

/* The steps of comparison_finish() that have files of their own. */
int metrics_add(struct comparison *comparison);
int differences_add(struct comparison *comparison);
int comparison_conclude(struct comparison *comparison);
void figure_judge(struct figure *figure, const struct estimate *reference);

#endif /* DPERF_ANALYSIS_COMPARE_COMPARE_H */
