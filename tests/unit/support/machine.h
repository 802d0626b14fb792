/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A model of a machine with one disk. It runs a random history, writes its events to a script, and
 * knows each request's true stages: for every nanosecond it looks at where the request really is.
 * It shares no code with the timeline.
 */
#ifndef DPERF_TESTS_MACHINE_H
#define DPERF_TESTS_MACHINE_H

#include "support/machine_cpu.h"

#define MODEL_REQUESTS	200
#define MODEL_RETURN_NS	100	/* from the doorbell to the return of whoever rang it */

/* Where requests end. */
enum ending {
	ENDS_IN_HANDLER,
	ENDS_IN_BLOCK_SOFTIRQ,	/* on the submitter's CPU, after an IPI if that is another */
	ENDS_IN_TASKLET,
	ENDS_IN_IRQ_POLL,	/* two in a pass */
	ENDS_IN_OWN_WORK,
	ENDS_IN_SHARED_WORK,
	ENDS_IN_THREAD,
	ENDS_IN_SUBMIT,		/* which sleeps until the handler wakes it */
	ENDS_IN_POLL,
	ENDINGS
};

struct machine_plan {
	enum ending ending;
	unsigned int cpus, readers;
	unsigned int batch;	/* a submit call takes up to this many requests */
	bool threaded;		/* the handler runs in a thread */
	bool worker_starts;	/* a work item starts the device */
	bool merges;		/* an interrupt signals all requests that are done by then */
	bool stranger;		/* another device interrupts, and schedules a tasklet */
	bool time_outs;		/* now and then an interrupt is lost, and the request tried again */
};

struct machine_truth {
	u64 stage_ns[MODEL_REQUESTS][REQUEST_STAGE_COUNT];	/* by the request's sector */
	u64 cpu_ns;
	unsigned int interrupts, time_outs;
};

/* Takes its random numbers from lrand48(). */
void machine_run(const struct machine_plan *plan, struct script *script,
		 struct machine_truth *truth);

#endif /* DPERF_TESTS_MACHINE_H */
