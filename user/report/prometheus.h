/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DPERF_REPORT_PROMETHEUS_H
#define DPERF_REPORT_PROMETHEUS_H

#include <stdio.h>

#include "analysis/watch.h"

/* The totals as of the last interval. docs/reference/metrics.md lists the metrics. */
void prometheus_print(FILE *out, const struct monitor *monitor);

#endif /* DPERF_REPORT_PROMETHEUS_H */
