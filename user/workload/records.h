/* SPDX-License-Identifier: GPL-2.0-only */
/* The record test: each thread writes a file of records of one size, then reads it back. */
#ifndef DPERF_WORKLOAD_RECORDS_H
#define DPERF_WORKLOAD_RECORDS_H

#include "capture/recorder.h"
#include "workload/target.h"

#define RECORDS_1991		"1x3000,10x2000,100x1000,1000x300,10000x100"
#define RECORDS_MAX_COUNT	1000000000ULL

/* Fills in records and standard from "SIZExCOUNT,...", with each count times @scale. */
int records_parse(struct run_setup *run, const char *text, double scale);

/* Refuses a test for which the target, or memory, is too small. */
int records_check(const struct run_setup *run, const struct target *target);
/* One window per repeat. With 0 @repeats, it does three, and more until two seconds have passed. */
int records_run(const struct run_setup *run, const struct target *target, unsigned int repeats,
		struct recorder *recorder);

#endif /* DPERF_WORKLOAD_RECORDS_H */
