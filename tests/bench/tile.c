// SPDX-License-Identifier: GPL-2.0-only
/*
 * "tile FILE N >LONGER" writes a capture that holds the events of a trace N
 * times over, one copy after another. It makes captures longer than an emulated
 * guest can record in reasonable time.
 */
#include <err.h>

#include "capture/file.h"
#include "capture/reader.h"
#include "system/error.h"

struct tiling {
	u64 shift, began, now;
	ARRAY(u8) streams[STREAM_COUNT];
};

static int flush_stream(struct tiling *tiling, unsigned int stream)
{
	size_t bytes = tiling->streams[stream].count;

	tiling->streams[stream].count = 0;
	return bytes ? file_write_chunk(STDOUT_FILENO, CHUNK_EVENTS, stream,
					tiling->streams[stream].at, bytes) : 0;
}

/* The window opens with the first copy, and is never closed. */
static int on_event(void *context, const struct event *event)
{
	struct tiling *tiling = context;
	typeof(&tiling->streams[0]) stream = &tiling->streams[event->stream];
	size_t bytes = event_bytes[event->type];
	union event_body body;

	if (event->stream == STREAM_CONTROL && (tiling->shift || event->type != EV_WINDOW_OPEN))
		return 0;
	if (!array_reserve(stream, FORMAT_MAX_EVENTS_BYTES))
		return -ENOMEM;
	tiling->began = tiling->began ?: event->time;
	tiling->now = event->time + tiling->shift;
	memcpy(&body, event->body, bytes);
	body.head = DPERF_HEAD(event->type, event->arg, tiling->now);
	memcpy(stream->at + stream->count, &body, bytes);
	stream->count += bytes;
	if (stream->count + sizeof(body) > FORMAT_MAX_EVENTS_BYTES)
		return flush_stream(tiling, event->stream);
	return 0;
}

static int end_round(void *context, u64 time)
{
	struct tiling *tiling = context;
	struct round round = { tiling->now, tiling->now };
	int ret = 0;

	for (unsigned int stream = 0; stream < STREAM_COUNT && !ret; stream++)
		ret = flush_stream(tiling, stream);
	return ret ?: file_write_chunk(STDOUT_FILENO, CHUNK_ROUND, 0, &round, sizeof(round));
}

static int tile(const struct capture *capture, long copies)
{
	static struct tiling tiling;
	struct event_sink sink = { on_event, end_round, &tiling };
	struct window window = capture->meta.windows.at[0];
	int ret = file_write_start(STDOUT_FILENO, &capture->meta.setup);

	for (long i = 0; i < copies && !ret; i++) {
		tiling.shift = i ? tiling.now - tiling.began + 1 : 0;
		ret = capture_replay(capture, &sink) ?: end_round(&tiling, 0);
	}
	window.end_ns += tiling.shift;
	return ret ?: file_write_text(STDOUT_FILENO, CHUNK_WINDOW, window_encode(&window)) ?:
	       file_write_text(STDOUT_FILENO, CHUNK_OUTCOME, outcome_encode(&capture->meta.outcome));
}

int main(int argc, char **argv)
{
	struct capture *capture;

	if (argc != 3 || atol(argv[2]) < 1)
		errx(2, "usage: tile FILE N >LONGER");
	if (capture_open(&capture, argv[1]))
		errx(1, "%s", error_last()->text);
	if (capture->meta.windows.count != 1)
		errx(1, "%s is not a trace", argv[1]);
	if (tile(capture, atol(argv[2])))
		errx(1, "%s", error_last()->text);
	return 0;
}
