/* SPDX-License-Identifier: GPL-2.0-only */
/* What the probes were seen to cost. */
#ifndef DPERF_REPORT_DISTURBANCE_H
#define DPERF_REPORT_DISTURBANCE_H

#include "report/json.h"

/* Goes below the line of driver CPU. */
void disturbance_print(FILE *out, const struct result *result, bool verbose);
void json_put_disturbance(struct json_object *to, const struct disturbance *disturbance);
/* [low, high], or null. */
void json_put_range(struct json_object *to, const char *key, double low, double high);

#endif /* DPERF_REPORT_DISTURBANCE_H */
