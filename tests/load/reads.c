// SPDX-License-Identifier: GPL-2.0-only
/*
 * A load for guest tests that starts at once, which fio does not. It makes 4 KiB direct reads, each
 * of another block and none next to the last, so that they neither merge nor share a sector number.
 * It prints their mean latency in nanoseconds, by its own clock.
 *
 *   -n COUNT   how many reads (100)
 *   -f FIRST   begin with the FIRST block of 8 KiB (0)
 *   -d DEPTH   keep this many in flight, through io_uring (1, and then with pread)
 *   -t         through that many threads instead
 *   -p         poll for their completion
 */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "system/base.h"

#define USAGE		"usage: reads [-n COUNT] [-f FIRST] [-d DEPTH] [-t|-p] DEVICE"
#define BYTES		4096
#define MAX_THREADS	256
#define RING_ENTRIES	4096	/* the kernel holds further completions back until there is room */

static char buffer[BYTES] __attribute__((__aligned__(BYTES)));

struct load {
	int fd;
	long first, count, depth;
	_Atomic long next;
	_Atomic u64 latency_ns;
};

static off_t offset_of(const struct load *load, long index)
{
	return (load->first + index) * 2 * BYTES;
}

/* liburing returns a negative errno value. */
static int must(int result, const char *what)
{
	if (result < 0) {
		errno = -result;
		err(1, "%s", what);
	}
	return result;
}

static void account(struct load *load, int result, u64 start)
{
	if (must(result, "cannot read") != BYTES)
		errx(1, "the device is too small");
	load->latency_ns += clock_now() - start;
}

static void *read_in_turn(void *data)
{
	struct load *load = data;

	for (long index; (index = load->next++) < load->count;) {
		u64 start = clock_now();
		int result = pread(load->fd, buffer, BYTES, offset_of(load, index));

		account(load, result < 0 ? -errno : result, start);
	}
	return NULL;
}

static void read_in_threads(struct load *load)
{
	pthread_t threads[MAX_THREADS] = {};

	for (long i = 1; i < load->depth; i++)
		must(-pthread_create(&threads[i], NULL, read_in_turn, load), "cannot start a thread");
	read_in_turn(load);
	for (long i = 1; i < load->depth; i++)
		pthread_join(threads[i], NULL);
}

static void submit(struct load *load, struct io_uring *ring)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(ring);

	io_uring_prep_read(sqe, load->fd, buffer, BYTES, offset_of(load, load->next++));
	sqe->user_data = clock_now();
	must(io_uring_submit(ring), "io_uring");
}

static void read_in_ring(struct load *load, bool polled)
{
	struct io_uring ring;

	must(io_uring_queue_init(min(load->depth, (long)RING_ENTRIES), &ring,
				 polled ? IORING_SETUP_IOPOLL : 0), "io_uring");
	for (long done = 0; done < load->count; done++) {
		struct io_uring_cqe *cqe;

		while (load->next < min(done + load->depth, load->count))
			submit(load, &ring);
		must(io_uring_wait_cqe(&ring, &cqe), "cannot wait");
		account(load, cqe->res, cqe->user_data);
		io_uring_cqe_seen(&ring, cqe);
	}
	io_uring_queue_exit(&ring);
}

int main(int argc, char **argv)
{
	struct load load = { .count = 100, .depth = 1 };
	bool polled = false, threaded = false;
	int option;

	while ((option = getopt(argc, argv, "n:f:d:tp")) != -1) {
		if (option == 'n')
			load.count = atol(optarg);
		else if (option == 'f')
			load.first = atol(optarg);
		else if (option == 'd')
			load.depth = atol(optarg);
		else if (option == 't')
			threaded = true;
		else if (option == 'p')
			polled = true;
		else
			errx(2, USAGE);
	}
	if (optind != argc - 1 || load.depth < 1 || load.count < 1 ||
	    (threaded && (polled || load.depth > MAX_THREADS)))
		errx(2, USAGE);
	load.fd = open(argv[optind], O_RDONLY | O_DIRECT);
	if (load.fd < 0)
		err(1, "%s", argv[optind]);

	if (threaded || (load.depth == 1 && !polled))
		read_in_threads(&load);
	else
		read_in_ring(&load, polled);
	printf("%llu\n", (unsigned long long)(load.latency_ns / load.count));
	return 0;
}
