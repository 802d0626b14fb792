// SPDX-License-Identifier: GPL-2.0-only
#include "cli/present.h"
#include "report/export.h"
#include "report/html.h"
#include "report/json.h"
#include "report/slowest.h"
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

const char *const text_or_json[] = { [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json" };

/* All that a printer may want. */
struct job {
	const struct capture *capture;
	const struct result *result;
	const struct presentation *presentation;
	const struct selection *selection;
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

static int print_csv(const struct job *job)
{
	return export_csv(stdout, job->capture, job->selection);
}

static int print_perfetto(const struct job *job)
{
	return export_perfetto(stdout, job->capture, job->selection);
}

static int print_blktrace(const struct job *job)
{
	return export_blktrace(stdout, job->capture, job->selection);
}

static int print_html(const struct job *job)
{
	__cleanup(slowest_free) struct slowest slowest = {};
	__autofree struct heatmaps *heatmaps = NULL;

	return heatmaps_make(&heatmaps, job->capture, job->selection) ?:
	       slowest_find(&slowest, job->capture, job->selection, HTML_SLOWEST, true) ?:
	       html_print_result(stdout, job->result, heatmaps, &slowest);
}

static int print_slowest(const struct job *job)
{
	__cleanup(slowest_free) struct slowest slowest = {};
	const struct setup *setup = job->result->setup;
	struct json_object *document;
	int err = slowest_find(&slowest, job->capture, job->selection, job->presentation->slowest,
			       false);

	if (err)
		return err;
	if (job->presentation->format == FORMAT_TEXT) {
		slowest_print_text(stdout, &slowest);
		return 0;
	}
	document = json_document(command_names[setup->command], setup->label, &job->result->notes);
	json_put_slowest(document, &slowest);
	return json_print(stdout, document);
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
	{ FORMAT_CSV, RUN | TRACE, print_csv },
	{ FORMAT_HTML, RUN | SWEEP | TRACE, print_html },
	{ FORMAT_PERFETTO, RUN | SWEEP | TRACE, print_perfetto },
	{ FORMAT_BLKTRACE, RUN | SWEEP | TRACE, print_blktrace },
};

static const struct printer *printer_find(enum command command,
					  const struct presentation *presentation)
{
	for (size_t i = 0; i < ARRAY_SIZE(printers); i++)
		if (printers[i].format == presentation->format &&
		    printers[i].commands >> command & 1)
			return &printers[i];
	return NULL;
}

int present_check(enum command command, const struct presentation *presentation)
{
	if (!printer_find(command, presentation))
		return error_usage("the result of %s has no %s format", command_names[command],
				   format_names[presentation->format]);
	if (presentation->slowest && presentation->format != FORMAT_TEXT &&
	    presentation->format != FORMAT_JSON)
		return error_usage("--slowest prints text or json, not %s",
				   format_names[presentation->format]);
	if (presentation->format == FORMAT_BLKTRACE && isatty(STDOUT_FILENO))
		return error_usage("the blktrace format is binary: send it to a file, or to 'blkparse -i -'");
	return 0;
}

int present_capture(const struct capture *capture, const struct presentation *presentation)
{
	__cleanup(result_free) struct result result = {};
	struct selection selection;
	const struct job job = { capture, &result, presentation, &selection };
	enum command command = capture->meta.setup.command;
	int err = present_check(command, presentation) ?:
		  selection_make(&selection, &presentation->filter, &capture->meta) ?:
		  result_make(&result, capture, &presentation->filter);

	if (err)
		return err;
	warnings_print(stderr, &result.notes);
	err = presentation->slowest ? print_slowest(&job) :
				      printer_find(command, presentation)->print(&job);
	if (!err && command == COMMAND_RUN && presentation->log_fd >= 0)
		err = log_append(presentation->log_fd, &result);
	return err;
}
