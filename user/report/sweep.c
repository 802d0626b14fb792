// SPDX-License-Identifier: GPL-2.0-only
/* A sweep: the points of each series with their lines, or all curves in one table. */
#include "analysis/fit/cost.h"
#include "analysis/fit/scaling.h"
#include "report/disturbance.h"
#include "report/functions.h"
#include "report/layers.h"
#include "report/registers.h"
#include "report/holds.h"
#include "report/section.h"
#include "report/summary.h"
#include "system/text.h"

#define BAR_COLUMNS 8

/* A column that is unknown throughout disappears. */
static struct quantity or_blank(struct quantity quantity, double value)
{
	static const struct quantity blank;

	return isnan(value) ? blank : quantity;
}

static struct quantity micros(double ns)
{
	return or_blank(units_micros(ns), ns);
}

static struct quantity driver_range(const struct point_result *point)
{
	return or_blank(units_micros_range(point->driver_range_ns), point->driver_range_ns[0]);
}

/* The driver's and the disk's. Of these, a table shows those that took any time. */
static const enum stage shown_stages[] = {
	STAGE_SUBMIT, STAGE_WORKER, STAGE_DEVICE, STAGE_UNATTRIBUTED, STAGE_IRQ, STAGE_POLL,
	STAGE_COMPLETE
};

static bool is_worth_a_column(const struct result *result, enum stage stage)
{
	double least = stage == STAGE_UNATTRIBUTED ? LEAST_SHOWN_SHARE : 0;

	return result->all.request.shares[stage] > least;
}

static void add_speed(struct text_table *table, const struct result *result,
		      const struct point_result *point)
{
	const struct summary *call = &point->breakdown.call.total;
	double segments = point->breakdown.segments;

	table_add(table, units_bytes(point->point.bytes).text,
		  units_number(point->bytes_per_s / 1e6).text, units_number(point->iops).text,
		  micros(call->mean_ns).text, micros(call->p50_ns).text,
		  micros(call->p99_ns).text);
	for (size_t i = 0; i < ARRAY_SIZE(shown_stages); i++) {
		enum stage stage = shown_stages[i];

		table_more(table, is_worth_a_column(result, stage) ?
			   micros(point->breakdown.request.stages[stage].mean_ns).text : "");
	}
	table_more(table, or_blank(units_number(point->interrupts), point->interrupts).text,
		   or_blank(units_number(segments), segments).text);
}

static int print_speeds(FILE *out, const struct result *result, size_t series)
{
	struct text_table *table = table_new("rrrrRRrRrrrrRRR");

	text_line(out, "Speed; a call's time and a request's stages in µs");
	table_add(table, "size", "MB/s", "IOPS", "mean", "p50", "p99");
	for (size_t i = 0; i < ARRAY_SIZE(shown_stages); i++)
		table_more(table, stage_name(shown_stages[i]));
	table_more(table, "irqs", "segs");
	array_for_each(point, &result->sweep.points)
		if (point->series == series)
			add_speed(table, result, point);
	return table_print(table, out);
}

static int print_cpu(FILE *out, const struct result *result, size_t series)
{
	struct text_table *table = table_new("rrlrrrRr");

	text_line(out, "CPU per transfer in µs");
	table_add(table, "size", "driver", "range", "accounted", "measured", "soaked", "CPU use",
		  "clocks/byte");
	array_for_each(point, &result->sweep.points) {
		if (point->series != series)
			continue;
		table_add(table, units_bytes(point->point.bytes).text,
			  micros(point->driver_ns).text, driver_range(point).text,
			  micros(point->cpu_ns[CPU_ACCOUNTED]).text,
			  micros(point->cpu_ns[CPU_MEASURED]).text,
			  micros(point->cpu_ns[CPU_SOAKED]).text,
			  units_percent(point->cpu_utilisation).text,
			  units_number(point->clocks_per_byte).text);
	}
	return table_print(table, out);
}

static const char *fit_name(const struct cost_fit *fit)
{
	static const char *const cpu[CPU_SOURCE_COUNT] = {
		[CPU_MEASURED] = "all CPU",
		[CPU_SOAKED] = "all CPU (soaked)",
		[CPU_ACCOUNTED] = "all CPU (accounted)",
	};

	return fit->cost == COST_CPU ? cpu[fit->cpu_source] : cost_names[fit->cost];
}

