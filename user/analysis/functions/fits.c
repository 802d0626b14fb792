// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cost per transfer, function by function. All functions of a series weigh
 * its sizes alike, so their lines add up to the driver's.
 */
#include "analysis/fit/cost.h"
#include "analysis/functions/profile.h"
#include "system/error.h"

/* Self time per transfer at one point, with all its batches together. */
static double point_ns(const struct profile *profile, size_t point,
		       const struct function_figure *figure, double *transfers)
{
	double ns = 0;

	*transfers = 0;
	for (size_t i = 0; i < ESTIMATE_BATCHES; i++) {
		const struct profile_cell *cell = &profile->cells.at[point * ESTIMATE_BATCHES + i];

		*transfers += cell->transfers;
		ns += figure ? function_self_sum(&cell->tree, figure) :
			       function_tree_total(&cell->tree, 0, PART_OWN).self_ns;
	}
	return quotient(ns, *transfers);
}

static int fit_add(struct profile *profile, const struct sweep_point *series,
		   const struct function_figure *figure, const double *driver_ns)
{
	const struct sweep_setup *sweep = &profile->meta->setup.sweep;
	struct regression regression = {};
	struct function_fit *fit;
	struct line line;
	double share = 0;

	for (size_t i = 0; i < sweep->points.count; i++) {
		double transfers, ns;

		if (!series_equal(series, &sweep->points.at[i]) || !(driver_ns[i] > 0))
			continue;
		ns = point_ns(profile, i, figure, &transfers);
		share = fmax(share, ns / driver_ns[i]);
		regression_add(&regression, sweep->points.at[i].bytes / PAGE_BYTES, ns,
			       transfers / (driver_ns[i] * driver_ns[i]));
	}
	line = regression_line(&regression);
	if (isnan(line.slope) || !share)
		return 0;
	fit = array_add(&profile->fits);
	if (!fit)
		return -ENOMEM;
	*fit = (struct function_fit) {
		figure->name, figure->activity, series, line.intercept, line.slope, share
	};
	return 0;
}

static bool starts_series(const struct sweep_setup *sweep, const struct sweep_point *point)
{
	for (const struct sweep_point *earlier = sweep->points.at; earlier < point; earlier++) {
		if (series_equal(earlier, point))
			return false;
	}
	return true;
}

int function_fits_make(struct profile *profile)
{
	const struct sweep_setup *sweep = &profile->meta->setup.sweep;
	double *driver_ns __autofree = calloc(sweep->points.count + 1, sizeof(*driver_ns));
	double transfers;
	int err = 0;

	if (!driver_ns)
		return error_nomem();
	for (size_t i = 0; i < sweep->points.count; i++)
		driver_ns[i] = point_ns(profile, i, NULL, &transfers);
	array_for_each(point, &sweep->points) {
		if (!starts_series(sweep, point))
			continue;
		array_for_each(figure, &profile->functions)
			err = err ?: fit_add(profile, point, figure, driver_ns);
	}
	return err;
}
