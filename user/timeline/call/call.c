// SPDX-License-Identifier: GPL-2.0-only
/* A call under way. Its phases are what its thread does: run, wait for a CPU, sleep. */
#include "timeline/call/call.h"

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
	return task->call ?: call_find(tl, task->submitting);
}

static void enter(struct timeline *tl, struct open_call *call, u64 time, enum stage stage)
{
	ensure(tl, stage_map_enter(&call->map, time, stage));
}

/* No thread waits in an io_uring or aio call, so what follows its requests is its wake-up. */
struct call_ref call_of(struct timeline *tl, const struct task *task)
{
	struct open_call *call = call_under_way(tl, task);

	if (!call)
		return (struct call_ref) {};
	if (!call->task && call->state == CALL_RUNS) {
		enter(tl, call, tl->now, STAGE_BLOCKED);
		call->state = CALL_SUBMITS;
	}
	return (struct call_ref) { call->record.id, tl->now };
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

void call_switch_out(struct timeline *tl, struct task *task, enum dperf_switch reason)
{
	struct open_call *submitted = call_find(tl, task->submitting);

	/* An io_uring or aio call that has made no bio so far was left to some worker. */
	if (submitted && reason != DPERF_SWITCH_PREEMPTED) {
		submitted->record.staged &= submitted->state != CALL_RUNS;
		task->submitting = 0;
	}
	call_set_state(tl, task, reason == DPERF_SWITCH_PREEMPTED ? CALL_HELD_UP : CALL_SLEEPS);
	if (task->call && reason == DPERF_SWITCH_EXITS)
		call_close(tl, task->call, false);
}

void call_on_dirty_pause(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct open_call *call = task_make_current(tl, cpu, event->body->pair.a)->call;

	if (call)
		call->paused = true;
}

void call_wake(struct timeline *tl, const struct task *task, u64 waker_call,
	       enum dperf_waker waker, bool completing)
{
	struct open_call *call = staged_call(task);

	if (!call || call->state != CALL_SLEEPS)
		return;
	if (tl->setup->calls && waker_call != call->record.id) {
		enum wait reason = wait_reason(tl, call->since, waker, completing);

		append(tl, &call->sleeps, (struct sleep) {
			call->since, tl->now, call->paused && !reason ? WAIT_THROTTLE : reason
		});
	}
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

static void claim(struct timeline *tl, struct callers *callers, struct open_call *call, u64 since)
{
	if (!ensure(tl, array_reserve(&callers->waiting, callers->waiting.count + 1)))
		return;
	callers->waiting.at[callers->waiting.count++] = (struct call_wait) { call, since };
	call->refs++;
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
	struct open_call *call = request ? table_get(&tl->call.by_request, request) : task->call;

	/* Its end was not seen. */
	if (call)
		call_close(tl, call, false);
	call = pool_get(&tl->call.spare, sizeof(*call));
	if (!ensure(tl, call))
		return NULL;
	pool_clear(call, offsetof(struct open_call, map));
	stage_map_clear(&call->map);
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
	call->task = request ? NULL : task;
	task->call = request ? task->call : call;
	task->submitting = request ? call->record.id : 0;
	return call;
}

void call_close(struct timeline *tl, struct open_call *call, bool counts)
{
	set_state(tl, call, CALL_SUBMITS);
	call->record.end = counts ? tl->now : 0;
	if (call->task)
		call->task->call = NULL;
	else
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
}

void calls_free(struct timeline *tl)
{
	while (!TAILQ_EMPTY(&tl->call.open))
		call_close(tl, TAILQ_FIRST(&tl->call.open), false);
	table_free(&tl->call.by_id);
	table_free(&tl->call.by_request);
	pool_free(&tl->call.spare, call_destroy);
	array_free(&tl->call.segments);
}
