// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/block/bio.h"
#include "timeline/call/copy.h"
#include "timeline/call/owner.h"
#include "timeline/call/program.h"
#include "timeline/call/thread.h"

static struct open_call *begin(struct timeline *tl, struct task *task, u32 kind, u32 request)
{
	struct open_call *call = call_open(tl, task, request);

	if (!call)
		return NULL;
	call->record.op = call_op(kind);
	call->record.origin.owner = (struct owner) { .call = kind, .cause = task->process };
	return call;
}

void program_on_call_enter(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_call *body = &event->body->call_enter;
	struct task *task = task_make_current(tl, cpu, body->pid);
	enum dperf_call kind = event->arg & ~DPERF_CALL_DSYNC;
	struct named *file = owner_find_file(tl, body->file);
	bool on_other_partition = file && file->disk == NO_DISK;
	struct open_call *call;
	struct owner *owner;

	if (task == tl->idle || !kind || kind >= DPERF_CALL_NAMED)
		return;
	call = begin(tl, task, kind, body->request);
	if (!call)
		return;
	owner = &call->record.origin.owner;
	owner->file_key = body->file;
	owner->cgroup_key = cpu->cgroup;
	call->record.disk = file ? file->disk : NO_DISK;
	call->needs_disk = !body->file || on_other_partition;
	call->syncs = !on_other_partition &&
		      (call->record.op == OP_FLUSH ||
		       (call->record.op == OP_WRITE && event->arg & DPERF_CALL_DSYNC));
	call->adopts = !body->file && call->record.op != OP_FLUSH;
	if (file)
		file->seen = tl->now;
}

void program_on_announce(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_announce *body = &event->body->announce;
	bool asleep = event->arg & DPERF_CALL_ASLEEP;
	struct task *task = asleep ? task_get(tl, body->pid) : task_make_current(tl, cpu, body->pid);
	u32 kind = event->arg & ~DPERF_CALL_ASLEEP;
	struct open_call *call;

	if (task == tl->idle || !kind || kind >= DPERF_CALL_COUNT)
		return;
	if (kind == DPERF_CALL_NAMED)
		kind = call_kind_named(tl, body->name, sizeof(body->name));
	call = begin(tl, task, kind, body->request);
	if (!call)
		return;
	call->record.origin.owner.cgroup_key = asleep ? 0 : cpu->cgroup;
	call->needs_disk = true;
	/* Any other sync that is announced is of a file on some other disk. */
	call->syncs = kind == DPERF_CALL_SYNC || kind == DPERF_CALL_MSYNC;
	call->adopts = kind != DPERF_CALL_SYNC;
	call_backdate(tl, call, time_since(body->age_ns, tl->now), asleep);
}

static void note_result(struct open_call *call, u32 result)
{
	if (call_returns_bytes(call->record.origin.owner.call))
		call->record.bytes = result;
}

void program_on_call_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct task *task = task_make_current(tl, cpu, event->body->pair.a);
	struct open_call *call = task->call;

	if (!call)
		return;
	if (!call->request && event->arg != DPERF_EXIT_RETURN)
		note_result(call, event->body->pair.b);
	/* One that was announced in its sleep had no name then. */
	if (!call->request && !call->record.origin.process.comm[0]) {
		call->record.origin.process = task->process;
		call->record.origin.owner.cause = task->process;
	}
	if (event->arg != DPERF_EXIT_GOES_ON)
		call_leave(tl, task, event->arg != DPERF_EXIT_VOID);
}

void program_on_async_issue(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct task *task = task_make_current(tl, cpu, event->body->pair.a);
	struct open_call *call = table_get(&tl->call.by_request, event->body->pair.b);

	if (!call || task == tl->idle)
		return;
	call_issue(tl, task, call);
	thread_note_helper(tl, task);
}

void program_on_async_end(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct open_call *call = table_get(&tl->call.by_request, event->body->pair.a);

	if (!call)
		return;
	if (event->arg && !call->record.origin.owner.file_key)
		call->needs_disk = false;
	note_result(call, event->body->pair.b);
	call_close(tl, call, true);
}

/* A commit, or the metadata that goes with it, is for whoever has been waiting for one longest. */
static const struct open_call *oldest_sync(const struct timeline *tl, u8 event_disk)
{
	const struct open_call *call;

	TAILQ_FOREACH(call, &tl->call.open, link) {
		if (call->syncs && (call->record.disk == NO_DISK ||
				    disk_mask_has(&tl->disks[event_disk].same_queue,
						  call->record.disk)))
			return call;
	}
	return NULL;
}

static void find_owner(struct timeline *tl, const struct cpu *cpu, const struct dperf_ev_queue *queue,
		       u8 event_disk, struct origin *origin)
{
	u64 copied = queue->work ? copy_take_file(tl, cpu, queue) : 0;
	struct named *file = owner_find_file(tl, cpu->data == DPERF_DATA_CACHED ? cpu->file : copied);
	struct owner *owner = &origin->owner;
	const struct open_call *call;
	bool by_process;

	if (copied) {
		origin->kind = ORIGIN_WRITEBACK;
		origin->process = cpu->task->process;
		owner->data = DPERF_DATA_CACHED;
	}
	by_process = origin->kind == ORIGIN_PROCESS || origin->kind == ORIGIN_CAPTURE;
	call = by_process ? call_under_way(tl, task_get(tl, origin->process.tid)) : NULL;
	if (owner->data == DPERF_DATA_DIRECT && call)
		owner->file_key = call->record.origin.owner.file_key;
	/* A file system keeps its metadata in the page cache of its device. */
	if (file && file->is_device && owner_disk_is_mounted(tl, file->disk) &&
	    !(call && call->record.origin.owner.file_key == file->key))
		owner->data = DPERF_DATA_META;
	else if (file)
		owner->file_key = file->key;

	if (!by_process && (owner->data == DPERF_DATA_JOURNAL || queue->flags & DPERF_BIO_FLUSH))
		call = oldest_sync(tl, event_disk);
	if (call) {
		owner->call = call->record.origin.owner.call;
		owner->cause = call->record.origin.process;
	} else if (by_process) {
		owner->cause = origin->process;
	}
	if (!file)
		return;
	file->seen = tl->now;
	if (queue->exact_op == DPERF_EXACT_WRITE && file->dirtied == DIRTIED_BY_ONE)
		owner->cause = file->dirtier;
}

void program_own_bio(struct timeline *tl, const struct cpu *cpu, const struct dperf_ev_queue *queue,
		     u8 event_disk, struct origin *origin)
{
	const struct bio place = { .event_disk = event_disk, .partition = queue->partition };
	u8 disk = bio_disk(tl, &place);

	find_owner(tl, cpu, queue, event_disk, origin);
	if (disk == NO_DISK)
		return;
	thread_note_bio(tl, cpu->task);
	if (cpu->task->call)
		call_use_disk(cpu->task->call, &(struct call_subject) {
			origin->owner.file_key, origin->owner.data,
			queue->exact_op == DPERF_EXACT_READ ? OP_READ : OP_WRITE, disk
		});
}
