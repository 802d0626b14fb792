// SPDX-License-Identifier: GPL-2.0-only
/* A sweep's points, and the lines through them. */
#include "analysis/collector.h"
#include "analysis/fit/scaling.h"
#include "analysis/stats/estimate.h"
#include "system/error.h"

/* Of more curves, the conclusion gives the first, and the table the rest. */
#define CURVES_SAID 4

double repeat_cpu_ns(const struct repeat *repeat, enum cpu_source source)
{
	switch (source) {
	case CPU_MEASURED:
		return repeat->measured_ns;
	case CPU_SOAKED:
		return repeat->soaked_ns;
	default:
		return repeat->accounted_ns;
	}
}

static bool is_selected(const struct collector *c, enum op op)
{
	return selection_allows(&c->selection, &dimensions[DIM_OP], &(struct io) { .op = op });
}

static int sweep_prepare(struct collector *c)
{
	const struct sweep_setup *sweep = &c->meta->setup.sweep;

	for (size_t i = 0; i < c->meta->windows.count; i++) {
		const struct window *window = &c->meta->windows.at[i];

		c->windows[i].whole &= window->transfers && window->point < sweep->points.count &&
			is_selected(c, sweep->points.at[window->point].op) &&
			(!sweep->points.at[window->point].mixed || is_selected(c, OP_READ));
	}
	return 0;
}

static int sweep_fold(struct collector *c, const struct row *row)
{
	u32 window = row->io.window;
	struct tally *point = collector_part_tally(c, c->meta->windows.at[window].point);

	return !point ? -ENOMEM : c->windows[window].whole ? tally_merge(point, &row->tally) : 0;
}

/*
 * Lost events leave some of a sweep's transfers without their requests, which
 * would pass for a cheaper driver. Those that were seen stand for them.
 */
static void make_up_for_loss(struct repeat *repeat, struct window_tally *window, u64 bytes)
{
	double scale = quotient(bytes, window->bytes);

	if (!(scale > 1))
		return;
	repeat->own_driver_ns = fmin(repeat->own_driver_ns * scale, INT64_MAX);
	window->cpu_ns = fmin(window->cpu_ns * scale, INT64_MAX);
	window->interrupts *= scale;
}

/* Sums for now; point_finish() divides them. */
static void point_add_repeat(struct point_result *point, const struct collector *c, size_t index)
{
	const struct window *window = &c->meta->windows.at[index];
	const struct repeat *repeat = &c->result->repeats.at[index];

	point->repeats++;
	point->transfers += window->transfers;
	point->bytes += window->bytes;
	point->read_bytes += window->read_bytes;
	point->disk_busy_share += repeat->time.raw_disk_ns + repeat->time.unattributed_ns;
	point->elapsed_ns += repeat->time.elapsed_ns;
	point->user_ns += window->user_ns;
	point->system_ns += window->system_ns;
	point->disk_read_share += collector_disk_read_bytes(c, index);
	for (int source = 0; source < CPU_SOURCE_COUNT; source++)
		point->cpu_ns[source] += repeat_cpu_ns(repeat, source);
	point->driver_ns += repeat->own_driver_ns;
	point->interrupts += c->windows[index].interrupts;
}

