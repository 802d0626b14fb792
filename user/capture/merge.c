// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each stream is in order, and comes in pieces, a round at a time. An event
 * that another one depends on was published before the other was stamped, so
 * all causes of what happened before a round began are at hand once it is over.
 * Delivery stays a little further behind even so, for the contexts that are
 * announced late.
 */
#include <sys/queue.h>

#include "capture/file.h"
#include "capture/merge.h"
#include "system/error.h"

#define HOLD_BACK_NS (10 * NSEC_PER_MSEC)

struct piece {
	STAILQ_ENTRY(piece) link;
	struct chunk_header header;
	u64 offset;		/* in the file, or 0 if the data is here */
	u64 round_end;
	u8 data[];
};

struct stream {
	u16 id;
	bool heaped;
	u64 time;		/* of the event at `at`, while heaped */
	u64 round_end, offset;	/* of the piece that is being read */
	u32 brief_bio;		/* of the last DPERF_EV_BRIEF_QUEUE */
	size_t at;
	ARRAY(u8) buffer;
	STAILQ_HEAD(, piece) pieces;
};

struct merge {
	struct event_sink sink;
	int fd;
	struct event_sizes sizes;
	u64 near, now;
	struct stream *by_id[STREAM_COUNT];
	ARRAY(struct stream *) streams;
	ARRAY(struct stream *) heap;
	ARRAY(struct piece *) fresh;	/* of the round that is not over yet */
};

struct merge *merge_new(const struct event_sink *sink, int fd, const u8 sizes[256])
{
	struct merge *merge = calloc(1, sizeof(*merge));

	if (!merge) {
		error_nomem();
		return NULL;
	}
	merge->sink = *sink;
	merge->fd = fd;
	memcpy(&merge->sizes, sizes, sizeof(merge->sizes));
	return merge;
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	array_for_each(stream, &merge->streams) {
		struct piece *piece;

		while ((piece = STAILQ_FIRST(&(*stream)->pieces))) {
			STAILQ_REMOVE_HEAD(&(*stream)->pieces, link);
			free(piece);
		}
		array_free(&(*stream)->buffer);
		free(*stream);
	}
	array_for_each(piece, &merge->fresh)
		free(*piece);
	array_free(&merge->streams);
	array_free(&merge->heap);
	array_free(&merge->fresh);
	free(merge);
}

static struct stream *get_stream(struct merge *merge, unsigned int id)
{
	struct stream *stream = merge->by_id[id];

	if (stream)
		return stream;
	if (!array_reserve(&merge->streams, merge->streams.count + 1) ||
	    !array_reserve(&merge->heap, merge->streams.count + 1))
		return NULL;
	stream = calloc(1, sizeof(*stream));
	if (!stream)
		return NULL;
	stream->id = id;
	STAILQ_INIT(&stream->pieces);
	merge->streams.at[merge->streams.count++] = stream;
	merge->by_id[id] = stream;
	return stream;
}

static struct piece *add_piece(struct merge *merge, const struct chunk_header *header, u64 offset)
{
	struct piece *piece = NULL;

	if (get_stream(merge, header->stream) &&
	    array_reserve(&merge->fresh, merge->fresh.count + 1))
		piece = malloc(sizeof(*piece) + (offset ? 0 : header->bytes));
	if (piece) {
		piece->header = *header;
		piece->offset = offset;
		merge->fresh.at[merge->fresh.count++] = piece;
	}
	return piece;
}

int merge_add(void *merge, unsigned int stream, const void *data, size_t bytes)
{
	struct chunk_header header = { .stream = stream, .bytes = bytes };
	struct piece *piece = add_piece(merge, &header, 0);

	if (!piece)
		return error_nomem();
	memcpy(piece->data, data, bytes);
	return 0;
}

int merge_add_stored(struct merge *merge, const struct chunk_header *header, u64 offset)
{
	return add_piece(merge, header, offset) ? 0 : error_nomem();
}

/* Appends the next piece to what is left of the last, which may be part of an event. */
static int load_piece(struct merge *merge, struct stream *stream)
{
	struct piece *piece __autofree = STAILQ_FIRST(&stream->pieces);
	size_t left = stream->buffer.count - stream->at;

	STAILQ_REMOVE_HEAD(&stream->pieces, link);
	if (!array_reserve(&stream->buffer, left + piece->header.bytes + sizeof(u64)))
		return -ENOMEM;
	memmove(stream->buffer.at, stream->buffer.at + stream->at, left);
	stream->buffer.count = left + piece->header.bytes;
	stream->at = 0;
	stream->round_end = piece->round_end;
	stream->offset = piece->offset;
	if (piece->offset)
		return file_read_payload(merge->fd, &piece->header, piece->offset,
					 stream->buffer.at + left);
	memcpy(stream->buffer.at + left, piece->data, piece->header.bytes);
	return 0;
}

