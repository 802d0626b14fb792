// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdarg.h>

#include "analysis/breakdown.h"
#include "analysis/units.h"
#include "report/slowest.h"
#include "system/text.h"

#define INDENT		"   "
#define LABEL_COLUMNS	44U
#define MAX_CELLS	36U
#define MIN_CELLS	8U

static struct phrase __printf(1, 2) phrase_make(const char *fmt, ...)
{
	struct phrase phrase;
	va_list args;

	va_start(args, fmt);
	vsnprintf(phrase.text, sizeof(phrase.text), fmt, args);
	va_end(args);
	return phrase;
}

static struct phrase process_phrase(const struct process *process)
{
	return phrase_make("%s (%s %u)", *process->comm ? process->comm : "a task",
			   process->tid == process->pid ? "pid" : "tid", process->tid);
}

static struct phrase issuer_phrase(const struct io *io)
{
	const struct process *process = &io->origin.process;

	if (io->kind == IO_CALL && io->origin.owner.call)
		return phrase_make(" by %s", process_phrase(process).text);
	if (io->kind == IO_CALL && process->tid)
		return phrase_make(" by thread %u (tid %u)", io->thread, process->tid);
	if (io->kind == IO_CALL)
		return phrase_make(" by thread %u", io->thread);
	if (io->origin.kind == ORIGIN_UNKNOWN)
		return (struct phrase){};
	if (io->origin.kind == ORIGIN_WRITEBACK)
		return phrase_make(" by write-back");
	if (io->origin.kind == ORIGIN_CAPTURE)
		return phrase_make(" to dperf's own capture");
	return phrase_make(" by %s", process_phrase(process).text);
}

struct phrase io_phrase(const struct io *io)
{
	const struct owner *owner = &io->origin.owner;
	struct phrase size = {}, disk = {}, sector = {}, file = {};
	const char *name = io_op_name(io);

	if (io->kind == IO_CALL)
		name = owner->call_name ?: io->op == OP_FLUSH ? "fsync" : name;
	if (owner->data == DPERF_DATA_JOURNAL)
		file = phrase_make(" for the journal's commit");
	else if (owner->file)
		file = phrase_make(" %s %s", io->bytes ? "in" : "of", owner->file);
	if (io->bytes)
		size = phrase_make(" of %s", units_bytes(io->bytes).text);
	if (io->disk)
		disk = phrase_make(" on %s", io->disk->name);
	if (io->disk && io->bytes && io->kind != IO_CALL && io->op != OP_PASSTHROUGH)
		sector = phrase_make(" at sector %" PRIu64, io->sector);
	return phrase_make("%s%s%s%s%s%s", name, size.text, file.text, disk.text, sector.text,
			   issuer_phrase(io).text);
}

struct phrase activity_phrase(const struct activity *activity)
{
	if (activity_has_line(activity))
		return phrase_make("%s %u", activity_names[activity->kind], activity->number);
	return phrase_make("%s", activity_names[activity->kind]);
}

/* A cell is solid where the stage fills most of it, and marked where it only occurs. */
static const char *cell_glyph(const struct io *io, enum stage row, unsigned int cell,
			      unsigned int cells)
{
	double width = (double)io_ns(io) / cells, from = cell * width, filled = 0;
	bool utf8 = text_terminal()->utf8;

	for (size_t i = 0; i < io->nr_segments; i++) {
		const struct segment *segment = &io->segments[i];

		if (segment->stage == row)
			filled += fmax(fmin(segment->end - io->start, from + width) -
				       fmax(segment->start - io->start, from), 0);
	}
	if (filled >= width / 2)
		return utf8 ? "█" : "#";
	return filled <= 0 ? " " : utf8 ? "▏" : "|";
}

static void column_print(FILE *out, const char *text, size_t width)
{
	__autofree char *printable = text_printable(text);

	if (printable)
		fprintf(out, "%*s%s", (int)time_since(text_width(printable), width), "", printable);
}

static void waterfall_print(FILE *out, const struct slow *slow)
{
	unsigned int room = time_since(LABEL_COLUMNS, text_terminal()->columns ?: UINT32_MAX);
	unsigned int cells = min(max(room, MIN_CELLS), MAX_CELLS);
	const struct io *io = &slow->io;

	fprintf(out, INDENT "%-12s%10s%7s%10s  0", "stage", "time", "share", "usual");
	column_print(out, units_time(io_ns(io)).text, cells - 1);
	fputc('\n', out);

	for (size_t i = 0; i < STAGE_COUNT; i++) {
		enum stage stage = stage_at(i);
		unsigned int used = cells;

		if (!io->stage_ns[stage])
			continue;
		while (used && *cell_glyph(io, stage, used - 1, cells) == ' ')
			used--;
		fprintf(out, INDENT "%-12s", stage_name(stage));
		column_print(out, units_time(io->stage_ns[stage]).text, 10);
		column_print(out, units_percent(slow->cause.shares[stage]).text, 7);
		column_print(out, units_time(slow->cause.usual_stage_ns[stage]).text, 10);
		fputs(used ? "  " : "", out);
		for (unsigned int cell = 0; cell < used; cell++)
			fputs(cell_glyph(io, stage, cell, cells), out);
		fputc('\n', out);
	}
}

