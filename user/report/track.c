// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdarg.h>

#include "report/export.h"
#include "report/track.h"

/* Viewers take a row whose number is that of its group for the group's main thread. */
#define FIRST_ROW 10

struct row {
	u32 number;
	u64 busy_until;
};

struct track {
	char name[96];
	ARRAY(struct row) rows;
};

static struct json_object *event_new(const char *phase, const char *name, struct spot spot)
{
	struct json_object *event = json_object_new_object();

	json_put_text(event, "ph", phase);
	json_put_text(event, "name", name);
	json_put_count(event, "pid", spot.group);
	json_put_count(event, "tid", spot.row);
	return event;
}

static void event_write(struct trace_file *file, struct json_object *event)
{
	int err;

	if (file->events++)
		fputc(',', file->out);
	err = json_print_line(file->out, event) ?: export_check(file->out);
	file->err = file->err ?: err;
}

/* The format counts in microseconds. Every digit is kept, or slices would cease to nest. */
static void put_micros(struct json_object *to, const char *key, u64 ns)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%llu.%03llu", ns / NSEC_PER_USEC, ns % NSEC_PER_USEC);
	json_put(to, key, json_object_new_double_s((double)ns / NSEC_PER_USEC, digits));
}

static void name_write(struct trace_file *file, const char *what, struct spot spot,
		       const char *name)
{
	struct json_object *event = event_new("M", what, spot);

	json_put_text(json_put_object(event, "args"), "name", name);
	event_write(file, event);
}

void trace_file_open(struct trace_file *file, FILE *out, u64 epoch, const char *label)
{
	static const char *const names[] = {
		[TRACK_THREADS] = "Threads", [TRACK_DISKS] = "Disks", [TRACK_CPUS] = "CPUs",
	};
	struct json_object *about = json_object_new_object();

	*file = (struct trace_file){ .out = out, .epoch = epoch, .rows = FIRST_ROW };
	json_put_text(about, "label", label);
	fputs("{\"displayTimeUnit\":\"ns\",\"otherData\":", out);
	file->err = json_print_line(out, about);
	fputs(",\"traceEvents\":[\n", out);
	for (enum track_group group = TRACK_THREADS; group <= TRACK_CPUS; group++)
		name_write(file, "process_name", (struct spot){ .group = group }, names[group]);
}

static void track_free(void *node)
{
	struct track *track = node;

	array_free(&track->rows);
	free(track);
}

int trace_file_close(struct trace_file *file)
{
	tdestroy(file->tracks, track_free);
	fputs("]}\n", file->out);
	return file->err;
}

static int track_compare(const void *left, const void *right)
{
	const struct track *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static struct track *track_find(struct trace_file *file, const struct track *key)
{
	struct track **found = tfind(key, &file->tracks, track_compare), *track;

	if (found)
		return *found;
	track = malloc(sizeof(*track));
	if (!track)
		return NULL;
	*track = *key;
	if (tsearch(track, &file->tracks, track_compare))
		return track;
	free(track);
	return NULL;
}

static struct row *row_find(struct trace_file *file, struct track *track, struct spot spot)
{
	struct row *added;

	array_for_each(row, &track->rows)
		if (row->busy_until <= spot.time)
			return row;
	added = array_add(&track->rows);
	if (added) {
		spot.row = file->rows++;
		added->number = spot.row;
		name_write(file, "thread_name", spot, track->name);
	}
	return added;
}

struct spot track_reserve(struct trace_file *file, enum track_group group, u64 start, u64 end,
			  const char *fmt, ...)
{
	struct spot spot = { .group = group, .time = start };
	struct track key = {}, *track;
	struct row *row;
	va_list args;

	va_start(args, fmt);
	vsnprintf(key.name, sizeof(key.name), fmt, args);
	va_end(args);
	track = track_find(file, &key);
	row = track ? row_find(file, track, spot) : NULL;
	if (!row) {
		file->err = error_nomem();
		return spot;
	}
	row->busy_until = end;
	spot.row = row->number;
	return spot;
}

void track_slice(struct trace_file *file, struct spot spot, u64 end, const char *category,
		 const char *name, struct json_object *arguments)
{
	struct json_object *event = event_new("X", name, spot);

	json_put_text(event, "cat", category);
	put_micros(event, "ts", time_since(file->epoch, spot.time));
	put_micros(event, "dur", time_since(max(spot.time, file->epoch), end));
	if (arguments)
		json_put(event, "args", arguments);
	event_write(file, event);
}

static void arrow_end_write(struct trace_file *file, const char *phase, struct spot spot)
{
	struct json_object *event = event_new(phase, "flow", spot);

	json_put_text(event, "cat", "flow");
	json_put_count(event, "id", file->arrows);
	json_put_text(event, "bp", "e");	/* the slice that encloses it, not the next one */
	put_micros(event, "ts", time_since(file->epoch, spot.time));
	event_write(file, event);
}

void track_arrow(struct trace_file *file, struct spot from, struct spot to)
{
	file->arrows++;
	to.time = max(to.time, from.time);
	arrow_end_write(file, "s", from);
	arrow_end_write(file, "f", to);
}
