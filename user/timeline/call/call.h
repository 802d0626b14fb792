/* SPDX-License-Identifier: GPL-2.0-only */
/* A system call, page fault or asynchronous request, from its begin until its record is delivered. */
#ifndef DPERF_TIMELINE_CALL_CALL_H
#define DPERF_TIMELINE_CALL_CALL_H

#include "timeline/task.h"
#include "timeline/call/kind.h"
#include "timeline/call/wait.h"

/* The call that a bio was submitted in. It may be over by the time that matters. */
struct call_ref {
	u64 id, since;
};

/* A request's callers: those that submitted its bios, and those that still waited at its end. */
struct callers {
	ARRAY(struct call_ref) submitted;
	ARRAY(struct call_wait { struct open_call *call; u64 since; }) waiting;
	bool awaited_flush;	/* the request's last wait in the queue was for a flush */
};

/* Of a call's overlays. A flush hides a request's wait for it, but none of its other stages. */
enum call_rank { RANK_STACK = 1, RANK_AWAITS_FLUSH, RANK_FLUSH, RANK_REQUEST };

enum caller_state { CALL_RUNS, CALL_SUBMITS, CALL_HELD_UP, CALL_SLEEPS };

/* Probe time on one side of an instant. */
struct probe_mark {
	u64 time, ns;
};

struct open_call {
	TAILQ_ENTRY(open_call) link;
	struct call record;
	struct task *task;	/* that is in it, or is issuing it; or NULL */
	u32 request;		/* the id of an io_uring or aio request, or 0 */
	unsigned int refs;	/* its own until it ends, and each block request's */
	enum caller_state state;
	bool syncs;		/* it may wait for a commit */
	bool paused;		/* it has been told to dirty less */
	bool needs_disk;	/* it counts only if it sends I/O or waits for some */
	bool used_disk;		/* it has done either */
	bool adopts;		/* it has no file of its own, and takes that of its I/O */
	bool has_sent;		/* a bio, since its task began to issue it */
	bool awaits_own;	/* it has sent a bio since a request of its own last ended */
	u64 since, busy_at_sleep;
	u64 own_probe_ns;	/* in the time that counts as its CPU time */
	u64 last_end;
	struct disk_mask flush_disks;
	u64 flush_since;
	/* From here on, memory is kept for the next call. */
	struct stage_map map;
	struct stage_map in_disk;	/* whenever any of its requests was; only with --calls */
	ARRAY(struct probe_mark) marks;
	ARRAY(struct sleep) sleeps;
};

/* workload.c */
/* A thread of the workload has come onto @cpu, or has run until now. */
void workload_begin_run(const struct timeline *tl, struct task *task, const struct cpu *cpu);
void workload_count_run(const struct timeline *tl, struct task *task);
void workload_open_window(struct timeline *tl);
void workload_on_event(struct timeline *tl, unsigned int thread, const struct event *event);

/* @request is the id of an io_uring or aio request, or 0. The caller completes the record. */
struct open_call *call_open(struct timeline *tl, struct task *task, u32 request);
/* For one that has just been opened: it began at @start, and may have been @asleep since. */
void call_backdate(struct timeline *tl, struct open_call *call, u64 start, bool asleep);
/* Unless it @counts, it is not delivered. */
void call_close(struct timeline *tl, struct open_call *call, bool counts);
/* @task goes on with an io_uring or aio request. */
void call_issue(struct timeline *tl, struct task *task, struct open_call *call);
/* @task is through with its call. That ends it, unless it is an io_uring or aio request. */
void call_leave(struct timeline *tl, struct task *task, bool counts);
/* The call that a task is in, or is issuing; or NULL. */
struct open_call *call_under_way(const struct timeline *tl, const struct task *task);
/* The same for a task that submits a bio now. */
struct call_ref call_of(struct timeline *tl, const struct task *task);
/* @call has sent such I/O, or has waited for it. */
void call_use_disk(struct open_call *call, const struct call_subject *subject);
event_handler call_on_dirty_pause;
void call_switch_out(struct timeline *tl, struct task *task, enum dperf_switch reason);
void call_await_flush(struct timeline *tl, const struct call_ref *ref, unsigned int event_disk);
/* A stack ends a bio of that call's, for which all below it was done at @since. */
void call_note_stack(struct timeline *tl, const struct call_ref *ref, u64 since);
void call_set_state(struct timeline *tl, const struct task *task, enum caller_state state);
/* If the waker has just completed a request, @waker_call is that request's. */
void call_wake(struct timeline *tl, const struct cpu *cpu, struct task *task, u64 waker_call,
	       const struct event *event);
void call_add_probe(struct timeline *tl, const struct task *task, u64 before, u64 after);
void calls_lose_to_recorder(struct timeline *tl, const struct cpu *cpu, u64 ns);
void calls_claim(struct timeline *tl, struct callers *callers, const struct request *request,
		 unsigned int event_disk, bool ends_flush_wait);
void calls_add_tail(struct timeline *tl, const struct callers *callers, u64 end, u32 tid, u64 ns);
void calls_drop_stages(struct timeline *tl);
void calls_free(struct timeline *tl);

/* call_record.c. If @request is NULL, the calls that waited for it lose their stages. */
void calls_overlay(struct timeline *tl, struct callers *callers, const struct request *request);
/* With the last reference, its record is delivered. */
void call_put(struct timeline *tl, struct open_call *call);
void call_destroy(void *object);

#endif /* DPERF_TIMELINE_CALL_CALL_H */
