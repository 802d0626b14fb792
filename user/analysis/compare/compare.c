// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/compare/compare.h"
#include "system/error.h"

static const struct capture_kind kinds[ARRAY_SIZE(command_names)] = {
	[COMMAND_RUN] = { "repeats", "Capture it again with --repeat 10.", true, true },
	[COMMAND_SWEEP] = { "repeats", "Capture it again with --repeat 10.", true },
	[COMMAND_TRACE] = { "stretches of I/O", "Trace for longer." },
};

/* The side that a capture joins. A new one has the index comparison->count. */
static size_t side_find(const struct comparison *comparison, const char *label)
{
	array_for_each(capture, &comparison->captures)
		if (comparison->pool && !strcmp(capture->result.setup->label, label))
			return capture->side;
	return comparison->count;
}

int comparison_add(struct comparison *comparison, struct result *result, const char *path)
{
	enum command command = result->setup->command;
	const char *label = result->setup->label ?: "";
	size_t side = side_find(comparison, label);
	struct compared_capture *capture;

	if (comparison->pool && !*label)
		return error_usage("--pool makes one side of the captures that have the same label, but %s has none. Capture it with --label",
				   path);
	if (side == COMPARE_MAX_SIDES || comparison->captures.count == COMPARE_MAX_CAPTURES)
		return error_usage("at most %d captures can be compared or, with --pool, %d that have %d labels",
				   COMPARE_MAX_SIDES, COMPARE_MAX_CAPTURES, COMPARE_MAX_SIDES);
	if (comparison->count && command != comparison->command)
		return error_usage("%s comes from %s, but %s from %s: only captures of one kind can be compared",
				   comparison->captures.at[0].path,
				   command_names[comparison->command], path, command_names[command]);
	capture = array_add(&comparison->captures);
	if (!capture)
		return -ENOMEM;
	*capture = (struct compared_capture){ path, side, comparison->captures.count - 1, *result };
	memset(result, 0, sizeof(*result));
	comparison->command = command;
	comparison->kind = &kinds[command];
	comparison->count = max(comparison->count, side + 1);
	return 0;
}

/* The three ways to name a capture, from the best to the surest. */
static char *name_of(const struct side *side, int way)
{
	const char *label = side->result->setup->label, *file = basename(side->path);
	const char *extension = strrchr(file, '.');

	if (way == 0 && label && *label)
		return strdup(label);
	if (way <= 1)
		return strndup(file, extension > file ? (size_t)(extension - file) : strlen(file));
	return strdup(side->path);
}

static int sides_name(struct comparison *comparison)
{
	bool clash = true;

	for (int way = 0; clash && way < 3; way++) {
		clash = false;
		for_each_side(i, comparison) {
			struct side *side = &comparison->sides[i];

			free(side->name);
			side->name = name_of(side, way);
			if (!side->name)
				return error_nomem();
			for (size_t j = 0; j < i; j++)
				clash |= !strcmp(side->name, comparison->sides[j].name);
		}
	}
	return 0;
}

static void side_describe(struct side *side, const struct compared_capture *first)
{
	const struct result *result = &first->result;
	const struct request_counts *counts = &result->all.counts;
	double lost = NAN;

	side->path = first->path;
	side->result = result;
	for (int i = 0; i < PROTOCOL_COUNT; i++)
		if (counts->protocols[i] > counts->protocols[side->protocol])
			side->protocol = i;
	array_for_each(victim, &result->all.interrupted.list) {
		if (victim->process.pid != result->setup->probe.pid) {
			side->bystander = victim;
			lost = victim->irq_ns;
			break;
		}
	}
	side->bystander_share = quotient(lost, result->measured_ns);
	side->bystander_ns_per_request = quotient(lost, counts->requests);
}

static bool has_cpu_source(const struct comparison *comparison, enum cpu_source source)
{
	array_for_each(capture, &comparison->captures)
		array_for_each(repeat, &capture->result.repeats)
			if (repeat->whole && isnan(repeat_cpu_ns(repeat, source)))
				return false;
	return true;
}

static bool has_point(const struct result *result, const struct sweep_point *wanted)
{
	array_for_each(point, &result->sweep.points)
		if (point_equal(&point->point, wanted))
			return true;
	return false;
}

