// SPDX-License-Identifier: GPL-2.0-only
#include "cli/present.h"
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
};

const char *const text_or_json[] = { [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json" };

static int print_html(const struct capture *capture, const struct selection *selection,
		      const struct result *result)
{
	__cleanup(slowest_free) struct slowest slowest = {};
	__autofree struct heatmaps *heatmaps = NULL;

	return heatmaps_make(&heatmaps, capture, selection) ?:
	       slowest_find(&slowest, capture, selection, HTML_SLOWEST, true) ?:
	       html_print_result(stdout, result, heatmaps, &slowest);
}

static int print_slowest(const struct capture *capture, const struct selection *selection,
			 const struct result *result, const struct presentation *presentation)
{
	__cleanup(slowest_free) struct slowest slowest = {};
	const struct setup *setup = result->setup;
	struct json_object *document;
	int err = slowest_find(&slowest, capture, selection, presentation->slowest, false);

	if (err)
		return err;
	if (presentation->format == FORMAT_TEXT) {
		slowest_print_text(stdout, &slowest);
		return 0;
	}
	document = json_document(command_names[setup->command], setup->label, &result->notes);
	json_put_slowest(document, &slowest);
	return json_print(stdout, document);
}

static int print(const struct capture *capture, const struct selection *selection,
		 const struct result *result, const struct presentation *presentation)
{
	const struct report_ops *ops = report_ops_of(result->setup);

	if (presentation->slowest)
		return print_slowest(capture, selection, result, presentation);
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
		return print_html(capture, selection, result);
	case FORMAT_PERFETTO:
		return export_perfetto(stdout, capture, selection);
	case FORMAT_BLKTRACE:
		return export_blktrace(stdout, capture, selection);
	default:
		return ops->print_text(stdout, result, presentation->verbose);
	}
}

int present_check(const struct presentation *presentation)
{
	if (presentation->slowest && presentation->format != FORMAT_TEXT &&
	    presentation->format != FORMAT_JSON)
		return error_usage("--slowest prints text or json, not %s",
				   format_names[presentation->format]);
	if (presentation->filter.by.count && presentation->slowest)
		return error_usage("--slowest has no table for --by; --where narrows it");
	if (presentation->filter.by.count && (presentation->format == FORMAT_PERFETTO ||
					      presentation->format == FORMAT_BLKTRACE))
		return error_usage("the %s format has no table for --by; --where narrows it",
				   format_names[presentation->format]);
	if (presentation->format == FORMAT_BLKTRACE && isatty(STDOUT_FILENO))
		return error_usage("the blktrace format is binary: send it to a file, or to 'blkparse -i -'");
	return 0;
}

int present_capture(const struct capture *capture, const struct presentation *presentation)
{
	__cleanup(result_free) struct result result = {};
	struct selection selection;
	int err = present_check(presentation) ?:
		  selection_make(&selection, &presentation->filter, &capture->meta) ?:
		  result_make(&result, capture, &presentation->filter);

	if (err)
		return err;
	warnings_print(stderr, &result.notes);
	err = print(capture, &selection, &result, presentation);
	/* A reader that has gone away is no reason to lose the entry. */
	if ((err && !ferror(stdout)) || presentation->log_fd < 0)
		return err;
	fflush(stdout);
	if (log_append(presentation->log_fd, &result))
		return -EIO;
	if (!ferror(stdout))
		text_line(stderr, PROGRAM ": this run was added to the log %s",
			  presentation->log_path);
	return err;
}
