// SPDX-License-Identifier: GPL-2.0-only
/* Each figure of a comparison, estimated from repeats or blocks, and judged. */
#include "analysis/compare/compare.h"
#include "analysis/fit/cost.h"
#include "system/error.h"

/*
 * Repeats cannot show what differs from one capture to the next, such as the
 * probes' calibration or where memory lies. So no interval is tighter than this.
 */
#define RATIO_RESOLUTION 0.005

const struct metric_kind metric_kinds[METRIC_COUNT] = {
	[METRIC_DRIVER_CPU] = { "driver_cpu_ns_per_request", "driver CPU per request",
				MEASURE_TIME },
	[METRIC_INTERRUPTS] = { "interrupts_per_request", "interrupts per request",
				MEASURE_NUMBER },
	[METRIC_FIXED] = { "driver_fixed_ns", "fixed cost", MEASURE_TIME },
	[METRIC_PER_PAGE] = { "driver_per_page_ns", "cost per page", MEASURE_TIME },
	[METRIC_STAGE] = { "stage_ns", "stage", MEASURE_TIME },
	[METRIC_REQUEST] = { "request_ns", "time per request", MEASURE_TIME },
	[METRIC_CALL] = { "call_ns", "time per call", MEASURE_TIME },
	[METRIC_ELAPSED] = { "elapsed_ns", "elapsed", MEASURE_TIME },
	[METRIC_RAW_DISK] = { "raw_disk_ns", "raw-disk time", MEASURE_TIME },
	[METRIC_THROUGHPUT] = { "bytes_per_s", "throughput", MEASURE_RATE },
	[METRIC_ACCOUNTED] = { "accounted_ns_per_transfer", "accounted CPU", MEASURE_TIME },
	[METRIC_CPU] = { "cpu_ns_per_transfer", "all CPU per transfer", MEASURE_TIME },
	[METRIC_UTILISATION] = { "cpu_utilisation", "CPU use", MEASURE_SHARE },
	[METRIC_CLOCKS_PER_BYTE] = { "clocks_per_byte", "clocks per byte", MEASURE_NUMBER },
	[METRIC_CPU_PER_MB_S] = { "cpu_percent_per_mb_s", "% CPU per MB/s", MEASURE_NUMBER },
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
			       const struct metric_row *row, const struct block *block)
{
	const struct environment *environment = &result->setup->environment;
	bool trace = comparison->command == COMMAND_TRACE, run = comparison->command == COMMAND_RUN;
	double cpu = trace ? block->time.driver_cpu_ns :
			     block_cpu_ns(block, comparison->cpu_source);
	double bytes = trace ? block->bytes : block->transfer_bytes;
	double costed = isnan(result->all.driver.cpu_ns) ? 0 : block->requests;

	switch (row->metric) {
	case METRIC_DRIVER_CPU:
		return (struct sample) { block->driver_ns, costed };
	case METRIC_INTERRUPTS:
		return (struct sample) { block->interrupts, costed };
	case METRIC_STAGE:
		return (struct sample) { block->stage_ns[row->stage],
			result->all.request.stages[row->stage].count ? block->requests : 0 };
	case METRIC_REQUEST:
		return (struct sample) { block->request_ns, block->requests };
	case METRIC_CALL:
		return (struct sample) { block->call_ns, block->calls };
	case METRIC_ELAPSED:
		return (struct sample) { block->time.elapsed_ns, run };
	case METRIC_RAW_DISK:
		return (struct sample) { block->time.raw_disk_ns, run };
	case METRIC_THROUGHPUT:
		return (struct sample) { bytes, block->time.elapsed_ns / NSEC_PER_SEC };
	case METRIC_ACCOUNTED:
		return (struct sample) { block->accounted_ns, block->transfers };
	case METRIC_CPU:
		return (struct sample) { cpu, block->transfers };
	case METRIC_UTILISATION:
		return (struct sample) { cpu, block->time.elapsed_ns * environment->cpus };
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
	__autofree size_t *points = calloc(result->blocks.count + 1, sizeof(*points));
	__autofree bool *counts = calloc(sweep->points.count + 1, sizeof(*counts));
	size_t most = 0;

	if (!points || !counts)
		return error_nomem();
	for (size_t i = 0; i < sweep->points.count; i++)
		counts[i] = point_counts(comparison, row, &sweep->points.at[i]);
	array_for_each(block, &result->blocks) {
		struct sample sample;

		if (!block->whole || !counts[block->point] || block->repeat >= result->blocks.count)
			continue;
		sample = sample_of(comparison, result, row, block);
		samples[block->repeat].sum += sample.sum / block->transfers;
		samples[block->repeat].weight += sample.weight / block->transfers;
		most = max(most, ++points[block->repeat]);
	}
	for (size_t i = 0; i < result->blocks.count; i++)
		if (points[i] < most)
			samples[i].weight = 0;
	return 0;
}

static struct estimate fit_estimate(const struct result *result, const struct metric_row *row)
{
	struct sample samples[ESTIMATE_BATCHES];
	bool fixed = row->metric == METRIC_FIXED;
	struct estimate estimate = { NAN, NAN, 0 };

	array_for_each(fit, &result->fits) {
		bool run = result->setup->command == COMMAND_RUN;
		size_t count = 0;

		if (fit->cost != COST_DRIVER || (run ? fit->series.op != row->fit->series.op :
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
	__autofree struct sample *samples = calloc(result->blocks.count + 1, sizeof(*samples));
	int err = 0;

	if (!samples)
		return error_nomem();
	if (row->fit) {
		*estimate = fit_estimate(result, row);
		return 0;
	}
	if (comparison->command == COMMAND_SWEEP)
		err = sweep_samples(comparison, result, row, samples);
	else
		for (size_t i = 0; i < result->blocks.count; i++)
			if (result->blocks.at[i].whole || comparison->command == COMMAND_TRACE)
				samples[i] = sample_of(comparison, result, row,
						       &result->blocks.at[i]);
	*estimate = estimate_mean(samples, result->blocks.count);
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

static int row_add(struct comparison *comparison, struct metric_row row)
{
	struct metric_row *added;
	bool measured = false;

	for (size_t i = 0; i < comparison->count; i++) {
		struct figure *figure = &row.figures[i];
		int err = estimate_of(comparison, &comparison->sides[i].result, &row,
				      &figure->estimate);

		if (err)
			return err;
		figure_judge(figure, &row.figures[0].estimate);
		measured |= !isnan(figure->estimate.value);
	}
	if (!measured)
		return 0;
	added = array_add(&comparison->rows);
	if (!added)
		return -ENOMEM;
	*added = row;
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
