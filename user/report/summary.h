/* SPDX-License-Identifier: GPL-2.0-only */
/* Results as text. */
#ifndef DPERF_REPORT_SUMMARY_H
#define DPERF_REPORT_SUMMARY_H

#include <stdio.h>

#include "analysis/result.h"

int summary_print_run(FILE *out, const struct result *result, bool verbose);
int summary_print_trace(FILE *out, const struct result *result, bool verbose);
int summary_print_sweep(FILE *out, const struct result *result, bool verbose);
int sweep_csv_print(FILE *out, const struct result *result);
/* Appends a run's entry, in one write. */
int log_append(int fd, const struct result *result);
void warnings_print(FILE *out, const struct outcome *notes);

#endif /* DPERF_REPORT_SUMMARY_H */
