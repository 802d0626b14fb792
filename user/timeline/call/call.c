// SPDX-License-Identifier: GPL-2.0-only
/* A call under way. Its phases are what its thread does: run, wait for a CPU, sleep. */
#include "timeline/call/thread.h"

static struct open_call *staged_call(const struct task *task)
{
	return task->call && task->call->record.staged ? task->call : NULL;
}

static struct open_call *call_find(const struct timeline *tl, u64 id)
{
	struct open_call *call = id ? table_get(&tl->call.by_id, id) : NULL;

	return call && call->record.id == id ? call : NULL;
}

struct open_call *call_under_way(const struct timeline *tl, const struct task *task)
{
	return task->call;
}

static void enter(struct timeline *tl, struct open_call *call, u64 time, enum stage stage)
{
	ensure(tl, stage_map_enter(&call->map, time, stage));
}

struct call_ref call_of(struct timeline *tl, const struct task *task)
{
	struct open_call *call = task->call;

	if (!call)
		return (struct call_ref) {};
	call->has_sent = true;
	call->awaits_own = true;
	return (struct call_ref) { call->record.id, tl->now };
}

void call_use_disk(struct open_call *call, const struct call_subject *subject)
{
	struct call *record = &call->record;
	struct owner *owner = &record->origin.owner;

	if (!call->used_disk && record->op == OP_OTHER && op_moves_data(subject->op))
		record->op = subject->op;
	if (record->disk == NO_DISK && call->adopts)
		record->disk = subject->disk;
	call->used_disk = true;
	if (!call->adopts || owner->file_key)
		return;
	/* A file says more than the metadata that leads to it. */
	if (subject->data == DPERF_DATA_CACHED && subject->file_key) {
		owner->file_key = subject->file_key;
		owner->data = DPERF_DATA_NONE;
	} else if (!owner->data && subject->data > DPERF_DATA_DIRECT) {
		owner->data = subject->data;
	}
}

/* Only the amount is known of the time that the disk was busy for others. It is put first. */
static void end_sleep(struct timeline *tl, struct open_call *call)
{
	u64 busy_ns = busy_clock_read(&tl->block.busy, tl->now) - call->busy_at_sleep;

	enter(tl, call, call->since, STAGE_INDIRECT);
	enter(tl, call, call->since + busy_ns, STAGE_BLOCKED);
}

static void set_state(struct timeline *tl, struct open_call *call, enum caller_state state)
{
	if (state == call->state)
		return;
	if (call->state == CALL_RUNS)
		call->record.cpu_ns += tl->now - call->since;
	else if (call->state == CALL_SLEEPS)
		end_sleep(tl, call);

	if (state == CALL_SLEEPS)
		call->busy_at_sleep = busy_clock_read(&tl->block.busy, tl->now);
	else
		enter(tl, call, tl->now, state == CALL_HELD_UP ? STAGE_RUNNABLE : STAGE_KERNEL);
	call->state = state;
	call->since = tl->now;
}

void call_set_state(struct timeline *tl, const struct task *task, enum caller_state state)
{
	struct open_call *call = staged_call(task);

	if (call)
		set_state(tl, call, state);
}

/*
 * No thread waits in an io_uring or aio request. What follows its own block requests is its
 * wake-up. If it has made none, it waits for its turn with some task.
 */
static void detach(struct timeline *tl, struct open_call *call)
{
	call->task->call = NULL;
	call->task = NULL;
	if (call->has_sent) {
		if (call->state != CALL_SLEEPS)
			set_state(tl, call, CALL_SLEEPS);
		enter(tl, call, call->since, STAGE_BLOCKED);
		call->state = CALL_SUBMITS;
		return;
	}
	set_state(tl, call, CALL_SLEEPS);
	call->record.staged &= !!(tl->setup->probe.hooks & DPERF_HOOK_URING_ISSUE);
}

void call_leave(struct timeline *tl, struct task *task, bool counts)
{
	if (task->call->request)
		detach(tl, task->call);
	else
		call_close(tl, task->call, counts);
}

static void end_turn_wait(struct timeline *tl, struct open_call *call)
{
	if (call->state == CALL_SLEEPS)
		append(tl, &call->sleeps, (struct sleep) { call->since, tl->now, WAIT_TURN });
}

void call_issue(struct timeline *tl, struct task *task, struct open_call *call)
{
	if (task->call == call)
		return;
	if (task->call)
		call_leave(tl, task, true);
	if (call->task)
		detach(tl, call);
	end_turn_wait(tl, call);
	set_state(tl, call, CALL_RUNS);
	call->has_sent = false;
	call->task = task;
	task->call = call;
}

