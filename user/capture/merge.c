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

/* Room before a piece's data for the part of an event that ended the piece before. */
#define HEADROOM 256

struct piece {
	STAILQ_ENTRY(piece) link;
	struct chunk_header header;
	u64 offset;		/* in the file */
	bool is_ready;		/* its round has ended */
	u64 round_end;
	u8 *buffer;		/* NULL until it is read from there */
};

struct stream {
	u16 id;
	u32 brief_bio;		/* of the last DPERF_EV_BRIEF_QUEUE */
	u64 time;		/* of the event at @at */
	const u8 *at, *end;	/* in the first piece, or NULL before that is loaded */
	STAILQ_HEAD(, piece) pieces;
};

struct merge {
	struct event_sink sink;
	int fd;
	u32 bytes[256];		/* by type; UINT32_MAX if the capture states no size */
	bool needs_copy[256];	/* the sink expects a longer form than the streams have */
	u64 near, now;
	struct stream *by_id[STREAM_COUNT];
	ARRAY(struct stream *) streams;	/* those that have an event are a heap at the front */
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
	for (int type = 0; type < 256; type++) {
		merge->bytes[type] = sizes[type] ?: UINT32_MAX;
		merge->needs_copy[type] = sizes[type] < event_bytes[type] ||
					  type == DPERF_EV_BRIEF_QUEUE ||
					  type == DPERF_EV_BRIEF_GETRQ;
	}
	return merge;
}

static void drop_piece(struct stream *stream)
{
	struct piece *piece = STAILQ_FIRST(&stream->pieces);

	STAILQ_REMOVE_HEAD(&stream->pieces, link);
	free(piece->buffer);
	free(piece);
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	array_for_each(stream, &merge->streams) {
		while (!STAILQ_EMPTY(&(*stream)->pieces))
			drop_piece(*stream);
		free(*stream);
	}
	array_free(&merge->streams);
	free(merge);
}

static struct piece *add_piece(struct merge *merge, const struct chunk_header *header, u64 offset)
{
	struct stream *stream = merge->by_id[header->stream];
	struct piece *piece;

	if (!stream) {
		if (array_reserve(&merge->streams, merge->streams.count + 1))
			stream = calloc(1, sizeof(*stream));
		if (!stream)
			return NULL;
		stream->id = header->stream;
		STAILQ_INIT(&stream->pieces);
		merge->streams.at[merge->streams.count++] = merge->by_id[stream->id] = stream;
	}
	piece = malloc(sizeof(*piece));
	if (piece) {
		*piece = (struct piece) { .header = *header, .offset = offset };
		STAILQ_INSERT_TAIL(&stream->pieces, piece, link);
	}
	return piece;
}

/* Returns where the data goes. One more head follows it, so that a head can always be read. */
static u8 *piece_allocate(struct piece *piece)
{
	piece->buffer = malloc(HEADROOM + piece->header.bytes + sizeof(u64));
	if (!piece->buffer)
		return NULL;
	memset(piece->buffer + HEADROOM + piece->header.bytes, 0, sizeof(u64));
	return piece->buffer + HEADROOM;
}

int merge_add(void *merge, unsigned int stream, const void *data, size_t bytes)
{
	struct chunk_header header = { .stream = stream, .bytes = bytes };
	struct piece *piece = add_piece(merge, &header, 0);
	u8 *to = piece ? piece_allocate(piece) : NULL;

	if (!to)
		return error_nomem();
	memcpy(to, data, bytes);
	return 0;
}

int merge_add_stored(struct merge *merge, const struct chunk_header *header, u64 offset)
{
	return add_piece(merge, header, offset) ? 0 : error_nomem();
}

static int load_piece(struct merge *merge, struct stream *stream, struct piece *piece)
{
	size_t left = stream->end - stream->at;
	u8 *data = piece->buffer ? piece->buffer + HEADROOM : piece_allocate(piece);

	if (!data)
		return error_nomem();
	if (stream->at) {
		memcpy(data - left, stream->at, left);
		drop_piece(stream);
	}
	stream->at = data - left;
	stream->end = data + piece->header.bytes;
	return piece->offset ? file_read_payload(merge->fd, &piece->header, piece->offset, data) : 0;
}

