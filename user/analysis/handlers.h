/* SPDX-License-Identifier: GPL-2.0-only */
/* How often each interrupt handler of the disks ran, and for how long. */
#ifndef DPERF_ANALYSIS_HANDLERS_H
#define DPERF_ANALYSIS_HANDLERS_H

#include "analysis/breakdown.h"
#include "analysis/stats/map.h"

struct handler {
	double irq;
	char *name;			/* as in /proc/interrupts, or NULL */
	/* For each interrupt: its CPU time, and the parts in the handler and in its thread. */
	struct summary duration, hard, thread;
	/* For each run of the thread, which may serve several interrupts. */
	struct summary thread_duration, thread_delay;
	double requests_per_interrupt;
};

/* In the order of their lines. */
struct handlers {
	struct handler *at;
	size_t count, room;
};

/* All zeroes is an empty one. */
struct handler_table {
	MAP(struct handler_tally) all;
};

int handler_table_add(struct handler_table *table, const struct handler_call *call);
int handler_table_finish(struct handler_table *table, struct handlers *handlers);
void handler_table_free(struct handler_table *table);
void handlers_free(struct handlers *handlers);

#endif /* DPERF_ANALYSIS_HANDLERS_H */