void call_switch_out(struct timeline *tl, struct task *task, enum dperf_switch reason)
{
	/* A process closes its files as it exits, in a call that never returns. */
	if (reason == DPERF_SWITCH_EXITS)
		call_leave(tl, task, task->call->needs_disk);
	else
		call_set_state(tl, task, reason == DPERF_SWITCH_SLEEPS ? CALL_SLEEPS : CALL_HELD_UP);
}

void call_on_dirty_pause(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct open_call *call = task_make_current(tl, cpu, event->body->pair.a)->call;

	if (call)
		call->paused = true;
}

static void note_sleep(struct timeline *tl, struct open_call *call, const struct sleep *sleep,
		       bool for_own)
{
	struct call_subject subject = tl->call.last_subject;

	if (sleep->start == sleep->end)
		return;
	if (sleep->reason == WAIT_JOURNAL)
		subject.data = DPERF_DATA_JOURNAL;
	else if (sleep->reason == WAIT_LOCK || sleep->reason == WAIT_THROTTLE)
		subject.data = DPERF_DATA_NONE;
	/* If it has slept with a bio of its own in hand, that bio has been noted. */
	if (sleep->reason || !call->awaits_own)
		call_use_disk(call, &subject);
	if (!for_own)
		append(tl, &call->sleeps, *sleep);
}

void call_wake(struct timeline *tl, const struct cpu *cpu, struct task *task, u64 waker_call,
	       const struct event *event)
{
	struct open_call *call = task->call;

	if (tl->setup->calls) {
		struct sleep sleep = thread_wake(tl, cpu, task, event);

		if (!call || call->state != CALL_SLEEPS)
			return;
		/* Waiting for events, as io_getevents() does, is not what makes a call. */
		if (event->body->pair.b & DPERF_WAKE_BLOCKED || sleep.reason == WAIT_LOCK)
			note_sleep(tl, call, &sleep, waker_call == call->record.id);
		else if (call->request)
			detach(tl, call);
	}
	call = staged_call(task);
	if (!call || call->state != CALL_SLEEPS)
		return;
	call->paused = false;
	if (waker_call != call->record.id) {
		set_state(tl, call, CALL_HELD_UP);
		return;
	}
	enter(tl, call, call->since, STAGE_WAKE);
	call->state = CALL_HELD_UP;
}

static void mark(struct timeline *tl, struct open_call *call, u64 time, u64 ns)
{
	if (ns)
		append(tl, &call->marks, (struct probe_mark) { time, ns });
}

void call_add_probe(struct timeline *tl, const struct task *task, u64 before, u64 after)
{
	struct open_call *call = staged_call(task);

	if (!call)
		return;
	mark(tl, call, tl->now - 1, before);
	mark(tl, call, tl->now, after);
	if (call->state == CALL_RUNS)
		call->own_probe_ns += before + after;
}

/* The probes that ran after the completion, where the thread itself was not running. */
void calls_add_tail(struct timeline *tl, const struct callers *callers, u64 end, u32 tid, u64 ns)
{
	array_for_each(each, &callers->waiting) {
		if (each->call->record.tid != tid)
			mark(tl, each->call, end, ns);
	}
}

/* Waiting for our own recorder to leave the CPU is dperf's cost too. */
void calls_lose_to_recorder(struct timeline *tl, const struct cpu *cpu, u64 ns)
{
	struct open_call *call;

	TAILQ_FOREACH(call, &tl->call.open, link) {
		if (call->task && call->state == CALL_HELD_UP && call->task->cpu == cpu->id)
			mark(tl, call, tl->now - 1, ns);
	}
}

void call_await_flush(struct timeline *tl, const struct call_ref *ref, unsigned int event_disk)
{
	struct open_call *call = call_find(tl, ref->id);

	if (!call)
		return;
	if (disk_mask_is_empty(&call->flush_disks))
		call->flush_since = tl->now;
	disk_mask_set(&call->flush_disks, event_disk);
}

void call_note_stack(struct timeline *tl, const struct call_ref *ref, u64 since)
{
	struct open_call *call = call_find(tl, ref->id);

	if (call)
		ensure(tl, stage_map_overlay(&call->map, (struct segment) {
			since, tl->now, 0, RANK_STACK, STAGE_STACK
		}));
}

