/* SPDX-License-Identifier: GPL-2.0-only */
/* How the points of a sweep differ from each other, and what they are called. */
#ifndef DPERF_ANALYSIS_FIT_SERIES_H
#define DPERF_ANALYSIS_FIT_SERIES_H

#include "analysis/sweep.h"

/* From the one that changes fastest in a sweep to the slowest. */
enum axis {
	AXIS_SIZE, AXIS_OFFSET, AXIS_THREADS, AXIS_DEPTH, AXIS_API, AXIS_IO, AXIS_PATTERN, AXIS_OP,
	AXES
};

#define AXIS_BIT(axis) (1U << (axis))

/* The axes along which two points differ, and those along which any two of a sweep do. */
unsigned int points_differ(const struct sweep_point *a, const struct sweep_point *b);
unsigned int sweep_axes(const struct sweep_result *sweep);

static inline bool point_equal(const struct sweep_point *a, const struct sweep_point *b)
{
	return !points_differ(a, b);
}

/* Whether two points differ in nothing but their size. */
static inline bool series_equal(const struct sweep_point *a, const struct sweep_point *b)
{
	return !(points_differ(a, b) & ~AXIS_BIT(AXIS_SIZE));
}

/* The indexes of a series' points follow each other, since the size changes fastest. */
static inline size_t series_first(const struct sweep_setup *sweep, size_t point)
{
	while (point && series_equal(&sweep->points.at[point - 1], &sweep->points.at[point]))
		point--;
	return point;
}

struct series_name {
	char text[128];
};

/* "4 KiB, depth 1": where a point lies on these axes. */
struct series_name point_name(const struct sweep_point *point, unsigned int axes);
/* "direct seq read, depth 8". What is left out is at its default. */
struct series_name series_name(const struct sweep_point *series);
/* The same, of what all points share. There must be one. */
struct series_name sweep_name(const struct sweep_result *sweep);

#endif /* DPERF_ANALYSIS_FIT_SERIES_H */