static int points_find(struct comparison *comparison)
{
	size_t most = 0;

	array_for_each(point, &comparison->sides[0].result->sweep.points) {
		bool common = true;

		array_for_each(capture, &comparison->captures)
			common &= has_point(&capture->result, &point->point);
		if (!common)
			continue;
		if (!array_add(&comparison->points))
			return -ENOMEM;
		comparison->points.at[comparison->points.count - 1] = point->point;
		comparison->axes |= points_differ(comparison->points.at, &point->point);
	}
	array_for_each(capture, &comparison->captures)
		most = max(most, capture->result.sweep.points.count);
	if (comparison->points.count == most)
		return 0;
	if (!comparison->points.count)
		return outcome_warn(&comparison->notes, "different_points",
				    "the sweeps have no point in common, so different work is compared. Give each the same flags.");
	return outcome_warn(&comparison->notes, "different_points",
			    "only the %zu of up to %zu points that all sweeps have are compared, but for the fitted costs. Give each the same flags.",
			    comparison->points.count, most);
}

static void workload_describe(struct comparison *comparison)
{
	const struct setup *setup = comparison->sides[0].result->setup;
	const struct sweep_point *points = comparison->points.at;
	size_t size = sizeof(comparison->workload);

	if (comparison->points.count == 1)
		snprintf(comparison->workload, size, "%s, %s", series_name(points).text,
			 units_bytes(points->bytes).text);
	else if (comparison->points.count)
		snprintf(comparison->workload, size, "the mean of %zu points",
			 comparison->points.count);
	else if (setup->run.records.count)
		snprintf(comparison->workload, size, "%s I/O", io_mode_names[setup->run.io]);
	else
		snprintf(comparison->workload, size, "all requests");
}

const struct metric_row *comparison_row(const struct comparison *comparison, enum metric metric)
{
	array_for_each(row, &comparison->rows)
		if (row->metric == metric)
			return row;
	return NULL;
}

/* The figure that the conclusion rests on: the first of these that every capture has. */
static const struct metric_row *leading_row(const struct comparison *comparison)
{
	static const enum metric choices[] = {
		METRIC_DRIVER_CPU, METRIC_REQUEST, METRIC_CALL, METRIC_CPU
	};

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		const struct metric_row *row = comparison_row(comparison, choices[i]);
		bool all = row;

		for (size_t j = 0; all && j < comparison->count; j++)
			all = row->figures[j].verdict != VERDICT_NOT_MEASURED;
		if (all)
			return row;
	}
	return NULL;
}

static bool is_said(const struct outcome *notes, const char *code, const char *name)
{
	size_t len = strlen(name);

	array_for_each(warning, &notes->warnings)
		if (!strcmp(warning->code, code) && !strncmp(warning->message, name, len) &&
		    warning->message[len] == ':')
			return true;
	return false;
}

/* Pooled captures tend to have the same warnings, so a side gives each kind once. */
static int capture_warn(struct comparison *comparison, const struct compared_capture *capture)
{
	const char *name = comparison->sides[capture->side].name;
	int err = 0;

	array_for_each(warning, &capture->result.notes.warnings)
		if (!err && !(comparison->pool && is_said(&comparison->notes, warning->code, name)))
			err = outcome_warn(&comparison->notes, warning->code, "%s: %s", name,
					   warning->message);
	return err;
}

static int side_warn(struct comparison *comparison, size_t index)
{
	const struct figure *figure = comparison->leading ? &comparison->leading->figures[index] :
							    NULL;
	const struct side *side = &comparison->sides[index];
	int err = 0;

	array_for_each(capture, &comparison->captures)
		if (!err && capture->side == index)
			err = capture_warn(comparison, capture);
	for (unsigned int set = 0; set < PROBED_SETS; set++)
		array_for_each(capture, &comparison->explaining[set])
			if (!err && capture->side == index)
				err = capture_warn(comparison, capture);
	if (!err && comparison->pool && side->nr_captures == 1)
		err = outcome_warn(&comparison->notes, "not_pooled",
				   "%s: only one capture has this label, so its interval comes from its repeats. Take three or more, each in a boot of its own.",
				   side->name);
	if (err || !figure || figure->pooled || figure->estimate.batches >= COMPARE_MIN_REPEATS)
		return err;
	return outcome_warn(&comparison->notes, "too_few_repeats",
			    "%s: too few %s to judge a difference by (%zu, and it takes %d). %s",
			    side->name, comparison->kind->repeats, figure->estimate.batches,
			    COMPARE_MIN_REPEATS, comparison->kind->how_to_get_more);
}

