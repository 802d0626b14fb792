// SPDX-License-Identifier: GPL-2.0-only
#include "report/calls.h"
#include "report/functions.h"
#include "report/layers.h"
#include "report/registers.h"
#include "report/holds.h"
#include "report/section.h"
#include "report/summary.h"
#include "system/text.h"

/* A lone handler's row would say what the stage irq does. A handler and its thread are two. */
static bool has_several_handlers(const struct result *result)
{
	const struct handlers *handlers = &result->handlers;

	return handlers->count > 1 || (handlers->count && handlers->at[0].thread.count);
}

static int print_trace(FILE *out, const struct result *result, bool verbose)
{
	/* With --calls, the program is the subject, and the tables about requests give way. */
	bool of_requests = verbose || !result->all.call.total.count;
	char workload[256] = "trace";
	int err;

	if (result->setup->traced_command)
		snprintf(workload, sizeof(workload), "trace of '%.200s'",
			 result->setup->traced_command);
	section_heading(out, result, workload);
	err = calls_print(out, result, verbose) ?:
	      section_stages(out, "Time in", &result->all, verbose) ?: section_disks(out, result);
	array_for_each(disk, &result->disks)
		if (!err && verbose && result->disks.count > 1 && disk->breakdown.request.staged)
			err = section_stages(out, disk->key->text, &disk->breakdown, false);
	if (of_requests)
		err = err ?: section_groups(out, result, verbose);
	err = err ?: section_wanted(out, result, verbose) ?:
	      section_handlers(out, result, verbose || (of_requests && has_several_handlers(result)),
			       verbose) ?:
	      layers_print(out, result) ?: functions_print(out, &result->profile, verbose) ?:
	      registers_print(out, result);
	fputc('\n', out);
	section_driver(out, result, verbose);
	if (of_requests) {
		section_elapsed(out, result, verbose);
		section_counts(out, result, verbose);
		section_interrupted(out, result, verbose);
	}
	holds_print(out, result, verbose);
	section_closing(out, result);
	return err;
}

const struct report_ops trace_report = { .print_text = print_trace, .put_json = json_put_repeats };
