// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <sched.h>

#include "capture/format.h"
#include "system/error.h"
#include "system/number.h"
#include "workload/soaker.h"

#define CALIBRATION_NS	(40 * NSEC_PER_MSEC)
#define CALIBRATIONS	3
#define SPINS		128
#define GAP_FACTOR	3
#define GAP_SLACK_NS	300
#define LINE_BYTES	64
#define STEP_BYTES	(16 * KIB)
/* One cpu_set_t holds 1,024 CPUs, and the kernel refuses a mask that is shorter than its own. */
#define CPU_SETS	(STREAM_MAX_CPUS / CPU_SETSIZE)

struct soaker {
	u64 work;
	const struct soakers *all;
	pthread_t thread;
} __attribute__((__aligned__(2 * LINE_BYTES)));

struct soakers {
	unsigned int cpus, count;
	bool stop;
	double work_per_ns;	/* of them all */
	u8 *memory;
	size_t memory_bytes;
	struct soaker at[];
};

static bool soaker_report(struct soaker *soaker, u64 work)
{
	__atomic_store_n(&soaker->work, soaker->work + work, __ATOMIC_RELAXED);
	return !__atomic_load_n(&soaker->all->stop, __ATOMIC_RELAXED);
}

/*
 * Its work is the time for which it ran: a turn of the loop that took far too
 * long was interrupted. To count turns instead would take every change of clock
 * rate, on each CPU of the machine, for a cost of the I/O.
 */
static void *cpu_soak(void *soaker)
{
	u64 last = clock_now(), usual = NSEC_PER_MSEC, turn;

	do {
		u64 now;

		for (int i = 0; i < SPINS; i++)
			asm volatile("");
		now = clock_now();
		turn = now - last;
		last = now;
		if (turn > GAP_FACTOR * usual + GAP_SLACK_NS)
			turn = usual++;
		else if (turn)
			usual = min(usual, turn);
	} while (soaker_report(soaker, turn));
	return NULL;
}

/* Its work is cache lines fetched, so it also loses the bandwidth that DMA takes. */
static void *memory_soak(void *argument)
{
	struct soaker *soaker = argument;
	const struct soakers *all = soaker->all;
	const volatile u8 *memory = all->memory;
	size_t steps = all->memory_bytes / STEP_BYTES;
	size_t step = (soaker - all->at) * steps / all->cpus;

	do {
		step = (step + 1) % steps;
		for (size_t at = 0; at < STEP_BYTES; at += LINE_BYTES)
			(void)memory[step * STEP_BYTES + at];
	} while (soaker_report(soaker, 1));
	return NULL;
}

static int memory_prepare(struct soakers *soakers)
{
	u64 cache = max(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L);

	soakers->memory_bytes = min(max(4 * cache, 64 * MIB), GIB);
	soakers->memory = malloc(soakers->memory_bytes);
	if (!soakers->memory)
		return error_nomem();
	memset(soakers->memory, 1, soakers->memory_bytes);
	return 0;
}

static int soaker_start(struct soakers *soakers, int cpu)
{
	struct soaker *soaker = &soakers->at[soakers->count];
	cpu_set_t only[CPU_SETS] = {};
	int err;

	CPU_SET_S(cpu, sizeof(only), only);
	*soaker = (struct soaker){ .all = soakers };
	err = pthread_create(&soaker->thread, NULL, soakers->memory ? memory_soak : cpu_soak,
			     soaker);
	if (!err) {
		soakers->count++;
		err = pthread_setschedparam(soaker->thread, SCHED_IDLE, &(struct sched_param){}) ?:
		      pthread_setaffinity_np(soaker->thread, sizeof(only), only);
	}
	return err ? error_set(-err, "cannot start a soaker on CPU %d: %s", cpu, strerror(err)) : 0;
}

int soakers_start(struct soakers **out, enum soak kind)
{
	struct soakers *soakers;
	cpu_set_t cpus[CPU_SETS];
	int count, err = 0;

	if (sched_getaffinity(0, sizeof(cpus), cpus))
		return error_errno("cannot list the CPUs for --soak");
	count = CPU_COUNT_S(sizeof(cpus), cpus);
	soakers = aligned_alloc(_Alignof(struct soakers),
				sizeof(*soakers) + count * sizeof(*soakers->at));
	if (!soakers)
		return error_nomem();
	*soakers = (struct soakers){ .cpus = count };
	if (kind == SOAK_MEMORY)
		err = memory_prepare(soakers);
	for (int cpu = 0; cpu < CPU_SETS * CPU_SETSIZE && !err; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(cpus), cpus))
			err = soaker_start(soakers, cpu);
	if (err)
		soakers_free(soakers);
	else
		*out = soakers;
	return err;
}

void soakers_free(struct soakers *soakers)
{
	if (!soakers)
		return;
	__atomic_store_n(&soakers->stop, true, __ATOMIC_RELAXED);
	for (unsigned int i = 0; i < soakers->count; i++)
		pthread_join(soakers->at[i].thread, NULL);
	free(soakers->memory);
	free(soakers);
}

struct soak_mark soakers_mark(const struct soakers *soakers)
{
	struct soak_mark mark = { .time = clock_now() };

	for (unsigned int i = 0; i < soakers->count; i++)
		mark.work += __atomic_load_n(&soakers->at[i].work, __ATOMIC_RELAXED);
	return mark;
}

/* The best of a few, since whatever disturbs a calibration makes it too slow. */
int soakers_calibrate(struct soakers *soakers)
{
	soakers->work_per_ns = 0;
	for (int i = 0; i < CALIBRATIONS; i++) {
		struct soak_mark from = soakers_mark(soakers), to;

		nanosleep(&(struct timespec){ .tv_nsec = CALIBRATION_NS / CALIBRATIONS }, NULL);
		to = soakers_mark(soakers);
		soakers->work_per_ns = max(soakers->work_per_ns,
					   (double)(to.work - from.work) / (to.time - from.time));
	}
	if (!soakers->work_per_ns)
		return error_set(-EBUSY,
				 "--soak needs idle CPUs, and other programs leave it none");
	return 0;
}

u64 soakers_lost_between(const struct soakers *soakers, struct soak_mark from, struct soak_mark to)
{
	u64 worked_ns = (to.work - from.work) / soakers->work_per_ns;

	return soakers->count * time_since(worked_ns, to.time - from.time);
}
