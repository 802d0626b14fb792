// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who ends a sleep. File systems and stacks leave the end of a request to a work item, which may
 * queue another, and only the last wakes the task. So an item is marked while whoever queued it
 * was acting for a traced disk.
 */
#include <linux/workqueue.h>

#include "call.h"

#define MARKS_SHIFT 12

/* Ids of work items. One that is displaced makes a wait for the disk look like any other. */
static u32 marks[1 << MARKS_SHIFT];

static u32 *mark_of(u32 id)
{
	return &marks[id >> (32 - MARKS_SHIFT)];
}

static bool in_marked_work(void)
{
	const struct work_struct *work = current_work();

	return work && READ_ONCE(*mark_of(dperf_id(work))) == dperf_id(work);
}

/* A thread with one job is traced only if it has had to do with the disks: a journal's, or md's. */
bool dperf_waker_acts_for_disk(void)
{
	const struct dperf_frame *frame = dperf_context_top(dperf_this_cpu());

	if (frame && frame->flags & DPERF_FRAME_FINISHED)
		return true;
	return in_task() && (dperf_in_dedicated_thread() ? dperf_traces_sched(current) :
							   in_marked_work());
}

void dperf_waker_note_work(const struct work_struct *work)
{
	u32 id = dperf_id(work), *mark = mark_of(id);

	if (dperf_waker_acts_for_disk())
		WRITE_ONCE(*mark, id);
	else if (READ_ONCE(*mark) == id)
		WRITE_ONCE(*mark, 0);
}

u8 dperf_waker(void)
{
	if (!in_task())
		return DPERF_WAKER_OTHER;
	if (in_marked_work())
		return DPERF_WAKER_WORKER;
	if (dperf_in_dedicated_thread() && (str_has_prefix(current->comm, "jbd2/") ||
					    str_has_prefix(current->comm, "btrfs-transacti")))
		return DPERF_WAKER_JOURNAL;
	return DPERF_WAKER_TASK;
}

void dperf_wakers_reset(void)
{
	memset(marks, 0, sizeof(marks));
}
