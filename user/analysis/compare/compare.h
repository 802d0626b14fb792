/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Captures of one kind side by side, as ratios to the first side. A side is one
 * capture or, when they are pooled, all that have the same label.
 */
#ifndef DPERF_ANALYSIS_COMPARE_COMPARE_H
#define DPERF_ANALYSIS_COMPARE_COMPARE_H

#include <stdio.h>

#include "analysis/compare/figure.h"
#include "analysis/fit/cost.h"
#include "analysis/functions/changes.h"
#include "analysis/result.h"
#include "analysis/units.h"

#define COMPARE_MAX_SIDES	32
#define COMPARE_MAX_CAPTURES	256
#define DIFFERENCE_TEXT_MAX	256

/* In the order in which they are shown. */
enum metric {
	METRIC_DRIVER_CPU,
	METRIC_DRIVER_PART,		/* of that, in one of the driver's stages */
	METRIC_HARD_IRQ,
	METRIC_DRIVER_AND_CALLBACKS,
	METRIC_CPU,
	METRIC_LAYER,			/* of that, in one layer */
	METRIC_INTERRUPTS,
	METRIC_SUBMIT_CALLS,
	METRIC_REGISTER_READS,		/* these two as in enum access */
	METRIC_REGISTER_WRITES,
	METRIC_FIXED,
	METRIC_PER_PAGE,
	METRIC_STAGE,
	METRIC_REQUEST,
	METRIC_CALL,
	METRIC_ELAPSED,
	METRIC_RAW_DISK,
	METRIC_THROUGHPUT,
	METRIC_ACCOUNTED,
	METRIC_UTILISATION,
	METRIC_CLOCKS_PER_BYTE,
	METRIC_CPU_PER_MB_S,
	METRIC_COUNT
};

enum metric_flag {
	METRIC_TOTAL = 1 << 0,		/* every verdict speaks of it, changed or not */
	METRIC_COUNTED = 1 << 1,	/* a cost that CPU time may not show: a verdict weighs it */
	METRIC_EXPLAINS = 1 << 2,	/* it says where in a total a change lies */
	METRIC_WAITS = 1 << 3,		/* it depends on how long the disk takes */
	METRIC_DETAIL = 1 << 4,		/* shown only on request */
	METRIC_CPU_AGAIN = 1 << 5,	/* all CPU in other terms: shown if its ratio differs */
	METRIC_HEADLINE = METRIC_TOTAL | METRIC_COUNTED | METRIC_EXPLAINS,
};

extern const struct metric_kind {
	const char *key, *title;
	struct quantity (*format)(double value);
	double unit;		/* of a table that names the unit in its heading */
	unsigned int flags;
} metric_kinds[METRIC_COUNT];

/* How the captures of one command are compared. */
struct capture_kind {
	const char *repeats, *how_to_get_more;	/* words for a warning */
	bool own_workload;	/* it knows its transfers, and all the CPU time that they took */
	bool fixed_work;	/* each repeat does the same work: times compare, and fits are by op */
};

struct metric_row {
	enum metric metric;
	enum stage stage;			/* METRIC_STAGE and METRIC_DRIVER_PART */
	enum dperf_layer layer;			/* METRIC_LAYER */
	const struct cost_fit *fit;		/* fixed and per page: the first capture's */
	const struct sweep_point *point;	/* if it is of one point of a sweep alone */
	char title[192];			/* without the point */
	/* An empty stage, a line that does not fit, or another row's ratio again. */
	bool says_nothing;
	struct figure figures[COMPARE_MAX_SIDES];
};

/* Something besides the figures that is not the same in all captures. */
struct difference {
	const char *key, *title;
	const char *name;	/* which parameter, module or flaw; else NULL */
	char values[COMPARE_MAX_SIDES][DIFFERENCE_TEXT_MAX];
};

/* One thing that may differ besides the figures. */
struct aspect_status {
	const char *key, *title;
	bool compared;		/* if not, some capture does not record it */
};

struct compared_capture {
	const char *path;
	size_t side;
	size_t number;		/* in the order in which they were added */
	struct result result;
};

struct capture_list {
	struct compared_capture *at;
	size_t count, room;
};

/* What a capture has beyond the usual probes. A larger sum of these disturbs it more. */
enum {
	PROBED_BY_SAMPLES = 1 << 0,
	PROBED_FOR_LAYERS = 1 << 1,
	PROBED_BY_TRACING = 1 << 2,
	PROBED_SETS = 1 << 3,
	PROBED_FOR_FUNCTIONS = PROBED_BY_SAMPLES | PROBED_BY_TRACING,
};

struct side {
	char *name;			/* its label, or else its file's name */
	const char *path;		/* these two are of its first capture */
	const struct result *result;
	size_t nr_captures;
	enum dperf_protocol protocol;	/* of most of its requests */
	/* The process, other than the test, that lost most to its interrupts; or NULL. */
	const struct victim *bystander;
	double bystander_share, bystander_ns_per_request;	/* the first is of the time */
	char *verdict;			/* a sentence that sets it against the first side */
	bool rose, fell;		/* in some figure that the verdict weighs, at some point */
};

