/* SPDX-License-Identifier: GPL-2.0-only */
/* An activity's time by function, which its requests share as they do its cost. */
#ifndef DPERF_TIMELINE_FUNCTION_H
#define DPERF_TIMELINE_FUNCTION_H

#include "timeline/activity.h"

event_handler function_on_call;
void function_on_sample(struct timeline *tl, const struct event *event);

/* Without --functions, these do nothing. */
void functions_note_completion(struct timeline *tl, struct open_activity *act);
void functions_note_interrupt(struct timeline *tl, struct open_activity *act);
/* @ns of the activity were the way into that interrupt, and out of it. */
void functions_refund(struct timeline *tl, struct open_activity *act, u64 ns);
/* Adds @share of an activity that is over to @tree. @stage says what kind it is. */
void functions_charge(struct timeline *tl, struct open_activity *act, enum stage stage,
		      struct function_tree *tree, double share);
/* The same for time of which only the sum is known. */
void functions_charge_unseen(struct timeline *tl, enum stage in, struct function_tree *tree,
			     u64 ns);

#endif /* DPERF_TIMELINE_FUNCTION_H */
