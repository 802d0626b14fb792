// SPDX-License-Identifier: GPL-2.0-only
/* The rows of a comparison: what each shows, and how it is put into words. */
#include <stdio.h>

#include "analysis/compare/compare.h"
#include "system/error.h"

/* A part of a request moves by this much with the probes' calibration alone. */
#define TIME_RESOLUTION_NS	5
/* A layer moves by this share of all CPU with that, and with when interrupts happen to strike. */
#define LAYER_RESOLUTION	0.005
/* The same for a count per request: one stray event in so many requests. */
#define COUNT_RESOLUTION	0.01
/* Two ratios within this share of each other say the same. */
#define SAME_RATIO		0.01

#define TIME	units_time, 1e3
#define NUMBER	units_number, 1

const struct metric_kind metric_kinds[METRIC_COUNT] = {
	[METRIC_DRIVER_CPU] = { "driver_own_ns_per_request", "driver CPU per request", TIME,
				METRIC_TOTAL },
	[METRIC_DRIVER_PART] = { "driver_own_part_ns", "CPU in", TIME, METRIC_EXPLAINS },
	[METRIC_HARD_IRQ] = { "hard_irq_ns_per_request", "time in hard handlers", TIME,
			      METRIC_EXPLAINS },
	[METRIC_DRIVER_AND_CALLBACKS] = { "driver_cpu_ns_per_request", "with what follows completion",
					  TIME, METRIC_DETAIL },
	[METRIC_CPU] = { "cpu_ns_per_transfer", "all CPU per transfer", TIME, METRIC_TOTAL },
	[METRIC_LAYER] = { "layer_cpu_ns_per_transfer", "layer", TIME, METRIC_EXPLAINS },
	[METRIC_INTERRUPTS] = { "interrupts_per_request", "interrupts per request", NUMBER,
				METRIC_COUNTED },
	[METRIC_SUBMIT_CALLS] = { "submit_calls_per_request", "submits per request", NUMBER,
				  METRIC_COUNTED },
	[METRIC_REGISTER_READS] = { "register_reads_per_request", "register reads per request",
				    NUMBER, METRIC_COUNTED },
	[METRIC_REGISTER_WRITES] = { "register_writes_per_request", "register writes per request",
				     NUMBER, METRIC_COUNTED },
	[METRIC_FIXED] = { "driver_fixed_ns", "fixed cost", TIME, METRIC_EXPLAINS },
	[METRIC_PER_PAGE] = { "driver_per_page_ns", "cost per page", TIME, METRIC_EXPLAINS },
	[METRIC_STAGE] = { "stage_ns", "in", TIME, METRIC_WAITS },
	[METRIC_REQUEST] = { "request_ns", "time per request", TIME, METRIC_WAITS },
	[METRIC_CALL] = { "call_ns", "time per call", TIME, METRIC_WAITS },
	[METRIC_ELAPSED] = { "elapsed_ns", "elapsed", TIME, METRIC_WAITS },
	[METRIC_RAW_DISK] = { "raw_disk_ns", "raw-disk time", TIME, METRIC_WAITS },
	[METRIC_THROUGHPUT] = { "bytes_per_s", "throughput", units_rate, 1e6, METRIC_WAITS },
	[METRIC_ACCOUNTED] = { "accounted_ns_per_transfer", "accounted CPU", TIME,
			       METRIC_CPU_AGAIN },
	[METRIC_UTILISATION] = { "cpu_utilisation", "CPU use", units_percent, 1, METRIC_WAITS },
	[METRIC_CLOCKS_PER_BYTE] = { "clocks_per_byte", "clocks per byte", NUMBER, METRIC_CPU_AGAIN },
	[METRIC_CPU_PER_MB_S] = { "cpu_percent_per_mb_s", "% CPU per MB/s", NUMBER, METRIC_CPU_AGAIN },
};

struct quantity row_value(const struct metric_row *row, size_t side)
{
	if (row->figures[side].unresolved)
		return (struct quantity){ "unclear" };
	return metric_kinds[row->metric].format(row->figures[side].estimate.value);
}

/* The figure's own ratio decides the terms, so that both ends of an interval share them. */
static struct quantity change_of(const struct metric_row *row, const struct figure *figure,
				 double ratio, double delta)
{
	struct quantity change;

	if (isnan(figure->ratio))
		snprintf(change.text, sizeof(change.text), "%s%.20s", delta > 0 ? "+" : "",
			 metric_kinds[row->metric].format(delta).text);
	else if (figure->ratio < 1.5)
		snprintf(change.text, sizeof(change.text), "%+.1f%%",
			 round(1000 * (ratio - 1)) / 10 + 0.0);
	else
		snprintf(change.text, sizeof(change.text), "%.20sx", units_number(ratio).text);
	return change;
}

