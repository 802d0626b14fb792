/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides who owns each instant of a request or a call.
 *
 * Underneath lie its phases, which follow each other as its events do. Over
 * them are painted the spans that are found out later, in any order. Where
 * those overlap the higher rank wins, and of equals the later. Every instant
 * ends up in exactly one segment, which is why stages add up to the total.
 */
#ifndef DPERF_TIMELINE_CANVAS_H
#define DPERF_TIMELINE_CANVAS_H

#include "timeline/record.h"

struct phase {
	u64 start;
	enum stage stage;
};

struct segments {
	struct segment *at;
	size_t count, room;
};

struct canvas {
	ARRAY(struct phase) phases;
	struct segments paint;	/* in order, and none overlaps another */
};

/* Each returns false if memory ran out. */
static inline bool canvas_enter(struct canvas *canvas, u64 time, enum stage stage)
{
	if (!array_reserve(&canvas->phases, canvas->phases.count + 1))
		return false;
	canvas->phases.at[canvas->phases.count++] = (struct phase) { time, stage };
	return true;
}

/* A span's rank is above 0, which is that of the phases. Cutting it cuts its probe time too. */
bool canvas_paint(struct canvas *canvas, const struct segment *span);
/* The first phase reaches back to @start. */
bool canvas_compose(const struct canvas *canvas, u64 start, u64 end, struct segments *out);

static inline void canvas_clear(struct canvas *canvas)
{
	canvas->phases.count = 0;
	canvas->paint.count = 0;
}

void canvas_free(struct canvas *canvas);

/* The part of @segment from @start to @end, with its share of the probe time. */
struct segment segment_cut(const struct segment *segment, u64 start, u64 end);
/* Joins neighbours of one stage, and says how long each stage is without its probe time. */
void segments_total(struct segments *segments, u64 *stage_ns);

#endif /* DPERF_TIMELINE_CANVAS_H */
