// SPDX-License-Identifier: GPL-2.0-only
/*
 * Arrows lead from a call to its requests, from each to the interrupts that
 * served it, and from the last of those to the wake-up. The timeline delivers
 * these in another order, so each leaves a note for the ones that follow it.
 */
#include "report/export.h"
#include "report/slowest.h"
#include "report/track.h"

/* Notes for what never comes, because its events were lost, must not pile up. */
#define MAX_NOTES	8192
#define RECENT_REQUESTS	8192

struct note {
	enum { NOTE_INTERRUPT, NOTE_WAKEUP, NOTE_REQUEST } kind;
	u64 reader;		/* the id of a request; for NOTE_REQUEST, of a call */
	union {
		struct spot spot;
		struct wakeup wakeup;
	};
};

struct perfetto {
	struct trace_file file;
	const struct setup *setup;
	const struct selection *selection;
	ARRAY(struct note) notes;
	struct chain {
		u64 request;
		bool shown;
		struct spot last;
	} chains[RECENT_REQUESTS];
};

static int note_leave(struct perfetto *perfetto, struct note note)
{
	struct note *notes = perfetto->notes.at, *place;

	if (perfetto->notes.count == MAX_NOTES) {
		perfetto->notes.count = MAX_NOTES / 2;
		memcpy(notes, notes + MAX_NOTES / 2, MAX_NOTES / 2 * sizeof(*notes));
	}
	place = array_add(&perfetto->notes);
	if (!place)
		return -ENOMEM;
	*place = note;
	return perfetto->file.err;
}

/* Removes the oldest such note. */
static bool note_take(struct perfetto *perfetto, struct note *wanted)
{
	array_for_each(note, &perfetto->notes) {
		if (note->kind != wanted->kind || note->reader != wanted->reader)
			continue;
		*wanted = *note;
		perfetto->notes.count--;
		memmove(note, note + 1,
			(perfetto->notes.at + perfetto->notes.count - note) * sizeof(*note));
		return true;
	}
	return false;
}

static void span_draw(struct trace_file *file, struct spot spot, const struct span *span)
{
	struct json_object *arguments = json_object_new_object();

	json_put_span(arguments, span, file->epoch);
	track_slice(file, spot, span->end, span_kind_names[span->kind], op_names[span->op],
		    arguments);
	for (size_t i = 0; i < span->nr_segments; i++) {
		const struct segment *segment = &span->segments[i];

		spot.time = segment->start;
		track_slice(file, spot, segment->end, "stage", stage_name(segment->stage), NULL);
	}
}

static void wakeup_draw(struct trace_file *file, struct spot from, const struct wakeup *wakeup)
{
	struct spot spot = track_reserve(file, TRACK_THREADS, wakeup->woken, wakeup->running,
					 "tid %u (%s) wake-ups", wakeup->process.tid,
					 wakeup->process.comm);

	track_slice(file, spot, wakeup->running, "wakeup", "wake-up", NULL);
	track_arrow(file, from, spot);
}

static int on_activity(void *context, const struct activity *activity)
{
	struct perfetto *perfetto = context;
	bool in_task = activity->kind == ACTIVITY_SUBMIT || activity->kind == ACTIVITY_WORKER;
	struct note note = { .kind = NOTE_INTERRUPT };
	int err = 0;

	for (size_t i = 0; !err && i < activity->nr_served; i++) {
		const struct served *served = &activity->served[i];

		if (!selection_has(perfetto->selection, served->window, served->op,
				   activity->start) ||
		    !selection_has_disk(perfetto->selection, served->disk))
			continue;
		if (!note.spot.row) {
			note.spot = track_reserve(&perfetto->file, TRACK_CPUS, activity->start,
						  activity->end, "CPU %u %s", activity->cpu,
						  in_task ? "driver" : "interrupts");
			track_slice(&perfetto->file, note.spot, activity->end,
				    in_task ? "driver" : "interrupt",
				    activity_phrase(activity).text, NULL);
		}
		note.reader = served->request;
		err = in_task ? perfetto->file.err : note_leave(perfetto, note);
	}
	return err;
}

static int on_request(void *context, const struct request *request)
{
	struct perfetto *perfetto = context;
	struct trace_file *file = &perfetto->file;
	struct chain *chain = &perfetto->chains[request->id % RECENT_REQUESTS];
	struct span span = span_of_request(request, perfetto->setup);
	struct note note = { .kind = NOTE_INTERRUPT, .reader = request->id };
	struct spot spot = {};

	chain->request = request->id;
	chain->shown = selection_has_request(perfetto->selection, request);
	if (chain->shown) {
		spot = track_reserve(file, TRACK_DISKS, span.start, span.end, "%s",
				     span.disk->name);
		span_draw(file, spot, &span);
	}
	for (chain->last = spot; note_take(perfetto, &note); chain->last = note.spot)
		if (chain->shown)
			track_arrow(file, chain->last, note.spot);
	for (note.kind = NOTE_WAKEUP; note_take(perfetto, &note);)
		if (chain->shown)
			wakeup_draw(file, chain->last, &note.wakeup);

	if (!chain->shown || !request->call)
		return file->err;
	return note_leave(perfetto, (struct note){ NOTE_REQUEST, request->call, .spot = spot });
}

static int on_wakeup(void *context, const struct wakeup *wakeup)
{
	struct perfetto *perfetto = context;
	const struct chain *chain = &perfetto->chains[wakeup->request % RECENT_REQUESTS];

	if (chain->request != wakeup->request)
		return note_leave(perfetto,
				  (struct note){ NOTE_WAKEUP, wakeup->request, .wakeup = *wakeup });
	if (chain->shown)
		wakeup_draw(&perfetto->file, chain->last, wakeup);
	return perfetto->file.err;
}

static int on_call(void *context, const struct call *call)
{
	struct perfetto *perfetto = context;
	struct span span = span_of_call(call, perfetto->setup);
	struct note note = { .kind = NOTE_REQUEST, .reader = call->id };
	bool shown = selection_has_call(perfetto->selection, call);
	struct spot spot = {};

	if (shown) {
		spot = track_reserve(&perfetto->file, TRACK_THREADS, span.start, span.end,
				     "thread %u", call->thread);
		span_draw(&perfetto->file, spot, &span);
	}
	while (note_take(perfetto, &note))
		if (shown)
			track_arrow(&perfetto->file, spot, note.spot);
	return perfetto->file.err;
}

static int on_bio(void *context, const struct stacked_bio *bio)
{
	struct perfetto *perfetto = context;
	struct span span = span_of_bio(bio, perfetto->setup);
	struct trace_file *file = &perfetto->file;

	if (selection_has_bio(perfetto->selection, bio))
		span_draw(file, track_reserve(file, TRACK_DISKS, span.start, span.end, "%s",
					      span.disk->name), &span);
	return file->err;
}

int export_perfetto(FILE *out, const struct capture *capture, const struct selection *selection)
{
	__autofree struct perfetto *perfetto = calloc(1, sizeof(*perfetto));
	const struct timeline_sink sink = {
		.request = on_request,
		.call = on_call,
		.stacked_bio = on_bio,
		.activity = on_activity,
		.wakeup = on_wakeup,
		.context = perfetto,
	};
	int err, file_err;

	if (!perfetto)
		return error_nomem();
	perfetto->setup = &capture->meta.setup;
	perfetto->selection = selection;
	trace_file_open(&perfetto->file, out, selection->epoch, perfetto->setup->label);
	err = timeline_replay(capture, &sink, NULL);
	file_err = trace_file_close(&perfetto->file);
	array_free(&perfetto->notes);
	return err ?: file_err;
}
