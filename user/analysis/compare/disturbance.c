// SPDX-License-Identifier: GPL-2.0-only
/* What the probes cost beyond their calibration stays in a figure, and may differ between sides. */
#include "analysis/compare/compare.h"

/* The calibrated cost of the probes that bear on a row's figure. */
static double probe_ns_in(const struct metric_row *row, const struct breakdown *breakdown,
			  const struct disturbance *disturbance)
{
	switch (row->metric) {
	case METRIC_STAGE:
		return stage_is_drivers(row->stage) ? breakdown->driver.probe_ns : 0;
	case METRIC_DRIVER_CPU:
	case METRIC_DRIVER_PART:
	case METRIC_HARD_IRQ:
	case METRIC_DRIVER_AND_CALLBACKS:
	case METRIC_FIXED:
		return breakdown->driver.probe_ns;
	case METRIC_CPU:
	case METRIC_ACCOUNTED:
	case METRIC_CALL:
		return disturbance->stamping_ns;
	default:
		return 0;
	}
}

void figure_find_excess(const struct comparison *comparison, struct metric_row *row, size_t side)
{
	double *excess = row->figures[side].excess;

	excess[0] = 0;
	excess[1] = 0;
	array_for_each(capture, &comparison->captures) {
		const struct disturbance *disturbance = &capture->result.disturbance;
		const struct breakdown *breakdown = &capture->result.all;
		double share;

		if (capture->side != side)
			continue;
		array_for_each(point, &capture->result.sweep.points) {
			if (row->point && point_equal(row->point, &point->point)) {
				disturbance = &point->disturbance;
				breakdown = &point->breakdown;
			}
		}
		share = probe_ns_in(row, breakdown, disturbance) / comparison->sides[side].nr_captures;
		excess[0] += (disturbance->low - 1) * share;
		excess[1] += (disturbance->high - 1) * share;
	}
}

/*
 * Noise in the trials must not blunt a gate, so only the gap between the two intervals counts.
 * If either is not known, fmax() makes that 0.
 */
double figure_allowance(const struct figure *figure, const struct figure *reference)
{
	return fmax(figure->excess[0] - reference->excess[1], 0) -
	       fmax(reference->excess[0] - figure->excess[1], 0);
}

void say_disturbance(FILE *out, const struct comparison *comparison)
{
	const struct metric_row *row = comparison_row(comparison, METRIC_DRIVER_CPU);

	for (size_t side = 1; row && side < comparison->count; side++) {
		const struct figure *figure = &row->figures[side];

		if (fabs(figure->allowance) > COMPARE_UNCHANGED_SHARE * figure->estimate.value)
			fprintf(out, " The probes disturbed %s %s than %s, so the interval of its driver CPU allows for %s.",
				comparison->sides[side].name, figure->allowance > 0 ? "more" : "less",
				comparison->sides[0].name, units_time(fabs(figure->allowance)).text);
	}
}