static void point_finish(struct point_result *point, const struct result *result)
{
	const struct environment *environment = &result->setup->environment;
	bool costed = !isnan(point->breakdown.driver.cpu_ns);
	double seconds = point->elapsed_ns / NSEC_PER_SEC, cpu_ns;

	point->bytes_per_s = quotient(point->bytes, seconds);
	point->iops = quotient(point->transfers, seconds);
	point->disk_read_share = environment->disks.count ?
				 quotient(point->disk_read_share, point->read_bytes) : NAN;
	point->disk_busy_share = quotient(point->disk_busy_share, point->elapsed_ns);
	while (point->cpu_source < CPU_ACCOUNTED && isnan(point->cpu_ns[point->cpu_source]))
		point->cpu_source++;
	cpu_ns = point->cpu_ns[point->cpu_source];
	point->cpu_utilisation = quotient(cpu_ns, point->elapsed_ns * environment->cpus);
	point->iops_per_core = quotient(point->transfers, cpu_ns / NSEC_PER_SEC);
	point->cpu_busy_share = quotient(fmax(cpu_ns, point->cpu_ns[CPU_ACCOUNTED]), point->elapsed_ns *
					 min(point->point.threads, environment->cpus));
	if (point->cpu_busy_share > 1)
		point->cpu_busy_share = 1;
	point->clocks_per_byte = clocks_per_byte(cpu_ns, environment->cpu_hz, point->bytes);
	point->cpu_percent_per_mb_s = cpu_percent_per_mb_s(cpu_ns, point->bytes);
	for (int source = 0; source < CPU_SOURCE_COUNT; source++)
		point->cpu_ns[source] = quotient(point->cpu_ns[source], point->transfers);
	point->driver_ns = costed ? quotient(point->driver_ns, point->transfers) : NAN;
	for (int end = 0; end < 2; end++)
		point->driver_range_ns[end] = point->driver_ns *
			quotient(point->breakdown.driver.own_range_ns[end],
				 point->breakdown.driver.own_ns);
	point->interrupts = costed ? quotient(point->interrupts, point->transfers) : NAN;
}

static size_t series_of(const struct sweep_result *sweep, const struct point_result *point)
{
	size_t next = 0;

	for (const struct point_result *other = sweep->points.at; other < point; other++) {
		if (series_equal(&other->point, &point->point))
			return other->series;
		next = max(next, other->series + 1);
	}
	return next;
}

/* A point that was never reached, in a capture cut short, is left out. */
static int points_finish(struct collector *c, struct result *result)
{
	const struct sweep_setup *setup = &result->setup->sweep;
	__autofree struct point_result *sums = calloc(setup->points.count + 1, sizeof(*sums));
	struct sweep_result *sweep = &result->sweep;

	if (!sums)
		return error_nomem();
	for (size_t i = 0; i < result->repeats.count; i++) {
		const struct window *window = &c->meta->windows.at[i];
		/* Some filters, like a loss, leave only a part of a window's requests. */
		bool is_partial = !c->selection.has_activities && result->all.traced, whole;

		c->windows[i].whole &= !is_partial || c->windows[i].bytes;
		whole = c->windows[i].whole;
		if (whole && (result_lost(result) || is_partial) &&
		    setup->points.at[window->point].io == IO_DIRECT)
			make_up_for_loss(&result->repeats.at[i], &c->windows[i], window->bytes);
		repeat_finish(c, i);
		if (whole)
			point_add_repeat(&sums[window->point], c, i);
	}
	for (size_t i = 0; i < setup->points.count; i++) {
		struct point_result *point;
		int err;

		if (!sums[i].repeats)
			continue;
		point = array_add(&sweep->points);
		if (!point)
			return -ENOMEM;
		*point = sums[i];
		point->point = setup->points.at[i];
		point->series = series_of(sweep, point);
		sweep->nr_series = max(sweep->nr_series, point->series + 1);
		err = collector_part(c, i, &point->breakdown, true) ?:
		      trial_table_point(&c->trials, i, &point->disturbance);
		if (err)
			return err;
		driver_means_bound(&point->breakdown.driver, &point->disturbance);
		point_finish(point, result);
	}
	return 0;
}

static double cost_per_transfer(const struct repeat *repeat, const struct cost_fit *heading)
{
	switch (heading->cost) {
	case COST_DRIVER:
		if (isnan(repeat->time.driver_cpu_ns) || !repeat->requests)
			return NAN;
		return quotient(repeat->own_driver_ns, repeat->transfers);
	case COST_CPU:
		return quotient(repeat_cpu_ns(repeat, heading->cpu_source), repeat->transfers);
	default:
		return quotient(repeat->call_ns, repeat->calls);
	}
}

