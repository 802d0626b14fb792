// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whoever ends a sleep says what it was for. It was for the disk if the waker has just completed
 * a request, is a work item that such a completion has led to, or has itself been waiting for the
 * disk meanwhile: the journal's thread, or the holder of a lock.
 */
#include "timeline/call/thread.h"
#include "timeline/cpu/context.h"

#define RECENT_WAITS	8
#define SWEEP_FROM	1024

struct thread {
	enum program_part state;	/* PROGRAM_ASLEEP for any sleep, until its end tells more */
	u64 since, busy_at_sleep;
	u32 tid;
	u32 sleeps_in;			/* the kind of call, or 0 */
	bool in_program, is_helper;
	bool has_sent;			/* a kernel thread, in its present work item */
	struct interval disk_waits[RECENT_WAITS];	/* the latest first */
};

static struct thread *thread_get(struct timeline *tl, u32 tid)
{
	struct thread *thread = tid ? table_get_or_add(&tl->call.threads, tid, sizeof(*thread)) : NULL;

	if (tid && ensure(tl, thread))
		thread->tid = tid;
	return thread;
}

/* Books the time from the thread's last change until @end as @part. */
static void book(struct timeline *tl, struct thread *thread, enum program_part part, u64 end)
{
	u64 ns = time_since(thread->since, min(end, tl->stopped ?: end));

	thread->since = max(thread->since, end);
	if (!thread->in_program)
		return;
	tl->call.program.ns[part] += ns;
	if (part == PROGRAM_ASLEEP)
		tl->call.asleep_ns[thread->sleeps_in] += ns;
}

static void change(struct timeline *tl, struct thread *thread, enum program_part state)
{
	book(tl, thread, thread->state, tl->now);
	thread->state = state;
}

static void thread_end(struct timeline *tl, u32 tid)
{
	struct thread *thread = table_take(&tl->call.threads, tid);

	if (thread)
		book(tl, thread, thread->state, tl->now);
	free(thread);
}

void thread_on_start(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	u32 tid = event->body->pair.a, former = event->body->pair.b;
	struct thread *thread;

	thread_end(tl, tid);
	if (former) {
		struct task *old = task_get(tl, former);

		thread_end(tl, former);
		if (old->call)
			call_leave(tl, old, true);
	}
	thread = thread_get(tl, tid);
	if (!thread)
		return;
	thread->state = former ? PROGRAM_RUNNING : PROGRAM_RUNNABLE;
	thread->since = tl->now;
	thread->in_program = true;
	tl->call.program.threads += !former;
}

static bool forget_if_unused(void *value, void *context)
{
	struct thread *thread = value;
	const struct timeline *tl = context;

	if (thread->in_program || table_get(&tl->tasks, thread->tid))
		return false;
	free(thread);
	return true;
}

/* No event shows the exit of a task that is not traced. The timeline forgets it after a while. */
static void forget_unused(struct timeline *tl)
{
	if (tl->call.threads.count < 2 * tl->call.threads_kept + SWEEP_FROM)
		return;
	table_sweep(&tl->call.threads, forget_if_unused, tl);
	tl->call.threads_kept = tl->call.threads.count;
}

void threads_switch(struct timeline *tl, const struct task *prev, u32 next, enum dperf_switch reason)
{
	struct thread *thread = thread_get(tl, prev->process.tid);

	if (thread && reason == DPERF_SWITCH_EXITS) {
		thread_end(tl, prev->process.tid);
	} else if (thread) {
		change(tl, thread, reason == DPERF_SWITCH_SLEEPS ? PROGRAM_ASLEEP : PROGRAM_RUNNABLE);
		thread->busy_at_sleep = busy_clock_read(&tl->block.busy, tl->now);
		thread->sleeps_in = prev->call ? prev->call->record.origin.owner.call : 0;
	}
	forget_unused(tl);
	thread = table_get(&tl->call.threads, next);
	if (thread)
		change(tl, thread, PROGRAM_RUNNING);
}

void thread_slept_since(struct timeline *tl, const struct task *task, u64 time)
{
	struct thread *thread = thread_get(tl, task->process.tid);

	if (thread && !thread->in_program) {
		thread->state = PROGRAM_ASLEEP;
		thread->since = time;
	}
}

void thread_note_helper(struct timeline *tl, const struct task *task)
{
	struct thread *thread = thread_get(tl, task->process.tid);

	if (thread)
		thread->is_helper = true;
}

void thread_note_bio(struct timeline *tl, const struct task *task)
{
	struct thread *thread = task->flags & DPERF_TASK_KERNEL ? thread_get(tl, task->process.tid) : NULL;

	if (thread)
		thread->has_sent = true;
}

/* The thread that runs on @cpu, unless it is one whose switches are not recorded. */
static const struct thread *running_on(const struct timeline *tl, const struct cpu *cpu)
{
	const struct thread *thread = table_get(&tl->call.threads, cpu->task->process.tid);

	return thread && thread->state == PROGRAM_RUNNING && cpu->task->cpu == cpu->id ? thread : NULL;
}

/* Where its waits since then are too many to remember, it has been waiting all along. */
static u64 disk_wait_since(const struct thread *thread, u64 since)
{
	const struct interval *oldest = &thread->disk_waits[RECENT_WAITS - 1];
	u64 ns = time_since(since, oldest->start);

	for (const struct interval *wait = thread->disk_waits; wait <= oldest; wait++)
		ns += time_since(max(wait->start, since), wait->end);
	return ns;
}

