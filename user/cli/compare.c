// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/compare/gate.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "report/comparison.h"
#include "report/functions.h"
#include "report/html.h"
#include "report/json.h"
#include "report/summary.h"
#include "system/error.h"
#include "system/text.h"

#define MAX_PERCENT 1000000

enum style { STYLE_TEXT, STYLE_JSON, STYLE_HTML, STYLE_BRIEF, STYLE_FOLDED };

static const struct usage usage = {
	.command = "compare",
	.operands = "FILE FILE...",
	.about = "Shows captures of one kind side by side, as ratios to the first with 95% intervals, and lists whatever else differs between them. The intervals come from repeats, of which each capture needs at least three, or with --pool from the spread between captures.",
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

/* A pooled side's charts are of its first capture. */
static int print_html(const struct comparison *comparison, struct capture *const *captures)
{
	struct heatmaps *heatmaps[COMPARE_MAX_SIDES] = {};
	int err = 0;

	array_for_each(compared, &comparison->captures) {
		struct capture *capture = captures[compared->number];
		struct heatmaps **maps = &heatmaps[compared->side];
		struct selection all;

		if (!err && !*maps)
			err = selection_make(&all, &(struct filter){}, &capture->meta) ?:
			      heatmaps_make(maps, capture, &all);
	}
	err = err ?: html_print_comparison(stdout, comparison, heatmaps);
	for_each_side(i, comparison)
		free(heatmaps[i]);
	return err;
}

static int print(const struct comparison *comparison, struct capture *const *captures,
		 enum style style, bool verbose)
{
	warnings_print(stderr, &comparison->notes);
	switch (style) {
	case STYLE_JSON:
		return json_print(stdout, comparison_to_json(comparison));
	case STYLE_HTML:
		return print_html(comparison, captures);
	case STYLE_BRIEF:
		return comparison_print_brief(stdout, comparison);
	case STYLE_FOLDED:
		if (!comparison->functions.measured)
			return error_usage("the folded format needs captures taken with --functions, by one method");
		function_changes_print_folded(stdout, &comparison->functions);
		return 0;
	default:
		return comparison_print(stdout, comparison, verbose);
	}
}

static int judge(struct gate *gate, const struct comparison *comparison)
{
	int err = gate_judge(gate, comparison);

	if (err || !gate->regressions.count)
		return err;
	fflush(stdout);
	array_for_each(found, &gate->regressions)
		text_line(stderr, PROGRAM ": regression: %s of %s is clearly more than %g%% above that of %s (%s%s%s)",
			  found->row->title, comparison->sides[found->side].name, found->percent,
			  comparison->sides[0].name, row_change(found->row, found->side).text,
			  found->row->point ? " at " : "",
			  found->row->point ? row_point_name(comparison, found->row).text : "");
	return EXIT_REGRESSION;
}

/* [METRIC=]PERCENT */
static int limit_parse(const struct flag *flag, const char *text)
{
	enum gate_metric metric = GATE_DRIVER;
	const struct flag choice = FLAG_CHOICE(flag->name, NULL, &metric, gate_metric_names, NULL);
	const char *equals = strchr(text, '=');
	struct gate *gate = flag->to;
	struct gate_limit *limit = &gate->bare;

	if (equals) {
		__autofree char *name = strndup(text, equals - text);
		int err = name ? flag_parse_choice(&choice, name) : error_nomem();

		if (err)
			return err;
		limit = &gate->limits[metric];
	}
	limit->given = true;
	return number_parse_real(equals ? equals + 1 : text, 0, MAX_PERCENT, &limit->percent);
}

static int compare_files(struct comparison *comparison, const struct operands *files,
			 enum style style, bool verbose, struct gate *gate)
{
	struct capture *captures[COMPARE_MAX_CAPTURES];
	size_t opened = 0;
	int err = 0;

	for (unsigned int i = 0; !err && i < files->count; i++) {
		err = capture_open(&captures[i], files->at[i]);
		if (!err)
			err = add(comparison, captures[opened++], files->at[i]);
	}
	err = err ?: comparison_finish(comparison) ?: print(comparison, captures, style, verbose) ?:
	      judge(gate, comparison);
	comparison_free(comparison);
	while (opened)
		capture_close(captures[--opened]);
	return err;
}

int compare_command(int argc, char **argv)
{
	static const char *const style_names[] = { "text", "json", "html", "brief", "folded" };
	__cleanup(gate_free) struct gate gate = {};
	struct comparison comparison = {};
	enum style style = STYLE_TEXT;
	bool verbose = false;
	const struct flag flags[] = {
		FLAG_CHOICE("format", "FORMAT", &style, style_names,
			    "text (default), json, html, folded, or brief: a few lines for a commit message"),
		FLAG_CONSTANT("json", &style, STYLE_JSON, "short for --format json"),
		FLAG_BOOL("verbose", &verbose, "give every ratio, also at each point of a sweep",
			  .letter = 'v'),
		FLAG_BOOL("pool", &comparison.pool,
			  "make one side of the captures that have the same label, with intervals from the spread between them"),
		FLAG_BOOL("cpu-only", &comparison.cpu_only,
			  "leave out what depends on the disk's speed, as for an emulated disk"),
		FLAG("fail-above", "[METRIC=]PERCENT", limit_parse, &gate,
		     "exit with 4 if driver, cpu (by default both), submit, irq, interrupts, per-page, submit-calls, register-reads or register-writes has clearly grown by more, at any point; may be repeated"),
		{}
	};
	struct operands files;

	return options_parse(&usage, flags, argc, argv, &files) ?:
	       compare_files(&comparison, &files, style, verbose, &gate);
}
