// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "analysis/breakdown.h"
#include "report/export.h"
#include "system/text.h"

struct rows {
	FILE *out;
	const struct setup *setup;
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
	fputs(",driver_own_ns,exact_op\n", out);
}

/* What was not measured is an empty field. */
static void number_print(FILE *out, bool measured, u64 value)
{
	fputc(',', out);
	if (measured)
		fprintf(out, "%" PRIu64, value);
}

static int row_print(void *context, const struct request *request)
{
	const struct rows *rows = context;
	const struct setup *setup = rows->setup;
	const struct process *process = &request->origin.process;
	bool known = request->origin.kind != ORIGIN_UNKNOWN, full = setup->detail == DETAIL_FULL;
	struct io io = io_of_request(request, setup);
	FILE *out = rows->out;

	if (!selection_has(rows->selection, &io))
		return 0;

	fprintf(out, "%" PRIu64 ",%" PRIu64 ",", request->id,
		time_since(rows->selection->epoch, request->start));
	text_csv_field(out, setup->environment.disks.at[request->disk].name);
	fprintf(out, ",%s,%" PRIu64 ",%u,%s", op_names[request->op], request->sector,
		request->bytes, origin_names[request->origin.kind]);
	number_print(out, known, process->pid);
	number_print(out, known, process->tid);
	fputc(',', out);
	text_csv_field(out, known ? process->comm : "");

	number_print(out, true, request->end - request->start);
	for (enum stage stage = 0; stage < CSV_FIRST_STAGES; stage++)
		number_print(out, stage_is_measured(stage, setup),
			     request->stage_ns[stage]);
	number_print(out, full, request->cost.cpu_ns);
	fputc(',', out);
	if (full)
		fprintf(out, "%g", request->cost.interrupts);

	fprintf(out, ",%u,%u,%u,%u,%d,%u,%u", request->depth, request->merges, request->splits,
		request->requeues, request->error, request->issue_cpu, request->end_cpu);
	number_print(out, request->call, request->call);
	fputc(',', out);
	text_csv_field(out, setup->label);
	number_print(out, request->queue != UNKNOWN, request->queue);
	number_print(out, request->irq != UNKNOWN, request->irq);
	number_print(out, request->phys_segments != UNKNOWN, request->phys_segments);
	for (enum stage stage = CSV_FIRST_STAGES; stage < REQUEST_STAGE_COUNT; stage++)
		number_print(out, stage_is_measured(stage, setup),
			     request->stage_ns[stage]);
	number_print(out, full, driver_cost_own_ns(&request->cost));
	fprintf(out, ",%s\n", exact_op_names[request->exact_op] ?: "");
	return export_check(out);
}

int export_csv(FILE *out, const struct capture *capture, const struct selection *selection)
{
	struct rows rows = {
		.out = out,
		.setup = &capture->meta.setup,
		.selection = selection,
	};
	const struct timeline_sink sink = { .request = row_print, .context = &rows };

	header_print(out);
	return timeline_replay(capture, &sink, NULL);
}
