/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that issue and complete requests, and what libata adds to them. */
#ifndef DPERF_TIMELINE_BLOCK_REQUEST_H
#define DPERF_TIMELINE_BLOCK_REQUEST_H

#include "timeline/cpu/deferral.h"

event_handler request_on_issue, request_on_old;
event_handler request_on_requeue, request_on_done, request_on_complete;
event_handler ata_on_mark, ata_on_copy_end, transfer_on_mark;
struct inflight_rq *request_find(const struct timeline *tl, u32 key);
/* Gives it an id, if it is on a chosen disk or partition. */
void request_count(struct timeline *tl, struct inflight_rq *rq);
void request_vacate(struct timeline *tl, struct inflight_rq *rq);
/* The innermost context on @cpu, if there is one, works for @rq. */
void request_serve(struct timeline *tl, struct cpu *cpu, struct inflight_rq *rq);

#endif /* DPERF_TIMELINE_BLOCK_REQUEST_H */
