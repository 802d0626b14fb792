// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call's phases are what its thread did: run, wait for a CPU, sleep. Over
 * them go the segments of the requests that it waited for, ranked by their ends,
 * so that the one that ends last owns the time.
 */
#include "timeline/call.h"

/* A flush hides a request's wait for it, but none of that request's other stages. */
enum rank { RANK_AWAITS_FLUSH = 1, RANK_FLUSH, RANK_REQUEST };

/* Probe time on one side of an instant. */
struct probe_mark {
	u64 time, ns;
	bool recorder;		/* it had the thread's CPU */
};

struct open_call {
	struct call record;
	unsigned int refs;	/* its thread's until it ends, and each request's */
	enum call_state state;
	u64 since, busy_at_sleep;
	u64 own_probe_ns;	/* in the time that counts as its CPU time */
	u64 last_end;
	struct disk_mask flush_disks;
	u64 flush_since;
	/* From here on, memory is kept for the next call. */
	struct stage_map map;
	ARRAY(struct probe_mark) marks;
};

static struct open_call *staged_call(const struct task *task)
{
	struct open_call *call = task->thread ? task->thread->call : NULL;

	return call && call->record.staged ? call : NULL;
}

static struct open_call *call_find(const struct timeline *tl, const struct call_ref *ref)
{
	struct open_call *call = tl->threads[ref->thread].call;

	return call && call->record.id == ref->id ? call : NULL;
}

struct call_ref call_of(const struct timeline *tl, const struct task *task)
{
	const struct open_call *call = task->thread ? task->thread->call : NULL;

	if (!call)
		return (struct call_ref) {};
	return (struct call_ref) { call->record.id, tl->now, task->thread->index };
}

static void enter(struct timeline *tl, struct open_call *call, u64 time, enum stage stage)
{
	ensure(tl, stage_map_enter(&call->map, time, stage));
}

/* Only the amount is known of the time that the disk was busy for others. It is put first. */
static void end_sleep(struct timeline *tl, struct open_call *call)
{
	u64 busy_ns = busy_clock_read(&tl->with_drivers, tl->now) - call->busy_at_sleep;

	enter(tl, call, call->since, STAGE_INDIRECT);
	enter(tl, call, call->since + busy_ns, STAGE_BLOCKED);
}

static void set_state(struct timeline *tl, struct open_call *call, enum call_state state)
{
	if (state == call->state)
		return;
	if (call->state == CALL_RUNS)
		call->record.cpu_ns += tl->now - call->since;
	else if (call->state == CALL_SLEEPS)
		end_sleep(tl, call);

	if (state == CALL_SLEEPS)
		call->busy_at_sleep = busy_clock_read(&tl->with_drivers, tl->now);
	else
		enter(tl, call, tl->now, state == CALL_HELD_UP ? STAGE_RUNNABLE : STAGE_KERNEL);
	call->state = state;
	call->since = tl->now;
}

void call_set_state(struct timeline *tl, const struct task *task, enum call_state state)
{
	struct open_call *call = staged_call(task);

	if (call)
		set_state(tl, call, state);
}

/* @waker_call is that of the request whose completion does the waking, if one does. */
void call_wake(struct timeline *tl, const struct task *task, u64 waker_call)
{
	struct open_call *call = staged_call(task);

	if (!call || call->state != CALL_SLEEPS)
		return;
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
		append(tl, &call->marks, (struct probe_mark) { time, ns, false });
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
	for (const struct thread *thread = tl->threads; thread < tl->threads + tl->nr_threads;
	     thread++) {
		struct open_call *call = thread->task ? staged_call(thread->task) : NULL;

		if (call && call->state == CALL_HELD_UP && thread->task->cpu == cpu->id)
			append(tl, &call->marks, (struct probe_mark) { tl->now - 1, ns, true });
	}
}

void call_await_flush(struct timeline *tl, const struct call_ref *ref, unsigned int event_disk)
{
	struct open_call *call = call_find(tl, ref);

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
		struct open_call *call = call_find(tl, ref);

		if (!call)
			continue;
		claim(tl, callers, call, ref->since);
		if (ends_flush_wait)
			disk_mask_clear(&call->flush_disks, event_disk);
	}
	for (unsigned int i = 0; request->op == OP_FLUSH && i < tl->nr_threads; i++) {
		struct open_call *call = tl->threads[i].call;

		if (call && disk_mask_has(&call->flush_disks, event_disk))
			claim(tl, callers, call, call->flush_since);
	}
}

/* From a request's end until the thread runs, unless it sleeps on for another's request. */
static void find_wake(struct segments *segments)
{
	bool waking = false;

	array_for_each(segment, segments) {
		if (segment->rank)
			waking = true;
		else if (segment->stage == STAGE_KERNEL || segment->stage == STAGE_INDIRECT)
			waking = false;
		else if (waking)
			segment->stage = STAGE_WAKE;
	}
}

static int compare_time(const void *key, const void *element)
{
	const struct segment *segment = element;
	u64 time = *(const u64 *)key;

	return time < segment->start ? -1 : time >= segment->end;
}

/*
 * A request's segments come with their probe time, so marks are for the rest. But a
 * preemptible kernel can switch to the recorder before the thread has reached the driver.
 */
static bool takes_mark(const struct segment *segment, const struct probe_mark *each)
{
	return !segment->rank ||
	       (each->recorder && (segment->stage == STAGE_BLOCK || segment->stage == STAGE_QUEUE));
}

static void place_probes(const struct open_call *call, struct segments *segments)
{
	struct segment *segment = NULL;

	array_for_each(each, &call->marks) {
		if (!segment || compare_time(&each->time, segment))
			segment = bsearch(&each->time, segments->at, segments->count,
					  sizeof(*segment), compare_time);
		if (segment && takes_mark(segment, each))
			segment->probe_ns += min(each->ns, segment->end - segment->start -
							   segment->probe_ns);
	}
}

