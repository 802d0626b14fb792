// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/slowest/slowest.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/present.h"
#include "system/error.h"

#define MAX_PID		(1U << 22)
#define MAX_OFFSET_NS	(365 * 24 * 3600 * NSEC_PER_SEC)

static const struct usage usage = {
	.command = "report",
	.operands = "FILE",
	.about = "Prints what the command that made the capture printed, on any machine and without root. It can also show a part of the capture, or convert it.",
	.example = "report nvme.dperf --by queue --where op=write --from 2s",
	.least = 1,
	.most = 1,
};

static int condition_add(struct filter *filter, int dimension, struct key key)
{
	return filter_add(filter, (struct condition) { &dimensions[dimension], .key = key });
}

int report_command(int argc, char **argv)
{
	struct presentation presentation = PRESENTATION_DEFAULT;
	struct filter *filter = &presentation.filter;
	struct number_list ops = {};
	struct text_list disks = {};
	u64 pid = 0, slowest = 0;
	const struct flag flags[] = {
		FLAGS_ANY_FORMAT(&presentation.format),
		FLAG_BOOL("verbose", &presentation.verbose, "show every table", .letter = 'v'),
		FLAG_COUNT("slowest", "N", &slowest, 1, SLOWEST_MAX,
			   "explain the N slowest calls or requests instead"),
		FLAGS_SELECTION(filter),
		FLAG_TEXTS("disk", "NAME", &disks, "only this disk, and those below it; repeatable",
			   .letter = 'd'),
		FLAG_CHOICES("op", "OP,...", &ops, op_names,
			     "only these: read, write, flush, discard, passthrough, other"),
		FLAG_COUNT("pid", "PID", &pid, 1, MAX_PID, "only this process or thread"),
		FLAG_TIME("from", "TIME", &filter->from_ns, 0, MAX_OFFSET_NS,
			  "only what started this long after measuring began, or later"),
		FLAG_TIME("to", "TIME", &filter->to_ns, 1, MAX_OFFSET_NS,
			  "only what started before this time"),
		{}
	};
	struct operands operands;
	struct capture *capture;
	int err = options_parse(&usage, flags, argc, argv, &operands);

	if (err)
		return err;
	if (filter->to_ns && filter->to_ns <= filter->from_ns)
		return error_usage("--to must be later than --from");
	presentation.slowest = slowest;
	for (unsigned int i = 0; i < disks.count; i++)
		err = err ?: condition_add(filter, DIM_DISK, KEY(0, disks.at[i]));
	for (enum op op = 0; op < OP_COUNT; op++)
		for (unsigned int i = 0; i < ops.count; i++)
			if (ops.at[i] == op)
				err = err ?: condition_add(filter, DIM_OP, KEY(op, op_names[op]));
	if (pid)
		err = err ?: condition_add(filter, DIM_PROCESS, KEY(pid, NULL));

	err = err ?: capture_open(&capture, operands.at[0]);
	if (err)
		return err;
	err = present_capture(capture, &presentation);
	capture_close(capture);
	return err;
}
