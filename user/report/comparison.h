/* SPDX-License-Identifier: GPL-2.0-only */
/* A comparison as text and as JSON. */
#ifndef DPERF_REPORT_COMPARISON_H
#define DPERF_REPORT_COMPARISON_H

#include <stdio.h>

#include "analysis/compare/compare.h"

struct json_object;

#define comparison_row_title(comparison, row) ((void)(comparison), (row)->title)

/* A side's value, with its unit. */
struct quantity comparison_value(const struct metric_row *row, size_t side);

int comparison_print(FILE *out, const struct comparison *comparison, bool verbose);
struct json_object *comparison_to_json(const struct comparison *comparison);
/* What the page draws. It returns the array "sides", to which the caller adds. */
struct json_object *comparison_put_page(struct json_object *to,
					const struct comparison *comparison);

#endif /* DPERF_REPORT_COMPARISON_H */
