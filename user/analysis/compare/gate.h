/* SPDX-License-Identifier: GPL-2.0-only */
/* --fail-above: by how much each of a few metrics may rise. */
#ifndef DPERF_ANALYSIS_COMPARE_GATE_H
#define DPERF_ANALYSIS_COMPARE_GATE_H

#include "analysis/compare/compare.h"

enum gate_metric {
	GATE_DRIVER,
	GATE_CPU,
	GATE_SUBMIT,
	GATE_IRQ,
	GATE_INTERRUPTS,
	GATE_PER_PAGE,
	GATE_SUBMIT_CALLS,
	GATE_REGISTER_READS,
	GATE_REGISTER_WRITES,
	GATE_COUNT
};

extern const char *const gate_metric_names[GATE_COUNT];

struct regressed {
	const struct metric_row *row;	/* of its worst point, if any is beyond the limit */
	size_t side;
	double percent;
};

/* All zeroes passes everything. */
struct gate {
	struct gate_limit {
		bool given;
		double percent;
	} limits[GATE_COUNT], bare;	/* the last stands in for driver's and cpu's */
	ARRAY(struct regressed) regressions;
};

/* Lists the regressions. With none, it is an error if some limit could not be judged. */
int gate_judge(struct gate *gate, const struct comparison *comparison);
void gate_free(struct gate *gate);

#endif /* DPERF_ANALYSIS_COMPARE_GATE_H */