/* Of one series, or with NULL of all. A cost that is not a line gets its steps instead. */
static int print_fits(FILE *out, const struct result *result, const struct sweep_point *series)
{
	const struct sweep_result *sweep = &result->sweep;
	unsigned int axes = series ? 0 : sweep_axes(sweep) & ~AXIS_BIT(AXIS_SIZE);
	struct text_table *table = table_new("llllR");
	int err;

	table_add(table, "Cost in µs", "", "per transfer", "per page", "r²");
	array_for_each(fit, &result->fits) {
		if (fit->linearity == LINEARITY_BENT || (series && !series_equal(&fit->series, series)))
			continue;
		table_row(table);
		table_cell(table, "  %s", fit_name(fit));
		table_more(table, point_name(&fit->series, axes).text);
		if (!fit->has_slope) {
			table_more(table, units_micros(fit->mean_ns).text, "not clear");
			continue;
		}
		table_more(table, section_interval(fit->fixed_ns, fit->fixed_ci95_ns).text,
			   section_interval(fit->per_page_ns, fit->per_page_ci95_ns).text);
		table_cell(table, "%.4f", fit->r2);
	}
	if (!isnan(sweep->zero_fixed_ns))
		table_add(table, "  /dev/zero", "", units_micros(sweep->zero_fixed_ns).text,
			  units_micros(sweep->zero_per_page_ns).text);
	table_add(table, "  bare system call", "", units_micros(sweep->syscall_ns).text);
	err = table_print(table, out);
	array_for_each(fit, &result->fits)
		if (fit->linearity == LINEARITY_BENT && (!series || series_equal(&fit->series, series)))
			text_paragraph(out, 4, "  %s%s%s is not a line: %s.", fit_name(fit),
				       axes ? " at " : "", point_name(&fit->series, axes).text,
				       fit_steps(fit).text);
	return err;
}

static int print_curves(FILE *out, const struct result *result)
{
	static const char *const limits[LIMIT_COUNT] = { "unknown", "CPU", "disk" };
	struct text_table *table = table_new("lrrRrRrLrrlL");
	bool over_threads = result->sweep.curves.at->over_threads;

	fputc('\n', out);
	text_line(out, "Scaling; a call's time and CPU per transfer in µs");
	table_add(table, "", over_threads ? "threads" : "depth", "IOPS", "MB/s", "mean", "p99",
		  "driver", "range", "all CPU", "IOPS/core", "limit", "");
	array_for_each(curve, &result->sweep.curves) {
		curve_for_each(point, curve) {
			const struct summary *call = &point->breakdown.call.total;

			table_add(table, point == curve->first ? curve->name : "",
				  units_count(over_threads ? point->point.threads :
							     point->point.depth).text,
				  units_number(point->iops).text,
				  units_number(point->bytes_per_s / 1e6).text,
				  micros(call->mean_ns).text, micros(call->p99_ns).text,
				  micros(point->driver_ns).text, driver_range(point).text,
				  micros(point->cpu_ns[point->cpu_source]).text,
				  units_number(point->iops_per_core).text,
				  point == curve->knee ? limits[curve->limit] : "",
				  table_bar(point->iops_share, BAR_COLUMNS).text);
		}
	}
	return table_print(table, out);
}

static int print_series(FILE *out, const struct result *result, const struct point_result *first,
			bool verbose)
{
	int err;

	fputc('\n', out);
	if (result->sweep.nr_series > 1)
		text_line(out, "== %s", series_name(&first->point).text);
	err = print_speeds(out, result, first->series);
	fputc('\n', out);
	err = err ?: print_cpu(out, result, first->series);
	fputc('\n', out);
	err = err ?: print_fits(out, result, &first->point);
	array_for_each(point, &result->sweep.points)
		if (!err && verbose && point->series == first->series)
			err = section_stages(out, units_bytes(point->point.bytes).text,
					     &point->breakdown, false);
	return err;
}

static int print_sweep(FILE *out, const struct result *result, bool verbose)
{
	const struct sweep_result *sweep = &result->sweep;
	const char *layout = buffer_layout_names[result->setup->sweep.buffer];
	bool in_one_table = sweep->curves.count && !verbose;
	char workload[256] = "sweep";
	size_t printed = 0;
	int err = 0;

	if (sweep->nr_series)
		snprintf(workload, sizeof(workload) - 32, "%s, %zu repeat%s over %s",
			 sweep_name(sweep).text,
			 sweep->points.at->repeats, units_plural(sweep->points.at->repeats),
			 units_bytes(result->setup->sweep.region_bytes).text);
	if (layout)
		snprintf(strchr(workload, 0), 32, ", %s buffer", layout);
	section_heading(out, result, workload);
	if (sweep->curves.count)
		err = print_curves(out, result);
	if (!err && in_one_table && result->fits.count) {
		fputc('\n', out);
		err = print_fits(out, result, NULL);
	}
	array_for_each(point, &sweep->points) {
		if (!err && !in_one_table && point->series == printed) {
			err = print_series(out, result, point, verbose);
			printed++;
		}
	}
	err = err ?: section_disks(out, result) ?: section_wanted(out, result, verbose) ?:
	      section_handlers(out, result, verbose, verbose) ?:
	      layers_print(out, result) ?: functions_print(out, &result->profile, verbose) ?:
	      registers_print(out, result);
	fputc('\n', out);
	if (sweep->points.count == 1 || isnan(result->all.driver.cpu_ns))
		section_driver(out, result, verbose);
	else
		disturbance_print(out, result, "Driver CPU", verbose);
	if (verbose)
		section_interrupted(out, result, verbose);
	holds_print(out, result, verbose);
	section_findings(out, result);
	text_paragraph(out, 0, "%s", result->conclusion);
	return err;
}

