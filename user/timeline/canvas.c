// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/canvas.h"

struct segment segment_cut(const struct segment *segment, u64 start, u64 end)
{
	struct segment part = *segment;

	part.start = max(start, segment->start);
	part.end = max(part.start, min(end, segment->end));
	if (part.probe_ns && part.end - part.start != segment->end - segment->start)
		part.probe_ns = (__uint128_t)segment->probe_ns * (part.end - part.start) /
				(segment->end - segment->start);
	return part;
}

/* The caller has made room. */
static void push_part(struct segments *list, const struct segment *segment, u64 start, u64 end)
{
	if (max(start, segment->start) < min(end, segment->end))
		list->at[list->count++] = segment_cut(segment, start, end);
}

/* Builds the new tail behind the old one, then moves it down. */
static bool paint_over(struct segments *paint, const struct segment *span)
{
	size_t count = paint->count, first = count;
	u64 done = span->start;

	while (first && paint->at[first - 1].end > span->start)
		first--;
	if (!array_reserve(paint, count + 2 * (count - first) + 3))
		return false;

	for (size_t i = first; i < count; i++) {
		const struct segment *old = &paint->at[i];

		if (old->rank > span->rank || old->start >= span->end) {
			push_part(paint, span, done, old->start);
			push_part(paint, old, old->start, old->end);
			done = max(done, old->end);
			continue;
		}
		push_part(paint, old, old->start, span->start);
		if (old->end > span->end) {
			push_part(paint, span, done, span->end);
			push_part(paint, old, span->end, old->end);
			done = span->end;
		}
	}
	push_part(paint, span, done, span->end);

	memmove(&paint->at[first], &paint->at[count], (paint->count - count) * sizeof(*span));
	paint->count -= count - first;
	return true;
}

bool canvas_paint(struct canvas *canvas, const struct segment *span)
{
	struct segments *paint = &canvas->paint;

	if (span->start >= span->end)
		return true;
	if (paint->count && paint->at[paint->count - 1].end > span->start)
		return paint_over(paint, span);
	if (!array_reserve(paint, paint->count + 1))
		return false;
	paint->at[paint->count++] = *span;
	return true;
}

bool canvas_compose(const struct canvas *canvas, u64 start, u64 end, struct segments *out)
{
	const struct phase *phases = canvas->phases.at;
	const struct segments *paint = &canvas->paint;
	size_t phase = 0, span = 0;

	out->count = 0;
	if (!canvas->phases.count ||
	    !array_reserve(out, canvas->phases.count + 2 * paint->count))
		return false;

	for (u64 at = start; at < end; at = out->at[out->count++].end) {
		u64 until = end;

		while (span < paint->count && paint->at[span].end <= at)
			span++;
		if (span < paint->count && paint->at[span].start <= at) {
			out->at[out->count] = segment_cut(&paint->at[span], at, end);
			continue;
		}
		while (phase + 1 < canvas->phases.count && phases[phase + 1].start <= at)
			phase++;
		if (phase + 1 < canvas->phases.count)
			until = min(until, phases[phase + 1].start);
		if (span < paint->count)
			until = min(until, paint->at[span].start);
		out->at[out->count] = (struct segment) {
			.start = at,
			.end = until,
			.stage = phases[phase].stage,
		};
	}
	return true;
}

void segments_total(struct segments *segments, u64 *stage_ns)
{
	size_t kept = 0;

	array_for_each(segment, segments) {
		stage_ns[segment->stage] += segment->end - segment->start - segment->probe_ns;
		stage_ns[STAGE_PROBE] += segment->probe_ns;
		if (kept && segments->at[kept - 1].stage == segment->stage) {
			segments->at[kept - 1].end = segment->end;
			segments->at[kept - 1].probe_ns += segment->probe_ns;
		} else {
			segments->at[kept++] = *segment;
		}
	}
	segments->count = kept;
}

void canvas_free(struct canvas *canvas)
{
	array_free(&canvas->phases);
	array_free(&canvas->paint);
}
