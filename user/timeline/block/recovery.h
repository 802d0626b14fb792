/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Time-outs and resets. An attempt that timed out or was cancelled is recovery
 * from its issue until the next attempt, or the request's end.
 *
 * SCSI and NVMe announce their resets. For any other driver, one begins with the
 * first request that it takes back while its queue is stopped or a time-out is
 * being handled, and ends with the next issue.
 */
#ifndef DPERF_TIMELINE_BLOCK_RECOVERY_H
#define DPERF_TIMELINE_BLOCK_RECOVERY_H

#include "timeline/block/inflight.h"

event_handler recovery_on_timeout, recovery_on_reset;
/* The driver has requeued or failed @rq, other than by refusing it in the submit routine. */
void recovery_note_return(struct timeline *tl, struct inflight_rq *rq, bool quiesced, bool in_task);
/* @rq is about to be issued, or has ended. */
void recovery_end_attempt(struct timeline *tl, struct inflight_rq *rq, bool issued);
/* Nothing more will be heard of what is open: the capture ends, or has lost events. */
void recoveries_close(struct timeline *tl, bool ongoing);

static inline bool disk_is_recovering(const struct disk_state *disk)
{
	return disk->timeout.start || disk->reset.start;
}

#endif /* DPERF_TIMELINE_BLOCK_RECOVERY_H */
