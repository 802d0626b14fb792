// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/stage_map.h"

/* The caller has made room. */
static void push_part(struct segments *list, const struct segment *segment, u64 start, u64 end)
{
	if (max(start, segment->start) < min(end, segment->end))
		list->at[list->count++] = segment_cut(*segment, start, end);
}

/* Builds the new tail behind the old one, then moves it down. */
bool stage_map_insert(struct stage_map *map, u64 start, u64 end, u64 probe_ns, u64 rank,
		      enum stage stage)
{
	const struct segment *new = &(struct segment) { start, end, probe_ns, rank, stage };
	struct segments *overlays = &map->overlays;
	size_t count = overlays->count, first = count;
	u64 done = new->start;

	while (first && overlays->at[first - 1].end > new->start)
		first--;
	if (!array_reserve(overlays, count + 2 * (count - first) + 4))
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
	map->overlaid_until = max(map->overlaid_until, end);
	return true;
}

struct walk {
	const struct phase *phase;
	const struct segment *overlay;
	u32 *probe_ns;		/* by stage, as far as it is yet to be placed */
};

static inline struct walk walk_begin(struct stage_map *map, struct stage_probes *probes)
{
	static const struct segment none = { UINT64_MAX, UINT64_MAX };

	*probes = map->probes;
	map->phases.at[map->phases.count].start = UINT64_MAX;
	if (map->overlays.count)
		map->overlays.at[map->overlays.count] = none;
	return (struct walk) {
		map->phases.at, map->overlays.count ? map->overlays.at : &none, probes->ns
	};
}

/* The segment that begins @at, and ends by @end. */
static __always_inline struct segment walk_next(struct walk *walk, u64 at, u64 end)
{
	struct segment next;

	while (walk->overlay->end <= at)
		walk->overlay++;
	if (walk->overlay->start > at) {
		while (walk->phase[1].start <= at)
			walk->phase++;
		next = (struct segment) {
			.start = at,
			.end = min(min(walk->phase[1].start, walk->overlay->start), end),
			.stage = walk->phase->stage,
		};
	} else if (walk->overlay->start == at && walk->overlay->end <= end) {
		next = *walk->overlay++;
	} else {
		next = segment_cut(*walk->overlay, at, end);
	}
	if (walk->probe_ns[next.stage]) {
		u64 placed = min_t(u64, walk->probe_ns[next.stage], next.end - at - next.probe_ns);

		next.probe_ns += placed;
		walk->probe_ns[next.stage] -= placed;
	}
	return next;
}

bool stage_map_compose(struct stage_map *map, u64 start, u64 end, struct segments *out)
{
	struct walk walk = walk_begin(map, &(struct stage_probes) {});

	out->count = 0;
	if (!array_reserve(out, map->phases.count + 2 * map->overlays.count))
		return false;
	for (u64 at = start; at < end; at = out->at[out->count++].end)
		out->at[out->count] = walk_next(&walk, at, end);
	return true;
}

void stage_map_total(struct stage_map *map, u64 start, u64 end, u64 *stage_ns, u64 *starts)
{
	struct walk walk = walk_begin(map, &(struct stage_probes) {});
	u64 probe_ns = 0;

	for (u64 at = start; at < end;) {
		struct segment next = walk_next(&walk, at, end);

		starts[next.stage] = stage_ns[next.stage] ? 0 : at;
		stage_ns[next.stage] += next.end - at - next.probe_ns;
		probe_ns += next.probe_ns;
		at = next.end;
	}
	stage_ns[STAGE_PROBE] += probe_ns;
}

void segments_join(struct segments *segments, u64 *stage_ns)
{
	size_t kept = 0;

	array_for_each(segment, segments) {
		if (stage_ns) {
			stage_ns[segment->stage] += segment->end - segment->start - segment->probe_ns;
			stage_ns[STAGE_PROBE] += segment->probe_ns;
		}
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
