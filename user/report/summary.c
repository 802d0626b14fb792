// SPDX-License-Identifier: GPL-2.0-only
/* The text reports of run and trace. */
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
	struct table *table = table_new("lrrrrr");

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
	struct table *table = table_new("rrrRRrRR");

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
			fputc('\n', out);
			err = section_stages(out, title, &thread->phases[i].breakdown, false);
		}
	}
	return err;
}

static void print_lines(FILE *out, const struct result *result)
{
	if (!result->fits.count && !isnan(result->all.driver.cpu_ns))
		text_line(out, FACT "n/a: the requests were all of one size", "Esser's line");
	array_for_each(fit, &result->fits)
		text_paragraph(out, FACT_INDENT, FACT "%-5s %s µs %c %s µs per page%s",
			       fit == result->fits.at ? "Esser's line" : "",
			       op_names[fit->series.op],
			       section_interval(fit->fixed_ns, fit->fixed_ci95_ns).text,
			       fit->per_page_ns < 0 ? '-' : '+',
			       section_interval(fabs(fit->per_page_ns), fit->per_page_ci95_ns).text,
			       fit->linearity == LINEARITY_BENT ? " (not a line)" : "");
}

static void print_score(FILE *out, const struct result *result)
{
	const struct run_result *run = &result->run;

	if (run->no_score)
		text_paragraph(out, FACT_INDENT, FACT "n/a: %s; CPU performance %s", "1991 score",
			       run->no_score, units_number(run->cpu_performance).text);
	else
		text_paragraph(out, FACT_INDENT, FACT "%s with %s I/O; CPU performance %s (test %s)",
			       "1991 score", units_number(run->score).text,
			       io_mode_names[result->setup->run.io],
			       units_number(run->cpu_performance).text,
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

static int print_stages(FILE *out, const struct result *result, bool verbose)
{
	if (!result->all.call.total.count && !result->all.request.total.count)
		return 0;
	fputc('\n', out);
	return section_stages(out, "Time in", &result->all, verbose);
}

int summary_print_run(FILE *out, const struct result *result, bool verbose)
{
	bool across = !verbose && result->run.threads.count <= THREADS_ACROSS &&
		      (text_terminal()->columns ?: COLUMNS_ACROSS) >= COLUMNS_ACROSS;
	int err;

	print_run_heading(out, result);
	fputc('\n', out);
	err = (across ? print_threads_across(out, result) : print_threads_down(out, result)) ?:
	      print_stages(out, result, verbose) ?: section_disks(out, result);
	if (verbose)
		err = err ?: print_phases(out, result) ?: section_groups(out, result, verbose);
	fputc('\n', out);
	section_driver(out, result);
	print_lines(out, result);
	section_elapsed(out, result);
	print_score(out, result);
	if (verbose) {
		section_counts(out, result);
		section_interrupted(out, result, verbose);
	}
	fputc('\n', out);
	text_paragraph(out, 0, "%s", result->conclusion);
	return err;
}

static int print_each_disk(FILE *out, const struct result *result)
{
	int err = 0;

	array_for_each(disk, &result->disks) {
		if (err || result->disks.count < 2 || !disk->breakdown.request.staged)
			continue;
		fputc('\n', out);
		err = section_stages(out, disk->disk->name, &disk->breakdown, false);
	}
	return err;
}

int summary_print_trace(FILE *out, const struct result *result, bool verbose)
{
	char workload[256];
	int err;

	if (result->setup->traced_command)
		snprintf(workload, sizeof(workload), "trace of '%.200s'",
			 result->setup->traced_command);
	else
		strcpy(workload, "trace");
	section_heading(out, result, workload);
	err = print_stages(out, result, verbose) ?: section_disks(out, result) ?:
	      (verbose ? print_each_disk(out, result) : 0) ?: section_groups(out, result, verbose);
	fputc('\n', out);
	section_driver(out, result);
	section_elapsed(out, result);
	section_counts(out, result);
	section_interrupted(out, result, verbose);
	fputc('\n', out);
	text_paragraph(out, 0, "%s", result->conclusion);
	return err;
}
