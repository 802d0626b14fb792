// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#include "system/error.h"
#include "system/signal.h"
#include "system/progress.h"
#include "system/sysfs.h"
#include "workload/crew.h"
#include "workload/usage.h"

#define STACK_BYTES	(256U << 10)
#define CACHE_LINE	128

struct member {
	struct worker worker;
	struct crew *crew;
	pthread_t thread;
	sem_t go;
	struct cpu_usage used;
} __attribute__((__aligned__(CACHE_LINE)));

/* The semaphores order all else: a member touches the crew only between go and done. */
struct crew {
	struct recorder *recorder;
	const struct job *job;	/* NULL tells the members to exit */
	unsigned int count, busy;
	bool stop, counts_reads;
	sem_t done;
	int err;
	struct error error;
	struct member members[];
};

static void member_report(struct member *member, int err)
{
	struct crew *crew = member->crew;

	if (err && !__atomic_exchange_n(&crew->stop, true, __ATOMIC_RELAXED)) {
		crew->err = err;
		crew->error = *error_last();
	}
	if (!__atomic_sub_fetch(&crew->busy, 1, __ATOMIC_ACQ_REL))
		sem_post(&crew->done);
}

static void *member_main(void *argument)
{
	struct member *member = argument;
	struct worker *worker = &member->worker;
	struct crew *crew = member->crew;
	int err = recorder_enrol(crew->recorder, worker->index, &worker->log);

	for (;;) {
		struct cpu_usage before;

		member_report(member, err);
		TEMP_FAILURE_RETRY(sem_wait(&member->go));
		if (!crew->job)
			return NULL;
		before = thread_usage();
		err = crew->job->work(worker, crew->job->context);
		member->used = thread_usage();
		member->used.user_ns -= before.user_ns;
		member->used.system_ns -= before.system_ns;
	}
}

static u64 transfers_so_far(const struct crew *crew)
{
	u64 sum = 0;

	for (unsigned int i = 0; i < crew->job->threads; i++)
		sum += __atomic_load_n(&crew->members[i].worker.transfers, __ATOMIC_RELAXED);
	return sum;
}

static int crew_wait(struct crew *crew, bool shows_progress)
{
	for (;;) {
		u64 wake = clock_now() + PROGRESS_INTERVAL_NS;
		struct timespec until = { wake / NSEC_PER_SEC, wake % NSEC_PER_SEC };

		if (!sem_clockwait(&crew->done, CLOCK_MONOTONIC, &until))
			break;
		if (interrupt_signal() || recorder_has_ended(crew->recorder))
			__atomic_store_n(&crew->stop, true, __ATOMIC_RELAXED);
		if (shows_progress)
			crew->job->show_progress(crew->job->context, transfers_so_far(crew));
	}
	if (interrupt_signal())
		return interrupt_check();
	if (crew->err) {
		*error_last() = crew->error;
		return crew->err;
	}
	if (recorder_has_ended(crew->recorder))
		return error_set(-ESHUTDOWN, "the capture ended before the test did");
	return 0;
}

static int member_start(struct crew *crew)
{
	struct member *member = &crew->members[crew->count];
	pthread_attr_t attributes;
	int err;

	*member = (struct member){ .worker = { .index = crew->count, .stop = &crew->stop },
				   .crew = crew };
	sem_init(&member->go, 0, 0);
	crew->busy = 1;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	err = pthread_create(&member->thread, &attributes, member_main, member);
	pthread_attr_destroy(&attributes);
	if (err)
		return error_set(-err, "cannot start thread %u: %s", crew->count + 1,
				 strerror(err));
	crew->count++;
	return crew_wait(crew, false);
}

int crew_start(struct crew **out, struct recorder *recorder, const struct target *target,
	       unsigned int threads)
{
	struct crew *crew = aligned_alloc(CACHE_LINE,
					  sizeof(*crew) + threads * sizeof(*crew->members));
	int err = 0;

	if (!crew)
		return error_nomem();
	*crew = (struct crew){ .recorder = recorder };
	crew->counts_reads = !target->remote && sysfs_exists("/proc/self/io");
	sem_init(&crew->done, 0, 0);
	while (!err && crew->count < threads)
		err = member_start(crew);
	if (err)
		crew_free(crew);
	else
		*out = crew;
	return err;
}

void crew_free(struct crew *crew)
{
	if (!crew)
		return;
	crew->job = NULL;
	for (unsigned int i = 0; i < crew->count; i++) {
		sem_post(&crew->members[i].go);
		pthread_join(crew->members[i].thread, NULL);
	}
	free(crew);
}

/* Of the whole process, since io_uring may hand a read to a thread of its own. */
static u64 bytes_fetched(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_inblock * 512ULL;
}

static void window_total(struct window *window, const struct crew *crew, u64 fetched)
{
	for (unsigned int i = 0; i < crew->job->threads; i++) {
		const struct member *member = &crew->members[i];

		window->transfers += member->worker.transfers;
		window->bytes += member->worker.bytes;
		window->read_bytes += member->worker.read_bytes;
		window->user_ns += member->used.user_ns;
		window->system_ns += member->used.system_ns;
	}
	window->disk_read_bytes = crew->counts_reads ? (s64)min(fetched, window->read_bytes) : -1;
	window->soaked_ns = -1;
}

int crew_run(struct crew *crew, const struct job *job, struct window *window)
{
	bool shows_progress = job->show_progress && progress_is_wanted();
	u64 fetched = bytes_fetched();
	int err;

	crew->job = job;
	crew->busy = job->threads;
	for (unsigned int i = 0; i < job->threads; i++) {
		struct worker *worker = &crew->members[i].worker;

		worker->transfers = 0;
		worker->bytes = 0;
		worker->read_bytes = 0;
	}
	if (shows_progress)
		job->show_progress(job->context, 0);
	if (window)
		recorder_open_window(crew->recorder);
	for (unsigned int i = 0; i < job->threads; i++)
		sem_post(&crew->members[i].go);
	err = crew_wait(crew, shows_progress);
	if (window)
		window_total(window, crew, bytes_fetched() - fetched);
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
