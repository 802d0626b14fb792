/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts that the text reports share. */
#ifndef DPERF_REPORT_SECTION_H
#define DPERF_REPORT_SECTION_H

#include "analysis/result.h"
#include "report/table.h"

/* A line such as "Driver CPU    56 µs per request": its name's width, and the format for that. */
#define FACT_INDENT	18
#define FACT		"%-18s"

/* A smaller share of the time is shown only with --verbose. */
#define LEAST_SHOWN_SHARE 0.005

/* The label, the disks and the machine. @workload says what ran. */
void section_heading(FILE *out, const struct result *result, const char *workload);
/* A blank line, then calls beside requests. Negligible stages show only if @verbose. */
int section_stages(FILE *out, const char *title, const struct breakdown *breakdown,
		   bool verbose);
void section_driver(FILE *out, const struct result *result, bool verbose);
void section_elapsed(FILE *out, const struct result *result, bool verbose);
void section_counts(FILE *out, const struct result *result, bool verbose);
void section_interrupted(FILE *out, const struct result *result, bool verbose);
/* "50.1 ± 0.2", in µs */
struct quantity section_interval(double ns, double ci95_ns);

/* What stands out, if anything does. */
void section_findings(FILE *out, const struct result *result);
/* The findings, and the conclusion as a paragraph of its own. */
void section_closing(FILE *out, const struct result *result);

/* The table of --by, if there is one. */
int section_wanted(FILE *out, const struct result *result, bool verbose);
/* It is shown if it is @wanted, or goes with the table of --by. */
int section_handlers(FILE *out, const struct result *result, bool wanted, bool verbose);
int section_disks(FILE *out, const struct result *result);
/* By op, size class and process. */
int section_groups(FILE *out, const struct result *result, bool verbose);

#endif /* DPERF_REPORT_SECTION_H */
