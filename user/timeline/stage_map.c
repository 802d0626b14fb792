// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/stage_map.h"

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
static bool insert_overlay(struct segments *overlays, const struct segment *new)
{
	size_t count = overlays->count, first = count;
	u64 done = new->start;

	while (first && overlays->at[first - 1].end > new->start)
		first--;
	if (!array_reserve(overlays, count + 2 * (count - first) + 3))
		return false;

	for (size_t i = first; i < count; i++) {
		const struct segment *old = &overlays->at[i];

		if (old->rank > new->rank || old->start >= new->end) {
			push_part(overlays, new, done, old->start);
			push_part(overlays, old, old->start, old->end);
			done = max(done, old->end);
			continue;
		}
		push_part(overlays, old, old->start, new->start);
		if (old->end > new->end) {
			push_part(overlays, new, done, new->end);
			push_part(overlays, old, new->end, old->end);
			done = new->end;
		}
	}
	push_part(overlays, new, done, new->end);

	memmove(&overlays->at[first], &overlays->at[count],
		(overlays->count - count) * sizeof(*new));
	overlays->count -= count - first;
	return true;
}

bool stage_map_overlay(struct stage_map *map, const struct segment *new)
{
	struct segments *overlays = &map->overlays;

	if (new->start >= new->end)
		return true;
	if (overlays->count && overlays->at[overlays->count - 1].end > new->start)
		return insert_overlay(overlays, new);
	if (!array_reserve(overlays, overlays->count + 1))
		return false;
	overlays->at[overlays->count++] = *new;
	return true;
}

bool stage_map_compose(const struct stage_map *map, u64 start, u64 end, struct segments *out)
{
	const struct phase *phases = map->phases.at;
	const struct segments *overlays = &map->overlays;
	size_t phase = 0, next = 0;

	out->count = 0;
	if (!map->phases.count ||
	    !array_reserve(out, map->phases.count + 2 * overlays->count))
		return false;

	for (u64 at = start; at < end; at = out->at[out->count++].end) {
		u64 until = end;

		while (next < overlays->count && overlays->at[next].end <= at)
			next++;
		if (next < overlays->count && overlays->at[next].start <= at) {
			out->at[out->count] = segment_cut(&overlays->at[next], at, end);
			continue;
		}
		while (phase + 1 < map->phases.count && phases[phase + 1].start <= at)
			phase++;
		if (phase + 1 < map->phases.count)
			until = min(until, phases[phase + 1].start);
		if (next < overlays->count)
			until = min(until, overlays->at[next].start);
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

void stage_map_free(struct stage_map *map)
{
	array_free(&map->phases);
	array_free(&map->overlays);
}
