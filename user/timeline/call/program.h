/* SPDX-License-Identifier: GPL-2.0-only */
/* Other programs' calls, as --calls records them, and on whose behalf a bio is submitted. */
#ifndef DPERF_TIMELINE_CALL_PROGRAM_H
#define DPERF_TIMELINE_CALL_PROGRAM_H

#include "timeline/call/call.h"

event_handler program_on_call_enter, program_on_announce, program_on_call_exit;
event_handler program_on_async_issue, program_on_async_end;
/* With --calls, fills in the owner of the bio that @cpu's events have just described. */
void program_own_bio(struct timeline *tl, const struct cpu *cpu, const struct dperf_ev_queue *queue,
		     u8 event_disk, struct origin *origin);

#endif /* DPERF_TIMELINE_CALL_PROGRAM_H */
