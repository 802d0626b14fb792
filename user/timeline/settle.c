// SPDX-License-Identifier: GPL-2.0-only
/* Makes a request's record, once it has ended and so has everything that served it. */
#include "timeline/state.h"

/*
 * The remainder is the disk's only if both of its ends were seen: the submit
 * routine's return, and the interrupt that finished the request.
 */
static void judge_remainder(struct flight *flight, struct segments *segments)
{
	if (flight->bounded && !flight->blind && !(flight->record.flags & DPERF_RQ_POLLED))
		return;
	array_for_each(segment, segments) {
		if (segment->stage == STAGE_DEVICE)
			segment->stage = STAGE_UNATTRIBUTED;
	}
	flight->probe_ns[STAGE_UNATTRIBUTED] += flight->probe_ns[STAGE_DEVICE];
}

/* A stage's probe time goes to its segments in turn. What does not fit was not in that stage. */
static void place_probes(struct flight *flight, struct segments *segments)
{
	array_for_each(segment, segments) {
		u64 *left = &flight->probe_ns[segment->stage];
		u64 placed = min(*left, segment->end - segment->start - segment->probe_ns);

		segment->probe_ns += placed;
		*left -= placed;
	}
}

static void pay_debts(struct disk_state *disk, struct request *record)
{
	driver_cost_add(&record->cost, &disk->owed);
	disk->owed = (struct driver_cost) {};
}

void flight_settle(struct timeline *tl, struct flight *flight)
{
	struct request *record = &flight->record;
	struct segments *segments = &tl->segments;

	if (!ensure(tl, canvas_compose(&flight->canvas, record->start, record->end, segments))) {
		calls_paint(tl, flight, NULL);
		return;
	}
	judge_remainder(flight, segments);
	place_probes(flight, segments);
	segments_total(segments, record->stage_ns);

	if (flight->counts) {
		pay_debts(&tl->disks[flight->source], record);
		record->segments = segments->at;
		record->nr_segments = segments->count;
		deliver(tl, request, record);
	}
	calls_paint(tl, flight, segments);
}
