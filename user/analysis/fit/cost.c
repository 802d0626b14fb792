// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/fit/cost.h"
#include "analysis/stats/estimate.h"
#include "analysis/units.h"
#include "system/error.h"
#include "system/text.h"

/* How far a point must lie from the line to bend it: with repeats to judge by, and without. */
#define BEND_SHARE		0.03
#define BEND_SHARE_UNREPEATED	0.10
/* Nine sizes get nine chances to stray, so each must leave its 95% interval well behind. */
#define BEND_CI95S		2
/* A size that a run met less often than this, against its commonest, bends nothing. */
#define BEND_RARITY		0.01
/* Less than this per page is rounding, however well it repeats. */
#define LEAST_SLOPE_NS		0.5

const char *const cost_names[COST_COUNT] = { "driver", "cpu", "latency" };

struct level {
	u32 key;
	struct observation all, batches[ESTIMATE_BATCHES];
};

struct levels {
	ARRAY(struct level) list;
	size_t nr_batches;
	struct line lines[ESTIMATE_BATCHES];
};

static void observation_add(struct observation *to, const struct observation *more)
{
	to->count += more->count;
	to->bytes += more->bytes;
	to->ns += more->ns;
}

static int level_compare(const void *left, const void *right)
{
	const struct level *a = left, *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

static struct level *level_get(struct levels *levels, u32 key)
{
	struct level *added;

	array_for_each(level, &levels->list)
		if (level->key == key)
			return level;
	added = array_add(&levels->list);
	if (added)
		added->key = key;
	return added;
}

static int levels_gather(struct levels *levels, const struct observation *observations,
			 size_t count)
{
	u32 first = UINT32_MAX, last = 0;
	size_t repeats;

	for (size_t i = 0; i < count; i++) {
		first = min(first, observations[i].repeat);
		last = max(last, observations[i].repeat);
	}
	repeats = (size_t)(last - first) + 1;
	levels->nr_batches = estimate_batch_of(repeats - 1, repeats) + 1;
	for (const struct observation *seen = observations; seen < observations + count; seen++) {
		struct level *level;

		if (!isfinite(seen->ns) || !(seen->count > 0))
			continue;
		level = level_get(levels, seen->level);
		if (!level)
			return -ENOMEM;
		observation_add(&level->all, seen);
		observation_add(&level->batches[estimate_batch_of(seen->repeat - first, repeats)],
				seen);
	}
	if (levels->list.count)
		qsort(levels->list.at, levels->list.count, sizeof(struct level), level_compare);
	return 0;
}

/* Through one batch, or through all if @batch is negative. All weigh by the same costs. */
static struct line levels_line(const struct levels *levels, int batch)
{
	struct regression regression = {};

	array_for_each(level, &levels->list) {
		const struct observation *seen = batch < 0 ? &level->all : &level->batches[batch];
		double typical = fmax(level->all.ns / level->all.count, 1);

		if (seen->count)
			regression_add(&regression, seen->bytes / seen->count / PAGE_BYTES,
				       seen->ns / seen->count, seen->count / (typical * typical));
	}
	return regression_line(&regression);
}

static double line_at(const struct line *line, const struct observation *seen)
{
	return line->intercept + line->slope * seen->bytes / seen->count / PAGE_BYTES;
}

static int fit_intervals(struct cost_fit *fit, struct levels *levels)
{
	struct sample fixed[ESTIMATE_BATCHES], per_page[ESTIMATE_BATCHES];
	struct estimate estimate;

	for (size_t i = 0; i < levels->nr_batches; i++) {
		struct line line = levels_line(levels, i);
		struct fit_repeat *repeat;

		levels->lines[i] = line;
		fixed[i] = (struct sample) { line.intercept, 1 };
		per_page[i] = (struct sample) { line.slope, 1 };
		if (isnan(line.slope))
			continue;
		repeat = array_add(&fit->repeats);
		if (!repeat)
			return -ENOMEM;
		*repeat = (struct fit_repeat) { line.intercept, line.slope };
	}
	if (fit->repeats.count < 2)
		return 0;
	estimate = estimate_mean(fixed, levels->nr_batches);
	fit->fixed_ci95_ns = estimate_ci95(&estimate);
	estimate = estimate_mean(per_page, levels->nr_batches);
	fit->per_page_ci95_ns = estimate_ci95(&estimate);
	return 0;
}

static bool level_strays(const struct levels *levels, const struct level *level,
			 const struct fit_point *point)
{
	struct sample residuals[ESTIMATE_BATCHES];
	double off = fabs(point->ns - point->fitted_ns);
	struct estimate residual;

	for (size_t i = 0; i < levels->nr_batches; i++) {
		const struct observation *seen = &level->batches[i];

		residuals[i] = (struct sample) {
			seen->ns / seen->count - line_at(&levels->lines[i], seen), 1
		};
	}
	residual = estimate_mean(residuals, levels->nr_batches);
	if (residual.batches < 3)
		return off > BEND_SHARE_UNREPEATED * point->ns;
	return off > BEND_SHARE * point->ns && off > BEND_CI95S * estimate_ci95(&residual);
}

/* Finds the neighbours between which the cost departs most from the usual cost per byte. */
static int fit_find_step(struct cost_fit *fit)
{
	size_t gaps = fit->points.count - 1;
	__autofree double *slopes = calloc(gaps, sizeof(*slopes));
	const struct fit_point *at = fit->points.at;
	double usual, worst = -1;

	if (!slopes)
		return error_nomem();
	for (size_t i = 0; i < gaps; i++)
		slopes[i] = (at[i + 1].ns - at[i].ns) / (at[i + 1].bytes - at[i].bytes);
	/* Of two in the middle the lower is usual, so that a rise is not taken for a later fall. */
	estimate_median(slopes, gaps);
	usual = slopes[(gaps - 1) / 2];
	for (size_t i = 0; i < gaps; i++) {
		double step = at[i + 1].ns - at[i].ns - usual * (at[i + 1].bytes - at[i].bytes);
		double share = fabs(step) / fmax(fmax(at[i].ns, at[i + 1].ns), 1);

		if (share > worst) {
			worst = share;
			fit->step_from_bytes = at[i].bytes;
			fit->step_to_bytes = at[i + 1].bytes;
			fit->step_ns = step;
		}
	}
	return 0;
}

static int fit_fill(struct cost_fit *fit, struct levels *levels, const struct line *line)
{
	struct observation all = {};
	double commonest = 0;
	int err;

	fit->fixed_ns = line->intercept;
	fit->per_page_ns = line->slope;
	fit->fixed_ci95_ns = line->intercept_ci95;
	fit->per_page_ci95_ns = line->slope_ci95;
	fit->r2 = line->r2;
	fit->step_from_bytes = NAN;
	fit->step_to_bytes = NAN;
	fit->step_ns = NAN;
	err = fit_intervals(fit, levels);
	if (err)
		return err;

	fit->has_slope = fit->per_page_ns >= LEAST_SLOPE_NS &&
			 !(fit->per_page_ci95_ns >= fit->per_page_ns);
	if (levels->list.count > 2)
		fit->linearity = LINEARITY_LINE;
	array_for_each(level, &levels->list) {
		commonest = fmax(commonest, level->all.count);
		observation_add(&all, &level->all);
	}
	fit->mean_ns = all.ns / all.count;
	array_for_each(level, &levels->list) {
		struct fit_point *point = array_add(&fit->points);

		if (!point)
			return -ENOMEM;
		point->bytes = level->all.bytes / level->all.count;
		point->ns = level->all.ns / level->all.count;
		point->fitted_ns = line_at(line, &level->all);
		if (fit->linearity == LINEARITY_LINE &&
		    level->all.count >= BEND_RARITY * commonest &&
		    level_strays(levels, level, point))
			fit->linearity = LINEARITY_BENT;
	}
	return fit->linearity == LINEARITY_BENT ? fit_find_step(fit) : 0;
}

int cost_fit_add(struct result *result, const struct cost_fit *heading,
		 const struct observation *observations, size_t count)
{
	struct levels levels = {};
	int err = count ? levels_gather(&levels, observations, count) : 0;
	struct line line = levels_line(&levels, -1);

	if (!err && isfinite(line.slope)) {
		struct cost_fit *fit = array_add(&result->fits);

		if (fit)
			*fit = *heading;
		err = fit ? fit_fill(fit, &levels, &line) : -ENOMEM;
	}
	array_free(&levels.list);
	return err;
}

/* Whether all sizes between two lie on the straight line from one to the other. */
static bool is_straight(const struct fit_point *from, const struct fit_point *to)
{
	double slope = (to->ns - from->ns) / (to->bytes - from->bytes);

	for (const struct fit_point *at = from + 1; at < to; at++)
		if (fabs(from->ns + slope * (at->bytes - from->bytes) - at->ns) > BEND_SHARE * at->ns)
			return false;
	return true;
}

static bool is_level(const struct fit_point *from, const struct fit_point *to)
{
	return fabs(to->ns - from->ns) <= BEND_SHARE * from->ns;
}

struct fit_steps fit_steps(const struct cost_fit *fit)
{
	const struct fit_point *from = fit->points.at, *last = from + fit->points.count - 1, *to;
	struct fit_steps steps;

	sprintf(steps.text, "%s µs at %s", units_micros(from->ns).text,
		units_bytes(from->bytes).text);
	for (; from < last; from = to) {
		double pages;
		char part[128];

		for (to = from + 1; to < last && is_straight(from, to + 1) &&
				    is_level(from, to) == is_level(from, to + 1); to++)
			;
		pages = to - from > 1 ? (to->bytes - from->bytes) / PAGE_BYTES : 1;
		if (is_level(from, to))
			sprintf(part, "the same to %s", units_bytes(to->bytes).text);
		else
			sprintf(part, "%s%s µs%s to %s", to->ns > from->ns ? "+" : "",
				units_micros((to->ns - from->ns) / pages).text,
				to - from > 1 ? " per page" : "", units_bytes(to->bytes).text);
		string_append(steps.text, sizeof(steps.text), ", ", part);
	}
	return steps;
}

const struct cost_fit *cost_fit_find(const struct result *result, enum cost cost)
{
	array_for_each(fit, &result->fits)
		if (fit->cost == cost)
			return fit;
	return NULL;
}
