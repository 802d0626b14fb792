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
	RANK_DOORBELL = 1,	/* the disk probably had it already */
	RANK_WAITING,
	RANK_SLEEP,		/* the driver slept until the disk's interrupt */
	RANK_RECOVERY,
	RANK_SUBMIT,
	RANK_WORKER,
	RANK_COMPLETE,
	RANK_IRQ,
};

struct phase {
	u64 start;
	enum stage stage;
};

struct segments {
	struct segment *at;
	size_t count, room;
};

struct stage_map {
	ARRAY(struct phase) phases;
	struct segments overlays;	/* in order, and none overlaps another */
};

/* Each returns false if memory ran out. */
static inline bool stage_map_enter(struct stage_map *map, u64 time, enum stage stage)
{
	if (!array_reserve(&map->phases, map->phases.count + 1))
		return false;
	map->phases.at[map->phases.count++] = (struct phase) { time, stage };
	return true;
}

/* An overlay's rank is above 0, which is that of the phases. Cutting it cuts its probe time too. */
bool stage_map_overlay(struct stage_map *map, const struct segment *new);
/* The first phase reaches back to @start. */
bool stage_map_compose(const struct stage_map *map, u64 start, u64 end, struct segments *out);

static inline void stage_map_clear(struct stage_map *map)
{
	map->phases.count = 0;
	map->overlays.count = 0;
}

void stage_map_free(struct stage_map *map);

/* The part of @segment from @start to @end, with its share of the probe time. */
struct segment segment_cut(const struct segment *segment, u64 start, u64 end);
/* Joins neighbours of one stage, and says how long each stage is without its probe time. */
void segments_total(struct segments *segments, u64 *stage_ns);

#endif /* DPERF_TIMELINE_STAGE_MAP_H */
