/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A submit routine, work item or thread that starts the disk, waits for it, and
 * then finishes the request itself. If it loses its CPU on the way to sleep, the
 * disk may be done before it is back. Then it never sleeps, and nothing wakes it.
 */
#ifndef DPERF_TIMELINE_WAITER_H
#define DPERF_TIMELINE_WAITER_H

#include "timeline/deferral.h"

/* @cause has led to nothing. It goes to such a waiter, or else to the oldest request. */
void waiter_offer_cause(struct timeline *tl, struct cause *cause, bool late);
/* @act finishes @rq, whose signal is known. */
void waiter_note_finish(struct timeline *tl, struct open_activity *act, struct inflight_rq *rq);
/* The run @act is over, and no request has taken @cause: it was a step in a transfer, if anything. */
void waiter_note_step(struct timeline *tl, struct open_activity *act, const struct cause *cause);

#endif /* DPERF_TIMELINE_WAITER_H */
