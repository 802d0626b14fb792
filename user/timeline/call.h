/* SPDX-License-Identifier: GPL-2.0-only */
/* The reads, writes and fsyncs of dperf's own workload. */
#ifndef DPERF_TIMELINE_CALL_H
#define DPERF_TIMELINE_CALL_H

#include "timeline/task.h"

/* The call that a bio was submitted in. It may be over by the time that matters. */
struct call_ref {
	u64 id, since;
	u32 thread;
};

/* A request's callers: those that submitted its bios, and those that still waited at its end. */
struct callers {
	ARRAY(struct call_ref) submitted;
	ARRAY(struct call_wait { struct open_call *call; u64 since; }) waiting;
	bool awaited_flush;	/* the request's last wait in the queue was for a flush */
};

enum call_state { CALL_RUNS, CALL_SUBMITS, CALL_HELD_UP, CALL_SLEEPS };

void call_on_event(struct timeline *tl, struct thread *thread, const struct event *event);
struct call_ref call_of(const struct timeline *tl, const struct task *task);
void call_await_flush(struct timeline *tl, const struct call_ref *ref, unsigned int event_disk);
void call_set_state(struct timeline *tl, const struct task *task, enum call_state state);
void call_wake(struct timeline *tl, const struct task *task, u64 waker_call);
void call_add_probe(struct timeline *tl, const struct task *task, u64 before, u64 after);
void calls_lose_to_recorder(struct timeline *tl, const struct cpu *cpu, u64 ns);
void calls_claim(struct timeline *tl, struct callers *callers, const struct request *request,
		 unsigned int event_disk, bool ends_flush_wait);
void calls_add_tail(struct timeline *tl, const struct callers *callers, u64 end, u32 tid, u64 ns);
/* If @request is NULL, the calls that waited for it lose their stages. */
void calls_overlay(struct timeline *tl, struct callers *callers, const struct request *request);
void calls_drop_stages(struct timeline *tl);
void calls_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_CALL_H */
