/* SPDX-License-Identifier: GPL-2.0-only */
/* The cost per transfer, as a fixed part and a part per page. */
#ifndef DPERF_ANALYSIS_FIT_COST_H
#define DPERF_ANALYSIS_FIT_COST_H

#include "analysis/fit/series.h"
#include "analysis/result.h"

/* What @count transfers of about one size came to in one repeat. */
struct observation {
	u32 repeat;
	u32 level;		/* equal for sizes that count as one, and in their order */
	double count, bytes, ns;
};

/*
 * Adds a fit, which starts as a copy of @heading, to @result. With fewer than
 * two sizes there is none. Each size weighs as its count over its cost squared.
 */
int cost_fit_add(struct result *result, const struct cost_fit *heading,
		 const struct observation *observations, size_t count);
/* The first fit of this cost, or NULL. */
const struct cost_fit *cost_fit_find(const struct result *result, enum cost cost);

struct fit_steps {
	char text[2048];
};

/* What stands in for a line that does not fit: "0.81 µs at 4 KiB, +4.92 µs to 8 KiB". */
struct fit_steps fit_steps(const struct cost_fit *fit);

#endif /* DPERF_ANALYSIS_FIT_COST_H */
