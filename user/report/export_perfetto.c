// SPDX-License-Identifier: GPL-2.0-only
/*
 * Arrows lead from a call to its requests, from each to the interrupts that
 * served it, and from the last of those to the wake-up. The timeline delivers
 * these in another order, so each leaves a note for the ones that follow it.
 */
#include "report/export.h"
#include "report/incident.h"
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
	struct io_consumer consumer;
	struct trace_file file;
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

static void io_describe(struct trace_file *file, const struct io *io)
{
	const struct process *process = &io->origin.process;

	track_arguments(file);
	track_text(file, "kind", io_kind_names[io->kind]);
	track_number(file, "id", io->id, io->id);
	track_text(file, "description", io_phrase(io).text);
	track_signed(file, "start_ns", io->start - file->epoch);
	track_number(file, "total_ns", true, io_ns(io));
	track_text(file, "op", op_names[io->op]);
	track_number(file, "bytes", true, io->bytes);
	track_text(file, "origin", origin_names[io->origin.kind]);
	track_number(file, "pid", process->tid, process->pid);
	track_number(file, "tid", process->tid, process->tid);
	track_text(file, "comm", process->tid && *process->comm ? process->comm : NULL);
	if (io->holds) {
		track_text(file, "held_by", hold_kinds[hold_longest(io->holds)].name);
		track_number(file, "held_ns", true, io->holds->ns[hold_longest(io->holds)]);
	}
	if (io->kind == IO_CALL) {
		track_number(file, "thread", true, io->thread);
		track_number(file, "requests", io->staged, io->requests);
		return;
	}
	track_text(file, "disk", io->disk->name);
	track_number(file, "sector", true, io->sector);
	track_number(file, "error", true, io->error);
	if (io->kind == IO_REQUEST) {
		track_number(file, "depth", true, io->depth);
		track_number(file, "requeues", true, io->requeues);
		track_number(file, "queue", io->queue != UNKNOWN, io->queue);
	}
}

static void io_draw(struct trace_file *file, struct spot spot, const struct io *io)
{
	const char *call = io->kind == IO_CALL ? io->origin.owner.call_name : NULL;
	size_t count;
	const struct segment *segments = io_segments(io, &count);

	track_slice(file, spot, io->end, io_kind_names[io->kind], call ?: io_op_name(io));
	io_describe(file, io);
	for (size_t i = 0; i < count; i++) {
		spot.time = segments[i].start;
		track_slice(file, spot, segments[i].end, "stage", stage_name(segments[i].stage));
	}
}

static void wakeup_draw(struct trace_file *file, struct spot from, const struct wakeup *wakeup)
{
	struct spot spot = track_reserve(file, TRACK_THREADS, wakeup->woken, wakeup->running,
					 "tid %u (%s) wake-ups", wakeup->process.tid,
					 wakeup->process.comm);

	track_slice(file, spot, wakeup->running, "wakeup", "wake-up");
	track_arrow(file, from, spot);
}

static int on_activity(void *context, const struct activity *activity)
{
	struct perfetto *perfetto = context;
	bool in_task = activity->kind == ACTIVITY_SUBMIT || activity->kind == ACTIVITY_WORKER ||
		       activity->kind == ACTIVITY_POLL;
	struct note note = { .kind = NOTE_INTERRUPT };
	int err = 0;

	for (size_t i = 0; !err && i < activity->nr_served; i++) {
		struct io io = io_of_activity(activity, i, perfetto->consumer.setup);

		if (!selection_has(perfetto->selection, &io))
			continue;
		if (!note.spot.lane) {
			note.spot = track_reserve(&perfetto->file, TRACK_CPUS, activity->start,
						  activity->end, "CPU %u %s", activity->cpu,
						  in_task ? "driver" : "interrupts");
			track_slice(&perfetto->file, note.spot, activity->end,
				    in_task ? "driver" : "interrupt",
				    activity_phrase(activity).text);
		}
		note.reader = io.id;
		err = in_task ? perfetto->file.err : note_leave(perfetto, note);
	}
	return err;
}