static void claim(struct timeline *tl, struct callers *callers, struct open_call *call, u64 since)
{
	if (!ensure(tl, array_reserve(&callers->waiting, callers->waiting.count + 1)))
		return;
	callers->waiting.at[callers->waiting.count++] = (struct call_wait) { call, since };
	call->refs++;
	call->awaits_own = false;
}

/* @request has just ended. A call that ended before it did not wait for it. */
void calls_claim(struct timeline *tl, struct callers *callers, const struct request *request,
		 unsigned int event_disk, bool ends_flush_wait)
{
	array_for_each(ref, &callers->submitted) {
		struct open_call *call = call_find(tl, ref->id);

		if (!call)
			continue;
		claim(tl, callers, call, ref->since);
		if (ends_flush_wait)
			disk_mask_clear(&call->flush_disks, event_disk);
	}
	for (struct open_call *call = request->op == OP_FLUSH ? TAILQ_FIRST(&tl->call.open) : NULL;
	     call; call = TAILQ_NEXT(call, link)) {
		if (disk_mask_has(&call->flush_disks, event_disk))
			claim(tl, callers, call, call->flush_since);
	}
}

struct open_call *call_open(struct timeline *tl, struct task *task, u32 request)
{
	struct open_call *call = request ? table_get(&tl->call.by_request, request) : NULL;

	/* Its end was not seen. */
	if (call)
		call_close(tl, call, false);
	/* A system call that goes on to issue requests is over. Any other has had an unseen end. */
	if (task->call)
		call_leave(tl, task, request);
	call = pool_get(&tl->call.spare, sizeof(*call));
	if (!ensure(tl, call))
		return NULL;
	pool_clear(call, offsetof(struct open_call, map));
	stage_map_clear(&call->map);
	stage_map_clear(&call->in_disk);
	call->marks.count = 0;
	call->sleeps.count = 0;
	call->record.id = ++tl->call.ids;
	call->record.window = tl->window;
	call->record.thread = task->process.tid;
	call->record.tid = task->process.tid;
	call->record.origin.kind = task_origin_kind(tl, task);
	call->record.origin.process = task->process;
	call->record.disk = NO_DISK;
	call->record.start = tl->now;
	call->record.staged = tl->setup->detail != DETAIL_NONE && tl->now >= tl->gap_end;
	call->refs = 1;
	call->state = CALL_RUNS;
	call->since = tl->now;
	call->request = request;
	enter(tl, call, tl->now, tl->full ? STAGE_KERNEL : STAGE_UNATTRIBUTED);

	TAILQ_INSERT_TAIL(&tl->call.open, call, link);
	ensure(tl, table_put(&tl->call.by_id, call->record.id, call) &&
		   (!request || table_put(&tl->call.by_request, request, call)));
	call->task = task;
	task->call = call;
	return call;
}

void call_backdate(struct timeline *tl, struct open_call *call, u64 start, bool asleep)
{
	call->record.start = start;
	call->since = start;
	stage_map_clear(&call->map);
	enter(tl, call, start, STAGE_KERNEL);
	if (!asleep)
		return;
	call->state = CALL_SLEEPS;
	call->busy_at_sleep = time_since(tl->now - start, busy_clock_read(&tl->block.busy, tl->now));
	thread_slept_since(tl, call->task, start);
}

void call_close(struct timeline *tl, struct open_call *call, bool counts)
{
	if (call->request && call->task && call->state == CALL_SLEEPS)
		detach(tl, call);
	set_state(tl, call, CALL_SUBMITS);
	call->record.end = counts ? tl->now : 0;
	if (call->task)
		call->task->call = NULL;
	if (call->request)
		table_take(&tl->call.by_request, call->request);
	table_take(&tl->call.by_id, call->record.id);
	TAILQ_REMOVE(&tl->call.open, call, link);
	call_put(tl, call);
}

/* Another program's call may have ended meanwhile, so it is given up. */
void calls_drop_stages(struct timeline *tl)
{
	for (struct open_call *call = TAILQ_FIRST(&tl->call.open), *next; call; call = next) {
		next = TAILQ_NEXT(call, link);
		call->record.staged = false;
		if (call->record.origin.owner.call)
			call_close(tl, call, false);
	}
	threads_drop(tl);
}

void calls_free(struct timeline *tl)
{
	while (!TAILQ_EMPTY(&tl->call.open))
		call_close(tl, TAILQ_FIRST(&tl->call.open), false);
	table_free(&tl->call.by_id);
	table_free(&tl->call.by_request);
	pool_free(&tl->call.spare, call_destroy);
	array_free(&tl->call.segments);
	array_free(&tl->call.names);
}
