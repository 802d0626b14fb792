// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "analysis/breakdown.h"
#include "report/export.h"
#include "system/text.h"

struct csv_export {
	struct io_consumer consumer;
	FILE *out;
	const struct selection *selection;
};

static void header_print(FILE *out)
{
	fputs("id,start_ns,disk,op,sector,bytes,origin,pid,tid,comm,total_ns", out);
	for (enum stage stage = 0; stage < CSV_FIRST_STAGES; stage++)
		fprintf(out, ",%s_ns", stage_name(stage));
	fputs(",driver_cpu_ns,interrupts,depth,merges,splits,requeues,error,issue_cpu,end_cpu,"
	      "call,label,queue,irq,segments", out);
	for (enum stage stage = CSV_FIRST_STAGES; stage < REQUEST_STAGE_COUNT; stage++)
		fprintf(out, ",%s_ns", stage_name(stage));
	fputs(",driver_own_ns,exact_op,held_ns,held_by\n", out);
}

/* What was not measured is an empty field. */
static void number_print(FILE *out, bool measured, u64 value)
{
	char digits[20], *end = digits + sizeof(digits);

	for (char *at = measured ? digits_before(end, value, 1) : end; at < end; at++)
		putc_unlocked(*at, out);
	putc_unlocked(',', out);
}

/* Most text is a plain word, which needs no quotes. */
static void text_print(FILE *out, const char *text, char separator)
{
	const char *at = text;

	while (isascii(*at) && (isalnum(*at) || (at > text && strchr("_-/:.", *at ?: ' '))))
		at++;
	if (*at)
		text_csv_field(out, text);
	else
		fwrite_unlocked(text, 1, at - text, out);
	putc_unlocked(separator, out);
}

static int row_print(void *context, const struct io *io)
{
	const struct csv_export *export = context;
	const struct setup *setup = export->consumer.setup;
	const struct process *process = &io->origin.process;
	bool known = io->origin.kind != ORIGIN_UNKNOWN, full = driver_is_measured(setup);
	const struct request *request = io->request;
	enum dperf_hold held = hold_longest(io->holds);
	FILE *out = export->out;

	if (io->kind != IO_REQUEST || !selection_has(export->selection, io))
		return 0;
	number_print(out, true, io->id);
	number_print(out, true, time_since(export->selection->epoch, io->start));
	text_print(out, io->disk->name, ',');
	text_print(out, op_names[io->op], ',');
	number_print(out, true, io->sector);
	number_print(out, true, io->bytes);
	text_print(out, origin_names[io->origin.kind], ',');
	number_print(out, known, process->pid);
	number_print(out, known, process->tid);
	text_print(out, known ? process->comm : "", ',');
	number_print(out, true, io_ns(io));
	for (enum stage stage = 0; stage < CSV_FIRST_STAGES; stage++)
		number_print(out, stage_is_measured(stage, setup), io->stage_ns[stage]);
	number_print(out, full, request->cost.cpu_ns);
	if (full && request->cost.interrupts != floor(request->cost.interrupts))
		fprintf(out, "%g,", request->cost.interrupts);
	else
		number_print(out, full, request->cost.interrupts);
	number_print(out, true, io->depth);
	number_print(out, true, request->merges);
	number_print(out, true, request->splits);
	number_print(out, true, io->requeues);
	number_print(out, true, io->error);
	number_print(out, true, request->issue_cpu);
	number_print(out, true, request->end_cpu);
	number_print(out, request->call, request->call);
	text_print(out, setup->label ?: "", ',');
	number_print(out, io->queue != UNKNOWN, io->queue);
	number_print(out, io->irq != UNKNOWN, io->irq);
	number_print(out, request->phys_segments != UNKNOWN, request->phys_segments);
	for (enum stage stage = CSV_FIRST_STAGES; stage < REQUEST_STAGE_COUNT; stage++)
		number_print(out, stage_is_measured(stage, setup), io->stage_ns[stage]);
	number_print(out, full, driver_cost_own_ns(&request->cost));
	text_print(out, exact_op_names[io->exact_op] ?: "", ',');
	number_print(out, holds_are_measured(setup), held ? io->holds->ns[held] : 0);
	text_print(out, hold_kinds[held].name ?: "", '\n');
	return export_check(out);
}

int export_csv(FILE *out, const struct capture *capture, const struct selection *selection)
{
	struct csv_export export = { { &capture->meta.setup, row_print }, out, selection };
	const struct timeline_sink sink = io_sink(&export.consumer);

	header_print(out);
	return timeline_replay(capture, &sink, NULL);
}
