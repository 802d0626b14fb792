/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a call in which a request that it waited for was held. */
#ifndef DPERF_TIMELINE_CALL_HELD_H
#define DPERF_TIMELINE_CALL_HELD_H

#include "timeline/call/call.h"

/* One hold of one request. */
struct held_wait {
	u64 start, end;
	enum dperf_hold by;
	enum stage stage;
	u8 disk;
	/* held_note() fills in the rest. */
	bool is_read;
	u64 call;		/* that submitted it, or 0 */
	u64 request_end, noted;
	u64 file_key, cgroup_key;
};

void held_note(struct timeline *tl, const struct request *request, const struct callers *callers,
	       const struct held_wait *hold);
/* Gives @call, which has its segments and its waits, its holds. */
void held_total(struct timeline *tl, struct call *call, const struct sleep *sleeps, size_t count);
void held_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_CALL_HELD_H */
