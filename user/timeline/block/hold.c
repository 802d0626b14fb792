// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/block/request.h"
#include "timeline/call/held.h"

/* The way through a plug and a scheduler takes less than this many probes' time, on any CPU. */
#define LEAST_PROBES	100
/* A stack makes no more bios at once than it has members. */
#define MAX_WAITING	DPERF_MAX_DISKS

u64 hold_least_ns(const struct setup *setup)
{
	if (!holds_are_measured(setup))
		return UINT64_MAX;
	return LEAST_PROBES * ((u64)setup->probe.costs[DPERF_EV_QUEUE].before_ns +
			       setup->probe.costs[DPERF_EV_QUEUE].after_ns);
}

static struct held_spans *spans_of(struct held_spans *spans, bool *is_held)
{
	if (!*is_held)
		*spans = (struct held_spans) {};
	*is_held = true;
	return spans;
}

void hold_end(const struct timeline *tl, struct bio *bio)
{
	struct held_span *span = &spans_of(&bio->spans, &bio->is_held)->before[bio->held_by];
	u64 ns = tl->now - bio->held_since;

	span->start = span->start ?: bio->held_since;
	span->ns += ns;
	if (hold_is_throttle(bio->held_by)) {
		if (!bio->lineage.throttle_ns)
			bio->lineage.throttled_at = bio->held_since;
		bio->lineage.throttle_ns += ns;
	}
	bio->held_since = 0;
}

/*
 * A task sleeps in submit_bio(). That holds every bio which it has queued and which has no
 * request yet: both halves of a split, and all that a stack has made of one bio.
 */
void hold_on_wait(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct task *task = table_get(&tl->tasks, event->body->pair.a);
	struct bio *bio = task ? bio_find(tl, task->last_bio) : NULL;

	if (!event->arg || event->arg >= DPERF_HOLD_COUNT)
		return;
	for (int i = 0; i < MAX_WAITING && bio; i++, bio = bio_find(tl, bio->previous)) {
		if (bio->getrq || bio->tid != task->process.tid ||
		    (bio->held_since && bio->held_by == event->arg))
			break;
		if (bio->held_since && hold_is_throttle(bio->held_by))
			continue;
		bio_end_hold(tl, bio);
		bio->held_since = tl->now;
		bio->held_by = event->arg;
	}
}

void hold_on_insert(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct bio *bio = bio_find(tl, event->body->pair.a);
	struct held_spans *spans = bio ? spans_of(&bio->spans, &bio->is_held) : NULL;

	if (!spans || event->arg >= DPERF_HOLD_COUNT)
		return;
	spans->listed.start = spans->listed.start ?: tl->now;
	spans->listed_by = spans->listed_by ?: event->arg;
}

void hold_split(struct bio *whole, struct bio *front, u32 key)
{
	front->tid = whole->tid;
	front->previous = whole->previous;
	whole->previous = key;
	front->is_held = whole->is_held;
	if (whole->is_held)
		front->spans = whole->spans;
}

void hold_take_bio(struct inflight_rq *rq, const struct bio *bio)
{
	struct held_spans *spans = spans_of(&rq->spans, &rq->is_held);
	const struct held_spans *own = &bio->spans;

	for_each_hold(by) {
		if (own->before[by].ns > spans->before[by].ns)
			spans->before[by] = own->before[by];
	}
	if (own->listed.start && (!spans->listed.start || own->listed.start < spans->listed.start)) {
		spans->listed = own->listed;
		spans->listed_by = own->listed_by;
	}
}

static struct held_span span_unless_brief(const struct timeline *tl, u64 start, u64 end)
{
	u64 ns = time_since(start, end);

	return (struct held_span) { start, ns > tl->block.least_hold_ns ? ns : 0 };
}

void hold_note_issue(struct timeline *tl, const struct cpu *cpu, struct inflight_rq *rq,
		     u64 throttled_at)
{
	u64 until = submitting(cpu) ? cpu->top->record.start : tl->now;
	struct held_spans *spans = spans_of(&rq->spans, &rq->is_held);
	/* Such a request waits for a flush, and is in no plug meanwhile. */
	bool flushes = rq->flush_disk != NO_DISK;
	u64 listed = spans->listed.start;
	u16 flags = rq->record.flags;

	spans->before[DPERF_HOLD_IO_MAX].start = throttled_at;
	if (listed) {
		rq->map.probes.ns[STAGE_QUEUE] += probe_between(cpu, DPERF_EV_INSERT, DPERF_EV_INSERT);
	} else if (flags & (DPERF_RQ_SCHEDULED | DPERF_RQ_DISPATCHED) && !flushes) {
		listed = rq->record.getrq;
		spans->listed_by = flags & DPERF_RQ_SCHEDULED ? DPERF_HOLD_SCHEDULER : DPERF_HOLD_TAG;
	}
	if (!flushes)
		spans->plug = span_unless_brief(tl, rq->record.getrq, listed ?: until);
	if (spans->listed_by)
		spans->listed = span_unless_brief(tl, listed, until);
}

/* A stage may have lost time to recovery or to the probes, so holds get only what is @left. */
static void add(struct timeline *tl, struct inflight_rq *rq, enum dperf_hold by, enum stage stage,
		struct held_span span, u64 *left)
{
	struct holds *holds = &tl->block.holds;

	span.ns = min(span.ns, left[stage]);
	if (!span.ns || !hold_is_measured(by, tl->setup))
		return;
	left[stage] -= span.ns;
	if (!rq->record.holds)
		*holds = (struct holds) { .cgroup = rq->record.origin.owner.cgroup };
	rq->record.holds = holds;
	holds->ns[by] += span.ns;
	holds->disk[by] = &tl->setup->environment.disks.at[rq->event_disk];
	if (rq->callers.submitted.count || tl->setup->calls)
		held_note(tl, &rq->record, &rq->callers, &(struct held_wait) {
			.start = span.start, .end = span.start + span.ns,
			.by = by, .stage = stage, .disk = rq->event_disk,
		});
}

void hold_finish(struct timeline *tl, struct inflight_rq *rq)
{
	const struct held_spans *spans = &rq->spans;
	u64 left[REQUEST_STAGE_COUNT];

	memcpy(left, rq->record.stage_ns, sizeof(left));
	for_each_hold(by) {
		if (spans->before[by].ns && by != DPERF_HOLD_IO_MAX)
			add(tl, rq, by, hold_is_throttle(by) ? STAGE_THROTTLE : STAGE_BLOCK,
			    spans->before[by], left);
	}
	/* All other throttling is io.max's, which may have held a bio on a stack above. */
	if (left[STAGE_THROTTLE])
		add(tl, rq, DPERF_HOLD_IO_MAX, STAGE_THROTTLE,
		    (struct held_span) { spans->before[DPERF_HOLD_IO_MAX].start, UINT64_MAX }, left);
	add(tl, rq, DPERF_HOLD_PLUG, STAGE_QUEUE, spans->plug, left);
	add(tl, rq, spans->listed_by, STAGE_QUEUE, spans->listed, left);
}
