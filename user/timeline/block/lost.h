/* SPDX-License-Identifier: GPL-2.0-only */
/* The check of a capture against the kernel's own count of each disk's requests. */
#ifndef DPERF_TIMELINE_BLOCK_LOST_H
#define DPERF_TIMELINE_BLOCK_LOST_H

#include "timeline/block/inflight.h"

void lost_note_counter(struct timeline *tl, u8 index, u32 counter, u32 in_flight);
void lost_note_request(struct timeline *tl, const struct request *request);
/* Before the requests that are in flight are given up. */
void lost_note_pause(struct timeline *tl);
/* Brings the counts up to date. */
void lost_count(struct timeline *tl);

#endif /* DPERF_TIMELINE_BLOCK_LOST_H */
