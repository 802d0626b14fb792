/* SPDX-License-Identifier: GPL-2.0-only */
/* A context's time by function, which its requests share as they do its cost. */
#ifndef DPERF_TIMELINE_CPU_FUNCTION_H
#define DPERF_TIMELINE_CPU_FUNCTION_H

#include "timeline/cpu/context.h"

event_handler function_on_call;
void function_on_sample(struct timeline *tl, const struct event *event);

/* The upper layers' callbacks begin or end in this CPU's innermost context. */
void functions_note_callback(struct timeline *tl, struct cpu *cpu, bool begins);
/* Adds @share of a context that is over to @tree. @stage says what kind it is. */
void functions_charge(struct timeline *tl, struct context *ctx, enum stage stage,
		      struct function_tree *tree, double share);
/* The same for time of which only the sum is known. */
void functions_charge_unseen(struct timeline *tl, enum stage in, struct function_tree *tree,
			     u64 ns);

#endif /* DPERF_TIMELINE_CPU_FUNCTION_H */
