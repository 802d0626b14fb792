/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DPERF_REPORT_HOLDS_H
#define DPERF_REPORT_HOLDS_H

#include "analysis/result.h"
#include "report/json.h"

/* A line for each hold that has a noticeable share, unless the conclusion names it. */
void holds_print(FILE *out, const struct result *result, bool verbose);
/* @unit is "request" or "call". */
void json_put_holds(struct json_object *to, const struct hold_list *list, const char *unit);
/* Of one request or call. */
void json_put_io_holds(struct json_object *to, const struct io *io, const struct setup *setup);

#endif /* DPERF_REPORT_HOLDS_H */
