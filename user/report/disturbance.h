/* SPDX-License-Identifier: GPL-2.0-only */
/* What the probes were seen to cost. */
#ifndef DPERF_REPORT_DISTURBANCE_H
#define DPERF_REPORT_DISTURBANCE_H

#include "report/json.h"

/* Says nothing of a result that has a range, unless @verbose. */
void disturbance_print(FILE *out, const struct result *result, const char *title, bool verbose);
void json_put_disturbance(struct json_object *to, const struct disturbance *disturbance);
/* [low, high], or null. */
void json_put_range(struct json_object *to, const char *key, double low, double high);

#endif /* DPERF_REPORT_DISTURBANCE_H */
