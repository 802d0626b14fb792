// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <sys/stat.h>

#include "capture/file.h"
#include "cli/snapshot.h"
#include "system/error.h"
#include "system/memory.h"
#include "system/number.h"
#include "system/output.h"
#include "system/room.h"

/* What is held is long enough for a trigger that has to wait out the pause between two files. */
#define HELD_NS		(15 * NSEC_PER_SEC)
#define HELD_BYTES	(64 * MIB)
/* Of the memory that is available, they take at most one part in so many. */
#define MEMORY_PARTS	8
#define AFTER_NS	NSEC_PER_SEC
#define PAUSE_NS	(10 * NSEC_PER_SEC)

struct held_chunk {
	STAILQ_ENTRY(held_chunk) link;
	enum chunk_type type;
	unsigned int stream;
	u64 time;
	size_t bytes;
	u64 data[];
};

static void chunk_drop(struct snapshots *snapshots)
{
	struct held_chunk *chunk = STAILQ_FIRST(&snapshots->chunks);

	STAILQ_REMOVE_HEAD(&snapshots->chunks, link);
	snapshots->whole_since = 0;
	snapshots->bytes -= sizeof(*chunk) + chunk->bytes;
	free(chunk);
}

static int chunk_hold(struct snapshots *snapshots, enum chunk_type type, unsigned int stream,
		      const void *data, size_t bytes)
{
	struct held_chunk *chunk = malloc(sizeof(*chunk) + bytes);
	u64 now = clock_now();

	if (!chunk)
		return error_nomem();
	*chunk = (struct held_chunk) {
		.type = type, .stream = stream, .time = now, .bytes = bytes
	};
	memcpy(chunk->data, data, bytes);
	STAILQ_INSERT_TAIL(&snapshots->chunks, chunk, link);
	snapshots->bytes += sizeof(*chunk) + bytes;
	snapshots->bytes_since += bytes;
	while (snapshots->bytes > snapshots->max_bytes ||
	       (snapshots->bytes && now - STAILQ_FIRST(&snapshots->chunks)->time > HELD_NS))
		chunk_drop(snapshots);
	return 0;
}

static int events_hold(void *context, unsigned int stream, const void *data, size_t bytes)
{
	return bytes ? chunk_hold(context, CHUNK_EVENTS, stream, data, bytes) : 0;
}

static int round_hold(void *context, const struct round *round)
{
	return chunk_hold(context, CHUNK_ROUND, 0, round, sizeof(*round));
}

struct live_tap snapshots_tap(struct snapshots *snapshots)
{
	snapshots->whole_since = clock_now();
	snapshots->max_bytes = min_t(u64, HELD_BYTES, memory_available() / MEMORY_PARTS);
	return (struct live_tap) { events_hold, round_hold, snapshots };
}

int snapshots_open(struct snapshots *snapshots)
{
	__autoclose int fd = -1;

	STAILQ_INIT(&snapshots->chunks);
	if (mkdir(snapshots->folder, 0700) && errno != EEXIST)
		return error_errno("cannot create %s", snapshots->folder);
	fd = unnamed_file_open(snapshots->folder, 0);
	return min(fd, 0);
}

void snapshots_trigger(struct snapshots *snapshots)
{
	if (snapshots->trigger)
		return;
	snapshots->trigger = clock_now();
	snapshots->bytes_since = 0;
}

static int mark_write(int fd, enum user_event_type type, u64 time)
{
	const struct dperf_ev_pair mark = { .head = DPERF_HEAD(type, 0, time) };
	const struct round round = { time, time };

	return file_write_chunk(fd, CHUNK_EVENTS, STREAM_CONTROL, &mark, sizeof(mark)) ?:
	       file_write_chunk(fd, CHUNK_ROUND, 0, &round, sizeof(round));
}