static int functions_compare(struct comparison *comparison)
{
	const struct profile *profiles[2][COMPARE_MAX_CAPTURES];
	struct profile_pool sides[2] = { { profiles[0], 0 }, { profiles[1], 0 } };
	const struct compared_capture *traced = NULL, *undisturbed = NULL;
	const struct capture_list *captures = captures_with(comparison, PROBED_FOR_FUNCTIONS);
	bool layers = captures->at->result.setup->layers;
	const struct metric_row *total = comparison_row(comparison,
							layers ? METRIC_CPU : METRIC_DRIVER_CPU);
	enum function_method method = captures->at->result.profile.method;

	array_for_each(capture, captures) {
		const struct profile *profile = &capture->result.profile;

		*(profile->method == FUNCTIONS_TRACE ? &traced : &undisturbed) = capture;
		if (capture->side >= ARRAY_SIZE(sides))
			continue;
		profiles[capture->side][sides[capture->side].count++] = profile;
		if (profile->method != method || capture->result.setup->layers != layers)
			method = FUNCTIONS_NONE;
	}
	if (traced && undisturbed &&
	    outcome_warn(&comparison->notes, "disturbed",
			 "%s was taken with --functions=trace, which slows the whole kernel, and %s was not. Their times are not comparable. Take both in the same way.",
			 traced->path, undisturbed->path))
		return -ENOMEM;
	if (!method)
		return 0;
	return function_changes_make(&comparison->functions, sides,
				     total && row_extreme(comparison, total, 1, VERDICT_HIGHER));
}

int comparison_finish(struct comparison *comparison)
{
	bool pio = false, dma = false;
	int err;

	if (comparison->count < 2)
		return error_usage("all captures have the same label, so --pool leaves nothing to compare. Give each side a --label of its own");
	err = explaining_set_apart(comparison);
	if (err)
		return err;
	array_for_each(capture, &comparison->captures) {
		struct side *side = &comparison->sides[capture->side];

		if (!side->nr_captures++)
			side_describe(side, capture);
	}
	comparison->between_captures = true;
	for_each_side(i, comparison) {
		const struct side *side = &comparison->sides[i];

		pio |= side->protocol == DPERF_PROTOCOL_PIO;
		dma |= side->protocol == DPERF_PROTOCOL_DMA || side->protocol == DPERF_PROTOCOL_NCQ;
		comparison->between_captures &= side->nr_captures > 1;
	}
	comparison->pio_against_dma = pio && dma;
	while (comparison->cpu_source < CPU_ACCOUNTED &&
	       !has_cpu_source(comparison, comparison->cpu_source))
		comparison->cpu_source++;
	err = sides_name(comparison) ?: points_find(comparison) ?: metrics_add(comparison) ?:
	      differences_add(comparison) ?: functions_compare(comparison) ?:
	      registers_compare(comparison);
	layer_changes_say(comparison);
	workload_describe(comparison);
	comparison->leading = leading_row(comparison);
	for (size_t i = 0; !err && i < comparison->count; i++)
		err = side_warn(comparison, i);
	return err ?: verdicts_make(comparison) ?: comparison_conclude(comparison);
}

static void captures_free(struct capture_list *captures)
{
	array_for_each(capture, captures)
		result_free(&capture->result);
	array_free(captures);
}

void comparison_free(struct comparison *comparison)
{
	captures_free(&comparison->captures);
	for (unsigned int set = 0; set < PROBED_SETS; set++)
		captures_free(&comparison->explaining[set]);
	for_each_side(i, comparison) {
		free(comparison->sides[i].name);
		free(comparison->sides[i].verdict);
	}
	function_changes_free(&comparison->functions);
	array_free(&comparison->aspects);
	free(comparison->caveat);
	array_free(&comparison->points);
	array_free(&comparison->rows);
	array_free(&comparison->point_rows);
	array_free(&comparison->differences);
	free(comparison->conclusion);
	outcome_free(&comparison->notes);
}
