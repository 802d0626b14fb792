// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/call/owner.h"
#include "timeline/call/program.h"

void program_on_call_enter(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct dperf_ev_call *body = &event->body->call_enter;
	struct task *task = task_make_current(tl, cpu, body->pid);
	enum dperf_call kind = event->arg & ~DPERF_CALL_DSYNC;
	struct named *file = owner_find_file(tl, body->file);
	struct open_call *call;

	if (task == tl->idle || !kind || kind >= DPERF_CALL_COUNT ||
	    (file && file->disk == NO_DISK))
		return;
	call = call_open(tl, task, body->request);
	if (!call)
		return;
	call->record.op = call_kinds[kind].op;
	call->record.disk = file ? file->disk : NO_DISK;
	call->record.origin.owner = (struct owner) {
		.call = kind,
		.data = kind == DPERF_CALL_SWAP_FAULT ? DPERF_DATA_SWAP : DPERF_DATA_NONE,
		.file_key = body->file,
		.cgroup_key = cpu->cgroup,
		.cause = task->process,
	};
	call->syncs = call->record.op == OP_FLUSH ||
		      (call->record.op == OP_WRITE && event->arg & DPERF_CALL_DSYNC);
	call->needs_request = !body->request && !body->file;
	if (file)
		file->seen = tl->now;
}

/* @event's argument says whether the call turned out to count. */
static void end(struct timeline *tl, struct open_call *call, const struct event *event)
{
	if (!call)
		return;
	call->record.bytes = call->record.op == OP_FLUSH ? 0 : event->body->pair.b;
	call_close(tl, call, event->arg);
}

void program_on_call_exit(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	end(tl, task_make_current(tl, cpu, event->body->pair.a)->call, event);
}

void program_on_async_end(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	end(tl, table_get(&tl->call.by_request, event->body->pair.a), event);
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

void program_own_bio(struct timeline *tl, const struct cpu *cpu, const struct dperf_ev_queue *queue,
		     u8 event_disk, struct origin *origin)
{
	bool by_process = origin->kind == ORIGIN_PROCESS || origin->kind == ORIGIN_CAPTURE;
	struct named *file = cpu->data == DPERF_DATA_CACHED ? owner_find_file(tl, cpu->file) : NULL;
	struct owner *owner = &origin->owner;
	const struct open_call *call;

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
