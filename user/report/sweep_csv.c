// SPDX-License-Identifier: GPL-2.0-only
/* A row for each point of a sweep: SQLIO's columns, then dperf's own. */
#include "analysis/units.h"
#include "report/summary.h"
#include "system/text.h"

/* Each column is written once, below, and gives its name or its value. */
struct csv_line {
	FILE *out;
	bool heading;
	size_t columns;
};

static void put_text(struct csv_line *row, const char *name, const char *text)
{
	if (row->columns++)
		fputc(',', row->out);
	text_csv_field(row->out, row->heading ? name : text);
}

static void put_number(struct csv_line *row, const char *name, double value)
{
	put_text(row, name, NULL);
	if (!row->heading && isfinite(value))
		fprintf(row->out, value == rint(value) ? "%.0f" : "%.9g", value);
}

static void put_sqlio(struct csv_line *row, const struct setup *setup,
		      const struct point_result *point)
{
	double hz = setup->environment.cpu_hz;

	put_number(row, "mb_per_s", point->bytes_per_s / 1e6);
	put_number(row, "iops", point->iops);
	put_text(row, "op", point_op_name(&point->point));
	put_number(row, "bytes", point->point.bytes);
	put_number(row, "depth", point->point.depth);
	put_text(row, "io", io_mode_names[point->point.io]);
	put_number(row, "threads", point->point.threads);
	put_number(row, "elapsed_s", point->elapsed_ns / NSEC_PER_SEC);
	put_number(row, "region_bytes", setup->sweep.region_bytes);
	put_number(row, "cpu_mhz", hz ? hz / 1e6 : NAN);
	put_number(row, "user_ms", point->user_ns / NSEC_PER_MSEC);
	put_number(row, "kernel_ms", point->system_ns / NSEC_PER_MSEC);
	put_text(row, "started_at", units_date(setup->started_at).text);
	put_text(row, "label", setup->label);
}

static void put_stages(struct csv_line *row, const struct breakdown *breakdown, int from, int to)
{
	char name[64];

	for (int i = from; i < to; i++) {
		snprintf(name, sizeof(name), "%s_ns", stage_name(i));
		put_number(row, name, breakdown->request.stages[i].mean_ns);
	}
}

static void put_row(struct csv_line row, const struct setup *setup,
		    const struct point_result *point)
{
	const struct breakdown *breakdown = &point->breakdown;
	const struct summary *call = &breakdown->call.total;
	char name[64];

	put_sqlio(&row, setup, point);
	put_text(&row, "pattern", pattern_names[point->point.pattern]);
	put_number(&row, "offset_bytes", point->point.offset_bytes);
	put_number(&row, "pages", point->point.bytes / PAGE_BYTES);
	put_number(&row, "transfers", point->transfers);
	put_number(&row, "latency_mean_ns", call->mean_ns);
	put_number(&row, "latency_p50_ns", call->p50_ns);
	put_number(&row, "latency_p99_ns", call->p99_ns);
	put_number(&row, "latency_p999_ns", call->p999_ns);
	put_stages(&row, breakdown, 0, CSV_FIRST_STAGES);
	put_number(&row, "interrupts_per_transfer", point->interrupts);
	put_number(&row, "driver_ns_per_transfer", point->driver_ns);
	for (int i = CPU_SOURCE_COUNT; i--;) {
		snprintf(name, sizeof(name), "cpu_%s_ns", cpu_source_names[i]);
		put_number(&row, name, point->cpu_ns[i]);
	}
	put_number(&row, "cpu_utilisation", point->cpu_utilisation);
	put_number(&row, "clocks_per_byte", point->clocks_per_byte);
	put_number(&row, "cpu_percent_per_mb_s", point->cpu_percent_per_mb_s);
	put_stages(&row, breakdown, CSV_FIRST_STAGES, REQUEST_STAGE_COUNT);
	put_number(&row, "segments_per_request", breakdown->segments);
	put_number(&row, "requests_per_submit", breakdown->requests_per_submit);
	put_text(&row, "api", api_names[point_api(&point->point)]);
	put_number(&row, "iops_per_core", point->iops_per_core);
	put_number(&row, "driver_own_ns_per_request", breakdown->driver.own_ns);
	put_number(&row, "driver_own_low_ns", breakdown->driver.own_range_ns[0]);
	put_number(&row, "driver_own_high_ns", breakdown->driver.own_range_ns[1]);
	for_each_hold(by) {
		snprintf(name, sizeof(name), "held_%s_ns", hold_kinds[by].key);
		put_number(&row, name, hold_list_mean_ns(&breakdown->request.holds, by));
	}
	put_number(&row, "register_reads_per_request", breakdown->driver.registers[ACCESS_READ]);
	put_number(&row, "register_writes_per_request", breakdown->driver.registers[ACCESS_WRITE]);
	fputc('\n', row.out);
}

int sweep_csv_print(FILE *out, const struct result *result)
{
	static const struct point_result nothing;

	put_row((struct csv_line) { .out = out, .heading = true }, result->setup, &nothing);
	array_for_each(point, &result->sweep.points)
		put_row((struct csv_line) { .out = out }, result->setup, point);
	return 0;
}
