// SPDX-License-Identifier: GPL-2.0-only
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/present.h"
#include "report/comparison.h"
#include "report/html.h"
#include "report/json.h"
#include "report/summary.h"
#include "system/error.h"
#include "system/text.h"

static const struct usage usage = {
	.command = "compare",
	.operands = "FILE FILE...",
	.about = "Shows captures of one kind side by side, as ratios to the first with 95% intervals, and lists whatever else differs between them. The intervals come from repeats, of which each capture needs at least three.",
	.example = "compare before.dperf after.dperf --fail-above 3",
	.least = 2,
	.most = COMPARE_MAX_CAPTURES,
};

static int add(struct comparison *comparison, const struct capture *capture, const char *path)
{
	__cleanup(result_free) struct result result;
	int err = result_make(&result, capture, NULL);

	return err ? error_prefix(err, "%s", path) : comparison_add(comparison, &result, path);
}

static int print_html(const struct comparison *comparison, struct capture *const *captures)
{
	struct heatmaps *heatmaps[COMPARE_MAX_CAPTURES] = {};
	int err = 0;

	for (size_t i = 0; !err && i < comparison->count; i++) {
		struct selection all;

		err = selection_make(&all, &(struct filter){}, &captures[i]->meta) ?:
		      heatmaps_make(&heatmaps[i], captures[i], &all);
	}
	err = err ?: html_print_comparison(stdout, comparison, heatmaps);
	for (size_t i = 0; i < comparison->count; i++)
		free(heatmaps[i]);
	return err;
}

static int print(const struct comparison *comparison, struct capture *const *captures,
		 const struct presentation *presentation)
{
	warnings_print(stderr, &comparison->notes);
	if (presentation->format == FORMAT_HTML)
		return print_html(comparison, captures);
	if (presentation->format == FORMAT_JSON)
		return json_print(stdout, comparison_to_json(comparison));
	return comparison_print(stdout, comparison, presentation->verbose);
}

static int judge(const struct comparison *comparison, double percent)
{
	int side = isnan(percent) ? 0 : comparison_regression(comparison, percent);

	if (side <= 0)
		return side;
	fflush(stdout);
	text_line(stderr, PROGRAM ": regression: driver CPU per request of %s is clearly more than %g%% above that of %s",
		  comparison->sides[side].name, percent, comparison->sides[0].name);
	return EXIT_REGRESSION;
}

int compare_command(int argc, char **argv)
{
	const char *const formats[] = {
		[FORMAT_TEXT] = format_names[FORMAT_TEXT],
		[FORMAT_JSON] = format_names[FORMAT_JSON],
		[FORMAT_HTML] = format_names[FORMAT_HTML],
	};
	struct presentation presentation = PRESENTATION_DEFAULT;
	double fail_above = NAN;
	const struct flag flags[] = {
		FLAGS_FORMAT(&presentation.format, formats, "text (default), json or html"),
		FLAG_BOOL("verbose", &presentation.verbose,
			  "give every ratio, and each point of a sweep", .letter = 'v'),
		FLAG_REAL("fail-above", "PERCENT", &fail_above, 0, 1000000,
			  "exit with 4 if driver CPU per request has clearly grown by more"),
		{}
	};
	struct capture *captures[COMPARE_MAX_CAPTURES];
	__autofree struct comparison *comparison = calloc(1, sizeof(*comparison));
	struct operands files;
	size_t opened = 0;
	int err = comparison ? options_parse(&usage, flags, argc, argv, &files) : error_nomem();

	if (err)
		return err;
	for (unsigned int i = 0; !err && i < files.count; i++) {
		err = capture_open(&captures[i], files.at[i]);
		if (!err)
			err = add(comparison, captures[opened++], files.at[i]);
	}
	err = err ?: comparison_finish(comparison) ?: print(comparison, captures, &presentation) ?:
	      judge(comparison, fail_above);
	comparison_free(comparison);
	while (opened)
		capture_close(captures[--opened]);
	return err;
}
