/* SPDX-License-Identifier: GPL-2.0-only */
/* What calls needed besides time: requests, flushes and waits for others. */
#ifndef DPERF_ANALYSIS_CALLS_H
#define DPERF_ANALYSIS_CALLS_H

#include <stdio.h>

#include "timeline/record.h"

/* Of the calls that have stages. Nothing but counters, so that they can be added up as an array. */
struct call_counts {
	u64 asked_bytes;	/* also of those without stages */
	u64 calls, ns, cached;
	u64 requests, flushes, journal_requests;
	u64 device_ns;		/* in which any of those requests was in the disk */
	u64 requests_device_ns;	/* the same, summed over the requests */
	u64 wait_ns[WAIT_COUNT];
};

/* Per call, but for the first three. NAN without --calls. */
struct call_means {
	double count;		/* of those that the mean time of a call covers */
	double cached, asked_bytes;
	double requests, flushes, journal_requests;
	double device_share;
	double wait_ns[WAIT_COUNT];
	bool in_turn;		/* its requests hardly overlap */
};

extern const struct wait_kind {
	const char *key;
	const char *phrase;	/* completes "waiting for ..." */
} wait_kinds[WAIT_COUNT];

void call_counts_add(struct call_counts *counts, const struct call *call);
struct call_means call_means_make(const struct call_counts *counts, u64 calls, bool measured);
/* The wait that took longest. */
enum wait wait_longest(const double wait_ns[WAIT_COUNT]);
/* "An fsync takes 1.20 ms: five requests in turn, ..." */
void call_means_say(FILE *out, const char *name, double mean_ns, const struct call_means *means);

#endif /* DPERF_ANALYSIS_CALLS_H */
