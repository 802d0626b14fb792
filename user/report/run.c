// SPDX-License-Identifier: GPL-2.0-only
/* The record test, as text and as JSON. */
#include "analysis/fit/cost.h"
#include "report/functions.h"
#include "report/layers.h"
#include "report/registers.h"
#include "report/holds.h"
#include "report/section.h"
#include "report/summary.h"
#include "system/text.h"

/* With more threads than this, or a narrower terminal, each gets a row instead of a column. */
#define THREADS_ACROSS 5
#define COLUMNS_ACROSS 80

static struct quantity millis(double ns)
{
	return units_number(ns / NSEC_PER_MSEC);
}

static int print_threads_across(FILE *out, const struct result *result)
{
	struct text_table *table = table_new("lrrrrr");

	table_add(table, "Records");
	array_for_each(thread, &result->run.threads)
		table_cell(table, "%s×%s B", units_count(thread->records.count).text,
			   units_count(thread->records.bytes).text);
	for (int i = result->setup->run.read_only; i < DIRECTION_COUNT; i++) {
		table_row(table);
		table_cell(table, "  %s, ms", direction_names[i]);
		array_for_each(thread, &result->run.threads)
			table_more(table, millis(thread->phases[i].ns).text);
	}
	return table_print(table, out);
}

static int print_threads_down(FILE *out, const struct result *result)
{
	struct text_table *table = table_new("rrrRRrRR");

	table_add(table, "Record size", "records", "write, ms", "least", "most", "read, ms",
		  "least", "most");
	array_for_each(thread, &result->run.threads) {
		table_row(table);
		table_cell(table, "%s B", units_count(thread->records.bytes).text);
		table_more(table, units_count(thread->records.count).text);
		for (int i = 0; i < DIRECTION_COUNT; i++) {
			const struct phase_result *phase = &thread->phases[i];

			if (isnan(phase->ns))
				table_more(table, "", "", "");
			else
				table_more(table, millis(phase->ns).text,
					   millis(phase->min_ns).text, millis(phase->max_ns).text);
		}
	}
	return table_print(table, out);
}

static int print_phases(FILE *out, const struct result *result)
{
	int err = 0;

	array_for_each(thread, &result->run.threads) {
		for (int i = 0; !err && i < DIRECTION_COUNT; i++) {
			char title[64];

			if (!thread->phases[i].breakdown.call.total.count)
				continue;
			snprintf(title, sizeof(title), "%s B, %s",
				 units_count(thread->records.bytes).text, direction_names[i]);
			err = section_stages(out, title, &thread->phases[i].breakdown, false);
		}
	}
	return err;
}

static void print_fits(FILE *out, const struct result *result)
{
	const char *name = "Cost per transfer";

	if (!result->fits.count && !isnan(result->all.driver.cpu_ns))
		text_paragraph(out, FACT_INDENT, FACT "n/a: the requests were all of one size", name);
	array_for_each(fit, &result->fits) {
		if (fit->linearity == LINEARITY_BENT)
			text_paragraph(out, FACT_INDENT, FACT "%-5s not a line: %s", name,
				       op_names[fit->series.op], fit_steps(fit).text);
		else if (fit->has_slope)
			text_paragraph(out, FACT_INDENT, FACT "%-5s %s µs + %s µs per page", name,
				       op_names[fit->series.op],
				       section_interval(fit->fixed_ns, fit->fixed_ci95_ns).text,
				       section_interval(fit->per_page_ns,
							fit->per_page_ci95_ns).text);
		else
			text_paragraph(out, FACT_INDENT, FACT "%-5s %s µs; the data shows no clear cost per page",
				       name, op_names[fit->series.op],
				       units_micros(fit->mean_ns).text);
		name = "";
	}
}

static void print_score(FILE *out, const struct result *result)
{
	const struct run_result *run = &result->run;

	if (run->no_score)
		text_paragraph(out, FACT_INDENT, FACT "n/a: %s", "1991 score", run->no_score);
	else
		text_paragraph(out, FACT_INDENT, FACT "%s with %s I/O, where a Seagate ST412 disk scores 1",
			       "1991 score", units_number(run->score).text,
			       io_mode_names[result->setup->run.io]);
	if (!isnan(run->cpu_performance))
		text_paragraph(out, FACT_INDENT, FACT "%s (its test took %s), where an 8 MHz 80286 has 1",
			       "CPU performance", units_number(run->cpu_performance).text,
			       units_time(run->cpu_test_ns).text);
	if (!run->from_slope && !isnan(run->slope_raw_disk_ns))
		text_paragraph(out, FACT_INDENT, FACT "raw disk %s, score %s", "By the slope",
			       units_time(run->slope_raw_disk_ns).text,
			       units_number(run->slope_score).text);
}

