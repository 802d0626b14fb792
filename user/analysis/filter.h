/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a capture that a report is about. */
#ifndef DPERF_ANALYSIS_FILTER_H
#define DPERF_ANALYSIS_FILTER_H

#include "timeline/record.h"

/* As the user gave it. All zeroes lets everything through. */
struct filter {
	const char *disks[DPERF_MAX_DISKS];	/* a stack brings its members */
	unsigned int nr_disks;
	u32 ops;		/* bit n: enum op n */
	u32 pid;		/* of a process or of a thread */
	u64 from_ns, to_ns;	/* since the first window opened; a @to_ns of 0 is the end */
};

/* The same, resolved against one capture. */
struct selection {
	u64 disks;		/* bit n: disk n of the setup */
	u32 ops, pid;
	u64 from, to;		/* on the capture's clock */
	u64 epoch;		/* when the first window opened */
	size_t nr_windows;
	bool calls;		/* whether those of the tool's own workload can be in it */
};

bool filter_is_set(const struct filter *filter);
/* A disk that the capture does not have is a usage error. */
int selection_make(struct selection *selection, const struct filter *filter,
		   const struct meta *meta);

/* Each of these is false outside the windows. A record counts at its start. */
static inline bool selection_has(const struct selection *selection, u32 window, enum op op,
				 u64 start)
{
	return window < selection->nr_windows && op < OP_COUNT && (selection->ops >> op & 1) &&
	       start >= selection->from && start < selection->to;
}

static inline bool selection_has_disk(const struct selection *selection, unsigned int disk)
{
	return disk < DPERF_MAX_DISKS && (selection->disks >> disk & 1);
}

static inline bool selection_has_process(const struct selection *selection,
					 const struct process *process)
{
	return !selection->pid || selection->pid == process->pid || selection->pid == process->tid;
}

static inline bool selection_has_request(const struct selection *selection,
					 const struct request *request)
{
	return selection_has(selection, request->window, request->op, request->start) &&
	       selection_has_disk(selection, request->disk) &&
	       selection_has_process(selection, &request->origin.process);
}

static inline bool selection_has_bio(const struct selection *selection,
				     const struct stacked_bio *bio)
{
	return selection_has(selection, bio->window, bio->op, bio->start) &&
	       selection_has_disk(selection, bio->disk) &&
	       selection_has_process(selection, &bio->origin.process);
}

static inline bool selection_has_call(const struct selection *selection, const struct call *call)
{
	return selection_has(selection, call->window, call->op, call->start) &&
	       (selection->calls || (selection->pid && selection->pid == call->tid));
}

#endif /* DPERF_ANALYSIS_FILTER_H */
