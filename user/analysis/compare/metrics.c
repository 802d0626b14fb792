// SPDX-License-Identifier: GPL-2.0-only
/* Each figure of a comparison, estimated from its repeats, and judged. */
#include <stdio.h>

#include "analysis/compare/compare.h"
#include "analysis/fit/cost.h"
#include "system/error.h"

/*
 * Repeats cannot show what differs from one capture to the next, such as the
 * probes' calibration or where memory lies. So no interval is tighter than this.
 */
#define RATIO_RESOLUTION 0.005

#define TIME	units_time, 1e3
#define NUMBER	units_number, 1

const struct metric_kind metric_kinds[METRIC_COUNT] = {
	[METRIC_DRIVER_CPU] = { "driver_cpu_ns_per_request", "driver CPU per request", TIME },
	[METRIC_INTERRUPTS] = { "interrupts_per_request", "interrupts per request", NUMBER },
	[METRIC_FIXED] = { "driver_fixed_ns", "fixed cost", TIME },
	[METRIC_PER_PAGE] = { "driver_per_page_ns", "cost per page", TIME },
	[METRIC_STAGE] = { "stage_ns", "stage", TIME },
	[METRIC_REQUEST] = { "request_ns", "time per request", TIME },
	[METRIC_CALL] = { "call_ns", "time per call", TIME },
	[METRIC_ELAPSED] = { "elapsed_ns", "elapsed", TIME },
	[METRIC_RAW_DISK] = { "raw_disk_ns", "raw-disk time", TIME },
	[METRIC_THROUGHPUT] = { "bytes_per_s", "throughput", units_rate, 1e6 },
	[METRIC_ACCOUNTED] = { "accounted_ns_per_transfer", "accounted CPU", TIME },
	[METRIC_CPU] = { "cpu_ns_per_transfer", "all CPU per transfer", TIME },
	[METRIC_UTILISATION] = { "cpu_utilisation", "CPU use", units_percent, 1 },
	[METRIC_CLOCKS_PER_BYTE] = { "clocks_per_byte", "clocks per byte", NUMBER },
	[METRIC_CPU_PER_MB_S] = { "cpu_percent_per_mb_s", "% CPU per MB/s", NUMBER },
};

const char *const verdict_names[VERDICT_COUNT] = {
	[VERDICT_NOT_MEASURED] = "not measured",
	[VERDICT_REFERENCE] = "reference",
	[VERDICT_TOO_FEW] = "too few repeats",
	[VERDICT_UNCLEAR] = "no clear difference",
	[VERDICT_LOWER] = "lower",
	[VERDICT_HIGHER] = "higher",
};

static struct sample sample_of(const struct comparison *comparison, const struct result *result,
			       const struct metric_row *row, const struct repeat *repeat)
{
	const struct environment *environment = &result->setup->environment;
	const struct capture_kind *kind = comparison->kind;
	double cpu = kind->own_workload ? repeat_cpu_ns(repeat, comparison->cpu_source) :
					  repeat->time.driver_cpu_ns;
	double bytes = kind->own_workload ? repeat->transfer_bytes : repeat->bytes;
	double costed = isnan(result->all.driver.cpu_ns) ? 0 : repeat->requests;

	switch (row->metric) {
	case METRIC_DRIVER_CPU:
		return (struct sample) { repeat->driver_ns, costed };
	case METRIC_INTERRUPTS:
		return (struct sample) { repeat->interrupts, costed };
	case METRIC_STAGE:
		return (struct sample) { repeat->stage_ns[row->stage],
			result->all.request.stages[row->stage].count ? repeat->requests : 0 };
	case METRIC_REQUEST:
		return (struct sample) { repeat->request_ns, repeat->requests };
	case METRIC_CALL:
		return (struct sample) { repeat->call_ns, repeat->calls };
	case METRIC_ELAPSED:
		return (struct sample) { repeat->time.elapsed_ns, kind->fixed_work };
	case METRIC_RAW_DISK:
		return (struct sample) { repeat->time.raw_disk_ns, kind->fixed_work };
	case METRIC_THROUGHPUT:
		return (struct sample) { bytes, repeat->time.elapsed_ns / NSEC_PER_SEC };
	case METRIC_ACCOUNTED:
		return (struct sample) { repeat->accounted_ns, repeat->transfers };
	case METRIC_CPU:
		return (struct sample) { cpu, repeat->transfers };
	case METRIC_UTILISATION:
		return (struct sample) { cpu, repeat->time.elapsed_ns * environment->cpus };
	case METRIC_CLOCKS_PER_BYTE:
		return (struct sample) { clocks_per_byte(cpu, environment->cpu_hz, 1), bytes };
	default:
		return (struct sample) { cpu_percent_per_mb_s(cpu, 1), bytes };
	}
}

