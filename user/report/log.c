// SPDX-License-Identifier: GPL-2.0-only
/* A run's entry in the log, with the fields of the 1991 one. */
#include "analysis/units.h"
#include "report/summary.h"
#include "system/error.h"
#include "system/text.h"

#define FIELD "%-18s"

static void put_field(FILE *out, const char *name, const char *text)
{
	text_line(out, FIELD "%s", name, text && *text ? text : "-");
}

static void put_machine(FILE *out, const struct setup *setup)
{
	const struct environment *environment = &setup->environment;

	text_line(out, FIELD "Linux %s %s", "Operating system:", environment->kernel,
		  environment->architecture);
	put_field(out, "Test system:", setup->run.system ?: environment->cpu);
	put_field(out, "Target:", setup->target);
	put_field(out, "File system:", environment->file_system);
	if (!environment->disks.count)
		put_field(out, "Drive:", "no local disk");
	for (unsigned int i = 0; i < environment->disks.count; i++) {
		const struct disk *disk = &environment->disks.at[i];

		put_field(out, "Drive:", disk->name);
		put_field(out, "Drive type:", disk->model);
		text_line(out, FIELD "%s%s%s", "Controller type:", *disk->driver ? disk->driver : "-",
			  *disk->transfer_mode ? ", " : "", disk->transfer_mode);
	}
}

static void put_table(FILE *out, const struct result *result, enum direction direction)
{
	text_line(out, "%-6s%12s%12s%12s", direction == DIRECTION_READ ? "Read" : "Write",
		  "record size", "records", "ms");
	array_for_each(thread, &result->run.threads)
		text_line(out, "%18s%12s%12s", units_count(thread->records.bytes).text,
			  units_count(thread->records.count).text,
			  units_number(thread->phases[direction].ns / NSEC_PER_MSEC).text);
}

static void put_entry(FILE *out, const struct result *result)
{
	const struct setup *setup = result->setup;
	const struct run_result *run = &result->run;

	text_line(out, "==== dperf %s ====", setup->version ?: "");
	put_field(out, "Date and time:", units_date(setup->started_at).text);
	put_machine(out, setup);
	put_field(out, "Tested by:", setup->run.tester);
	put_field(out, "Remarks:", setup->run.remarks);
	put_field(out, "Label:", setup->label);
	put_field(out, "I/O mode:", io_mode_names[setup->run.io]);
	put_field(out, "Repeats:", units_count(run->repeats).text);
	put_field(out, "CPU performance:", units_number(run->cpu_performance).text);
	put_table(out, result, DIRECTION_WRITE);
	put_table(out, result, DIRECTION_READ);
	put_field(out, "Total time:", units_time(result->time.elapsed_ns).text);
	put_field(out, "Raw-disk time:", units_time(result->time.raw_disk_ns).text);
	put_field(out, "Driver CPU:", units_time(result->time.driver_own_ns).text);
	put_field(out, "Per request:",
		  units_time_within(result->all.driver.own_ns, result->all.driver.own_range_ns).text);
	if (run->no_score)
		text_line(out, FIELD "n/a: %s", "Score:", run->no_score);
	else
		text_line(out, FIELD "%s (%s I/O%s)", "Score:", units_number(run->score).text,
			  io_mode_names[setup->run.io], run->from_slope ? ", by the slope" : "");
	array_for_each(warning, &result->notes.warnings)
		put_field(out, "Warning:", warning->message);
	fputc('\n', out);
}

int log_append(int fd, const struct result *result)
{
	__autofree char *entry = NULL;
	size_t len;
	FILE *out = open_memstream(&entry, &len);

	if (!out)
		return error_nomem();
	put_entry(out, result);
	if (fclose(out))
		return error_nomem();
	for (size_t done = 0; done < len;) {
		ssize_t written = write(fd, entry + done, len - done);

		if (written < 0 && errno != EINTR)
			return error_errno("cannot append to the log");
		done += max(written, 0);
	}
	return 0;
}
