// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>

#include "report/export.h"
#include "report/track.h"

/* Viewers take a lane whose number is that of its group for the group's main thread. */
#define FIRST_LANE 10

struct lane {
	u32 number;
	u64 busy_until;
};

struct track {
	ARRAY(struct lane) lanes;
};

/*
 * A capture has millions of events, and json-c takes ten times as long to build
 * each as the analysis took to find it. So these few functions write them.
 */
static void flush(struct trace_file *file)
{
	fwrite(file->buffer, 1, file->used, file->out);
	file->used = 0;
	file->err = file->err ?: export_check(file->out);
}

static inline void put(struct trace_file *file, const char *text, size_t len)
{
	if (len > sizeof(file->buffer) - file->used)
		flush(file);
	if (len > sizeof(file->buffer)) {
		fwrite(text, 1, len, file->out);
		return;
	}
	memcpy(file->buffer + file->used, text, len);
	file->used += len;
}

#define PUT(file, literal) put(file, literal, sizeof(literal) - 1)

static void put_digits(struct trace_file *file, u64 value, int least)
{
	char digits[20], *at = digits_before(digits + sizeof(digits), value, least);

	put(file, at, digits + sizeof(digits) - at);
}

static bool is_plain(const char *text)
{
	for (; *text; text++)
		if (*text < ' ' || *text > '~' || *text == '"' || *text == '\\')
			return false;
	return true;
}

/* Only a user's text can need escapes, and that is left to the library. */
static void put_string(struct trace_file *file, const char *text)
{
	struct json_object *string;

	if (is_plain(text)) {
		PUT(file, "\"");
		put(file, text, strlen(text));
		PUT(file, "\"");
		return;
	}
	string = json_string_new(text);
	text = string ? json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE) :
			NULL;
	if (text)
		put(file, text, strlen(text));
	else
		file->err = error_nomem();
	json_object_put(string);
}

static void put_key(struct trace_file *file, const char *key)
{
	put(file, &",\""[file->opened], 2 - file->opened);
	put(file, key, strlen(key));
	PUT(file, "\":");
	file->opened = false;
}

void track_text(struct trace_file *file, const char *key, const char *text)
{
	put_key(file, key);
	if (text)
		put_string(file, text);
	else
		PUT(file, "null");
}

void track_number(struct trace_file *file, const char *key, bool known, u64 value)
{
	put_key(file, key);
	if (known)
		put_digits(file, value, 1);
	else
		PUT(file, "null");
}

void track_signed(struct trace_file *file, const char *key, s64 value)
{
	put_key(file, key);
	put(file, "-", value < 0);
	put_digits(file, value < 0 ? -(u64)value : (u64)value, 1);
}

/* The format counts in microseconds. Every digit is kept, or slices would cease to nest. */
static void put_micros(struct trace_file *file, u64 ns)
{
	put_digits(file, ns / NSEC_PER_USEC, 1);
	PUT(file, ".");
	put_digits(file, ns % NSEC_PER_USEC, 3);
}

static void event_close(struct trace_file *file)
{
	if (file->events)
		put(file, &"}}\n"[!file->has_arguments], 2 + file->has_arguments);
	file->has_arguments = false;
}

/* The latest event stays open, for its arguments. */
static void event_open(struct trace_file *file, char phase, const char *name, struct spot spot)
{
	char start[] = ",{\"ph\":\"?\",\"name\":";

	event_close(file);
	start[8] = phase;
	put(file, start + !file->events, sizeof(start) - 1 - !file->events);
	file->events++;
	put_string(file, name);
	PUT(file, ",\"pid\":");
	put_digits(file, spot.group, 1);
	PUT(file, ",\"tid\":");
	put_digits(file, spot.lane, 1);
}

void track_arguments(struct trace_file *file)
{
	PUT(file, ",\"args\":{");
	file->has_arguments = file->opened = true;
}

static void name_write(struct trace_file *file, const char *what, struct spot spot,
		       const char *name)
{
	event_open(file, 'M', what, spot);
	track_arguments(file);
	track_text(file, "name", name);
}

void trace_file_open(struct trace_file *file, FILE *out, u64 epoch, const char *label)
{
	static const char *const names[] = {
		[TRACK_THREADS] = "Threads", [TRACK_DISKS] = "Disks", [TRACK_CPUS] = "CPUs",
	};
	struct json_object *about = json_object_new_object();

	*file = (struct trace_file){ .out = out, .epoch = epoch, .lanes = FIRST_LANE };
	json_put_text(about, "label", label);
	fputs("{\"displayTimeUnit\":\"ns\",\"otherData\":", out);
	file->err = json_print_line(out, about);
	fputs(",\"traceEvents\":[\n", out);
	for (enum track_group group = TRACK_THREADS; group <= TRACK_CPUS; group++)
		name_write(file, "process_name", (struct spot){ .group = group }, names[group]);
}

int trace_file_close(struct trace_file *file)
{
	array_for_each(track, &file->tracks)
		array_free(&(*track)->lanes);
	map_free(&file->tracks);
	event_close(file);
	flush(file);
	fputs("]}\n", file->out);
	return file->err;
}

static struct lane *lane_find(struct trace_file *file, struct track *track, struct spot spot,
			      const char *name)
{
	struct lane *added;

	array_for_each(lane, &track->lanes)
		if (lane->busy_until <= spot.time)
			return lane;
	added = array_add(&track->lanes);
	if (added) {
		spot.lane = file->lanes++;
		added->number = spot.lane;
		name_write(file, "thread_name", spot, name);
	}
	return added;
}

struct spot track_reserve(struct trace_file *file, enum track_group group, u64 start, u64 end,
			  const char *fmt, ...)
{
	struct spot spot = { .group = group, .time = start };
	struct track *track;
	struct lane *lane;
	char name[96];
	va_list args;
	u64 id;

	va_start(args, fmt);
	vsnprintf(name, sizeof(name), fmt, args);
	va_end(args);
	id = id_add_text(0, name);
	track = map_get(&file->tracks, id);
	lane = track ? lane_find(file, track, spot, name) : NULL;
	if (!lane) {
		file->err = error_nomem();
		return spot;
	}
	lane->busy_until = end;
	spot.lane = lane->number;
	return spot;
}

void track_slice(struct trace_file *file, struct spot spot, u64 end, const char *category,
		 const char *name)
{
	event_open(file, 'X', name, spot);
	PUT(file, ",\"cat\":");
	put_string(file, category);
	PUT(file, ",\"ts\":");
	put_micros(file, time_since(file->epoch, spot.time));
	PUT(file, ",\"dur\":");
	put_micros(file, time_since(max(spot.time, file->epoch), end));
}

static void arrow_end_write(struct trace_file *file, char phase, struct spot spot)
{
	event_open(file, phase, "flow", spot);
	PUT(file, ",\"cat\":\"flow\",\"id\":");
	put_digits(file, file->arrows, 1);
	/* It binds to the slice that encloses it, not to the next one. */
	PUT(file, ",\"bp\":\"e\",\"ts\":");
	put_micros(file, time_since(file->epoch, spot.time));
}

void track_arrow(struct trace_file *file, struct spot from, struct spot to)
{
	file->arrows++;
	to.time = max(to.time, from.time);
	arrow_end_write(file, 's', from);
	arrow_end_write(file, 'f', to);
}