static bool point_counts(const struct comparison *comparison, const struct metric_row *row,
			 const struct sweep_point *point)
{
	if (row->point)
		return point_equal(row->point, point);
	array_for_each(common, &comparison->points)
		if (point_equal(common, point))
			return true;
	return !comparison->points.count;
}

/*
 * A sweep gives one sample for each repeat: one transfer of every point. Were
 * points weighted by their transfers, a faster disk would change the mixture.
 */
static int sweep_samples(const struct comparison *comparison, const struct result *result,
			 const struct metric_row *row, struct sample *samples)
{
	const struct sweep_setup *sweep = &result->setup->sweep;
	__autofree size_t *points = calloc(result->repeats.count + 1, sizeof(*points));
	__autofree bool *counts = calloc(sweep->points.count + 1, sizeof(*counts));
	size_t most = 0;

	if (!points || !counts)
		return error_nomem();
	for (size_t i = 0; i < sweep->points.count; i++)
		counts[i] = point_counts(comparison, row, &sweep->points.at[i]);
	array_for_each(repeat, &result->repeats) {
		struct sample sample;

		if (!repeat->whole || !counts[repeat->point] || repeat->repeat >= result->repeats.count)
			continue;
		sample = sample_of(comparison, result, row, repeat);
		samples[repeat->repeat].sum += sample.sum / repeat->transfers;
		samples[repeat->repeat].weight += sample.weight / repeat->transfers;
		most = max(most, ++points[repeat->repeat]);
	}
	for (size_t i = 0; i < result->repeats.count; i++)
		if (points[i] < most)
			samples[i].weight = 0;
	return 0;
}

static struct estimate fit_estimate(const struct result *result, const struct metric_row *row,
				    bool by_op)
{
	struct sample samples[ESTIMATE_BATCHES];
	bool fixed = row->metric == METRIC_FIXED;
	struct estimate estimate = { NAN, NAN, 0 };

	array_for_each(fit, &result->fits) {
		size_t count = 0;

		if (fit->cost != COST_DRIVER || (by_op ? fit->series.op != row->fit->series.op :
						   !series_equal(&fit->series, &row->fit->series)))
			continue;
		array_for_each(repeat, &fit->repeats)
			samples[count++] = (struct sample) {
				fixed ? repeat->fixed_ns : repeat->per_page_ns, 1
			};
		estimate = estimate_mean(samples, count);
		estimate.value = fixed ? fit->fixed_ns : fit->per_page_ns;
	}
	return estimate;
}

static int estimate_of(const struct comparison *comparison, const struct result *result,
		       const struct metric_row *row, struct estimate *estimate)
{
	__autofree struct sample *samples = calloc(result->repeats.count + 1, sizeof(*samples));
	int err = 0;

	if (!samples)
		return error_nomem();
	if (row->fit) {
		*estimate = fit_estimate(result, row, comparison->kind->fixed_work);
		return 0;
	}
	if (result->setup->sweep.points.count)
		err = sweep_samples(comparison, result, row, samples);
	else
		for (size_t i = 0; i < result->repeats.count; i++)
			if (result->repeats.at[i].whole || !comparison->kind->own_workload)
				samples[i] = sample_of(comparison, result, row,
						       &result->repeats.at[i]);
	*estimate = estimate_mean(samples, result->repeats.count);
	return err;
}

