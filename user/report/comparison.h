/* SPDX-License-Identifier: GPL-2.0-only */
/* A comparison as text, as lines for a commit message, and as JSON. */
#ifndef DPERF_REPORT_COMPARISON_H
#define DPERF_REPORT_COMPARISON_H

#include <stdio.h>

#include "analysis/compare/compare.h"

struct json_object;

int comparison_print(FILE *out, const struct comparison *comparison, bool verbose);
int comparison_print_brief(FILE *out, const struct comparison *comparison);
struct json_object *comparison_to_json(const struct comparison *comparison);
/* What the page draws. It returns the array "sides", to which the caller adds. */
struct json_object *comparison_put_page(struct json_object *to,
					const struct comparison *comparison);

/* "What else differs", and what could not be compared. */
int comparison_print_differences(FILE *out, const struct comparison *comparison, bool verbose);

#endif /* DPERF_REPORT_COMPARISON_H */