/* Once chunks have been dropped, the first round that is held may be a part, and is left out. */
static const struct held_chunk *first_whole_round(const struct snapshots *snapshots, u64 *start_ns)
{
	const struct held_chunk *chunk = STAILQ_FIRST(&snapshots->chunks);

	if (snapshots->whole_since) {
		*start_ns = snapshots->whole_since;
		return chunk;
	}
	while (chunk && chunk->type != CHUNK_ROUND)
		chunk = STAILQ_NEXT(chunk, link);
	*start_ns = chunk ? ((const struct round *)chunk->data)->start_ns : clock_now();
	return chunk ? STAILQ_NEXT(chunk, link) : NULL;
}

/* It is a trace of one window. */
static int capture_write(int fd, const struct snapshots *snapshots, const struct setup *setup)
{
	struct window window = { .soaked_ns = -1, .disk_read_bytes = -1 };
	const struct held_chunk *chunk = first_whole_round(snapshots, &window.start_ns);
	__autofree struct setup *trace = malloc(sizeof(*trace));
	int err;

	if (!trace)
		return error_nomem();
	window.end_ns = clock_now();
	*trace = *setup;
	trace->command = COMMAND_TRACE;
	trace->started_at = time(NULL) - (window.end_ns - window.start_ns) / NSEC_PER_SEC;
	err = file_write_start(fd, trace) ?: mark_write(fd, EV_WINDOW_OPEN, window.start_ns);
	for (; !err && chunk; chunk = STAILQ_NEXT(chunk, link))
		err = file_write_chunk(fd, chunk->type, chunk->stream, chunk->data, chunk->bytes);
	return err ?: mark_write(fd, EV_WINDOW_CLOSE, window.end_ns) ?:
	       file_write_text(fd, CHUNK_WINDOW, window_encode(&window)) ?:
	       file_write_text(fd, CHUNK_OUTCOME, outcome_encode(&(struct outcome) {}));
}

static int room_check(const struct snapshots *snapshots)
{
	if (folder_room(snapshots->folder) < snapshots->bytes)
		return error_set(-ENOSPC, "%s is nearly full", snapshots->folder);
	return 0;
}

/* No file is replaced, and the only ones that are removed are those of this run. */
static int snapshot_write(struct snapshots *snapshots, const struct setup *setup, const char **path)
{
	__cleanup(output_close) struct output output = OUTPUT_NONE;
	char **slot = &snapshots->files[snapshots->saved % SNAPSHOT_FILES], date[32];
	__autofree char *name = NULL;
	time_t now = time(NULL);
	struct tm utc;
	int err;

	strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
	if (asprintf(&name, "%s/%s-%d-%zu.dperf", snapshots->folder, date, getpid(),
		     snapshots->saved + 1) < 0) {
		name = NULL;
		return error_nomem();
	}
	err = room_check(snapshots) ?: output_open(&output, name, OUTPUT_CAPTURE, NULL) ?:
	      capture_write(output.fd, snapshots, setup) ?: output_salvage(&output);
	if (err)
		return err;
	if (*slot)
		unlink(*slot);
	free(*slot);
	*path = *slot = output.path;
	output.path = NULL;
	snapshots->saved++;
	return 0;
}

int snapshots_save(struct snapshots *snapshots, const struct setup *setup, bool is_last,
		   const char **path)
{
	u64 now = clock_now();
	bool is_ripe = now - snapshots->trigger >= AFTER_NS ||
		       snapshots->bytes_since > snapshots->max_bytes / 4;
	int err = 0;

	/* If it has waited until its cause is no longer held, there is nothing to save. */
	if (snapshots->bytes_since > snapshots->max_bytes)
		snapshots->trigger = 0;
	if (snapshots->trigger && (is_last || (is_ripe && now >= snapshots->not_before))) {
		err = snapshot_write(snapshots, setup, path);
		snapshots->trigger = 0;
		snapshots->not_before = now + PAUSE_NS;
	}
	while (is_last && snapshots->bytes)
		chunk_drop(snapshots);
	return err;
}

void snapshots_free(struct snapshots *snapshots)
{
	while (snapshots->bytes)
		chunk_drop(snapshots);
	for (size_t i = 0; i < SNAPSHOT_FILES; i++)
		free(snapshots->files[i]);
}
