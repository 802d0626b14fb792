// SPDX-License-Identifier: GPL-2.0-only
#include "cli/present.h"
#include "report/json.h"
#include "report/summary.h"
#include "system/error.h"

#define RUN	(1U << COMMAND_RUN)
#define SWEEP	(1U << COMMAND_SWEEP)
#define TRACE	(1U << COMMAND_TRACE)

const char *const format_names[FORMAT_COUNT] = {
	[FORMAT_TEXT] = "text",
	[FORMAT_JSON] = "json",
	[FORMAT_CSV] = "csv",
	[FORMAT_HTML] = "html",
	[FORMAT_PERFETTO] = "perfetto",
	[FORMAT_BLKTRACE] = "blktrace",
};

/* All that a printer may want. */
struct job {
	const struct capture *capture;
	const struct result *result;
	const struct presentation *presentation;
};

static int print_run(const struct job *job)
{
	return summary_print_run(stdout, job->result, job->presentation->verbose);
}

static int print_sweep(const struct job *job)
{
	return summary_print_sweep(stdout, job->result, job->presentation->verbose);
}

static int print_trace(const struct job *job)
{
	return summary_print_trace(stdout, job->result, job->presentation->verbose);
}

static int print_json(const struct job *job)
{
	return json_print(stdout, result_to_json(job->result));
}

static int print_sweep_csv(const struct job *job)
{
	return sweep_csv_print(stdout, job->result);
}

static const struct printer {
	enum format format;
	unsigned int commands;
	int (*print)(const struct job *job);
} printers[] = {
	{ FORMAT_TEXT, RUN, print_run },
	{ FORMAT_TEXT, SWEEP, print_sweep },
	{ FORMAT_TEXT, TRACE, print_trace },
	{ FORMAT_JSON, RUN | SWEEP | TRACE, print_json },
	{ FORMAT_CSV, SWEEP, print_sweep_csv },
};

static const struct printer *printer_find(enum command command,
					  const struct presentation *presentation)
{
	for (size_t i = 0; i < ARRAY_SIZE(printers); i++)
		if (printers[i].format == presentation->format && printers[i].commands >> command & 1)
			return &printers[i];
	return NULL;
}

int present_check(enum command command, const struct presentation *presentation)
{
	if (!printer_find(command, presentation))
		return error_usage("the result of %s has no %s format", command_names[command],
				   format_names[presentation->format]);
	return 0;
}

int present_capture(const struct capture *capture, const struct presentation *presentation)
{
	__cleanup(result_free) struct result result = {};
	const struct job job = { capture, &result, presentation };
	enum command command = capture->meta.setup.command;
	int err = present_check(command, presentation) ?:
		  result_make(&result, capture, &presentation->filter);

	if (err)
		return err;
	warnings_print(stderr, &result.notes);
	err = printer_find(command, presentation)->print(&job);
	if (!err && command == COMMAND_RUN && presentation->log_fd >= 0)
		err = log_append(presentation->log_fd, &result);
	return err;
}
