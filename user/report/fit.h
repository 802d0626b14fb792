/* SPDX-License-Identifier: GPL-2.0-only */
/* What fit found, as text and as JSON. */
#ifndef DPERF_REPORT_FIT_H
#define DPERF_REPORT_FIT_H

#include <stdio.h>

#include "analysis/fit/normalisation.h"

struct json_object;

int line_print(FILE *out, const struct normalisation *normalisation);
struct json_object *line_to_json(const struct normalisation *normalisation);

#endif /* DPERF_REPORT_FIT_H */
