/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the streams of all CPUs and threads into one, in order of time. */
#ifndef DPERF_CAPTURE_MERGE_H
#define DPERF_CAPTURE_MERGE_H

#include "capture/format.h"

struct event {
	u64 time;		/* never less than that of the event before */
	u64 gap_end;		/* for DPERF_EV_GAP: when its ring had room again */
	u16 stream;
	u8 type, arg;
	const union event_body *body;
};

/* A negative errno value from either ends the delivery, and is passed on. */
struct event_sink {
	int (*event)(void *context, const struct event *event);
	/* All that happened before @time has been delivered. May be NULL. */
	int (*reached)(void *context, u64 time);
	void *context;
};

struct merge;

/*
 * @fd is the file that merge_add_stored() refers to, or -1. @sizes says how long
 * each type of event is in the streams. The sink gets them all, known or not,
 * and the fields that a short one lacks are 0.
 */
struct merge *merge_new(const struct event_sink *sink, int fd, const u8 sizes[256]);
void merge_free(struct merge *merge);

/* A ring_consumer: the bytes are copied. */
int merge_add(void *merge, unsigned int stream, const void *data, size_t bytes);
/* The payload at @offset is read, and checked, only when its turn comes. */
int merge_add_stored(struct merge *merge, const struct chunk_header *header, u64 offset);
/* Ends a round, and delivers what no later round can precede. */
int merge_round(struct merge *merge, const struct round *round);
/* Delivers the rest of the rounds that have ended, up to @time. */
int merge_flush(struct merge *merge, u64 time);

#endif /* DPERF_CAPTURE_MERGE_H */
