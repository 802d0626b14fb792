// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/compare/compare.h"
#include "analysis/fit/cost.h"
#include "system/error.h"

static const struct capture_kind kinds[ARRAY_SIZE(command_names)] = {
	[COMMAND_RUN] = { "repeats", "Capture it again with --repeat 10.", true, true },
	[COMMAND_SWEEP] = { "repeats", "Capture it again with --repeat 10.", true },
	[COMMAND_TRACE] = { "stretches of I/O", "Trace for longer." },
};

int comparison_add(struct comparison *comparison, struct result *result, const char *path)
{
	enum command command = result->setup->command;
	struct side *side = &comparison->sides[comparison->count];

	if (comparison->count == COMPARE_MAX_CAPTURES)
		return error_usage("at most %d captures can be compared", COMPARE_MAX_CAPTURES);
	if (comparison->count && command != comparison->command)
		return error_usage("%s comes from %s, but %s from %s: only captures of one kind can be compared",
				   comparison->sides[0].path, command_names[comparison->command],
				   path, command_names[command]);
	comparison->command = command;
	comparison->kind = &kinds[command];
	comparison->count++;
	side->path = path;
	side->result = *result;
	memset(result, 0, sizeof(*result));
	return 0;
}

/* The three ways to name a capture, from the best to the surest. */
static char *name_of(const struct side *side, int way)
{
	const char *label = side->result.setup->label, *file = basename(side->path);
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

static void side_finish(struct side *side)
{
	const struct result *result = &side->result;
	const struct request_counts *counts = &result->all.counts;
	double lost = NAN;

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
	for_each_side(i, comparison)
		array_for_each(repeat, &comparison->sides[i].result.repeats)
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

	array_for_each(point, &comparison->sides[0].result.sweep.points) {
		bool common = true;

		for (size_t i = 1; i < comparison->count; i++)
			common &= has_point(&comparison->sides[i].result, &point->point);
		if (!common)
			continue;
		if (!array_add(&comparison->points))
			return -ENOMEM;
		comparison->points.at[comparison->points.count - 1] = point->point;
	}
	for_each_side(i, comparison)
		most = max(most, comparison->sides[i].result.sweep.points.count);
	if (comparison->points.count == most)
		return 0;
	if (!comparison->points.count)
		return outcome_warn(&comparison->notes, "different_points",
				    "the sweeps have no point in common, so different work is compared. Give each the same flags.");
	return outcome_warn(&comparison->notes, "different_points",
			    "only the %zu of up to %zu points that all sweeps have are compared, but for the fitted costs. Give each the same flags.",
			    comparison->points.count, most);
}

const struct metric_row *comparison_row(const struct comparison *comparison, enum metric metric)
{
	array_for_each(row, &comparison->rows)
		if (row->metric == metric && !row->point)
			return row;
	return NULL;
}

/* The figure that the conclusion rests on: the first of these that every capture has. */
static const struct metric_row *leading_row(const struct comparison *comparison)
{
	static const enum metric choices[] = {
		METRIC_DRIVER_CPU, METRIC_REQUEST, METRIC_CALL, METRIC_THROUGHPUT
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

static int side_warn(struct comparison *comparison, size_t index)
{
	const struct side *side = &comparison->sides[index];
	const struct metric_row *row = comparison->leading;
	int err = 0;

	array_for_each(warning, &side->result.notes.warnings)
		err = err ?: outcome_warn(&comparison->notes, warning->code, "%s: %s", side->name,
					  warning->message);
	if (err || !row || row->figures[index].estimate.batches >= COMPARE_MIN_REPEATS)
		return err;
	return outcome_warn(&comparison->notes, "too_few_repeats",
			    "%s: too few %s to judge a difference by (%zu, and it takes %d). %s",
			    side->name, comparison->kind->repeats,
			    row->figures[index].estimate.batches, COMPARE_MIN_REPEATS,
			    comparison->kind->how_to_get_more);
}

int comparison_finish(struct comparison *comparison)
{
	bool pio = false, dma = false;
	int err;

	for_each_side(i, comparison) {
		struct side *side = &comparison->sides[i];

		side_finish(side);
		pio |= side->protocol == DPERF_PROTOCOL_PIO;
		dma |= side->protocol == DPERF_PROTOCOL_DMA || side->protocol == DPERF_PROTOCOL_NCQ;
	}
	comparison->pio_against_dma = pio && dma;
	while (comparison->cpu_source < CPU_ACCOUNTED &&
	       !has_cpu_source(comparison, comparison->cpu_source))
		comparison->cpu_source++;
	err = sides_name(comparison) ?: points_find(comparison) ?: metrics_add(comparison) ?:
	      differences_add(comparison);
	comparison->leading = leading_row(comparison);
	for (size_t i = 0; !err && i < comparison->count; i++)
		err = side_warn(comparison, i);
	return err ?: comparison_conclude(comparison);
}

int comparison_regression(const struct comparison *comparison, double percent)
{
	const struct metric_row *row = comparison_row(comparison, METRIC_DRIVER_CPU);

	for (size_t i = 1; row && i < comparison->count; i++)
		if (row->figures[i].ratio_low > 1 + percent / 100)
			return i;
	for (size_t i = 1; i < comparison->count; i++) {
		if (!row || row->figures[i].verdict == VERDICT_NOT_MEASURED)
			return error_set(-ENODATA, "--fail-above needs driver CPU, which only captures with --detail full have");
		if (row->figures[i].verdict == VERDICT_TOO_FEW)
			return error_set(-ENODATA, "--fail-above cannot judge %s: too few repeats",
					 comparison->sides[i].name);
	}
	return 0;
}

void comparison_free(struct comparison *comparison)
{
	for_each_side(i, comparison) {
		result_free(&comparison->sides[i].result);
		free(comparison->sides[i].name);
	}
	array_free(&comparison->points);
	array_free(&comparison->rows);
	array_free(&comparison->differences);
	free(comparison->conclusion);
	outcome_free(&comparison->notes);
}
