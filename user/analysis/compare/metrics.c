// SPDX-License-Identifier: GPL-2.0-only
/* The rows of a comparison: what each shows, and how it is put into words. */
#include <stdio.h>

#include "analysis/compare/compare.h"
#include "analysis/fit/cost.h"
#include "system/error.h"

/* A part of a request moves by this much with the probes' calibration alone. */
#define TIME_RESOLUTION_NS	5
/* The same for a count per request: one stray event in so many requests. */
#define COUNT_RESOLUTION	0.01

#define TIME	units_time, 1e3
#define NUMBER	units_number, 1

const struct metric_kind metric_kinds[METRIC_COUNT] = {
	[METRIC_DRIVER_CPU] = { "driver_own_ns_per_request", "driver CPU per request", TIME,
				METRIC_HEADLINE | METRIC_APPENDED },
	[METRIC_DRIVER_PART] = { "driver_own_part_ns", "CPU in", TIME,
				 METRIC_HEADLINE | METRIC_APPENDED },
	[METRIC_DRIVER_AND_CALLBACKS] = { "driver_cpu_ns_per_request", "with what follows completion",
					  TIME, METRIC_DETAIL },
	[METRIC_INTERRUPTS] = { "interrupts_per_request", "interrupts per request", NUMBER,
				METRIC_HEADLINE },
	[METRIC_SUBMIT_CALLS] = { "submit_calls_per_request", "submits per request", NUMBER,
				  METRIC_HEADLINE | METRIC_APPENDED },
	[METRIC_FIXED] = { "driver_fixed_ns", "fixed cost", TIME, METRIC_HEADLINE },
	[METRIC_PER_PAGE] = { "driver_per_page_ns", "cost per page", TIME, METRIC_HEADLINE },
	[METRIC_STAGE] = { "stage_ns", "in", TIME, METRIC_WAITS },
	[METRIC_REQUEST] = { "request_ns", "time per request", TIME, METRIC_WAITS },
	[METRIC_CALL] = { "call_ns", "time per call", TIME, METRIC_WAITS },
	[METRIC_ELAPSED] = { "elapsed_ns", "elapsed", TIME, METRIC_WAITS },
	[METRIC_RAW_DISK] = { "raw_disk_ns", "raw-disk time", TIME, METRIC_WAITS },
	[METRIC_THROUGHPUT] = { "bytes_per_s", "throughput", units_rate, 1e6, METRIC_WAITS },
	[METRIC_ACCOUNTED] = { "accounted_ns_per_transfer", "accounted CPU", TIME },
	[METRIC_CPU] = { "cpu_ns_per_transfer", "all CPU per transfer", TIME },
	[METRIC_UTILISATION] = { "cpu_utilisation", "CPU use", units_percent, 1, METRIC_WAITS },
	[METRIC_CLOCKS_PER_BYTE] = { "clocks_per_byte", "clocks per byte", NUMBER },
	[METRIC_CPU_PER_MB_S] = { "cpu_percent_per_mb_s", "% CPU per MB/s", NUMBER },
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
	bool several = comparison->sides[0].result->sweep.nr_series > 1;
	size_t size = sizeof(row->title);

	if (row->point)
		snprintf(row->title, size, "%s, %.16s%s%s",
			 row->metric == METRIC_DRIVER_CPU ? "driver CPU" : title,
			 units_bytes(row->point->bytes).text, several ? " " : "",
			 several ? series_name(row->point).text : "");
	else if (row->fit && (several || comparison->kind->fixed_work))
		snprintf(row->title, size, "%s, %s", title, several ?
			 series_name(&row->fit->series).text : op_names[row->fit->series.op]);
	else if (row_has_stage(row))
		snprintf(row->title, size, "%s %s", title, stage_name(row->stage));
	else
		snprintf(row->title, size, "%s", title);
}

static int figure_estimate(const struct comparison *comparison, struct metric_row *row, size_t side)
{
	struct figure *figure = &row->figures[side];
	struct estimate each[COMPARE_MAX_CAPTURES] = {};
	size_t count = 0;

	array_for_each(capture, &comparison->captures) {
		int err = capture->side == side ?
			  capture_estimate(comparison, &capture->result, row, &each[count++]) : 0;

		if (err)
			return err;
	}
	figure->pooled = count > 1;
	figure->estimate = figure->pooled ? estimate_pool(each, count) : each[0];
	figure->fitted = row->fit;
	if (row_has_stage(row))
		figure->resolution = TIME_RESOLUTION_NS;
	else if (row->metric == METRIC_INTERRUPTS || row->metric == METRIC_SUBMIT_CALLS)
		figure->resolution = COUNT_RESOLUTION;
	return 0;
}

static int row_add(struct comparison *comparison, struct metric_row row)
{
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
	row.empty = row_has_stage(&row) && !most;
	row_name(comparison, &row);
	if (!array_add(&comparison->rows))
		return -ENOMEM;
	comparison->rows.at[comparison->rows.count - 1] = row;
	return 0;
}

#define ROW(comparison, ...) row_add(comparison, (struct metric_row) { __VA_ARGS__ })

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
	} else {
		err = ROW(comparison, .metric = metric);
	}
	return err;
}

int metrics_add(struct comparison *comparison)
{
	static const enum metric of_points[] = {
		METRIC_DRIVER_CPU, METRIC_DRIVER_AND_CALLBACKS, METRIC_THROUGHPUT
	};
	int err = 0;

	for (int metric = 0; !err && metric < METRIC_COUNT; metric++)
		err = metric_add(comparison, metric);
	for (size_t i = 0; comparison->points.count > 1 && i < ARRAY_SIZE(of_points); i++)
		array_for_each(point, &comparison->points)
			err = err ?: ROW(comparison, .metric = of_points[i], .point = point);
	return err;
}
