/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DPERF_REPORT_HOLDS_H
#define DPERF_REPORT_HOLDS_H

#include "analysis/holds.h"
#include "report/json.h"

/* A line for each hold that has a noticeable share. */
void holds_print(FILE *out, const struct hold_list *list, double elapsed_ns);
/* @unit is "request" or "call". */
void json_put_holds(struct json_object *to, const struct hold_list *list, const char *unit);
/* Of one request or call. */
void json_put_io_holds(struct json_object *to, const struct io *io, const struct setup *setup);

#endif /* DPERF_REPORT_HOLDS_H */