struct quantity row_change(const struct metric_row *row, size_t side)
{
	const struct figure *figure = &row->figures[side];

	return change_of(row, figure, figure->ratio, figure->delta);
}

struct quantity row_change_interval(const struct metric_row *row, size_t side)
{
	const struct figure *figure = &row->figures[side];
	struct quantity interval = {};

	if (!isnan(figure->delta_ci95))
		snprintf(interval.text, sizeof(interval.text), "%.21s to %.21s",
			 change_of(row, figure, figure->ratio_low,
				   figure->delta - figure->delta_ci95).text,
			 change_of(row, figure, figure->ratio_high,
				   figure->delta + figure->delta_ci95).text);
	return interval;
}

static void row_name(const struct comparison *comparison, struct metric_row *row)
{
	const char *title = metric_kinds[row->metric].title;
	unsigned int axes = comparison->kind->fixed_work ? AXIS_BIT(AXIS_OP) :
			    sweep_axes(&comparison->sides[0].result->sweep) & ~AXIS_BIT(AXIS_SIZE);
	size_t size = sizeof(row->title);

	if (row->fit && axes)
		snprintf(row->title, size, "%s, %s", title, point_name(&row->fit->series, axes).text);
	else if (row->metric == METRIC_LAYER)
		snprintf(row->title, size, "%s %s", cpu_layer_names[row->layer], title);
	else if (row_has_stage(row))
		snprintf(row->title, size, "%s %s", title, stage_name(row->stage));
	else
		snprintf(row->title, size, "%s", title);
}

struct series_name row_point_name(const struct comparison *comparison, const struct metric_row *row)
{
	return point_name(row->point, comparison->axes);
}

static int figure_estimate(const struct comparison *comparison, struct metric_row *row, size_t side)
{
	const struct capture_list *captures =
		captures_with(comparison, row->metric == METRIC_LAYER ? PROBED_FOR_LAYERS : 0);
	struct figure *figure = &row->figures[side];
	struct estimate each[COMPARE_MAX_CAPTURES] = {};
	size_t count = 0;

	array_for_each(capture, captures) {
		int err = capture->side == side ?
			  capture_estimate(comparison, &capture->result, row, &each[count++]) : 0;

		if (err)
			return err;
	}
	figure->points = row->point ? comparison->points.count : 1;
	figure->pooled = count > 1;
	figure->estimate = figure->pooled ? estimate_pool(each, count, figure->points) : each[0];
	figure->fitted = row->fit;
	figure_find_excess(comparison, row, side);
	if (row_has_stage(row))
		figure->resolution = TIME_RESOLUTION_NS;
	else if (row->metric == METRIC_LAYER)
		figure->resolution = LAYER_RESOLUTION * captures->at->result.layers.total_ns;
	else if (row_is(row, METRIC_COUNTED))
		figure->resolution = COUNT_RESOLUTION;
	return 0;
}

static bool ratios_agree(const struct comparison *comparison, const struct metric_row *a,
			 const struct metric_row *b)
{
	for_each_side(i, comparison)
		if (!(fabs(a->figures[i].ratio / b->figures[i].ratio - 1) < SAME_RATIO))
			return false;
	return true;
}

static bool says_nothing(const struct comparison *comparison, const struct metric_row *row)
{
	bool resolved = false;

	for_each_side(i, comparison)
		resolved |= row->figures[i].estimate.value && !row->figures[i].unresolved;
	if (!resolved && (row->fit || row_has_stage(row) || row->metric == METRIC_LAYER))
		return true;
	array_for_each(capture, &comparison->captures) {
		const struct cost_fit *fit = row_fit(comparison, &capture->result, row);

		if (fit && fit->linearity == LINEARITY_BENT)
			return true;
	}
	array_for_each(earlier, &comparison->rows)
		if (row_is(row, METRIC_CPU_AGAIN) && ratios_agree(comparison, row, earlier) &&
		    (earlier->metric == METRIC_CPU || row_is(earlier, METRIC_CPU_AGAIN)))
			return true;
	return row->metric == METRIC_ACCOUNTED && comparison->cpu_source == CPU_ACCOUNTED;
}

