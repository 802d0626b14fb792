// SPDX-License-Identifier: GPL-2.0-only
/* Each figure of a comparison as one capture shows it, estimated from its repeats. */
#include "analysis/compare/compare.h"
#include "system/error.h"

static struct sample sample_of(const struct comparison *comparison, const struct result *result,
			       const struct metric_row *row, const struct repeat *repeat)
{
	const struct environment *environment = &result->setup->environment;
	const struct capture_kind *kind = comparison->kind;
	double cpu = kind->own_workload ? repeat_cpu_ns(repeat, comparison->cpu_source) :
					  repeat->time.driver_cpu_ns;
	double bytes = kind->own_workload ? repeat->transfer_bytes : repeat->data_bytes;
	double costed = isnan(result->all.driver.cpu_ns) ? 0 : repeat->requests;
	double layered = repeat_layer_transfers(result, repeat);

	switch (row->metric) {
	case METRIC_DRIVER_CPU:
		return (struct sample) { driver_cost_own_ns(&repeat->cost), costed };
	case METRIC_DRIVER_PART:
		return (struct sample) { repeat->cost.own_ns[row->stage], costed };
	case METRIC_HARD_IRQ:
		return (struct sample) { repeat->hard_irq_ns, costed };
	case METRIC_DRIVER_AND_CALLBACKS:
		return (struct sample) { repeat->cost.cpu_ns, costed };
	case METRIC_INTERRUPTS:
		return (struct sample) { repeat->cost.interrupts, costed };
	case METRIC_SUBMIT_CALLS:
		return (struct sample) { repeat->cost.submits, costed };
	case METRIC_REGISTER_READS:
		return (struct sample) { repeat->registers[ACCESS_READ], repeat->requests };
	case METRIC_REGISTER_WRITES:
		return (struct sample) { repeat->registers[ACCESS_WRITE], repeat->requests };
	case METRIC_STAGE:
		if (!result->all.request.measured[row->stage])
			return (struct sample) { NAN, 0 };
		return (struct sample) { repeat->stage_ns[row->stage],
			row->stage == STAGE_DEVICE ? repeat->device_requests : repeat->requests };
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
		if (!kind->own_workload)
			return (struct sample) { repeat_layers_ns(repeat), layered };
		return (struct sample) { cpu, repeat->transfers };
	case METRIC_LAYER:
		return (struct sample) { repeat->layer_ns[row->layer], layered };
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

const struct cost_fit *row_fit(const struct comparison *comparison, const struct result *result,
			       const struct metric_row *row)
{
	array_for_each(fit, &result->fits)
		if (row->fit && fit->cost == COST_DRIVER &&
		    (comparison->kind->fixed_work ? fit->series.op == row->fit->series.op :
						    series_equal(&fit->series, &row->fit->series)))
			return fit;
	return NULL;
}

static struct estimate fit_estimate(const struct cost_fit *fit, bool fixed)
{
	struct sample samples[ESTIMATE_BATCHES];
	struct estimate estimate = { NAN, NAN, 0 };
	size_t count = 0;

	if (!fit)
		return estimate;
	array_for_each(repeat, &fit->repeats)
		samples[count++] = (struct sample) { fixed ? repeat->fixed_ns : repeat->per_page_ns, 1 };
	estimate = estimate_mean(samples, count);
	estimate.value = fixed ? fit->fixed_ns : fit->per_page_ns;
	return estimate;
}

int capture_estimate(const struct comparison *comparison, const struct result *result,
		     const struct metric_row *row, struct estimate *estimate)
{
	__autofree struct sample *samples = calloc(result->repeats.count + 1, sizeof(*samples));
	int err = 0;

	if (!samples)
		return error_nomem();
	if (row->fit) {
		*estimate = fit_estimate(row_fit(comparison, result, row), row->metric == METRIC_FIXED);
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
