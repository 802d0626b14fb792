// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/compare/gate.h"
#include "system/error.h"

#define FULL_DETAIL "driver CPU, which only captures with --detail full have"
#define COUNTED "register accesses, which only captures made with $DPERF_REGISTER_COUNTER have"

const char *const gate_metric_names[GATE_COUNT] = {
	"driver", "cpu", "submit", "irq", "interrupts", "per-page", "submit-calls",
	"register-reads", "register-writes",
};

static const struct {
	const char *needs;
	enum metric metric;
	enum stage stage;
} gated[GATE_COUNT] = {
	[GATE_DRIVER] = { FULL_DETAIL, METRIC_DRIVER_CPU },
	[GATE_CPU] = { "all CPU per transfer, which a trace measures only with --layers",
		       METRIC_CPU },
	[GATE_SUBMIT] = { FULL_DETAIL, METRIC_DRIVER_PART, STAGE_SUBMIT },
	[GATE_IRQ] = { FULL_DETAIL, METRIC_DRIVER_PART, STAGE_IRQ },
	[GATE_INTERRUPTS] = { "interrupts, which only captures with --detail full count",
			      METRIC_INTERRUPTS },
	[GATE_PER_PAGE] = { "a cost per page, which takes a run or a sweep of the same series with several sizes and --detail full",
			    METRIC_PER_PAGE },
	[GATE_SUBMIT_CALLS] = { "submit calls, which only captures with --detail full count",
				METRIC_SUBMIT_CALLS },
	[GATE_REGISTER_READS] = { COUNTED, METRIC_REGISTER_READS },
	[GATE_REGISTER_WRITES] = { COUNTED, METRIC_REGISTER_WRITES },
};

static int lacks(enum gate_metric metric)
{
	return error_set(-ENODATA, "--fail-above needs %s", gated[metric].needs);
}

/* The point that is furthest beyond the limit; or else their mean, if that is beyond it. */
static const struct metric_row *worst_row(const struct comparison *comparison,
					  const struct metric_row *whole, size_t side,
					  double percent)
{
	const struct metric_row *worst = NULL;

	for_each_point_row(row, comparison, whole)
		if (figure_exceeds(&row->figures[side], percent) &&
		    (!worst || row->figures[side].ratio > worst->figures[side].ratio))
			worst = row;
	return worst ?: figure_exceeds(&whole->figures[side], percent) ? whole : NULL;
}

/* A sweep has a cost per page for each series, and each must keep to the limit. */
static int limit_judge(struct gate *gate, const struct comparison *comparison,
		       enum gate_metric metric, double percent)
{
	bool found = false;
	int err = 0;

	array_for_each(row, &comparison->rows) {
		if (row->metric != gated[metric].metric || row->stage != gated[metric].stage)
			continue;
		found = true;
		for (size_t i = 1; i < comparison->count; i++) {
			const struct metric_row *worst = worst_row(comparison, row, i, percent);
			struct regressed *regressed;

			if (row->figures[i].verdict == VERDICT_NOT_MEASURED)
				err = lacks(metric);
			if (row->figures[i].verdict == VERDICT_TOO_FEW)
				err = error_set(-ENODATA,
						"--fail-above cannot judge %s: too few repeats",
						comparison->sides[i].name);
			if (!worst)
				continue;
			regressed = array_add(&gate->regressions);
			if (!regressed)
				return -ENOMEM;
			*regressed = (struct regressed){ worst, i, percent };
		}
	}
	return found ? err : lacks(metric);
}

int gate_judge(struct gate *gate, const struct comparison *comparison)
{
	int err = 0;

	for (enum gate_metric metric = 0; metric < GATE_COUNT && err != -ENOMEM; metric++) {
		const struct gate_limit *limit = &gate->limits[metric];

		if (!limit->given && (metric == GATE_DRIVER ||
				      (metric == GATE_CPU && (comparison->kind->own_workload ||
							      comparison_row(comparison, METRIC_CPU)))))
			limit = &gate->bare;
		if (limit->given) {
			int ret = limit_judge(gate, comparison, metric, limit->percent);

			err = ret ? ret : err;
		}
	}
	return gate->regressions.count && err != -ENOMEM ? 0 : err;
}

void gate_free(struct gate *gate)
{
	array_free(&gate->regressions);
}
