/* SPDX-License-Identifier: GPL-2.0-only */
/* The events that issue and complete requests, and what libata adds to them. */
#ifndef DPERF_TIMELINE_REQUEST_H
#define DPERF_TIMELINE_REQUEST_H

#include "timeline/context.h"

event_handler request_on_issue, request_on_requeue, request_on_done, request_on_complete;
event_handler ata_on_mark, ata_on_copy_end;
struct inflight_rq *request_find(const struct timeline *tl, u32 key);
void requests_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_REQUEST_H */
