/* SPDX-License-Identifier: GPL-2.0-only */
/* Write-back of a compressed or encrypted copy is of the file that its work item was writing. */
#ifndef DPERF_TIMELINE_CALL_COPY_H
#define DPERF_TIMELINE_CALL_COPY_H

#include "timeline/task.h"

event_handler copy_on_writeback, copy_on_punt;
/* The key of the file that a bio has a copy of, or 0. The CPU's task submits the bio now. */
u64 copy_take_file(struct timeline *tl, const struct cpu *cpu, const struct dperf_ev_queue *queue);

#endif /* DPERF_TIMELINE_CALL_COPY_H */
