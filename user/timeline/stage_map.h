/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides who owns each instant of a request or a call.
 *
 * Its phases follow each other as its own events do. Overlays are intervals that
 * become known later and in any order, such as an interrupt that served it. They
 * hide the phases; of two, the higher rank wins, then the later. Every instant
 * ends up in exactly one segment, which is why stages add up to the total.
 */
#ifndef DPERF_TIMELINE_STAGE_MAP_H
#define DPERF_TIMELINE_STAGE_MAP_H

#include "timeline/record.h"

/* Of a request's overlays. Where two CPUs work for it at once, the one nearer to its end wins. */
enum request_rank {
	RANK_DEVICE = 1,
	RANK_WAITING,
	RANK_RECOVERY,
	RANK_SUBMIT,
	RANK_WORKER,
	RANK_COMPLETE,
	RANK_IRQ,
};

struct segments {
	struct segment *at;
	size_t count, room;
};

struct stage_map {
	ARRAY(struct phase { u64 start; enum stage stage; }) phases;
	struct segments overlays;	/* in order, and none overlaps another */
	u64 overlaid_until;
	/* Probe time of which only the stage is known. What does not fit there is dropped. */
	struct stage_probes { u32 ns[STAGE_COUNT]; } probes;
};

/* Each returns false if memory ran out. Both arrays always have room for an end mark. */
static inline bool stage_map_enter(struct stage_map *map, u64 time, enum stage stage)
{
	if (!array_reserve(&map->phases, map->phases.count + 2))
		return false;
	map->phases.at[map->phases.count++] = (struct phase) { time, stage };
	return true;
}

bool stage_map_insert(struct stage_map *map, u64 start, u64 end, u64 probe_ns, u64 rank,
		      enum stage stage);

/* An overlay's rank is above 0, which is that of the phases. Cutting it cuts its probe time too. */
static inline bool stage_map_overlay(struct stage_map *map, struct segment new)
{
	struct segments *overlays = &map->overlays;

	if (new.start >= new.end)
		return true;
	if (unlikely(overlays->count + 2 > overlays->room || new.start < map->overlaid_until))
		return stage_map_insert(map, new.start, new.end, new.probe_ns, new.rank, new.stage);
	map->overlaid_until = new.end;
	overlays->at[overlays->count++] = new;
	return true;
}

static inline void stage_map_clear(struct stage_map *map)
{
	map->phases.count = 0;
	map->overlays.count = 0;
	map->overlaid_until = 0;
	map->probes = (struct stage_probes) {};
}

/* In both, the map has a phase, and the first reaches back to @start. */
bool stage_map_compose(struct stage_map *map, u64 start, u64 end, struct segments *out);
/* Adds to @stage_ns. Where a stage has time, @starts gets its start if it is in one piece, or 0. */
void stage_map_total(struct stage_map *map, u64 start, u64 end, u64 *stage_ns, u64 *starts);
void stage_map_free(struct stage_map *map);

/* Joins neighbours of one stage. Unless it is NULL, @stage_ns gains their time. */
void segments_join(struct segments *segments, u64 *stage_ns);

/* The part of @segment from @start to @end, with its share of the probe time. */
static __always_inline struct segment segment_cut(struct segment segment, u64 start, u64 end)
{
	u64 whole_ns = segment.end - segment.start;

	segment.start = max(start, segment.start);
	segment.end = max(segment.start, min(end, segment.end));
	if (segment.probe_ns && segment.end - segment.start != whole_ns)
		segment.probe_ns = (__uint128_t)segment.probe_ns * (segment.end - segment.start) / whole_ns;
	return segment;
}

#endif /* DPERF_TIMELINE_STAGE_MAP_H */