void figure_judge(struct figure *figure, const struct estimate *reference)
{
	const struct estimate *own = &figure->estimate;
	bool positive = own->value > 0 && reference->value > 0;
	double gap, margin;

	figure->ci95 = estimate_ci95(own);
	figure->ratio = positive ? own->value / reference->value : NAN;
	figure->ratio_low = NAN;
	figure->ratio_high = NAN;
	if (isnan(own->value) || isnan(reference->value)) {
		figure->verdict = VERDICT_NOT_MEASURED;
		return;
	}
	if (own == reference) {
		figure->verdict = VERDICT_REFERENCE;
		return;
	}
	if (min(own->batches, reference->batches) < COMPARE_MIN_REPEATS) {
		figure->verdict = VERDICT_TOO_FEW;
		return;
	}
	if (positive) {
		gap = log(figure->ratio);
		margin = fmax(estimate_gap_ci95(own, 1 / own->value, reference,
						1 / reference->value),
			      RATIO_RESOLUTION);
		figure->ratio_low = exp(gap - margin);
		figure->ratio_high = exp(gap + margin);
	} else {
		gap = own->value - reference->value;
		margin = estimate_gap_ci95(own, 1, reference, 1);
	}
	figure->verdict = gap > margin ? VERDICT_HIGHER : gap < -margin ? VERDICT_LOWER :
			  VERDICT_UNCLEAR;
}

static void row_name(const struct comparison *comparison, struct metric_row *row)
{
	const char *title = metric_kinds[row->metric].title;
	bool several = comparison->sides[0].result.sweep.nr_series > 1;
	size_t size = sizeof(row->title.text);
	char *text = row->title.text;

	if (row->point)
		snprintf(text, size, "%s, %.16s%s%s",
			 row->metric == METRIC_DRIVER_CPU ? "driver CPU" : title,
			 units_bytes(row->point->bytes).text, several ? " " : "",
			 several ? series_name(row->point).text : "");
	else if (row->fit && (several || comparison->kind->fixed_work))
		snprintf(text, size, "%s, %s", title, several ?
			 series_name(&row->fit->series).text : op_names[row->fit->series.op]);
	else if (row->metric == METRIC_STAGE)
		snprintf(text, size, "in %s", stage_name(row->stage));
	else
		snprintf(text, size, "%s", title);
}

static int row_add(struct comparison *comparison, struct metric_row row)
{
	double most = NAN;

	for_each_side(i, comparison) {
		struct figure *figure = &row.figures[i];
		int err = estimate_of(comparison, &comparison->sides[i].result, &row,
				      &figure->estimate);

		if (err)
			return err;
		figure_judge(figure, &row.figures[0].estimate);
		most = fmax(most, figure->estimate.value);
	}
	if (isnan(most))
		return 0;
	for_each_side(i, comparison)
		row.figures[i].share = row.figures[i].estimate.value / most;
	row.empty = row.metric == METRIC_STAGE && !most;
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
		array_for_each(fit, &comparison->sides[0].result.fits)
			if (!err && fit->cost == COST_DRIVER)
				err = ROW(comparison, .metric = metric, .fit = fit);
	} else if (metric == METRIC_STAGE) {
		for (int i = 0; !err && i < STAGE_COUNT; i++)
			if (stage_at(i) < REQUEST_STAGE_COUNT)
				err = ROW(comparison, .metric = metric, .stage = stage_at(i));
	} else {
		err = ROW(comparison, .metric = metric);
	}
	return err;
}

int metrics_add(struct comparison *comparison)
{
	static const enum metric of_points[] = { METRIC_DRIVER_CPU, METRIC_THROUGHPUT };
	int err = 0;

	for (int metric = 0; !err && metric < METRIC_COUNT; metric++)
		err = metric_add(comparison, metric);
	for (size_t i = 0; comparison->points.count > 1 && i < ARRAY_SIZE(of_points); i++)
		array_for_each(point, &comparison->points)
			err = err ?: ROW(comparison, .metric = of_points[i], .point = point);
	return err;
}
