/* SPDX-License-Identifier: GPL-2.0-only */
/* What --calls adds to a report. Without it, these print nothing. */
#ifndef DPERF_REPORT_CALLS_H
#define DPERF_REPORT_CALLS_H

#include "report/json.h"

int calls_print(FILE *out, const struct result *result, bool verbose);
/* The keys "program" and "files". */
void json_put_program(struct json_object *to, const struct result *result);
/* Into the "call" of a BREAKDOWN. */
void json_put_call_means(struct json_object *to, const struct call_means *means);

#endif /* DPERF_REPORT_CALLS_H */
