// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/compare/figure.h"

/* However well repeats or captures agree, no interval of a ratio is tighter than this. */
#define RATIO_RESOLUTION	0.005
/* Beside a value so many times as large, the other is as good as zero. */
#define RATIO_LIMIT		500

const char *const verdict_names[VERDICT_COUNT] = {
	[VERDICT_NOT_MEASURED] = "not measured",
	[VERDICT_REFERENCE] = "reference",
	[VERDICT_TOO_FEW] = "too few repeats",
	[VERDICT_UNCLEAR] = "no clear difference",
	[VERDICT_LOWER] = "lower",
	[VERDICT_HIGHER] = "higher",
	[VERDICT_MIXED] = "differs by point",
};

/* A few captures may agree by luck. Their mean is then still no surer than their repeats allow. */
struct estimate estimate_pool(const struct estimate *each, size_t count, size_t points)
{
	struct estimate pool = { 0, NAN, count };
	double between = 0, within = 0, degrees = 0;

	for (size_t i = 0; i < count; i++)
		pool.value += each[i].value / count;
	for (size_t i = 0; i < count; i++) {
		between += pow(each[i].value - pool.value, 2) / (count - 1);
		within += pow(each[i].error, 2) / count;
		degrees += each[i].batches - 1.0;
	}
	/* The repeats have more degrees of freedom than the captures, whose t will be applied. */
	within *= pow(estimate_student_among(degrees, points) /
		      estimate_student_among(count - 1, points), 2);
	pool.error = sqrt(fmax(between, within) / count);
	return pool;
}

static bool is_unresolved(const struct figure *figure)
{
	return figure->fitted && figure->estimate.value <= fmax(estimate_ci95(&figure->estimate), 0);
}

static bool has_too_few(const struct figure *figure)
{
	return !figure->pooled && figure->estimate.batches < COMPARE_MIN_REPEATS;
}

static bool have_ratio(const struct figure *a, const struct figure *b)
{
	double least = fmin(a->estimate.value, b->estimate.value);

	return least > 0 && least * RATIO_LIMIT > fmax(a->estimate.value, b->estimate.value) &&
	       !is_unresolved(a) && !is_unresolved(b);
}

static enum verdict verdict_of(struct figure *figure, const struct figure *reference)
{
	const struct estimate *own = &figure->estimate, *first = &reference->estimate;
	double least = figure->pooled && reference->pooled ? 0 : COMPARE_UNCHANGED_SHARE;
	bool clear;

	figure->ci95 = estimate_ci95(own);
	figure->unresolved = is_unresolved(figure);
	figure->delta = own->value - first->value;
	figure->ratio = have_ratio(figure, reference) ? own->value / first->value : NAN;
	figure->allowance = figure_allowance(figure, reference);
	figure->delta_ci95 = NAN;
	figure->ratio_low = NAN;
	figure->ratio_high = NAN;
	if (isnan(figure->delta) || figure == reference)
		return isnan(figure->delta) ? VERDICT_NOT_MEASURED : VERDICT_REFERENCE;
	if (has_too_few(figure) || has_too_few(reference))
		return VERDICT_TOO_FEW;

	figure->delta_ci95 = estimate_gap_ci95(own, 1, first, 1, figure->points) +
			     fabs(figure->allowance);
	clear = fabs(figure->delta) > figure->delta_ci95 &&
		!(figure->unresolved && is_unresolved(reference));
	if (!isnan(figure->ratio)) {
		double margin = fmax(estimate_gap_ci95(own, 1 / own->value, first, 1 / first->value,
						       figure->points), RATIO_RESOLUTION);

		figure->ratio_low = figure->ratio * exp(-margin) *
				    fmax(1 - fmax(figure->allowance, 0) / own->value, 0);
		figure->ratio_high = figure->ratio * exp(margin) *
				     (1 + fmax(-figure->allowance, 0) / own->value);
		clear = figure->ratio_low > 1 || figure->ratio_high < 1;
	}
	if (!clear || fabs(figure->delta) <= fmax(least * fabs(first->value), figure->resolution))
		return VERDICT_UNCLEAR;
	return figure->delta > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
}

void figure_judge(struct figure *figure, const struct figure *reference)
{
	figure->alone = verdict_of(figure, reference);
	figure->verdict = figure->alone;
}

bool figure_exceeds(const struct figure *figure, double percent)
{
	double reference = figure->estimate.value - figure->delta;

	if (figure->alone != VERDICT_HIGHER)
		return false;
	if (!isnan(figure->ratio_low))
		return figure->ratio_low > 1 + percent / 100;
	return figure->delta - figure->delta_ci95 > fabs(reference) * percent / 100;
}