static int series_fit(struct result *result, size_t series, struct observation *seen)
{
	struct cost_fit heading = {};
	int err = 0;

	array_for_each(point, &result->sweep.points) {
		if (point->series != series)
			continue;
		heading.series = point->point;
		heading.series.bytes = 0;
		heading.cpu_source = max(heading.cpu_source, point->cpu_source);
	}
	for (; !err && heading.cost < COST_COUNT; heading.cost++) {
		size_t count = 0;

		array_for_each(repeat, &result->repeats) {
			const struct sweep_point *point;

			if (!repeat->whole)
				continue;
			point = &result->setup->sweep.points.at[repeat->point];
			if (!series_equal(point, &heading.series))
				continue;
			seen[count] = (struct observation) {
				.repeat = repeat->repeat,
				.level = point->bytes,
				.count = 1,
				.bytes = point->bytes,
				.ns = cost_per_transfer(repeat, &heading),
			};
			count++;
		}
		err = cost_fit_add(result, &heading, seen, count);
	}
	return err;
}

static void baselines_finish(struct sweep_result *sweep, const struct sweep_setup *setup)
{
	struct regression zero = {};
	struct line line;

	sweep->syscall_ns = NAN;
	array_for_each(baseline, &setup->baselines) {
		double ns = quotient(baseline->cpu_ns, baseline->calls);

		if (!baseline->bytes)
			sweep->syscall_ns = ns;
		else if (ns > 0)
			regression_add(&zero, baseline->bytes / PAGE_BYTES, ns, 1 / (ns * ns));
	}
	line = regression_line(&zero);
	sweep->zero_fixed_ns = line.intercept;
	sweep->zero_per_page_ns = line.slope;
}

static int sweep_finish(struct collector *c, struct result *result)
{
	__autofree struct observation *seen = calloc(result->repeats.count + 1, sizeof(*seen));
	int err = seen ? points_finish(c, result) : error_nomem();

	for (size_t series = 0; !err && series < result->sweep.nr_series; series++)
		err = series_fit(result, series, seen);
	baselines_finish(&result->sweep, &result->setup->sweep);
	return err ?: curves_find(&result->sweep);
}

static void fit_conclude(FILE *out, const struct result *result, const struct cost_fit *fit)
{
	fputs(fit->cost == COST_DRIVER ? "driver overhead" : "CPU cost, all layers together", out);
	if (fit->linearity == LINEARITY_BENT)
		fprintf(out, ", not a line: %s", fit_steps(fit).text);
	else if (fit->has_slope)
		fprintf(out, ": %s µs per transfer + %s µs per page",
			units_micros(fit->fixed_ns).text, units_micros(fit->per_page_ns).text);
	else
		fprintf(out, ": %s µs per transfer, with no clear cost per page",
			units_micros(fit->mean_ns).text);
	if (result->sweep.nr_series > 1)
		fprintf(out, " (%s)", series_name(&fit->series).text);
}

static void sweep_conclude(FILE *out, const struct result *result)
{
	const struct cost_fit *fit = cost_fit_find(result, COST_DRIVER) ?:
				     cost_fit_find(result, COST_CPU);
	const struct latency *requests = &result->all.request;
	size_t said = 0, most = result->sweep.curves.count > CURVES_SAID ? 1 : CURVES_SAID;

	if (fit)
		fit_conclude(out, result, fit);
	array_for_each(curve, &result->sweep.curves)
		if (*curve->sentence && said < most)
			fprintf(out, "%s%s", said++ ? " " : fit ? ". " : "", curve->sentence);
	if (!fit && !said) {
		conclude_breakdown(out, result);
	} else if (hold_that_matters(&requests->holds, result->measured_ns)) {
		fputs(said ? "" : ".", out);
		holds_say(out, &requests->holds, requests->total.count, result->measured_ns);
	}
}

const struct analysis_ops sweep_analysis = {
	.prepare = sweep_prepare,
	.fold = sweep_fold,
	.finish = sweep_finish,
	.conclude = sweep_conclude,
};
