// SPDX-License-Identifier: GPL-2.0-only
#include "report/calls.h"
#include "report/functions.h"
#include "report/layers.h"
#include "report/registers.h"
#include "report/section.h"
#include "report/summary.h"
#include "system/text.h"

static int print_trace(FILE *out, const struct result *result, bool verbose)
{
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
	err = err ?: section_groups(out, result, verbose) ?: section_wanted(out, result, verbose) ?:
	      section_handlers(out, result, true, verbose) ?:
	      layers_print(out, result) ?: functions_print(out, &result->profile, verbose) ?:
	      registers_print(out, result);
	fputc('\n', out);
	section_driver(out, result, verbose);
	section_elapsed(out, result);
	section_counts(out, result);
	section_interrupted(out, result, verbose);
	section_closing(out, result);
	return err;
}

const struct report_ops trace_report = { .print_text = print_trace, .put_json = json_put_repeats };
