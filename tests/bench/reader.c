// SPDX-License-Identifier: GPL-2.0-only
/*
 * The barest load there is. "reader DEVICE COUNT [mean|soak|best]" makes 4 KiB direct
 * reads, one after another, and prints the nanoseconds per read. In place of DEVICE,
 * "cached:FILE" reads the file's first page through the page cache, "pipe" reads single
 * bytes from a pipe, "trip" sends one to another process and back, and "getppid" makes
 * that call.
 *
 * "soak" leaves out what an idle-priority spinner got meanwhile. On one CPU that
 * gives all the CPU time spent, a tracer's included, even if the disk takes its
 * time. "best" gives the fastest hundredth of the run, for a noisy clock.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "system/base.h"

#define BYTES		4096
#define BLOCKS		8192
#define WARM_UP		200
#define CALIBRATION_NS	(20 * NSEC_PER_MSEC)

static u64 spins;

static void *spin(void *unused)
{
	sched_setscheduler(0, SCHED_IDLE, &(struct sched_param) {});
	for (u64 count = 1; count; count++)
		__atomic_store_n(&spins, count, __ATOMIC_RELAXED);
	return NULL;
}

static u64 spins_now(void)
{
	return __atomic_load_n(&spins, __ATOMIC_RELAXED);
}

/* The best of a few tries, since anything else that runs makes a spin look longer. */
static double start_spinner(void)
{
	double best = 1e9;
	pthread_t thread;

	if (pthread_create(&thread, NULL, spin, NULL))
		errx(1, "cannot start the spinner");
	for (int i = 0; i < 3; i++) {
		u64 start = clock_now(), first = spins_now();

		nanosleep(&(struct timespec) { .tv_nsec = CALIBRATION_NS }, NULL);
		best = min(best, (double)(clock_now() - start) / (spins_now() - first));
	}
	return best;
}

static char buffer[BYTES] __attribute__((__aligned__(BYTES)));
static int fd, pipe_in;
static void (*operate)(long i);

static void read_direct(long i)
{
	if (pread(fd, buffer, BYTES, i % BLOCKS * BYTES) != BYTES)
		err(1, "cannot read");
}

static void read_cached(long i)
{
	read_direct(0);
}

static void read_pipe(long i)
{
	static int left;

	if (!left)
		left = write(pipe_in, buffer, BYTES);
	if (left-- < 0 || read(fd, buffer, 1) != 1)
		err(1, "cannot use the pipe");
}

static void make_trip(long i)
{
	if (write(pipe_in, buffer, 1) != 1 || read(fd, buffer, 1) != 1)
		err(1, "cannot use the pipes");
}

/* It ends when its parent does. */
static void start_echo(void)
{
	int there[2], back[2];
	pid_t child = pipe(there) || pipe(back) ? -1 : fork();

	if (child < 0)
		err(1, "cannot start the other process");
	if (!child) {
		close(there[1]);
		while (read(there[0], buffer, 1) == 1 && write(back[1], buffer, 1) == 1)
			;
		_exit(0);
	}
	pipe_in = there[1];
	fd = back[0];
}

static void call_getppid(long i)
{
	if (getppid() < 0)
		err(1, "getppid");
}

static void choose_operation(const char *what)
{
	int ends[2];

	if (!strcmp(what, "getppid")) {
		operate = call_getppid;
	} else if (!strcmp(what, "trip")) {
		operate = make_trip;
		start_echo();
	} else if (!strcmp(what, "pipe")) {
		operate = read_pipe;
		if (pipe(ends))
			err(1, "pipe");
		fd = ends[0];
		pipe_in = ends[1];
	} else if (!strncmp(what, "cached:", strlen("cached:"))) {
		operate = read_cached;
		fd = open(what + strlen("cached:"), O_RDONLY);
	} else {
		operate = read_direct;
		fd = open(what, O_RDONLY | O_DIRECT);
	}
	if (fd < 0)
		err(1, "%s", what);
}

static void repeat(long count)
{
	for (long i = 0; i < count; i++)
		operate(i);
}

static double time_reads(long count, double spin_ns)
{
	u64 first = spins_now(), start = clock_now();

	repeat(count);
	return (clock_now() - start - (spins_now() - first) * spin_ns) / count;
}

int main(int argc, char **argv)
{
	const char *mode = argc == 4 ? argv[3] : "";
	long slices = strcmp(mode, "best") ? 1 : 100;
	long count = argc >= 3 ? atol(argv[2]) : 0;
	double spin_ns, best = 1e18;

	if (count < slices)
		errx(2, "usage: reader DEVICE COUNT [mean|soak|best]");
	choose_operation(argv[1]);
	spin_ns = strcmp(mode, "soak") ? 0 : start_spinner();
	repeat(WARM_UP);
	for (long i = 0; i < slices; i++)
		best = min(best, time_reads(count / slices, spin_ns));
	printf("%.0f\n", best);
	return 0;
}