/* Returns 1 if the stream has a whole event, and then notes its time. */
static inline int peek(struct merge *merge, struct stream *stream)
{
	int err = 0;

	while (!err) {
		struct piece *piece = STAILQ_FIRST(&stream->pieces);

		if (stream->at != stream->end) {
			u64 head = *(const u64 *)stream->at;
			u32 bytes = merge->bytes[DPERF_HEAD_TYPE(head)];

			stream->time = event_time(head, merge->near);
			if (bytes <= stream->end - stream->at)
				return 1;
			if (bytes == UINT32_MAX)
				return file_damaged(piece->offset, "an event of no stated size");
		}
		piece = stream->at ? STAILQ_NEXT(piece, link) : piece;
		if (!piece || !piece->is_ready)
			break;
		err = load_piece(merge, stream, piece);
	}
	return err;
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

static void swap_streams(struct stream **a, struct stream **b)
{
	struct stream *first = *a;

	*a = *b;
	*b = first;
}

/* The sink knows no brief events, and no short ones of an older release. */
static inline void expand(struct stream *stream, struct event *event, union event_body *full,
			  size_t bytes)
{
	if (bytes < event_bytes[event->type]) {
		memset(full, 0, sizeof(*full));
		event->body = memcpy(full, event->body, bytes);
	}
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
	} else if (event->type == DPERF_EV_BRIEF_GETRQ && stream->brief_bio) {
		/* There is no bio only if a snapshot began between the two events. */
		event->type = DPERF_EV_GETRQ;
		full->pair = (struct dperf_ev_pair) { .a = stream->brief_bio };
	} else {
		return;
	}
	full->head = DPERF_HEAD(event->type, event->arg, event->time);
	event->body = full;
}

/* Delivers a stream's events up to the time @until, or to the end of its piece. */
static int deliver_run(struct merge *merge, struct stream *stream, u64 until)
{
	struct event event = {
		merge->now, STAILQ_FIRST(&stream->pieces)->round_end, .stream = stream->id
	};
	const u64 near = merge->near;
	const u8 *at = stream->at;
	union event_body full;
	int err = 0;

	while (!err) {
		u64 head = *(const u64 *)at, time = event_time(head, near);
		size_t type = DPERF_HEAD_TYPE(head), bytes = merge->bytes[type];

		if (time > until || (uintptr_t)at + bytes > (uintptr_t)stream->end)
			break;
		event.time = max(event.time, time);
		event.type = type;
		event.arg = DPERF_HEAD_ARG(head);
		event.body = (const void *)at;
		at += bytes;
		if (merge->needs_copy[type])
			expand(stream, &event, &full, bytes);
		err = merge->sink.event(merge->sink.context, &event);
	}
	stream->at = at;
	merge->now = event.time;
	return err;
}

int merge_flush(struct merge *merge, u64 time)
{
	struct stream **heap = merge->streams.at;
	size_t count = 0;
	int ret = 0;

	for (size_t i = 0; ret >= 0 && i < merge->streams.count; i++) {
		ret = peek(merge, heap[i]);
		if (ret)
			swap_streams(&heap[i], &heap[count++]);
	}
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);
	while (ret >= 0 && count && heap[0]->time <= time) {
		u64 until = time;

		/* The run ends where another stream's turn comes; of equals, the lower id is first. */
		for (size_t i = 1; i < min(count, 3U); i++)
			until = min(until, heap[i]->time - (heap[i]->id < heap[0]->id));
		ret = deliver_run(merge, heap[0], until) ?: peek(merge, heap[0]);
		if (!ret)
			swap_streams(&heap[0], &heap[--count]);
		sift_down(heap, count, 0);
	}
	return min(ret, 0);
}

int merge_round(struct merge *merge, const struct round *round)
{
	u64 until = time_since(HOLD_BACK_NS, round->start_ns);
	struct piece *piece;
	int err;

	array_for_each(stream, &merge->streams) {
		STAILQ_FOREACH(piece, &(*stream)->pieces, link) {
			piece->round_end = piece->is_ready ? piece->round_end : round->end_ns;
			piece->is_ready = true;
		}
	}
	merge->near = round->start_ns;

	err = merge_flush(merge, until);
	if (err || !merge->sink.reached)
		return err;
	merge->now = max(merge->now, until);
	return merge->sink.reached(merge->sink.context, merge->now);
}
