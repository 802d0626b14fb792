/* SPDX-License-Identifier: GPL-2.0-only */
/* A tally for each process, in bounded memory. All zeroes is an empty table. */
#ifndef DPERF_ANALYSIS_PROCESSES_H
#define DPERF_ANALYSIS_PROCESSES_H

#include "analysis/result.h"

#define PROCESSES_MAX 128

struct process_row {
	struct origin origin;
	u64 standing;
	struct tally *tally;
};

struct process_table {
	size_t count, last;
	struct process_row rows[PROCESSES_MAX];
	struct tally others;
};

/* The tally for one more request from @origin, or NULL with the error set. */
struct tally *processes_get(struct process_table *table, const struct origin *origin);
int processes_finish(const struct process_table *table, struct result *result);
void processes_free(struct process_table *table);

#endif /* DPERF_ANALYSIS_PROCESSES_H */
