// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/fit/series.h"
#include "analysis/result.h"
#include "analysis/stats/estimate.h"
#include "system/error.h"

struct series_trials {
	ARRAY(double) ratios;
	u64 transfers, bytes;
	struct sample stamping;
	double probe_ns;	/* that was taken out of its driver CPU */
};

static struct series_trials *trials_of(struct trial_table *table, u32 point)
{
	size_t first = series_first(&table->meta->setup.sweep, point);

	return map_get(&table->series, first);
}

int trial_table_add(struct trial_table *table, const struct trial_slice *slice)
{
	struct series_trials *trials = trials_of(table, table->meta->windows.at[slice->window].point);
	const struct trial_slice first = table->first;
	const struct trial_slice *stamped = slice->stamped ? slice : &first;
	const struct trial_slice *paused = slice->stamped ? &first : slice;
	double *ratio;

	if (!trials)
		return -ENOMEM;
	trials->transfers += slice->transfers;
	trials->bytes += slice->bytes;
	table->first = *slice;
	if (first.transfers != slice->transfers || first.stamped == slice->stamped ||
	    first.window != slice->window)
		return 0;
	table->first.transfers = 0;
	if (!stamped->stamping_ns)
		return 0;
	ratio = array_add(&trials->ratios);
	if (!ratio)
		return -ENOMEM;
	trials->stamping.sum += stamped->stamping_ns;
	trials->stamping.weight += stamped->transfers;
	*ratio = ((double)stamped->cpu_ns - paused->cpu_ns) / stamped->stamping_ns;
	return 0;
}

/* The interval is the sign test's, which holds however the ratios are distributed. */
static struct disturbance disturbance_of(struct series_trials *trials)
{
	size_t count = trials->ratios.count;
	double outside = floor((count - 1.0 - 1.96 * sqrt(count)) / 2);
	struct disturbance made = {
		count, trials->transfers, trials->bytes, NAN, NAN, NAN,
		.stamping_ns = quotient(trials->stamping.sum, trials->stamping.weight),
	};

	if (outside < 0)
		return made;
	made.ratio = estimate_median(trials->ratios.at, count);
	made.low = trials->ratios.at[(size_t)outside];
	made.high = trials->ratios.at[count - 1 - (size_t)outside];
	return made;
}

int trial_table_point(struct trial_table *table, u32 point, struct disturbance *disturbance)
{
	struct series_trials *trials = trials_of(table, point);

	if (!trials)
		return -ENOMEM;
	*disturbance = disturbance_of(trials);
	return 0;
}

static const char *why_no_range(const struct result *result)
{
	const struct dperf_cost *paused = &result->setup->probe.paused_costs[DPERF_EV_ISSUE];

	if (!driver_is_measured(result->setup))
		return "driver CPU is not measured";
	if (!result->has_workload)
		return "only run and sweep can measure what they really cost";
	if (result->setup->functions || result->setup->layers)
		return "with --functions or --layers, what they really cost is not measured";
	if (result->disturbance.pairs)
		return "too little was measured to tell what they really cost";
	if (!paused->before_ns && !paused->after_ns)
		return "the version that made this capture did not measure what they really cost";
	return "to measure what they really cost takes 60 transfers, a mostly idle machine and a tickless kernel";
}

/* Each series counts by the probes in its driver CPU, and their errors are independent. */
int trial_table_finish(struct trial_table *table, struct result *result)
{
	struct disturbance *all = &result->disturbance;
	double weight = 0, sum = 0, stamping = 0, below = 0, above = 0;

	for (size_t i = 0; result->has_workload && i < table->meta->windows.count; i++) {
		struct series_trials *trials = trials_of(table, table->meta->windows.at[i].point);

		if (!trials)
			return -ENOMEM;
		trials->probe_ns += result->repeats.at[i].cost.probe_ns;
	}
	array_for_each(each, &table->series) {
		const struct disturbance one = disturbance_of(*each);
		double probe_ns = (*each)->probe_ns;

		all->pairs += one.pairs;
		all->transfers += one.transfers;
		all->bytes += one.bytes;
		if (!probe_ns)
			continue;
		weight += probe_ns;
		sum += probe_ns * one.ratio;
		stamping += probe_ns * one.stamping_ns;
		below = hypot(below, probe_ns * (one.ratio - one.low));
		above = hypot(above, probe_ns * (one.high - one.ratio));
	}
	all->ratio = quotient(sum, weight);
	all->stamping_ns = quotient(stamping, weight);
	all->low = all->ratio - quotient(below, weight);
	all->high = all->ratio + quotient(above, weight);
	result->no_range = isnan(all->ratio) ? why_no_range(result) : NULL;
	return 0;
}

void trial_table_free(struct trial_table *table)
{
	array_for_each(trials, &table->series)
		array_free(&(*trials)->ratios);
	map_free(&table->series);
}

void driver_means_bound(struct driver_means *driver, const struct disturbance *disturbance)
{
	double *range_ns = driver->own_range_ns;

	if (!disturbance || isnan(disturbance->ratio) || isnan(driver->own_ns)) {
		range_ns[0] = NAN;
		range_ns[1] = NAN;
		return;
	}
	range_ns[0] = fmax(driver->own_ns - fmax(disturbance->high - 1, 0) * driver->probe_ns, 0);
	range_ns[1] = driver->own_ns + fmax(1 - fmax(disturbance->low, 0), 0) * driver->probe_ns;
}