/* @spot is where the request was drawn, or all zeroes. */
static int request_link(struct perfetto *perfetto, const struct request *request, struct spot spot)
{
	struct trace_file *file = &perfetto->file;
	struct chain *chain = &perfetto->chains[request->id % RECENT_REQUESTS];
	struct note note = { .kind = NOTE_INTERRUPT, .reader = request->id };

	chain->request = request->id;
	chain->shown = spot.lane;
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

static int on_io(void *context, const struct io *io)
{
	struct perfetto *perfetto = context;
	struct trace_file *file = &perfetto->file;
	struct spot spot = {};

	if (selection_has(perfetto->selection, io)) {
		if (io->kind == IO_CALL && io->origin.owner.call)
			spot = track_reserve(file, TRACK_THREADS, io->start, io->end, "%s %u",
					     io->origin.process.comm, io->thread);
		else if (io->kind == IO_CALL)
			spot = track_reserve(file, TRACK_THREADS, io->start, io->end, "thread %u",
					     io->thread);
		else
			spot = track_reserve(file, TRACK_DISKS, io->start, io->end, "%s",
					     io->disk->name);
		io_draw(file, spot, io);
	}
	if (io->kind == IO_REQUEST)
		return request_link(perfetto, io->request, spot);
	for (struct note note = { NOTE_REQUEST, .reader = io->id };
	     io->kind == IO_CALL && note_take(perfetto, &note);)
		if (spot.lane)
			track_arrow(file, spot, note.spot);
	return file->err;
}

static int trouble_draw(struct perfetto *perfetto, const struct incident *incident,
			const char *text)
{
	const struct setup *setup = perfetto->consumer.setup;
	struct trace_file *file = &perfetto->file;

	if (!selection_overlaps(perfetto->selection, setup, incident->disk, incident->start,
				incident->end))
		return 0;
	track_slice(file, track_reserve(file, TRACK_DISKS, incident->start, incident->end,
					"%s incidents",
					setup->environment.disks.at[incident->disk].name),
		    incident->end, "incident", incident_names[incident->kind]);
	track_arguments(file);
	track_text(file, "description", text);
	return file->err;
}

static int on_incident(void *context, const struct incident *incident)
{
	struct perfetto *perfetto = context;
	const struct incident_row row = { *incident, .stage = STAGE_RECOVERY };

	return trouble_draw(perfetto, incident,
			    incident_describe(&row, perfetto->consumer.setup).text);
}

static int on_unfinished(void *context, const struct unfinished *unfinished)
{
	struct perfetto *perfetto = context;
	const struct incident incident = {
		.kind = INCIDENT_UNFINISHED, .disk = unfinished->disk, .start = unfinished->start,
		.end = unfinished->now,
	};

	return trouble_draw(perfetto, &incident,
			    unfinished_phrase(unfinished, perfetto->consumer.setup).text);
}

int export_perfetto(FILE *out, const struct capture *capture, const struct selection *selection)
{
	__autofree struct perfetto *perfetto = calloc(1, sizeof(*perfetto));
	struct timeline_sink sink;
	int err, file_err;

	if (!perfetto)
		return error_nomem();
	perfetto->consumer = (struct io_consumer) { &capture->meta.setup, .take = on_io };
	sink = io_sink(&perfetto->consumer);
	sink.activity = on_activity;
	sink.wakeup = on_wakeup;
	sink.incident = on_incident;
	sink.unfinished = on_unfinished;
	perfetto->selection = selection;
	trace_file_open(&perfetto->file, out, selection->epoch, capture->meta.setup.label);
	err = timeline_replay(capture, &sink, NULL);
	file_err = trace_file_close(&perfetto->file);
	array_free(&perfetto->notes);
	return err ?: file_err;
}
