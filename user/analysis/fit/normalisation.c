// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/fit/normalisation.h"
#include "analysis/units.h"
#include "system/error.h"

/* Over a narrower range of CPU speeds, noise decides the slope. */
#define MIN_SPEED_RATIO 1.2

static bool same_workload(const struct run_setup *a, const struct run_setup *b)
{
	if (a->io != b->io || a->read_only != b->read_only || a->keep_cache != b->keep_cache ||
	    a->records.count != b->records.count)
		return false;
	for (size_t i = 0; i < a->records.count; i++)
		if (a->records.at[i].bytes != b->records.at[i].bytes ||
		    a->records.at[i].count != b->records.at[i].count)
			return false;
	return true;
}

static bool same_system(const struct environment *a, const struct environment *b)
{
	return !strcmp(a->kernel, b->kernel) && !strcmp(a->file_system, b->file_system) &&
	       !strcmp(a->disks.at[0].driver, b->disks.at[0].driver) &&
	       !strcmp(a->disks.at[0].model, b->disks.at[0].model);
}

int normalisation_add_result(struct normalisation *n, const struct result *result, const char *path)
{
	const struct setup *setup = result->setup;
	struct speed_sample *sample;
	int err = 0;

	if (setup->command != COMMAND_RUN)
		return error_usage("it comes from %s, and fit takes captures of run",
				   command_names[setup->command]);
	if (!n->first) {
		n->first = malloc(sizeof(*setup));
		if (!n->first)
			return error_nomem();
		*n->first = *setup;
	}
	if (!same_workload(&n->first->run, &setup->run))
		return error_usage("its records or I/O mode are not those of %s, and only the CPU's speed may differ",
				   n->captures.at[0].path);
	if (!result->run.repeats || isnan(result->run.cpu_test_ns))
		return error_set(-ENODATA, "it holds no whole repeat with a CPU test");
	sample = array_add(&n->captures);
	if (!sample)
		return -ENOMEM;
	*sample = (struct speed_sample) {
		.path = path,
		.cpu_test_ns = result->run.cpu_test_ns,
		.elapsed_ns = result->time.elapsed_ns,
		.raw_disk_ns = result->run.from_slope ? NAN : result->time.raw_disk_ns,
	};
	regression_add(&n->regression, sample->cpu_test_ns, sample->elapsed_ns, 1);
	array_for_each(warning, &result->notes.warnings)
		err = err ?: outcome_warn(&n->notes, warning->code, "%s: %s", path,
					  warning->message);
	if (err || same_system(&n->first->environment, &setup->environment))
		return err;
	return outcome_warn(&n->notes, "different_systems",
			    "%s: its kernel, file system or disk is not that of %s, which bends the line. Vary only the CPU's speed.",
			    path, n->captures.at[0].path);
}

static int captures_finish(struct normalisation *n)
{
	double slowest = 0, fastest = INFINITY, sum = 0, measured = 0;

	array_for_each(sample, &n->captures) {
		slowest = fmax(slowest, sample->cpu_test_ns);
		fastest = fmin(fastest, sample->cpu_test_ns);
		if (!isnan(sample->raw_disk_ns)) {
			sum += sample->raw_disk_ns;
			measured++;
		}
	}
	n->raw_disk_ns = quotient(sum, measured);
	n->intercept_ratio = quotient(n->line.intercept, n->raw_disk_ns);
	n->x_name = strdup("cpu_test_ns");
	n->y_name = strdup("elapsed_ns");
	if (!n->x_name || !n->y_name)
		return error_nomem();
	if (slowest >= MIN_SPEED_RATIO * fastest)
		return 0;
	return outcome_warn(&n->notes, "narrow_speeds",
			    "the CPU test took only from %s to %s, so the line is mostly noise. Capture at CPU speeds that lie further apart.",
			    units_time(fastest).text, units_time(slowest).text);
}

int normalisation_finish(struct normalisation *n)
{
	int err;

	n->line = regression_line(&n->regression);
	err = n->captures.count ? captures_finish(n) : 0;
	if (err)
		return err;
	if (n->regression.count < 2)
		return error_set(-ENODATA, "a line takes at least two samples, and there %s",
				 n->regression.count ? "is one" : "are none");
	if (n->regression.xx == 0)
		return error_set(-ENODATA, "%s is the same in every sample, so no line can be fitted",
				 n->x_name);
	if (!isfinite(n->regression.xx + n->regression.yy + n->line.slope + n->line.intercept))
		return error_set(-ERANGE, "the numbers are too large to fit a line to");
	return 0;
}

void normalisation_free(struct normalisation *n)
{
	free(n->x_name);
	free(n->y_name);
	free(n->first);
	array_free(&n->captures);
	outcome_free(&n->notes);
}