static const union event_body *next_body(const struct stream *stream)
{
	return (const void *)(stream->buffer.at + stream->at);
}

/* Returns 1 if the stream has a whole event, and then notes its time. */
static inline int peek(struct merge *merge, struct stream *stream)
{
	for (;;) {
		size_t left = stream->buffer.count - stream->at;
		int err;

		if (left) {
			u64 head = next_body(stream)->head;
			size_t bytes = merge->sizes.bytes[DPERF_HEAD_TYPE(head)];

			if (!bytes)
				return file_damaged(stream->offset, "an event of no stated size");
			stream->time = event_time(head, merge->near);
			if (bytes <= left)
				return 1;
		}
		if (STAILQ_EMPTY(&stream->pieces))
			return 0;
		err = load_piece(merge, stream);
		if (err)
			return err;
	}
}

static bool precedes(const struct stream *a, const struct stream *b)
{
	return a->time < b->time || (a->time == b->time && a->id < b->id);
}

static inline void sift_down(struct stream **heap, size_t count, size_t at)
{
	struct stream *sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && precedes(heap[child + 1], heap[child]))
			child++;
		if (!precedes(heap[child], sinking))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

static int fill_heap(struct merge *merge)
{
	array_for_each(each, &merge->streams) {
		struct stream *stream = *each;
		int ret = stream->heaped ? 0 : peek(merge, stream);

		if (ret < 0)
			return ret;
		if (ret) {
			stream->heaped = true;
			merge->heap.at[merge->heap.count++] = stream;
		}
	}
	for (size_t i = merge->heap.count / 2; i--;)
		sift_down(merge->heap.at, merge->heap.count, i);
	return 0;
}

/* The module's brief events are given on in their full forms, so nothing else knows of them. */
static inline void expand(struct stream *stream, struct event *event, union event_body *full)
{
	if (event->type == DPERF_EV_BRIEF_QUEUE) {
		struct dperf_ev_pair brief = event->body->pair;

		stream->brief_bio = brief.a;
		event->type = DPERF_EV_QUEUE;
		full->queue = (struct dperf_ev_queue) {
			.bio = brief.a,
			.pid = brief.b & ((1U << DPERF_BRIEF_PID_BITS) - 1),
			.exact_op = brief.b >> DPERF_BRIEF_WRITE_BIT & 1 ? DPERF_EXACT_WRITE :
									   DPERF_EXACT_READ,
			.partition = (u8)(brief.b >> DPERF_BRIEF_PID_BITS),
		};
	} else if (stream->brief_bio) {
		event->type = DPERF_EV_GETRQ;
		full->pair = (struct dperf_ev_pair) { .a = stream->brief_bio };
	} else {
		/* A snapshot began between the two. */
		return;
	}
	full->head = DPERF_HEAD(event->type, event->arg, event->time);
	event->body = full;
}

int merge_flush(struct merge *merge, u64 time)
{
	struct stream **heap = merge->heap.at;
	int ret = fill_heap(merge);
	union event_body padded;

	while (ret >= 0 && merge->heap.count && heap[0]->time <= time) {
		struct stream *stream = heap[0];
		const union event_body *body = next_body(stream);
		struct event event = {
			.time = max(merge->now, stream->time),
			.gap_end = stream->round_end,
			.stream = stream->id,
			.type = DPERF_HEAD_TYPE(body->head),
			.arg = DPERF_HEAD_ARG(body->head),
			.body = body,
		};
		size_t bytes = merge->sizes.bytes[event.type];

		if (bytes < event_bytes[event.type]) {
			memset(&padded, 0, sizeof(padded));
			event.body = memcpy(&padded, body, bytes);
		}
		if (event.type == DPERF_EV_BRIEF_QUEUE || event.type == DPERF_EV_BRIEF_GETRQ)
			expand(stream, &event, &padded);
		merge->now = event.time;
		stream->at += bytes;
		ret = merge->sink.event(merge->sink.context, &event) ?: peek(merge, stream);
		if (!ret) {
			stream->heaped = false;
			heap[0] = heap[--merge->heap.count];
		}
		sift_down(heap, merge->heap.count, 0);
	}
	return ret < 0 ? ret : 0;
}

int merge_round(struct merge *merge, const struct round *round)
{
	u64 until = time_since(HOLD_BACK_NS, round->start_ns);
	int err;

	array_for_each(each, &merge->fresh) {
		struct piece *piece = *each;

		piece->round_end = round->end_ns;
		STAILQ_INSERT_TAIL(&merge->by_id[piece->header.stream]->pieces, piece, link);
	}
	merge->fresh.count = 0;
	merge->near = round->start_ns;

	err = merge_flush(merge, until);
	if (err || !merge->sink.reached)
		return err;
	merge->now = max(merge->now, until);
	return merge->sink.reached(merge->sink.context, merge->now);
}
