// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/fit/scaling.h"
#include "analysis/fit/series.h"
#include "analysis/units.h"
#include "system/error.h"

/* Throughput still grows if it gains this share, or half of the share that the load gains. */
#define GROWTH	0.1
/* What is busy for this share of the time is the limit. */
#define BUSY	0.85

const char *const limit_names[LIMIT_COUNT] = { [LIMIT_CPU] = "cpu", [LIMIT_DISK] = "disk" };

static double load_of(const struct point_result *point)
{
	return (double)point->point.depth * point->point.threads;
}

static int curve_join(struct sweep_result *sweep, struct point_result *point, enum axis along)
{
	struct curve *found = NULL;
	struct point_result **link;

	array_for_each(curve, &sweep->curves)
		if (!(points_differ(&curve->first->point, &point->point) & ~AXIS_BIT(along)))
			found = curve;
	found = found ?: array_add(&sweep->curves);
	if (!found)
		return -ENOMEM;
	found->over_threads = along == AXIS_THREADS;
	for (link = &found->first; *link && load_of(*link) < load_of(point); link = &(*link)->next)
		;
	point->next = *link;
	*link = point;
	return 0;
}

static bool grows_beyond(const struct point_result *point)
{
	for (const struct point_result *later = point->next; later; later = later->next)
		if (later->iops / point->iops - 1 >
		    fmin(GROWTH, (load_of(later) / load_of(point) - 1) / 2))
			return true;
	return false;
}

/* A busy CPU comes first: at any depth above 1 the disk seems busy while it waits for one. */
static void limit_find(struct curve *curve, const struct point_result *fastest, char *why,
		       size_t size)
{
	struct quantity cpu = units_percent(fastest->cpu_busy_share);

	if (fastest->point.api == API_POLL) {
		snprintf(why, size, "Polling keeps a CPU busy whatever the limit is");
	} else if (fastest->cpu_busy_share >= BUSY) {
		curve->limit = LIMIT_CPU;
		snprintf(why, size, "The CPU limits it, being %s busy", cpu.text);
	} else if (fastest->disk_busy_share >= BUSY) {
		curve->limit = LIMIT_DISK;
		snprintf(why, size, "The disk limits it, with the CPU %s busy", cpu.text);
	} else {
		snprintf(why, size, "The limit is not known: the CPU is %s busy, and the disk %s",
			 cpu.text, isnan(fastest->disk_busy_share) ? "was not measured" :
			 units_percent(fastest->disk_busy_share).text);
	}
}

static void curve_judge(struct curve *curve, enum axis along, unsigned int axes)
{
	const struct point_result *knee = curve->first, *fastest = knee;
	char why[160] = "";

	strcpy(curve->name, point_name(&knee->point, axes & ~AXIS_BIT(along)).text);
	if (!knee->next)
		return;
	while (grows_beyond(knee))
		knee = knee->next;
	curve_for_each(point, curve)
		if (point->iops > fastest->iops)
			fastest = point;
	if (knee->next) {
		curve->knee = knee;
		limit_find(curve, fastest, why, sizeof(why));
	}
	snprintf(curve->sentence, sizeof(curve->sentence), "Throughput%s%s%s %s at %s, with %s IOPS.%s%s%s",
		 *curve->name ? " (" : "", curve->name, *curve->name ? ")" : "",
		 curve->knee ? "stops growing" : "still grows",
		 point_name(&knee->point, AXIS_BIT(along)).text, units_number(knee->iops).text,
		 *why ? " " : "", why, *why ? "." : "");
}

int curves_find(struct sweep_result *sweep)
{
	unsigned int axes = sweep_axes(sweep);
	enum axis along = axes & AXIS_BIT(AXIS_THREADS) && !(axes & AXIS_BIT(AXIS_DEPTH)) ?
			  AXIS_THREADS : AXIS_DEPTH;

	if (!(axes & (AXIS_BIT(along) | AXIS_BIT(AXIS_API))))
		return 0;
	array_for_each(point, &sweep->points) {
		double most = 0;

		array_for_each(other, &sweep->points)
			if (other->point.bytes == point->point.bytes)
				most = fmax(most, other->iops);
		point->iops_share = quotient(point->iops, most);
		if (curve_join(sweep, point, along))
			return -ENOMEM;
	}
	array_for_each(curve, &sweep->curves)
		curve_judge(curve, along, axes);
	return 0;
}
