/* SPDX-License-Identifier: GPL-2.0-only */
/* The traced command's own time, and the calls in which it went. */
#ifndef DPERF_ANALYSIS_PROGRAM_H
#define DPERF_ANALYSIS_PROGRAM_H

#include <stdio.h>

#include "timeline/record.h"

struct result;

/* Summed over the threads. All zeroes is an account that is not known. */
struct program_account {
	u64 threads;
	u64 elapsed_ns, other_ns;	/* the second is all but running and the disk */
	u64 ns[PROGRAM_PART_COUNT];
	double shares[PROGRAM_PART_COUNT], other_share;
	char asleep_in[32];		/* the call with most of PROGRAM_ASLEEP, or empty */
	u64 asleep_in_ns;
};

extern const struct program_part_info {
	const char *key, *phrase;
} program_parts[PROGRAM_PART_COUNT];

void program_account_make(struct program_account *account, const struct program *program);
/* Puts the calls in order of their time, and says what this kernel could not show of them. */
int program_finish(struct result *result);
/* Adds the sentences about the program and its calls, if there are any. */
void program_conclude(FILE *out, const struct result *result);

#endif /* DPERF_ANALYSIS_PROGRAM_H */
