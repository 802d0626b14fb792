// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call's record. Over its phases go the segments of the requests that it waited
 * for, ranked by their ends, so that the one that ends last owns the time.
 */
#include "timeline/call/held.h"
#include "timeline/call/owner.h"

/* From a request's end until the thread runs, unless it sleeps on for another's request. */
static void find_wake(struct segments *segments)
{
	bool waking = false;

	array_for_each(segment, segments) {
		if (segment->rank)
			waking = true;
		else if (segment->stage == STAGE_KERNEL || segment->stage == STAGE_INDIRECT)
			waking = false;
		else if (waking)
			segment->stage = STAGE_WAKE;
	}
}

static int compare_time(const void *key, const void *element)
{
	const struct segment *segment = element;
	u64 time = *(const u64 *)key;

	return time < segment->start ? -1 : time >= segment->end;
}

/* A request's segments come with their probe time, so marks are for the rest. */
static void place_probes(const struct open_call *call, struct segments *segments)
{
	struct segment *segment = NULL;

	array_for_each(each, &call->marks) {
		if (!segment || compare_time(&each->time, segment))
			segment = bsearch(&each->time, segments->at, segments->count,
					  sizeof(*segment), compare_time);
		if (segment && !segment->rank)
			segment->probe_ns += min(each->ns, segment->end - segment->start -
							   segment->probe_ns);
	}
}

static void cut_into_stages(struct timeline *tl, struct open_call *call)
{
	struct segments *segments = &tl->call.segments;
	struct call *record = &call->record;

	record->staged = !tl->err && ensure(tl, stage_map_compose(&call->map, record->start,
								  record->end, segments));
	if (!record->staged)
		return;
	if (tl->full)
		find_wake(segments);
	place_probes(call, segments);
	segments_join(segments, record->stage_ns);
	record->segments = segments->at;
	record->nr_segments = segments->count;
	if (tl->setup->calls)
		waits_total(tl, record, call->sleeps.at, call->sleeps.count);
	array_for_each(each, &call->in_disk.overlays)
		record->in_disk_ns += each->end - each->start - each->probe_ns;
	if (unlikely(tl->call.last_held >= record->start))
		held_total(tl, record, call->sleeps.at, call->sleeps.count);
	record->cpu_ns = tl->full ? time_since(call->own_probe_ns, record->cpu_ns) : 0;
}

void call_destroy(void *object)
{
	struct open_call *call = object;

	stage_map_free(&call->map);
	stage_map_free(&call->in_disk);
	array_free(&call->marks);
	array_free(&call->sleeps);
	free(call);
}

/* One that never ended has no record. */
void call_put(struct timeline *tl, struct open_call *call)
{
	if (--call->refs)
		return;
	if (call->record.end && (call->used_disk || !call->needs_disk)) {
		call->record.needed_disk = call->needs_disk;
		if (call->record.staged)
			cut_into_stages(tl, call);
		else
			call->record.cpu_ns = 0;
		owner_resolve(tl, &call->record.origin.owner);
		deliver(tl, call, &call->record);
	}
	pool_put(&tl->call.spare, call, call_destroy);
}

static void overlay(struct timeline *tl, const struct request *request, bool awaited_flush,
		    const struct call_wait *wait)
{
	struct open_call *call = wait->call;
	size_t count;

	for (const struct segment *segment = request_segments(request, &count); count--; segment++) {
		struct segment part = segment_cut(*segment, wait->since, UINT64_MAX);

		if (request->op == OP_FLUSH)
			part.rank = RANK_FLUSH;
		else if (segment->stage == STAGE_QUEUE && awaited_flush)
			part.rank = RANK_AWAITS_FLUSH;
		else
			part.rank = RANK_REQUEST + request->end;
		ensure(tl, stage_map_overlay(&call->map, part));
		if (part.stage == STAGE_DEVICE && tl->setup->calls)
			ensure(tl, stage_map_overlay(&call->in_disk, part));
	}
	if (!request->id)
		return;
	call->record.requests++;
	call->record.flushes += request->op == OP_FLUSH;
	call->record.own_journal_requests += request->origin.owner.data == DPERF_DATA_JOURNAL;
	call->record.requests_device_ns += request->stage_ns[STAGE_DEVICE];
	if (request->end >= call->last_end) {
		call->last_end = request->end;
		call->record.last_request = request->id;
		call->record.last_disk = request->disk;
	}
}

void calls_overlay(struct timeline *tl, struct callers *callers, const struct request *request)
{
	array_for_each(wait, &callers->waiting) {
		if (request)
			overlay(tl, request, callers->awaited_flush, wait);
		else
			wait->call->record.staged = false;
		call_put(tl, wait->call);
	}
	callers->waiting.count = 0;
}
