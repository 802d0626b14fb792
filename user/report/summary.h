/* SPDX-License-Identifier: GPL-2.0-only */
/* What each command prints. */
#ifndef DPERF_REPORT_SUMMARY_H
#define DPERF_REPORT_SUMMARY_H

#include "report/export.h"
#include "report/json.h"

extern const struct report_ops {
	int (*print_text)(FILE *out, const struct result *result, bool verbose);
	/* The keys that only this command has. */
	void (*put_json)(struct json_object *to, const struct result *result);
	/* NULL if its CSV is the export of its requests. */
	int (*print_csv)(FILE *out, const struct result *result);
} run_report, sweep_report, trace_report;

/* For a capture that has a result. */
static inline const struct report_ops *report_ops_of(const struct setup *setup)
{
	static const struct report_ops *const reports[] = {
		[COMMAND_RUN] = &run_report,
		[COMMAND_SWEEP] = &sweep_report,
		[COMMAND_TRACE] = &trace_report,
	};

	return reports[setup->command];
}

int sweep_csv_print(FILE *out, const struct result *result);
/* Appends a run's entry, in one write. */
int log_append(int fd, const struct result *result);
void warnings_print(FILE *out, const struct outcome *notes);

#endif /* DPERF_REPORT_SUMMARY_H */
