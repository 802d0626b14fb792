// SPDX-License-Identifier: GPL-2.0-only
/* A sweep's points, and the lines through them. */
#include "analysis/collector.h"
#include "analysis/stats/estimate.h"
#include "system/error.h"

double block_cpu_ns(const struct block *block, enum cpu_source source)
{
	switch (source) {
	case CPU_MEASURED:
		return block->measured_ns;
	case CPU_SOAKED:
		return block->soaked_ns;
	default:
		return block->accounted_ns;
	}
}

/* Sums for now; point_finish() divides them. */
static void point_add_repeat(struct point_result *point, const struct collector *c, size_t index)
{
	const struct window *window = &c->meta->windows.at[index];
	const struct block *block = &c->result->blocks.at[index];

	point->repeats++;
	point->transfers += window->transfers;
	point->bytes += window->bytes;
	point->elapsed_ns += block->time.elapsed_ns;
	point->user_ns += window->user_ns;
	point->system_ns += window->system_ns;
	point->disk_read_share += collector_disk_read_bytes(c, index);
	for (int source = 0; source < CPU_SOURCE_COUNT; source++)
		point->cpu_ns[source] += block_cpu_ns(block, source);
	point->driver_ns += block->own_driver_ns;
	point->interrupts += c->windows[index].interrupts;
}

static void point_finish(struct point_result *point, const struct result *result)
{
	const struct environment *environment = &result->setup->environment;
	bool costed = !isnan(point->breakdown.driver.cpu_ns);
	double seconds = point->elapsed_ns / NSEC_PER_SEC, cpu_ns;

	point->bytes_per_s = quotient(point->bytes, seconds);
	point->iops = quotient(point->transfers, seconds);
	point->disk_read_share = point->point.op == OP_READ && environment->disks.count ?
				 quotient(point->disk_read_share, point->bytes) : NAN;
	while (point->cpu_source < CPU_ACCOUNTED && isnan(point->cpu_ns[point->cpu_source]))
		point->cpu_source++;
	cpu_ns = point->cpu_ns[point->cpu_source];
	point->cpu_utilisation = quotient(cpu_ns, point->elapsed_ns * environment->cpus);
	point->clocks_per_byte = clocks_per_byte(cpu_ns, environment->cpu_hz, point->bytes);
	point->cpu_percent_per_mb_s = cpu_percent_per_mb_s(cpu_ns, point->bytes);
	for (int source = 0; source < CPU_SOURCE_COUNT; source++)
		point->cpu_ns[source] = quotient(point->cpu_ns[source], point->transfers);
	point->driver_ns = costed ? quotient(point->driver_ns, point->transfers) : NAN;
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
static int points_finish(const struct collector *c, struct result *result)
{
	__autofree struct point_result *sums = calloc(c->nr_parts + 1, sizeof(*sums));
	struct sweep_result *sweep = &result->sweep;

	if (!sums)
		return error_nomem();
	for (size_t i = 0; i < result->blocks.count; i++)
		if (result->blocks.at[i].whole)
			point_add_repeat(&sums[result->blocks.at[i].point], c, i);
	for (size_t i = 0; i < c->nr_parts; i++) {
		struct point_result *point;
		int err;

		if (!sums[i].repeats)
			continue;
		point = array_add(&sweep->points);
		if (!point)
			return -ENOMEM;
		*point = sums[i];
		point->point = result->setup->sweep.points.at[i];
		point->series = series_of(sweep, point);
		sweep->nr_series = max(sweep->nr_series, point->series + 1);
		err = breakdown_make(&point->breakdown, &c->parts[i], result->setup->detail);
		if (err)
			return err;
		point_finish(point, result);
	}
	return 0;
}

static double cost_per_transfer(const struct block *block, const struct cost_fit *heading)
{
	switch (heading->cost) {
	case COST_DRIVER:
		if (isnan(block->time.driver_cpu_ns) || !block->requests)
			return NAN;
		return quotient(block->own_driver_ns, block->transfers);
	case COST_CPU:
		return quotient(block_cpu_ns(block, heading->cpu_source), block->transfers);
	default:
		return quotient(block->call_ns, block->calls);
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

		array_for_each(block, &result->blocks) {
			const struct sweep_point *point;

			if (!block->whole)
				continue;
			point = &result->setup->sweep.points.at[block->point];
			if (!series_equal(point, &heading.series))
				continue;
			seen[count] = (struct observation) {
				.repeat = block->repeat,
				.level = point->bytes,
				.count = 1,
				.bytes = point->bytes,
				.ns = cost_per_transfer(block, &heading),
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

int sweep_finish(struct collector *c, struct result *result)
{
	__autofree struct observation *seen = calloc(result->blocks.count + 1, sizeof(*seen));
	int err = seen ? points_finish(c, result) : error_nomem();

	for (size_t series = 0; !err && series < result->sweep.nr_series; series++)
		err = series_fit(result, series, seen);
	baselines_finish(&result->sweep, &result->setup->sweep);
	return err;
}
