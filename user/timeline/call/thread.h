/* SPDX-License-Identifier: GPL-2.0-only */
/* With --calls: what each thread's sleeps were for, and where the traced command's time went. */
#ifndef DPERF_TIMELINE_CALL_THREAD_H
#define DPERF_TIMELINE_CALL_THREAD_H

#include "timeline/call/call.h"

event_handler thread_on_start;
/* Both come before the event changes the task's call. */
void threads_switch(struct timeline *tl, const struct task *prev, u32 next, enum dperf_switch reason);
/* Returns the last part of the sleep that was a wait for the disk, which may be empty. */
struct sleep thread_wake(struct timeline *tl, const struct cpu *cpu, const struct task *task,
			 const struct event *event);
/* For a sleep whose beginning no event has shown. */
void thread_slept_since(struct timeline *tl, const struct task *task, u64 time);
/* @task works on an io_uring or aio request of some other. */
void thread_note_helper(struct timeline *tl, const struct task *task);
/* @task submits a bio to a traced disk. */
void thread_note_bio(struct timeline *tl, const struct task *task);
/* Events were lost, so no thread's state is known. */
void threads_drop(struct timeline *tl);
/* Delivers the command's account, unless there is none or it has a hole. */
void threads_finish(struct timeline *tl);

#endif /* DPERF_TIMELINE_CALL_THREAD_H */