static int row_add(struct comparison *comparison, struct metric_row row)
{
	struct metric_row *added;
	double most = NAN;

	if (comparison->cpu_only && row_is(&row, METRIC_WAITS))
		return 0;
	for_each_side(i, comparison) {
		int err = figure_estimate(comparison, &row, i);

		if (err)
			return err;
		figure_judge(&row.figures[i], &row.figures[0]);
		most = fmax(most, row.figures[i].estimate.value);
	}
	if (isnan(most))
		return 0;
	for_each_side(i, comparison)
		row.figures[i].share = row.figures[i].estimate.value / most;
	row.says_nothing = says_nothing(comparison, &row);
	row_name(comparison, &row);
	added = row.point ? array_add(&comparison->point_rows) : array_add(&comparison->rows);
	if (!added)
		return -ENOMEM;
	*added = row;
	return 0;
}

#define ROW(comparison, ...) row_add(comparison, (struct metric_row) { __VA_ARGS__ })

static bool has_irq_threads(const struct comparison *comparison)
{
	array_for_each(capture, &comparison->captures)
		array_for_each(repeat, &capture->result.repeats)
			if (repeat->irq_thread_ns)
				return true;
	return false;
}

static int metric_add(struct comparison *comparison, enum metric metric)
{
	int err = 0;

	if (metric == METRIC_FIXED || metric == METRIC_PER_PAGE) {
		array_for_each(fit, &comparison->sides[0].result->fits)
			if (!err && fit->cost == COST_DRIVER)
				err = ROW(comparison, .metric = metric, .fit = fit);
	} else if (metric == METRIC_STAGE || metric == METRIC_DRIVER_PART) {
		for (int i = 0; !err && i < STAGE_COUNT; i++)
			if (metric == METRIC_STAGE ? stage_at(i) < REQUEST_STAGE_COUNT :
						     stage_is_drivers(stage_at(i)))
				err = ROW(comparison, .metric = metric, .stage = stage_at(i));
	} else if (metric == METRIC_LAYER) {
		for_each_layer(layer)
			err = err ?: ROW(comparison, .metric = metric, .layer = layer);
	} else if (metric != METRIC_HARD_IRQ || has_irq_threads(comparison)) {
		err = ROW(comparison, .metric = metric);
	}
	return err;
}

/* A change from nothing has no ratio, and counts as larger than any that has one. */
static double change_size(const struct figure *figure)
{
	return isnan(figure->ratio) ? INFINITY : fabs(log(figure->ratio));
}

const struct metric_row *row_extreme(const struct comparison *comparison,
				     const struct metric_row *whole, size_t side,
				     enum verdict verdict)
{
	const struct metric_row *extreme = NULL;

	for_each_point_row(row, comparison, whole)
		if (row->figures[side].verdict == verdict &&
		    (!extreme ||
		     change_size(&row->figures[side]) > change_size(&extreme->figures[side])))
			extreme = row;
	return extreme ?: whole->figures[side].alone == verdict ? whole : NULL;
}

/* Judges each point by itself. The mean keeps its verdict only if no point contradicts it. */
static int points_add(struct comparison *comparison, struct metric_row *whole)
{
	int err = 0;

	array_for_each(point, &comparison->points)
		err = err ?: ROW(comparison, .metric = whole->metric, .stage = whole->stage,
				 .layer = whole->layer, .point = point);
	for_each_point_row(row, comparison, whole)
		for_each_side(i, comparison)
			if (figure_is_clear(&row->figures[i]) &&
			    row->figures[i].verdict != whole->figures[i].alone)
				whole->figures[i].verdict = VERDICT_MIXED;
	return err;
}

int metrics_add(struct comparison *comparison)
{
	static const enum metric of_points[] = {
		METRIC_DRIVER_AND_CALLBACKS, METRIC_THROUGHPUT, METRIC_DRIVER_CPU, METRIC_DRIVER_PART,
		METRIC_HARD_IRQ, METRIC_CPU, METRIC_INTERRUPTS, METRIC_SUBMIT_CALLS, METRIC_CALL,
		METRIC_LAYER,
		METRIC_REGISTER_READS, METRIC_REGISTER_WRITES,
	};
	int err = 0;

	for (int metric = 0; !err && metric < METRIC_COUNT; metric++)
		err = metric_add(comparison, metric);
	for (size_t i = 0; comparison->points.count > 1 && i < ARRAY_SIZE(of_points); i++)
		array_for_each(whole, &comparison->rows)
			if (!err && whole->metric == of_points[i])
				err = points_add(comparison, whole);
	return err;
}
