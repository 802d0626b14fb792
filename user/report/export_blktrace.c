// SPDX-License-Identifier: GPL-2.0-only
/*
 * Four events for each request: queued, allocated, issued and completed. The
 * tools want them in order of time, while requests come in the order of their
 * ends, so events wait here until the timeline's horizon has passed them.
 */
#include <ctype.h>
#include <linux/blktrace_api.h>

#include "report/export.h"

#define KERNEL_MINOR_BITS	20
#define NAMED_TASKS		1024
#define MIN_BATCH		1024

enum { STEP_QUEUE, STEP_GETRQ, STEP_ISSUE, STEP_COMPLETE, STEP_COUNT };

/* What differs from one struct blk_io_trace to the next. */
struct held_event {
	u64 time, sector;
	u32 order;		/* keeps those of one instant as they came */
	u32 bytes, action, pid;
	u16 cpu, error;
	u8 disk;
};

struct blktrace {
	FILE *out;
	const struct setup *setup;
	const struct selection *selection;
	ARRAY(struct held_event) held;
	size_t next_sort;
	u32 order;
	u64 written_until;
	ARRAY(u64) begun;	/* requests of which only the completion is yet to be held */
	ARRAY(u32) sequences;	/* blkparse wants a count for each CPU and disk */
	u32 named[NAMED_TASKS];
};

static u32 request_categories(const struct request *request)
{
	static const u32 by_op[OP_COUNT] = {
		[OP_READ] = BLK_TC_FS | BLK_TC_READ,
		[OP_WRITE] = BLK_TC_FS | BLK_TC_WRITE,
		[OP_FLUSH] = BLK_TC_FS | BLK_TC_READ | BLK_TC_FLUSH,	/* as the kernel has it */
		[OP_DISCARD] = BLK_TC_FS | BLK_TC_WRITE | BLK_TC_DISCARD,
		[OP_PASSTHROUGH] = BLK_TC_PC,
		[OP_OTHER] = BLK_TC_FS | BLK_TC_WRITE,
	};
	u32 categories = by_op[request->op];

	categories |= request->flags & DPERF_RQ_SYNC ? BLK_TC_SYNC : 0;
	categories |= request->flags & DPERF_RQ_META ? BLK_TC_META : 0;
	categories |= request->flags & DPERF_RQ_FUA ? BLK_TC_FUA : 0;
	categories |= request->flags & DPERF_RQ_AHEAD ? BLK_TC_AHEAD : 0;
	return BLK_TC_ACT(categories);
}

static struct blk_io_trace trace_new(const struct blktrace *export, u8 index, u32 tid)
{
	const struct disk *disk = &export->setup->environment.disks.at[index];

	return (struct blk_io_trace) {
		.magic = BLK_IO_TRACE_MAGIC | BLK_IO_TRACE_VERSION,
		.pid = tid,
		.device = disk->major << KERNEL_MINOR_BITS | disk->minor,
	};
}

/* The tools print a name as it is, so only plain characters go in. */
static void task_announce(struct blktrace *export, struct blk_io_trace trace,
			  const struct process *process)
{
	u32 *named = &export->named[process->tid % NAMED_TASKS];
	char comm[sizeof(process->comm)] = {};

	if (*named == process->tid)
		return;
	*named = process->tid;
	for (size_t i = 0; i < sizeof(comm) - 1 && process->comm[i]; i++) {
		u8 byte = process->comm[i];

		comm[i] = isascii(byte) && isprint(byte) ? byte : '?';
	}
	trace.action = BLK_TN_PROCESS;
	trace.pdu_len = sizeof(comm);
	fwrite_unlocked(&trace, sizeof(trace), 1, export->out);
	fwrite_unlocked(comm, sizeof(comm), 1, export->out);
}

/* Holds the events from @first up to, but not including, @end. */
static int steps_hold(struct blktrace *export, const struct request *request, size_t first,
		      size_t end)
{
	const struct {
		u32 action;
		u64 time;
		u16 cpu, error;
	} steps[STEP_COUNT] = {
		{ BLK_TA_QUEUE, request->start, request->queue_cpu, 0 },
		{ BLK_TA_GETRQ, request->getrq, request->queue_cpu, 0 },
		{ BLK_TA_ISSUE, request->issue, request->issue_cpu, 0 },
		{ BLK_TA_COMPLETE, request->end, request->end_cpu, -request->error },
	};
	u64 time = export->written_until;

	task_announce(export, trace_new(export, request->disk, request->origin.process.tid),
		      &request->origin.process);
	for (size_t i = first; i < end; i++) {
		struct held_event *event = array_add(&export->held);

		if (!event)
			return -ENOMEM;
		time = max(time, time_since(export->selection->epoch, steps[i].time));
		*event = (struct held_event) {
			time, request->sector, export->order++, request->bytes,
			steps[i].action | request_categories(request), request->origin.process.tid,
			steps[i].cpu, steps[i].error, request->disk,
		};
	}
	return 0;
}

