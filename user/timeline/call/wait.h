/* SPDX-License-Identifier: GPL-2.0-only */
/* What a call slept for, when it was not for a request of its own. Only --calls tells. */
#ifndef DPERF_TIMELINE_CALL_WAIT_H
#define DPERF_TIMELINE_CALL_WAIT_H

#include "timeline/state.h"

struct sleep {
	u64 start, end;
	enum wait reason;
};

/* @request has just been completed, and may be why somebody is woken next. */
void wait_note_end(struct timeline *tl, const struct request *request);
/* Its stages are known now. */
void wait_note_record(struct timeline *tl, const struct request *request);
/* Gives @call, which has its stages, its waits and the journal's requests within them. */
void waits_total(const struct timeline *tl, struct call *call, const struct sleep *sleeps,
		 size_t count);

#endif /* DPERF_TIMELINE_CALL_WAIT_H */
