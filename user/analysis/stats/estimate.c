// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/stats/estimate.h"

/* With more, t falls by under 0.5%, and tgamma() overflows. */
#define MAX_DEGREES 300

static bool counts(const struct sample *sample)
{
	return sample->weight > 0 && isfinite(sample->sum);
}

struct estimate estimate_mean(const struct sample *samples, size_t count)
{
	struct sample batches[ESTIMATE_BATCHES] = {}, all = {};
	struct estimate estimate = { NAN, NAN, 0 };
	size_t usable = 0, seen = 0;
	double squares = 0;

	for (size_t i = 0; i < count; i++)
		usable += counts(&samples[i]);
	for (size_t i = 0; i < count; i++) {
		struct sample *batch;

		if (!counts(&samples[i]))
			continue;
		batch = &batches[estimate_batch_of(seen++, usable)];
		batch->sum += samples[i].sum;
		batch->weight += samples[i].weight;
		all.sum += samples[i].sum;
		all.weight += samples[i].weight;
	}
	estimate.batches = min(usable, (size_t)ESTIMATE_BATCHES);
	if (usable)
		estimate.value = all.sum / all.weight;
	if (usable < 2)
		return estimate;
	for (size_t i = 0; i < estimate.batches; i++)
		squares += pow(batches[i].sum - estimate.value * batches[i].weight, 2);
	estimate.error = sqrt(squares * estimate.batches / (estimate.batches - 1)) / all.weight;
	return estimate;
}

/* The chance that Student's t lies beyond @t on either side, by the incomplete beta series. */
static double student_tails(double t, double degrees)
{
	double a = degrees / 2, x = degrees / (degrees + t * t), sum = 0, term = 1;

	for (int n = 0; term > 1e-9 * sum; n++) {
		sum += term;
		term *= x * (a + 0.5 + n) / (a + 1 + n);
	}
	return sum * pow(x, a) * sqrt((1 - x) / M_PI) * tgamma(a + 0.5) / tgamma(a + 1);
}

double estimate_student_among(double degrees, size_t intervals)
{
	double low = 1.9, high = 1e6;

	if (!(degrees >= 1))
		return NAN;
	while (high > low * (1 + 1e-6)) {
		double t = sqrt(low * high);

		*(student_tails(t, fmin(degrees, MAX_DEGREES)) > 0.05 / intervals ? &low : &high) = t;
	}
	return high;
}

double estimate_student(double degrees)
{
	return estimate_student_among(degrees, 1);
}

double estimate_ci95(const struct estimate *estimate)
{
	return estimate->error * estimate_student(estimate->batches - 1.0);
}

double estimate_gap_ci95(const struct estimate *a, double scale_a, const struct estimate *b,
			 double scale_b, size_t intervals)
{
	double va = pow(a->error * scale_a, 2), vb = pow(b->error * scale_b, 2);
	double degrees = pow(va + vb, 2) /
			 (va * va / (a->batches - 1.0) + vb * vb / (b->batches - 1.0));

	return va + vb == 0 ? 0 :
	       sqrt(va + vb) * estimate_student_among(fmax(degrees, 1), intervals);
}

static int double_compare(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double estimate_median(double *values, size_t count)
{
	if (!count)
		return NAN;
	qsort(values, count, sizeof(*values), double_compare);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Sums are kept about the running means, so that large offsets cost no precision. */
void regression_add(struct regression *r, double x, double y, double weight)
{
	double dx = x - r->mean_x, dy = y - r->mean_y, before = r->weight, part;

	r->count++;
	r->weight += weight;
	part = weight / r->weight;
	r->mean_x += dx * part;
	r->mean_y += dy * part;
	r->xx += before * part * dx * dx;
	r->xy += before * part * dx * dy;
	r->yy += before * part * dy * dy;
}

struct line regression_line(const struct regression *r)
{
	struct line line = { NAN, NAN, NAN, NAN, NAN };
	double variance, t;

	if (!(r->xx > 0))
		return line;
	line.slope = r->xy / r->xx;
	line.intercept = r->mean_y - line.slope * r->mean_x;
	line.r2 = r->yy > 0 ? fmin(line.slope * r->xy / r->yy, 1) : 1;
	if (r->count < 3)
		return line;
	variance = fmax(r->yy - line.slope * r->xy, 0) / (r->count - 2);
	t = estimate_student(r->count - 2);
	line.slope_ci95 = t * sqrt(variance / r->xx);
	line.intercept_ci95 = t * sqrt(variance * (1 / r->weight + r->mean_x * r->mean_x / r->xx));
	return line;
}
