// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/fit/series.h"
#include "analysis/units.h"
#include "system/text.h"

#define WORDS (AXIS_BIT(AXIS_IO) | AXIS_BIT(AXIS_PATTERN) | AXIS_BIT(AXIS_OP))

unsigned int points_differ(const struct sweep_point *a, const struct sweep_point *b)
{
	/* Where neither names an API, it follows from the depth and is no difference of its own. */
	bool api = a->api != b->api && point_api(a) != point_api(b);

	return (a->bytes != b->bytes) << AXIS_SIZE |
	       (a->offset_bytes != b->offset_bytes) << AXIS_OFFSET |
	       (a->threads != b->threads) << AXIS_THREADS | (a->depth != b->depth) << AXIS_DEPTH |
	       api << AXIS_API | (a->io != b->io) << AXIS_IO |
	       (a->pattern != b->pattern) << AXIS_PATTERN |
	       (a->op != b->op || a->mixed != b->mixed) << AXIS_OP;
}

unsigned int sweep_axes(const struct sweep_result *sweep)
{
	unsigned int axes = 0;

	array_for_each(point, &sweep->points)
		axes |= points_differ(&sweep->points.at->point, &point->point);
	return axes;
}

static struct quantity axis_name(const struct sweep_point *point, enum axis axis)
{
	struct quantity name;

	switch (axis) {
	case AXIS_SIZE:
		return units_bytes(point->bytes);
	case AXIS_OFFSET:
		sprintf(name.text, "from %.32s", units_bytes(point->offset_bytes).text);
		break;
	case AXIS_THREADS:
		sprintf(name.text, "%u thread%s", point->threads, units_plural(point->threads));
		break;
	case AXIS_DEPTH:
		sprintf(name.text, "depth %u", point->depth);
		break;
	default:
		strcpy(name.text, axis == AXIS_API ? api_names[point_api(point)] :
				  axis == AXIS_IO ? io_mode_names[point->io] :
				  axis == AXIS_OP ? point_op_name(point) :
						    pattern_names[point->pattern]);
	}
	return name;
}

struct series_name point_name(const struct sweep_point *point, unsigned int axes)
{
	static const enum axis order[] = {
		AXIS_SIZE, AXIS_IO, AXIS_PATTERN, AXIS_OP, AXIS_API, AXIS_DEPTH, AXIS_THREADS,
		AXIS_OFFSET
	};
	struct series_name name = {};

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (axes & AXIS_BIT(order[i]))
			string_append(name.text, sizeof(name.text),
				      AXIS_BIT(order[i]) & WORDS ? " " : ", ",
				      axis_name(point, order[i]).text);
	return name;
}

/* The axes that a name always gives, and those on which a point is not at the default. */
static unsigned int axes_to_name(const struct sweep_point *point)
{
	const struct sweep_point usual = { .bytes = point->bytes, .depth = 1, .threads = 1 };

	return WORDS | points_differ(point, &usual) | (point->api ? AXIS_BIT(AXIS_API) : 0);
}

struct series_name series_name(const struct sweep_point *series)
{
	return point_name(series, axes_to_name(series));
}

struct series_name sweep_name(const struct sweep_result *sweep)
{
	const struct sweep_point *first = &sweep->points.at->point;
	unsigned int axes = axes_to_name(first) | (sweep->curves.count ? AXIS_BIT(AXIS_SIZE) : 0);

	axes &= ~sweep_axes(sweep);
	return axes ? point_name(first, axes) : (struct series_name){ "sweep" };
}
