/* SPDX-License-Identifier: GPL-2.0-only */
/* One side's value of something, and whether it clearly differs from the first side's. */
#ifndef DPERF_ANALYSIS_COMPARE_FIGURE_H
#define DPERF_ANALYSIS_COMPARE_FIGURE_H

#include "analysis/stats/estimate.h"

#define COMPARE_MIN_REPEATS	3

/*
 * Repeats cannot show what changes from one capture or boot to the next. Unless
 * captures are pooled, a difference within this share is therefore not called
 * clear. It covers the unchanged runs in docs/accuracy.md.
 */
#define COMPARE_UNCHANGED_SHARE	0.03

enum verdict {
	VERDICT_NOT_MEASURED,
	VERDICT_REFERENCE,	/* the first side's */
	VERDICT_TOO_FEW,
	VERDICT_UNCLEAR,
	VERDICT_LOWER,
	VERDICT_HIGHER,
	VERDICT_MIXED,		/* a mean that hides a clear change at some point */
	VERDICT_COUNT
};

/* In words, which the JSON uses too. */
extern const char *const verdict_names[VERDICT_COUNT];

struct figure {
	/* What is given to figure_judge(). */
	struct estimate estimate;
	bool pooled;		/* its batches are captures, not repeats */
	bool fitted;		/* a line's term, which noise can drive to zero or below */
	double resolution;	/* no smaller difference can be told, however small the value */
	double excess[2];	/* the least and most that the probes have left in it, or NAN */
	size_t points;		/* how many are judged beside it; their intervals hold together */

	double ci95;
	bool unresolved;	/* fitted, and not known to be above zero */
	double delta, delta_ci95;		/* this less the first */
	double allowance;	/* the part of that which may be the probes'; the intervals cover it */
	double ratio, ratio_low, ratio_high;	/* NAN if either value is near zero */
	double share;				/* of the largest value in its row */
	enum verdict verdict;
	enum verdict alone;			/* that of a mean, whatever its points say */
};

/* The mean of several captures' estimates, with the error that their spread shows. */
struct estimate estimate_pool(const struct estimate *each, size_t count, size_t points);
/* disturbance.c: by how much the probes have surely raised it beyond @reference, or lowered it. */
double figure_allowance(const struct figure *figure, const struct figure *reference);
/* @reference may be @figure itself. */
void figure_judge(struct figure *figure, const struct figure *reference);
/* Whether all of its interval lies more than @percent above the reference. */
bool figure_exceeds(const struct figure *figure, double percent);

static inline bool figure_is_clear(const struct figure *figure)
{
	return figure->verdict == VERDICT_LOWER || figure->verdict == VERDICT_HIGHER;
}

#endif /* DPERF_ANALYSIS_COMPARE_FIGURE_H */