static struct sleep last_part(const struct timeline *tl, const struct thread *thread, u64 ns,
			      enum wait reason)
{
	return (struct sleep) { max(thread->since, time_since(ns, tl->now)), tl->now, reason };
}

static u64 busy_in_sleep(const struct timeline *tl, const struct thread *thread)
{
	return busy_clock_read(&tl->block.busy, tl->now) - thread->busy_at_sleep;
}

static bool ends_request(const struct timeline *tl, const struct cpu *cpu,
			 const struct thread *thread, enum dperf_waker how)
{
	return tl->call.last_end >= thread->since &&
	       ((cpu->top && cpu->top->completions) || how == DPERF_WAKER_WORKER);
}

/* The task waited for one thing, such as a page, a lock or a commit. */
static struct sleep explain_blocked(const struct timeline *tl, const struct cpu *cpu,
				    const struct open_call *call, const struct thread *thread,
				    enum dperf_waker how)
{
	const struct thread *waker = how ? running_on(tl, cpu) : NULL;
	u64 wakers_ns = waker ? disk_wait_since(waker, thread->since) : 0;

	if (how == DPERF_WAKER_JOURNAL && (wakers_ns || (call && !call->needs_disk)))
		return last_part(tl, thread, UINT64_MAX, WAIT_JOURNAL);
	if (ends_request(tl, cpu, thread, how))
		return last_part(tl, thread, UINT64_MAX, tl->call.last_end_for);
	if (call && call->paused)
		return last_part(tl, thread, UINT64_MAX, WAIT_THROTTLE);
	/* A cgroup's limit, or the driver's submit routine, keeps it with its own bio in hand. */
	if (call && call->awaits_own)
		return last_part(tl, thread, UINT64_MAX, WAIT_OTHER);
	/* A kernel thread that has started write-back may poll for its end, with a timer. */
	if (thread->has_sent && how == DPERF_WAKER_OTHER)
		return last_part(tl, thread, busy_in_sleep(tl, thread), WAIT_WRITEBACK);
	return last_part(tl, thread, wakers_ns, WAIT_LOCK);
}

/*
 * The task waited for any event, as in poll() or io_getevents(), and perhaps long before the I/O.
 * Or a file system has made it wait, interruptibly, for one of its own threads to catch up.
 */
static struct sleep explain_idle(const struct timeline *tl, const struct cpu *cpu,
				 const struct thread *thread, enum dperf_waker how)
{
	const struct thread *waker = how ? running_on(tl, cpu) : NULL;

	if (ends_request(tl, cpu, thread, how))
		return last_part(tl, thread, busy_in_sleep(tl, thread), WAIT_OTHER);
	if (!waker || !(cpu->task->flags & DPERF_TASK_KERNEL))
		return last_part(tl, thread, 0, WAIT_OTHER);
	return last_part(tl, thread, disk_wait_since(waker, thread->since),
			 waker->is_helper ? WAIT_OTHER : WAIT_LOCK);
}

/* An idle worker waits for nothing, and its next work item has no part in what went before. */
static void wake_idle_worker(struct thread *thread)
{
	memset(thread->disk_waits, 0, sizeof(thread->disk_waits));
	thread->is_helper = false;
	thread->has_sent = false;
}

struct sleep thread_wake(struct timeline *tl, const struct cpu *cpu, const struct task *task,
			 const struct event *event)
{
	const struct thread *waker = event->arg ? running_on(tl, cpu) : NULL;
	bool is_new = !table_get(&tl->call.threads, task->process.tid);
	struct thread *thread = thread_get(tl, task->process.tid);
	struct sleep sleep = { tl->now, tl->now, WAIT_OTHER };

	/* The module begins to trace a task as the disk wakes it. It slept at least this long. */
	if (thread && is_new) {
		thread->state = PROGRAM_ASLEEP;
		thread->since = tl->call.last_start;
		thread->busy_at_sleep = busy_clock_read(&tl->block.busy, tl->now);
	}
	if (!thread || thread->state != PROGRAM_ASLEEP)
		return sleep;
	if (event->body->pair.b & DPERF_WAKE_BLOCKED)
		sleep = explain_blocked(tl, cpu, task->call, thread, event->arg);
	else if (task->flags & DPERF_TASK_WORKER)
		wake_idle_worker(thread);
	else
		sleep = explain_idle(tl, cpu, thread, event->arg);

	book(tl, thread, waker && waker->in_program ? PROGRAM_EACH_OTHER : PROGRAM_ASLEEP, sleep.start);
	book(tl, thread, PROGRAM_DISK, tl->now);
	thread->state = PROGRAM_RUNNABLE;
	if (sleep.start < sleep.end)
		interval_remember(thread->disk_waits, RECENT_WAITS, sleep.start, sleep.end);
	return sleep;
}

void threads_drop(struct timeline *tl)
{
	table_free_with_values(&tl->call.threads);
}

static bool book_rest(void *value, void *context)
{
	struct thread *thread = value;
	struct timeline *tl = context;

	book(tl, thread, thread->state, tl->stopped ?: tl->now);
	return false;
}

void threads_finish(struct timeline *tl)
{
	struct program *program = &tl->call.program;
	u32 longest = 0;

	if (!program->threads || tl->counts.gaps)
		return;
	table_sweep(&tl->call.threads, book_rest, tl);
	for (u32 kind = 1; kind < MAX_CALL_KINDS; kind++) {
		if (tl->call.asleep_ns[kind] > tl->call.asleep_ns[longest])
			longest = kind;
	}
	program->asleep_in = call_name(tl, longest);
	program->asleep_in_ns = tl->call.asleep_ns[longest];
	deliver(tl, program, program);
}
