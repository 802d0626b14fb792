/* SPDX-License-Identifier: GPL-2.0-only */
/* How often each interrupt handler of the disks ran, and for how long. */
#ifndef DPERF_ANALYSIS_HANDLERS_H
#define DPERF_ANALYSIS_HANDLERS_H

#include "analysis/group.h"

struct handler {
	double irq;
	char *name;			/* as in /proc/interrupts, or NULL */
	/* For each interrupt: the handler and the thread that it woke, and then each by itself. */
	struct summary duration, hard_duration, thread_duration;
	struct summary thread_delay;
	double requests_per_interrupt;
};

/* In the order of their lines. */
struct handlers {
	struct handler *at;
	size_t count, room;
};

/* @table starts as all zeroes. */
int handler_table_add(struct groups *table, const struct handler_call *call);
int handler_table_finish(struct groups *table, struct handlers *handlers);
void handler_table_free(struct groups *table);
void handlers_free(struct handlers *handlers);

#endif /* DPERF_ANALYSIS_HANDLERS_H */