static void print_run_heading(FILE *out, const struct result *result)
{
	const struct run_result *run = &result->run;
	char workload[256];
	int len = sprintf(workload, "%s I/O%s, %zu repeat%s", io_mode_names[result->setup->run.io],
			  result->setup->run.read_only ? ", reads only" : "", run->repeats,
			  units_plural(run->repeats));

	if (run->repeats > 1)
		sprintf(workload + len, " of %s to %s", units_time(run->min_elapsed_ns).text,
			units_time(run->max_elapsed_ns).text);
	section_heading(out, result, workload);
}

static int print_run(FILE *out, const struct result *result, bool verbose)
{
	bool across = !verbose && result->run.threads.count <= THREADS_ACROSS &&
		      (text_terminal()->columns ?: COLUMNS_ACROSS) >= COLUMNS_ACROSS;
	int err;

	print_run_heading(out, result);
	fputc('\n', out);
	err = (across ? print_threads_across(out, result) : print_threads_down(out, result)) ?:
	      section_stages(out, "Time in", &result->all, verbose) ?: section_disks(out, result);
	if (verbose)
		err = err ?: print_phases(out, result) ?: section_groups(out, result, verbose);
	err = err ?: section_wanted(out, result, verbose) ?:
	      section_handlers(out, result, verbose, verbose) ?:
	      layers_print(out, result) ?: functions_print(out, &result->profile, verbose) ?:
	      registers_print(out, result);
	fputc('\n', out);
	section_driver(out, result, verbose);
	print_fits(out, result);
	section_elapsed(out, result, verbose);
	print_score(out, result);
	if (verbose) {
		section_counts(out, result, verbose);
		section_interrupted(out, result, verbose);
	}
	holds_print(out, result, verbose);
	section_closing(out, result);
	return err;
}

static void put_thread(struct json_object *to, const struct thread_result *thread)
{
	json_put_count(to, "record_bytes", thread->records.bytes);
	json_put_count(to, "records", thread->records.count);
	json_put_number(to, "write_ns", thread->phases[DIRECTION_WRITE].ns);
	json_put_number(to, "read_ns", thread->phases[DIRECTION_READ].ns);
	for (int i = 0; i < DIRECTION_COUNT; i++) {
		const struct phase_result *phase = &thread->phases[i];
		struct json_object *object = json_put_object(to, direction_names[i]);

		json_put_number(object, "min_ns", phase->min_ns);
		json_put_number(object, "max_ns", phase->max_ns);
		json_put_breakdown(object, &phase->breakdown);
	}
}

static void put_run(struct json_object *to, const struct result *result)
{
	const struct run_setup *setup = &result->setup->run;
	const struct run_result *run = &result->run;
	struct json_object *array, *object;

	json_put_text(to, "io", io_mode_names[setup->io]);
	json_put_text(to, "buffer", buffer_layout_names[setup->buffer]);
	json_put_bool(to, "read_only", setup->read_only);
	json_put_bool(to, "keep_cache", setup->keep_cache);
	json_put_text(to, "system", setup->system);
	json_put_text(to, "tester", setup->tester);
	json_put_text(to, "remarks", setup->remarks);
	json_put_count(to, "repeats", run->repeats);
	json_put_number(to, "min_elapsed_ns", run->min_elapsed_ns);
	json_put_number(to, "max_elapsed_ns", run->max_elapsed_ns);
	json_put_number(to, "disk_read_share", result->disk_read_share);
	json_put_number(to, "cpu_test_ns", run->cpu_test_ns);
	json_put_number(to, "cpu_performance", run->cpu_performance);
	json_put_number(to, "score_1991", run->score);
	json_put_text(to, "no_score_reason", run->no_score);
	json_put_text(to, "raw_disk_source",
		      result->no_raw_disk ? NULL : run->from_slope ? "slope" : "measured");
	if (isnan(setup->slope)) {
		json_put_null(to, "normalised");
	} else {
		object = json_put_object(to, "normalised");
		json_put_number(object, "slope", setup->slope);
		json_put_number(object, "raw_disk_ns", run->slope_raw_disk_ns);
		json_put_number(object, "score_1991", run->slope_score);
	}
	array = json_put_array(to, "threads");
	array_for_each(thread, &run->threads)
		put_thread(json_put_object(array, NULL), thread);
	json_put_repeats(to, result);
	json_put_fits(to, result);
}

const struct report_ops run_report = { .print_text = print_run, .put_json = put_run };