static void cut_into_stages(struct timeline *tl, struct open_call *call)
{
	struct segments *segments = &tl->call_segments;
	struct call *record = &call->record;

	record->staged = ensure(tl, stage_map_compose(&call->map, record->start, record->end,
						   segments));
	if (!record->staged)
		return;
	if (tl->full)
		find_wake(segments);
	place_probes(call, segments);
	segments_total(segments, record->stage_ns);
	record->segments = segments->at;
	record->nr_segments = segments->count;
	record->cpu_ns = tl->full ? time_since(call->own_probe_ns, record->cpu_ns) : 0;
}

static void call_destroy(void *object)
{
	struct open_call *call = object;

	stage_map_free(&call->map);
	array_free(&call->marks);
	free(call);
}

/* One that never ended has no record. */
static void call_put(struct timeline *tl, struct open_call *call)
{
	if (--call->refs)
		return;
	if (call->record.end) {
		if (call->record.staged)
			cut_into_stages(tl, call);
		else
			call->record.cpu_ns = 0;
		deliver(tl, call, &call->record);
	}
	pool_put(&tl->spare_calls, call, call_destroy);
}

static void overlay(struct timeline *tl, const struct request *request, bool awaited_flush,
		    const struct call_wait *wait)
{
	struct open_call *call = wait->call;

	for (size_t i = 0; i < request->nr_segments; i++) {
		const struct segment *segment = &request->segments[i];
		struct segment part = segment_cut(segment, wait->since, UINT64_MAX);

		if (request->op == OP_FLUSH)
			part.rank = RANK_FLUSH;
		else if (segment->stage == STAGE_QUEUE && awaited_flush)
			part.rank = RANK_AWAITS_FLUSH;
		else
			part.rank = RANK_REQUEST + request->end;
		ensure(tl, stage_map_overlay(&call->map, &part));
	}
	if (!request->id)
		return;
	call->record.requests++;
	if (request->end >= call->last_end) {
		call->last_end = request->end;
		call->record.last_request = request->id;
	}
}

void calls_overlay(struct timeline *tl, struct callers *callers, const struct request *request)
{
	array_for_each(wait, &callers->waiting) {
		if (request)
			overlay(tl, request, callers->awaited_flush, wait);
		else
			wait->call->record.staged = false;
		call_put(tl, wait->call);
	}
	callers->waiting.count = 0;
}

static struct call record_for(struct timeline *tl, const struct thread *thread)
{
	return (struct call) {
		.id = ++tl->call_ids,
		.window = tl->window,
		.thread = thread->index,
		.tid = thread->task ? thread->task->process.tid : 0,
		.start = tl->now,
	};
}

static void detach_call(struct timeline *tl, struct thread *thread)
{
	struct open_call *call = thread->call;

	thread->call = NULL;
	if (call)
		call_put(tl, call);
}

static void begin(struct timeline *tl, struct thread *thread)
{
	struct open_call *call = pool_get(&tl->spare_calls, sizeof(*call));

	if (!ensure(tl, call))
		return;
	detach_call(tl, thread);
	memset(call, 0, offsetof(struct open_call, map));
	stage_map_clear(&call->map);
	call->marks.count = 0;
	call->record = record_for(tl, thread);
	call->record.staged = tl->setup->detail != DETAIL_NONE && tl->now >= tl->gap_end;
	call->refs = 1;
	call->state = CALL_RUNS;
	call->since = tl->now;
	enter(tl, call, tl->now, tl->full ? STAGE_KERNEL : STAGE_UNATTRIBUTED);
	thread->call = call;
}

static void end(struct timeline *tl, struct thread *thread, const struct event *event)
{
	struct open_call *call = thread->call;

	if (!call)
		return;
	set_state(tl, call, CALL_SUBMITS);
	call->record.end = tl->now;
	call->record.op = event->arg;
	call->record.bytes = event->body->call.bytes;
	detach_call(tl, thread);
}

static void report_async(struct timeline *tl, const struct thread *thread,
			 const struct event *event)
{
	struct call record = record_for(tl, thread);

	record.start = time_since(event->body->async.duration_ns, tl->now);
	record.end = tl->now;
	record.op = event->arg;
	record.bytes = event->body->call.bytes;
	deliver(tl, call, &record);
}

static void bind_task(struct timeline *tl, struct thread *thread, u32 tid)
{
	struct task *task = task_get(tl, tid);

	detach_call(tl, thread);
	if (thread->task)
		thread->task->thread = NULL;
	thread->task = NULL;
	if (task == tl->idle)
		return;
	if (task->thread)
		task->thread->task = NULL;
	task->thread = thread;
	thread->task = task;
}

void call_on_event(struct timeline *tl, struct thread *thread, const struct event *event)
{
	tl->nr_threads = max(tl->nr_threads, thread->index + 1);
	if (event->type == EV_CALL_BEGIN)
		begin(tl, thread);
	else if (event->type == EV_CALL_END)
		end(tl, thread, event);
	else if (event->type == EV_CALL_ASYNC)
		report_async(tl, thread, event);
	else
		bind_task(tl, thread, event->body->pair.a);
}

void calls_drop_stages(struct timeline *tl)
{
	for (unsigned int i = 0; i < tl->nr_threads; i++) {
		if (tl->threads[i].call)
			tl->threads[i].call->record.staged = false;
	}
}

void calls_free(struct timeline *tl)
{
	for (unsigned int i = 0; i < tl->nr_threads; i++)
		detach_call(tl, &tl->threads[i]);
	pool_free(&tl->spare_calls, call_destroy);
	array_free(&tl->call_segments);
}