struct comparison {
	bool pool;		/* set these two before adding a capture */
	bool cpu_only;		/* leave out what depends on how long the disk takes */

	enum command command;
	const struct capture_kind *kind;
	struct capture_list captures;			/* that the figures rest on */
	struct capture_list explaining[PROBED_SETS];	/* the others, by their probes */
	size_t count;
	struct side sides[COMPARE_MAX_SIDES];
	bool between_captures;	/* every side's interval comes from several captures */
	/* Of the CPU figures: the best that all have. A trace has only the driver's. */
	enum cpu_source cpu_source;
	ARRAY(struct sweep_point) points;	/* that every sweep has */
	unsigned int axes;			/* along which those differ */
	char workload[256];			/* what was compared, in a few words */
	ARRAY(struct metric_row) rows;		/* those that some capture measured */
	ARRAY(struct metric_row) point_rows;	/* the same for each point, if there are several */
	ARRAY(struct difference) differences;
	ARRAY(struct aspect_status) aspects;
	char layer_sentence[512];		/* which layers changed most; or empty */
	struct function_changes functions;	/* from the first side to the second */
	const struct metric_row *leading;	/* what the conclusion is about, or NULL */
	bool pio_against_dma;
	char *conclusion;
	char *caveat;		/* what the intervals cover, and what they cannot */
	struct outcome notes;
};

#define for_each_side(i, comparison) for (size_t i = 0; i < (comparison)->count; i++)

static inline bool row_is(const struct metric_row *row, enum metric_flag flag)
{
	return metric_kinds[row->metric].flags & flag;
}

static inline bool row_is_total(const struct comparison *comparison, const struct metric_row *row)
{
	return row == comparison->leading || row_is(row, METRIC_TOTAL);
}

static inline bool row_has_stage(const struct metric_row *row)
{
	return row->metric == METRIC_STAGE || row->metric == METRIC_DRIVER_PART;
}

static inline bool rows_match(const struct metric_row *a, const struct metric_row *b)
{
	return a->metric == b->metric && a->stage == b->stage && a->layer == b->layer;
}

/* Each point's row of the figure whose mean is @whole. */
#define for_each_point_row(row, comparison, whole) \
	array_for_each(row, &(comparison)->point_rows) \
		if (rows_match(row, whole))

/* Start with all zeroes. It takes the result over, and leaves an empty one. @path is kept. */
int comparison_add(struct comparison *comparison, struct result *result, const char *path);
int comparison_finish(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* The first row of this metric, or NULL. */
const struct metric_row *comparison_row(const struct comparison *comparison, enum metric metric);
/*
 * Where a side's figure is most clearly higher, or lower: the row of a point, or
 * else @whole itself. NULL if it is so nowhere.
 */
const struct metric_row *row_extreme(const struct comparison *comparison,
				     const struct metric_row *whole, size_t side,
				     enum verdict verdict);

static inline bool row_changed(const struct comparison *comparison, const struct metric_row *whole,
			       size_t side)
{
	return row_extreme(comparison, whole, side, VERDICT_LOWER) ||
	       row_extreme(comparison, whole, side, VERDICT_HIGHER);
}

/* "4 KiB, depth 16": a point, by what tells it from the others. */
struct series_name row_point_name(const struct comparison *comparison,
				  const struct metric_row *row);

/* A side's value with its unit, and its change from the first's: "+5.1%", "2.35x", "+218 µs". */
struct quantity row_value(const struct metric_row *row, size_t side);
struct quantity row_change(const struct metric_row *row, size_t side);
/* The 95% interval of that change, in the same terms. Empty if there is none. */
struct quantity row_change_interval(const struct metric_row *row, size_t side);

/* The least disturbed captures that have any of these probes, or else the usual ones. */
const struct capture_list *captures_with(const struct comparison *comparison, unsigned int probes);

/* The steps of comparison_finish() that have files of their own. */
int explaining_set_apart(struct comparison *comparison);
int metrics_add(struct comparison *comparison);
int differences_add(struct comparison *comparison);
void layer_changes_say(struct comparison *comparison);
int registers_compare(struct comparison *comparison);
int verdicts_make(struct comparison *comparison);
int comparison_conclude(struct comparison *comparison);
/* The line in one capture that a row is about, or NULL. */
const struct cost_fit *row_fit(const struct comparison *comparison, const struct result *result,
			       const struct metric_row *row);
/* Fills in what the probes have left in a side's figure. */
void figure_find_excess(const struct comparison *comparison, struct metric_row *row, size_t side);
/* Adds a sentence if the probes disturbed one side clearly more than the first. */
void say_disturbance(FILE *out, const struct comparison *comparison);
/* A row's figure in one capture, with the error that its repeats show. */
int capture_estimate(const struct comparison *comparison, const struct result *result,
		     const struct metric_row *row, struct estimate *estimate);

#endif /* DPERF_ANALYSIS_COMPARE_COMPARE_H */
