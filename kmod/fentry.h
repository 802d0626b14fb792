/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A probe on the entry of one of the kernel's own functions, by ftrace. It costs
 * a fifth of a kprobe and, unlike one, also fires while another is being handled.
 */
#ifndef _DPERF_FENTRY_H
#define _DPERF_FENTRY_H

#include "compat.h"

struct dperf_fentry {
	const char *function;
	void (*probe)(void *first, unsigned long second);	/* gets two arguments */
	void *addresses[3];	/* instead of a name, which takes ftrace far longer to find */
#ifdef DPERF_CAN_REDIRECT
	struct ftrace_ops ops;
#endif
	bool attached;
};

/* Turns names into addresses for good, where it can. No function may be a module's. */
void dperf_fentries_locate(struct dperf_fentry *fentries, unsigned int count);
/* Returns whether all were attached. If not, none is. */
bool dperf_fentries_attach(struct dperf_fentry *fentries, unsigned int count);
void dperf_fentries_detach(struct dperf_fentry *fentries, unsigned int count);

#endif /* _DPERF_FENTRY_H */
