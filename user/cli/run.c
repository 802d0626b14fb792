// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "cli/commands.h"
#include "cli/measurement.h"
#include "system/error.h"
#include "system/text.h"
#include "workload/baseline.h"
#include "workload/records.h"

#define DEFAULT_LOG	"dperf.log"
#define MAX_SCALE	1000000
#define MAX_SLOPE	1000000000

struct run_options {
	const char *records, *system, *tester, *remarks;
	double scale;
	u64 repeats;
	bool io_given, log_given, no_log;
};

static const struct usage usage = {
	.command = "run",
	.operands = "[TARGET]",
	.about = "Five threads each write a file of records and read it back, and the report says how much of the time was the driver and how much the disk. TARGET is a folder (default .), a block device or a file.",
	.example = "run --io sync --repeat 5 -o data.dperf /mnt/data",
	.most = 1,
};

static int log_settle(struct measurement *m, const struct run_options *options, const char *target)
{
	int err;

	if (options->no_log && options->log_given)
		return error_usage("--log and --no-log contradict each other");
	if (options->no_log) {
		m->log_path = NULL;
		return 0;
	}
	if (m->output_path && paths_collide(m->log_path, m->output_path))
		return error_usage("the log and the capture cannot both be %s", m->log_path);
	err = output_check_usable(m->log_path, OUTPUT_LOG, (const char *[]){ target, NULL });
	/* A folder that may only be read does not stop a run for which no log was asked. */
	return !options->log_given && (err == -EACCES || err == -EROFS || err == -EPERM) ? 0 : err;
}

static int run_describe(struct run_setup *run, const struct run_options *options)
{
	int err = records_parse(run, options->records, options->scale);

	if (err)
		return error_prefix(err, "--records");
	if (run->keep_cache && run->io == IO_DIRECT)
		return error_usage("direct I/O has no cache to keep: --keep-cache needs --io buffered or --io sync");
	return text_keep(&run->system, options->system) ?:
	       text_keep(&run->tester, options->tester) ?:
	       text_keep(&run->remarks, options->remarks);
}

static int run_measure(struct measurement *m, const struct run_options *options, const char *path)
{
	struct run_setup *run = &m->setup.run;
	int err;

	err = run_describe(run, options) ?: log_settle(m, options, path) ?:
	      measurement_aim(m, path) ?: measurement_fit_io(m, &run->io, options->io_given);
	if (err)
		return err;
	run->read_only = !m->target.writable;
	err = records_check(run, &m->target);
	if (!err && run->read_only)
		err = outcome_warn(&m->outcome, "read_only",
				   "%s was only read, so there are no write times and no score. Give a folder, or --overwrite to write to it and destroy what it holds.",
				   path);
	if (err)
		return err;

	run->cpu_test_ns = baseline_cpu_test();
	return measurement_start(m) ?:
	       measurement_finish(m, records_run(run, &m->target, options->repeats, m->recorder));
}

int run_command(int argc, char **argv)
{
	__cleanup(measurement_free) struct measurement m = MEASUREMENT_OF(COMMAND_RUN);
	struct run_options options = { .records = RECORDS_1991, .scale = 1 };
	struct run_setup *run = &m.setup.run;
	const struct flag flags[] = {
		FLAG_CHOICE("io", "MODE", &run->io, io_mode_names,
			    "direct (default), sync (O_SYNC) or buffered",
			    .given = &options.io_given),
		FLAG_TEXT("records", "LIST", &options.records,
			  "a thread for each SIZExCOUNT; the default is " RECORDS_1991),
		FLAG_REAL("scale", "N", &options.scale, 0, MAX_SCALE,
			  "multiply each count by N, which may be a fraction"),
		FLAG_COUNT("repeat", "N", &options.repeats, 1, META_MAX_REPEATS,
			   "run N times, instead of until two seconds have passed"),
		FLAG_BOOL("keep-cache", &run->keep_cache, "let reads come from the page cache"),
		FLAG_REAL("slope", "S", &run->slope, 0, MAX_SLOPE,
			  "estimate raw-disk time from the slope that 'fit' gave"),
		FLAG_BUFFER(&run->buffer),
		FLAGS_OVERWRITE(&m),
		FLAG_TEXT("log", "FILE", &m.log_path, "append the entry here, not to " DEFAULT_LOG,
			  .given = &options.log_given),
		FLAG_BOOL("no-log", &options.no_log, "append no entry"),
		FLAG_TEXT("system", "TEXT", &options.system, "for the log: the test system"),
		FLAG_TEXT("tester", "TEXT", &options.tester, "for the log: who ran the test"),
		FLAG_TEXT("remarks", "TEXT", &options.remarks, "for the log: anything else"),
		FLAGS_MEASUREMENT(&m),
		{}
	};
	struct operands operands;
	int err;

	m.log_path = DEFAULT_LOG;
	run->slope = NAN;
	run->buffer = BUFFER_SCATTERED;
	err = options_parse(&usage, flags, argc, argv, &operands);
	if (err)
		return err;
	if (!options.scale)
		return error_usage("--scale must be more than 0");
	return run_measure(&m, &options, operands.count ? operands.at[0] : ".") ?:
	       measurement_present(&m);
}
