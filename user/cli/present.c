// SPDX-License-Identifier: GPL-2.0-only
#include "cli/present.h"
#include "report/functions.h"
#include "report/group.h"
#include "report/html.h"
#include "report/slowest.h"
#include "report/summary.h"
#include "system/error.h"
#include "system/text.h"

const char *const format_names[FORMAT_COUNT] = {
	[FORMAT_TEXT] = "text",
	[FORMAT_JSON] = "json",
	[FORMAT_CSV] = "csv",
	[FORMAT_HTML] = "html",
	[FORMAT_PERFETTO] = "perfetto",
	[FORMAT_BLKTRACE] = "blktrace",
	[FORMAT_FOLDED] = "folded",
};

const char *const text_or_json[] = { [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json" };

/* All that a format may want. What is gathered beside the result shares its replay. */
struct job {
	const struct capture *capture;
	const struct presentation *presentation;
	struct selection selection;
	struct result result;
	struct slowest slowest;
	struct heatmaps *heatmaps;
};

static int job_analyse(struct job *job)
{
	const struct presentation *presentation = job->presentation;
	bool is_page = presentation->format == FORMAT_HTML;
	size_t slowest = is_page ? HTML_SLOWEST : presentation->slowest;
	struct io_consumer *others = NULL;
	int err = selection_make(&job->selection, &presentation->filter, &job->capture->meta);

	if (!err && slowest) {
		others = slowest_begin(&job->slowest, &job->capture->meta.setup, &job->selection,
				       slowest);
		err = others ? 0 : -ENOMEM;
	}
	if (!err && is_page) {
		err = heatmaps_begin(&job->heatmaps, job->capture, &job->selection);
		others->next = err ? NULL : &job->heatmaps->consumer;
	}
	err = err ?: result_make_with(&job->result, job->capture, &presentation->filter, others,
				      timeline_replay);
	if (!err && is_page)
		heatmaps_finish(job->heatmaps);
	if (!err && slowest)
		err = slowest_finish(&job->slowest, job->capture, is_page, timeline_replay);
	return err;
}

static void job_free(struct job *job)
{
	result_free(&job->result);
	slowest_free(&job->slowest);
	free(job->heatmaps);
}

static int print_slowest(const struct job *job)
{
	const struct presentation *presentation = job->presentation;
	const struct result *result = &job->result;
	const struct setup *setup = result->setup;
	struct json_object *document;

	if (presentation->format == FORMAT_TEXT) {
		slowest_print_text(stdout, &job->slowest);
		return 0;
	}
	document = json_document(command_names[setup->command], setup->label, &result->notes);
	json_put_slowest(document, &job->slowest);
	return json_print(stdout, document);
}

static int print(const struct job *job)
{
	const struct presentation *presentation = job->presentation;
	const struct selection *selection = &job->selection;
	const struct capture *capture = job->capture;
	const struct result *result = &job->result;
	const struct report_ops *ops = report_ops_of(result->setup);

	if (presentation->slowest)
		return print_slowest(job);
	switch (presentation->format) {
	case FORMAT_JSON:
		return json_print(stdout, result_to_json(result));
	case FORMAT_CSV:
		if (result->groups.by.count) {
			group_list_print_csv(stdout, &result->groups, result->setup->label);
			return 0;
		}
		return ops->print_csv ? ops->print_csv(stdout, result) :
					export_csv(stdout, capture, selection);
	case FORMAT_HTML:
		return html_print_result(stdout, result, job->heatmaps, &job->slowest);
	case FORMAT_PERFETTO:
		return export_perfetto(stdout, capture, selection);
	case FORMAT_BLKTRACE:
		return export_blktrace(stdout, capture, selection);
	case FORMAT_FOLDED:
		functions_print_folded(stdout, &result->profile);
		return 0;
	default:
		return ops->print_text(stdout, result, presentation->verbose);
	}
}

int present_check(const struct presentation *presentation, const struct setup *setup)
{
	if (presentation->format == FORMAT_FOLDED && !setup->functions)
		return error_usage("the folded format needs a capture taken with --functions");
	if (presentation->slowest && presentation->format != FORMAT_TEXT &&
	    presentation->format != FORMAT_JSON)
		return error_usage("--slowest prints text or json, not %s",
				   format_names[presentation->format]);
	if (presentation->filter.by.count && presentation->slowest)
		return error_usage("--slowest has no table for --by; --where narrows it");
	if (presentation->filter.by.count && presentation->format >= FORMAT_PERFETTO)
		return error_usage("the %s format has no table for --by; --where narrows it",
				   format_names[presentation->format]);
	if (presentation->format == FORMAT_BLKTRACE && isatty(STDOUT_FILENO))
		return error_usage("the blktrace format is binary: send it to a file, or to 'blkparse -i -'");
	return 0;
}

int present_capture(const struct capture *capture, const struct presentation *presentation)
{
	__cleanup(job_free) struct job job = { capture, .presentation = presentation };
	int err = present_check(presentation, &capture->meta.setup) ?: job_analyse(&job);

	if (err)
		return err;
	warnings_print(stderr, &job.result.notes);
	err = print(&job);
	/* A reader that has gone away is no reason to lose the entry. */
	if ((err && !ferror(stdout)) || presentation->log_fd < 0)
		return err;
	fflush(stdout);
	if (log_append(presentation->log_fd, &job.result))
		return -EIO;
	if (!ferror(stdout))
		text_line(stderr, PROGRAM ": this run was added to the log %s",
			  presentation->log_path);
	return err;
}