static void put_point(struct json_object *to, const struct point_result *point, unsigned int axes)
{
	struct json_object *cpu;

	json_put_text(to, "name", point_name(&point->point, axes ?: AXIS_BIT(AXIS_SIZE)).text);
	json_put_series(to, &point->point);
	json_put_count(to, "bytes", point->point.bytes);
	json_put_count(to, "repeats", point->repeats);
	json_put_count(to, "transfers", point->transfers);
	json_put_number(to, "elapsed_ns", point->elapsed_ns);
	json_put_number(to, "user_ns", point->user_ns);
	json_put_number(to, "system_ns", point->system_ns);
	json_put_number(to, "bytes_per_s", point->bytes_per_s);
	json_put_number(to, "transfers_per_s", point->iops);
	json_put_number(to, "disk_read_share", point->disk_read_share);
	cpu = json_put_object(to, "cpu_ns_per_transfer");
	for (int source = CPU_SOURCE_COUNT; source--;)
		json_put_number(cpu, cpu_source_names[source], point->cpu_ns[source]);
	json_put_text(to, "cpu_source", cpu_source_names[point->cpu_source]);
	json_put_number(to, "cpu_utilisation", point->cpu_utilisation);
	json_put_number(to, "iops_per_core", point->iops_per_core);
	json_put_number(to, "cpu_busy_share", point->cpu_busy_share);
	json_put_number(to, "disk_busy_share", point->disk_busy_share);
	json_put_number(to, "clocks_per_byte", point->clocks_per_byte);
	json_put_number(to, "cpu_percent_per_mb_s", point->cpu_percent_per_mb_s);
	json_put_number(to, "driver_ns_per_transfer", point->driver_ns);
	json_put_number(to, "interrupts_per_transfer", point->interrupts);
	json_put_disturbance(to, &point->disturbance);
	json_put_layers(to, &point->layers);
	json_put_breakdown(to, &point->breakdown);
}

static void put_curve(struct json_object *to, const struct sweep_result *sweep,
		      const struct curve *curve)
{
	struct json_object *array = json_put_array(to, "points");

	curve_for_each(point, curve)
		json_put_count(array, NULL, point - sweep->points.at);
	json_put_text(to, "name", curve->name);
	json_put_text(to, "over", curve->over_threads ? "threads" : "depth");
	json_put_number(to, "knee", curve->knee ? (double)(curve->knee - sweep->points.at) : NAN);
	json_put_text(to, "limit", limit_names[curve->limit]);
	json_put_text(to, "sentence", *curve->sentence ? curve->sentence : NULL);
}

static void put_sweep(struct json_object *to, const struct result *result)
{
	const struct sweep_result *sweep = &result->sweep;
	struct json_object *object, *array;

	json_put_count(to, "region_bytes", result->setup->sweep.region_bytes);
	json_put_text(to, "buffer", buffer_layout_names[result->setup->sweep.buffer]);
	json_put_text(to, "soak", soak_names[result->setup->sweep.soak]);
	object = json_put_object(to, "baselines");
	json_put_number(object, "syscall_ns", sweep->syscall_ns);
	json_put_number(object, "dev_zero_fixed_ns", sweep->zero_fixed_ns);
	json_put_number(object, "dev_zero_per_page_ns", sweep->zero_per_page_ns);
	array = json_put_array(to, "points");
	array_for_each(point, &sweep->points) {
		object = json_put_object(array, NULL);
		put_point(object, point, sweep_axes(sweep));
		json_put_register_functions(object, &point->register_functions, result);
	}
	array = json_put_array(to, "curves");
	array_for_each(curve, &sweep->curves)
		put_curve(json_put_object(array, NULL), sweep, curve);
	json_put_fits(to, result);
}

const struct report_ops sweep_report = { print_sweep, put_sweep, sweep_csv_print };
