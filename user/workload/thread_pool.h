/* SPDX-License-Identifier: GPL-2.0-only */
/* The workload's threads. They live as long as the capture, and sleep between jobs. */
#ifndef DPERF_WORKLOAD_THREAD_POOL_H
#define DPERF_WORKLOAD_THREAD_POOL_H

#include "capture/recorder.h"
#include "workload/target.h"

struct thread_pool;

struct worker {
	unsigned int index;
	struct call_log *log;
	const bool *stop;
	/* Zero when a job starts. Only the worker writes them. */
	struct work_done { u64 transfers, bytes, read_bytes; } done;
};

struct job {
	unsigned int threads;
	int (*work)(struct worker *worker, void *context);
	/* Called now and then in the thread that waits, if there is a terminal to draw on. */
	void (*show_progress)(void *context, u64 transfers);
	void *context;
};

int thread_pool_start(struct thread_pool **out, struct recorder *recorder,
		      const struct target *target, unsigned int threads);
void thread_pool_free(struct thread_pool *pool);

/*
 * Does the job in all of its threads at once. With a @window, that is opened
 * and gets the counts and CPU times; the caller adds its own and closes it.
 * The first thread to fail stops the others, and its error is returned. So is
 * -EINTR for Ctrl-C, and -ESHUTDOWN once the recorder has ended.
 */
int thread_pool_run(struct thread_pool *pool, const struct job *job, struct window *window);
/* By all threads in the latest job. */
struct work_done thread_pool_done(const struct thread_pool *pool);

/* A worker that finds this false returns at once. */
static inline bool worker_goes_on(const struct worker *worker)
{
	return !__atomic_load_n(worker->stop, __ATOMIC_RELAXED);
}

static inline void worker_count(struct worker *worker, enum op op, u32 bytes)
{
	__atomic_store_n(&worker->done.transfers, worker->done.transfers + 1, __ATOMIC_RELAXED);
	worker->done.bytes += bytes;
	if (op == OP_READ)
		worker->done.read_bytes += bytes;
}

/* A stamped fsync(). Returns 0 or a negative errno value, and sets no error. */
int worker_flush(struct worker *worker, int fd);

#endif /* DPERF_WORKLOAD_THREAD_POOL_H */