static int request_hold(void *context, const struct request *request)
{
	struct blktrace *export = context;
	const struct io io = io_of_request(request, export->setup);
	size_t first = STEP_QUEUE;

	for (size_t i = 0; request->overdue && i < export->begun.count; i++) {
		if (export->begun.at[i] == request->id) {
			export->begun.at[i] = export->begun.at[--export->begun.count];
			first = STEP_COMPLETE;
		}
	}
	if (first == STEP_QUEUE && !selection_has(export->selection, &io))
		return 0;
	return steps_hold(export, request, first, STEP_COUNT);
}

/*
 * The stream goes on past a request that hangs. If the driver has it, all but its
 * completion is written now. If not, its sector is not known yet, and its events
 * will be written when it ends, no earlier than the stream has come by then.
 */
static int overdue_hold(void *context, const struct unfinished *overdue)
{
	struct blktrace *export = context;
	const struct request request = {
		.id = overdue->id, .window = overdue->window, .disk = overdue->disk,
		.op = overdue->op, .exact_op = overdue->exact_op, .flags = overdue->flags,
		.sector = overdue->sector, .bytes = overdue->bytes, .origin = overdue->origin,
		.queue_cpu = overdue->queue_cpu, .issue_cpu = overdue->issue_cpu,
		.queue = UNKNOWN, .irq = UNKNOWN,
		.start = overdue->start, .getrq = overdue->getrq, .issue = overdue->issue,
	};
	const struct io io = io_of_request(&request, export->setup);
	u64 *id;

	if (!overdue->id || overdue->stacked || !selection_has(export->selection, &io))
		return 0;
	id = array_add(&export->begun);
	if (!id)
		return -ENOMEM;
	*id = overdue->id;
	return steps_hold(export, &request, STEP_QUEUE, STEP_COMPLETE);
}

static int event_compare(const void *left, const void *right)
{
	const struct held_event *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (s32)(a->order - b->order);
}

static int event_write(struct blktrace *export, const struct held_event *event)
{
	size_t slot = (size_t)event->cpu * DPERF_MAX_DISKS + event->disk;
	struct blk_io_trace trace = trace_new(export, event->disk, event->pid);

	while (export->sequences.count <= slot)
		if (!array_add(&export->sequences))
			return -ENOMEM;
	trace.sequence = ++export->sequences.at[slot];
	trace.time = export->written_until = event->time;
	trace.sector = event->sector;
	trace.bytes = event->bytes;
	trace.action = event->action;
	trace.cpu = event->cpu;
	trace.error = event->error;
	fwrite_unlocked(&trace, sizeof(trace), 1, export->out);
	return 0;
}

static int held_release(struct blktrace *export, u64 before)
{
	struct held_event *events = export->held.at;
	size_t done;

	if (!events)
		return 0;
	qsort(events, export->held.count, sizeof(*events), event_compare);
	for (done = 0; done < export->held.count && events[done].time < before; done++) {
		int err = event_write(export, &events[done]);

		if (err)
			return err;
	}
	export->held.count -= done;
	memmove(events, events + done, export->held.count * sizeof(*events));
	/* While a slow request holds the horizon back, this keeps the sorting from repeating. */
	export->next_sort = export->held.count + export->held.count / 16;
	return export_check(export->out);
}

static int horizon_pass(void *context, u64 time)
{
	struct blktrace *export = context;

	if (export->held.count < export->next_sort + MIN_BATCH)
		return 0;
	return held_release(export, time_since(export->selection->epoch, time));
}

int export_blktrace(FILE *out, const struct capture *capture, const struct selection *selection)
{
	struct blktrace export = {
		.out = out,
		.setup = &capture->meta.setup,
		.selection = selection,
	};
	const struct timeline_sink sink = {
		.request = request_hold,
		.overdue = overdue_hold,
		.horizon = horizon_pass,
		.context = &export,
	};
	int err = timeline_replay(capture, &sink, NULL) ?: held_release(&export, UINT64_MAX);

	array_free(&export.held);
	array_free(&export.begun);
	array_free(&export.sequences);
	return err;
}