static void rest_print(FILE *out, const struct ranking *ranking, size_t shown)
{
	if (ranking->offered > shown)
		text_line(out, INDENT "  and %s more", units_count(ranking->offered - shown).text);
}

static void blockers_print(FILE *out, const struct slow *slow)
{
	u64 count = slow->ahead.ranking.offered;

	if (!count) {
		text_line(out, INDENT "Waited behind no other request.");
		return;
	}
	text_line(out, INDENT "Waited behind %s request%s:", units_count(count).text,
		  units_plural(count));
	array_for_each(blocker, &slow->ahead) {
		struct io brief = blocker->io;

		brief.disk = NULL;
		text_paragraph(out, 7, INDENT "  for %s, %s", units_time(blocker->overlap_ns).text,
			       io_phrase(&brief).text);
	}
	rest_print(out, &slow->ahead.ranking, slow->ahead.count);
}

static void activities_print(FILE *out, const struct slow *slow)
{
	if (slow->served_by.count)
		text_line(out, INDENT "Served by:");
	array_for_each(activity, &slow->served_by)
		text_paragraph(out, 7, INDENT "  after %s, %s on CPU %u for %s%s%s",
			       units_time(time_since(slow->io.start, activity->start)).text,
			       activity_phrase(activity).text, activity->cpu,
			       units_time(activity->end - activity->start).text,
			       activity->interrupts_task ? ", interrupting " : "",
			       activity->interrupts_task ?
			       process_phrase(&activity->process).text : "");
	rest_print(out, &slow->served_by.ranking, slow->served_by.count);
}

static void circumstances_print(FILE *out, const struct slow *slow)
{
	const struct wakeup *wakeup = &slow->wakeup;

	if (slow->io.kind == IO_CALL)
		text_paragraph(out, 5, INDENT "%s: %s.",
			       slow->io.requests > 1 ?
			       phrase_make("Last of its %u requests", slow->io.requests).text :
			       "Request", io_phrase(&slow->request).text);
	if (slow->request.error)
		text_line(out, INDENT "Failed: %s.", strerror(slow->request.error));
	blockers_print(out, slow);
	activities_print(out, slow);
	if (slow->has_wakeup)
		text_paragraph(out, 5, INDENT "Woke %s, which ran %s later on CPU %u.",
			       process_phrase(&wakeup->process).text,
			       units_time(wakeup->running - wakeup->woken).text, wakeup->cpu);
}

void slowest_print_text(FILE *out, const struct slowest *slowest)
{
	const char *kind = io_kind_names[slowest->kind];

	if (!slowest->list.count) {
		text_line(out, "There are no calls or requests to explain.");
		return;
	}
	text_line(out, "The %sslowest of %s %s%s",
		  slowest->list.count > 1 ? phrase_make("%zu ", slowest->list.count).text : "",
		  units_count(slowest->candidates).text, kind, units_plural(slowest->candidates));

	array_for_each(slow, &slowest->list) {
		const struct io *io = &slow->io;

		fputc('\n', out);
		text_paragraph(out, 3, "%td. %s at %.6f s: %s", slow - slowest->list.at + 1,
			       units_time(io_ns(io)).text,
			       (double)time_since(slowest->epoch, io->start) / NSEC_PER_SEC,
			       io_phrase(io).text);
		text_paragraph(out, 3, INDENT "%s", slow->cause.sentence);
		if (slow->culprit)
			text_line(out, INDENT "That request is number %zu.", slow->culprit);
		if (slow->victims)
			text_paragraph(out, 3, INDENT "It held up %s other request%s, for as long as %s.",
				       units_count(slow->victims).text, units_plural(slow->victims),
				       units_time(slow->victim_ns).text);
		if (slow->held_call.id)
			text_paragraph(out, 3, INDENT "It made a call take %s: %s.",
				       units_time(io_ns(&slow->held_call)).text,
				       io_phrase(&slow->held_call).text);
		if (io->staged) {
			fputc('\n', out);
			waterfall_print(out, slow);
		}
		if (slow->has_request) {
			fputc('\n', out);
			circumstances_print(out, slow);
		}
	}
}
