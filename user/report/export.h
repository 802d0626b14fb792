/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A capture's requests for other programs, as docs/reference/exports.md describes. Each
 * streams. Times count from the opening of the first window, as a filter's do.
 */
#ifndef DPERF_REPORT_EXPORT_H
#define DPERF_REPORT_EXPORT_H

#include <stdio.h>

#include "analysis/filter.h"
#include "system/error.h"
#include "timeline/timeline.h"

/* The columns of these stages stand together in both CSVs. Later stages come at the end. */
#define CSV_FIRST_STAGES (STAGE_PROBE + 1)

int export_csv(FILE *out, const struct capture *capture, const struct selection *selection);
int export_blktrace(FILE *out, const struct capture *capture, const struct selection *selection);
int export_perfetto(FILE *out, const struct capture *capture, const struct selection *selection);

/* An export has millions of numbers, and printf() is slow. Returns where the digits begin. */
static inline char *digits_before(char *end, u64 value, int least)
{
	do {
		*--end = '0' + value % 10;
		value /= 10;
	} while (--least > 0 || value);
	return end;
}

/* So that a closed pipe or a full disk ends the replay at once. */
static inline int export_check(FILE *out)
{
	return ferror(out) ? error_errno("cannot write the export") : 0;
}

#endif /* DPERF_REPORT_EXPORT_H */
