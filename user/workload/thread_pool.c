// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#include "system/error.h"
#include "system/signal.h"
#include "system/progress.h"
#include "system/sysfs.h"
#include "workload/thread_pool.h"
#include "workload/usage.h"

#define STACK_BYTES	(256U << 10)
#define CACHE_LINE	128

struct pool_thread {
	struct worker worker;
	struct thread_pool *pool;
	pthread_t id;
	sem_t go;
	struct cpu_usage used;
} __attribute__((__aligned__(CACHE_LINE)));

/* The semaphores order all else: a thread uses the pool only between go and done. */
struct thread_pool {
	struct recorder *recorder;
	const struct job *job;	/* NULL tells the threads to exit */
	unsigned int count, busy;
	bool stop, counts_reads;
	sem_t done;
	int err;
	struct error error;
	struct pool_thread threads[];
};

static void thread_report(struct pool_thread *thread, int err)
{
	struct thread_pool *pool = thread->pool;

	if (err && !__atomic_exchange_n(&pool->stop, true, __ATOMIC_RELAXED)) {
		pool->err = err;
		pool->error = *error_last();
	}
	if (!__atomic_sub_fetch(&pool->busy, 1, __ATOMIC_ACQ_REL))
		sem_post(&pool->done);
}

static void *thread_main(void *argument)
{
	struct pool_thread *thread = argument;
	struct worker *worker = &thread->worker;
	struct thread_pool *pool = thread->pool;
	int err = recorder_enrol(pool->recorder, worker->index, &worker->log);

	for (;;) {
		struct cpu_usage before;

		thread_report(thread, err);
		TEMP_FAILURE_RETRY(sem_wait(&thread->go));
		if (!pool->job)
			return NULL;
		before = thread_usage();
		err = pool->job->work(worker, pool->job->context);
		thread->used = thread_usage();
		thread->used.user_ns -= before.user_ns;
		thread->used.system_ns -= before.system_ns;
	}
}

static u64 transfers_so_far(const struct thread_pool *pool)
{
	u64 sum = 0;

	for (unsigned int i = 0; i < pool->job->threads; i++)
		sum += __atomic_load_n(&pool->threads[i].worker.done.transfers, __ATOMIC_RELAXED);
	return sum;
}

static int pool_wait(struct thread_pool *pool, bool shows_progress)
{
	for (;;) {
		u64 wake = clock_now() + PROGRESS_INTERVAL_NS;
		struct timespec until = { wake / NSEC_PER_SEC, wake % NSEC_PER_SEC };

		if (!sem_clockwait(&pool->done, CLOCK_MONOTONIC, &until))
			break;
		if (interrupt_signal() || recorder_has_ended(pool->recorder))
			__atomic_store_n(&pool->stop, true, __ATOMIC_RELAXED);
		if (shows_progress)
			pool->job->show_progress(pool->job->context, transfers_so_far(pool));
	}
	if (interrupt_signal())
		return interrupt_check();
	if (pool->err) {
		*error_last() = pool->error;
		return pool->err;
	}
	if (recorder_has_ended(pool->recorder))
		return error_set(-ESHUTDOWN, "the capture ended before the test did");
	return 0;
}

static int thread_start(struct thread_pool *pool)
{
	struct pool_thread *thread = &pool->threads[pool->count];
	pthread_attr_t attributes;
	int err;

	*thread = (struct pool_thread){ .worker = { .index = pool->count, .stop = &pool->stop },
					.pool = pool };
	sem_init(&thread->go, 0, 0);
	pool->busy = 1;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	err = pthread_create(&thread->id, &attributes, thread_main, thread);
	pthread_attr_destroy(&attributes);
	if (err)
		return error_set(-err, "cannot start thread %u: %s", pool->count + 1,
				 strerror(err));
	pool->count++;
	return pool_wait(pool, false);
}

int thread_pool_start(struct thread_pool **out, struct recorder *recorder,
		      const struct target *target, unsigned int threads)
{
	struct thread_pool *pool = aligned_alloc(CACHE_LINE,
						 sizeof(*pool) + threads * sizeof(*pool->threads));
	int err = 0;

	if (!pool)
		return error_nomem();
	*pool = (struct thread_pool){ .recorder = recorder };
	pool->counts_reads = !target->remote && sysfs_exists("/proc/self/io");
	sem_init(&pool->done, 0, 0);
	while (!err && pool->count < threads)
		err = thread_start(pool);
	if (err)
		thread_pool_free(pool);
	else
		*out = pool;
	return err;
}

void thread_pool_free(struct thread_pool *pool)
{
	if (!pool)
		return;
	pool->job = NULL;
	for (unsigned int i = 0; i < pool->count; i++) {
		sem_post(&pool->threads[i].go);
		pthread_join(pool->threads[i].id, NULL);
	}
	free(pool);
}

/* Of the whole process, since io_uring may hand a read to a thread of its own. */
static u64 bytes_fetched(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_inblock * 512ULL;
}

struct work_done thread_pool_done(const struct thread_pool *pool)
{
	struct work_done sum = {};

	for (unsigned int i = 0; i < pool->job->threads; i++) {
		const struct work_done *done = &pool->threads[i].worker.done;

		sum.transfers += done->transfers;
		sum.bytes += done->bytes;
		sum.read_bytes += done->read_bytes;
	}
	return sum;
}

static void window_total(struct window *window, const struct thread_pool *pool, u64 fetched)
{
	struct work_done done = thread_pool_done(pool);

	window->transfers = done.transfers;
	window->bytes = done.bytes;
	window->read_bytes = done.read_bytes;
	for (unsigned int i = 0; i < pool->job->threads; i++) {
		const struct pool_thread *thread = &pool->threads[i];

		window->user_ns += thread->used.user_ns;
		window->system_ns += thread->used.system_ns;
	}
	window->disk_read_bytes = pool->counts_reads ? (s64)min(fetched, window->read_bytes) : -1;
	window->soaked_ns = -1;
}

int thread_pool_run(struct thread_pool *pool, const struct job *job, struct window *window)
{
	bool shows_progress = job->show_progress && progress_is_wanted();
	u64 fetched = bytes_fetched();
	int err;

	pool->job = job;
	pool->busy = job->threads;
	for (unsigned int i = 0; i < job->threads; i++)
		pool->threads[i].worker.done = (struct work_done){};
	if (shows_progress)
		job->show_progress(job->context, 0);
	if (window)
		recorder_open_window(pool->recorder);
	for (unsigned int i = 0; i < job->threads; i++)
		sem_post(&pool->threads[i].go);
	err = pool_wait(pool, shows_progress);
	if (window)
		window_total(window, pool, bytes_fetched() - fetched);
	return err;
}

int worker_flush(struct worker *worker, int fd)
{
	int err;

	call_begin(worker->log);
	err = fsync(fd) ? -errno : 0;
	call_end(worker->log, OP_FLUSH, 0);
	return err;
}
