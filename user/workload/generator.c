// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <liburing.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "system/error.h"
#include "workload/generator.h"

struct inflight_io {
	u64 offset, start;
	enum op op;
};

struct queue {
	struct io_uring ring;
	u32 idle[GENERATOR_MAX_DEPTH];
	struct inflight_io inflight[GENERATOR_MAX_DEPTH];
};

static int ring_open(struct io_uring *ring, u32 depth, enum api api)
{
	int err = io_uring_queue_init(depth, ring, api == API_POLL ? IORING_SETUP_IOPOLL : 0);

	if (err == -ENOSYS || err == -EPERM || err == -EACCES)
		return error_missing(err,
				     "a depth above 1, or this --api, needs io_uring, which is not available here (%s). See the sysctl kernel.io_uring_disabled and a container's seccomp profile, or use --threads",
				     strerror(-err));
	return err ? error_set(err, "cannot set up io_uring for depth %u: %s", depth,
			       strerror(-err)) : 0;
}

int generator_check_depth(void)
{
	struct io_uring ring;
	int err = ring_open(&ring, 2, API_IO_URING);

	if (!err)
		io_uring_queue_exit(&ring);
	return err;
}

int generator_init(struct generator *generator, const struct target *target, int fd,
		   const void *write_buffer, size_t buffer_bytes, enum buffer_layout layout,
		   const u32 depths[API_POLL + 1])
{
	int err;

	*generator = (struct generator){ .target = target, .fd = fd, .write_buffer = write_buffer };
	err = buffer_alloc(&generator->read_buffer, buffer_bytes, layout);
	for (enum api api = API_IO_URING; !err && api <= API_POLL; api++) {
		struct queue *queue;

		if (!depths[api])
			continue;
		queue = malloc(sizeof(*queue));
		err = queue ? ring_open(&queue->ring, depths[api], api) : error_nomem();
		if (err)
			free(queue);
		else
			generator->queues[api] = queue;
	}
	return err;
}

void generator_free(struct generator *generator)
{
	for (enum api api = API_IO_URING; api <= API_POLL; api++) {
		if (generator->queues[api])
			io_uring_queue_exit(&generator->queues[api]->ring);
		free(generator->queues[api]);
	}
	buffer_free(&generator->read_buffer);
	close(generator->fd);
}

int generator_prepare(struct generator *generator)
{
	const struct sweep_point *point = generator->point;

	posix_fadvise(generator->fd, 0, 0,
		      point->pattern == PATTERN_RANDOM ? POSIX_FADV_RANDOM : POSIX_FADV_NORMAL);
	return file_set_direct(generator->fd, point->io == IO_DIRECT);
}

/* The cache would serve a second lap through the slice, or finish writes after the clock stops. */
static int slice_flush_cache(const struct generator *generator, struct worker *worker)
{
	const struct sweep_point *point = generator->point;
	int err = 0;

	if (point->op == OP_WRITE && point->io == IO_BUFFERED)
		err = worker_flush(worker, generator->fd);
	if ((point->op == OP_READ || point->mixed) && point->io != IO_DIRECT &&
	    !generator->cursor.left)
		file_drop_cache(generator->fd, generator->start,
				generator->cursor.slots * point->bytes);
	return err ? transfer_failed(generator->target, OP_FLUSH, 0, 0, err) : 0;
}

static u64 lap_left(const struct generator *generator)
{
	return generator->cursor.left ?: generator->cursor.slots;
}

static inline u64 offset_next(struct generator *generator)
{
	return generator->start + cursor_next(&generator->cursor) * generator->point->bytes;
}

/* The parity of a count has no period, and yet makes one of each pair of transfers a read. */
static inline enum op op_next(struct generator *generator)
{
	const struct sweep_point *point = generator->point;

	return point->mixed && __builtin_parityll(generator->mixed++) ? OP_READ : point->op;
}

/* In a program with threads, libc's pread() spends 50 instructions on being cancellable. */
static inline ssize_t transfer(enum op op, int fd, void *buffer, size_t bytes, u64 offset)
{
	if (sizeof(long) == sizeof(offset))
		return syscall(op == OP_READ ? SYS_pread64 : SYS_pwrite64, fd, buffer, bytes,
			       offset);
	return op == OP_READ ? pread(fd, buffer, bytes, offset) : pwrite(fd, buffer, bytes, offset);
}

static int serial_run(struct generator *generator, struct worker *worker, u64 deadline)
{
	const u32 bytes = generator->point->bytes;
	const bool sync = generator->point->io == IO_SYNC;
	const struct iovec vector = { (void *)generator->write_buffer, bytes };
	u64 left = min(generator->transfers - worker->done.transfers, lap_left(generator));
	struct call_log *log = worker->log;
	u64 now;

	do {
		const enum op op = op_next(generator);
		void *buffer = op == OP_READ ? generator->read_buffer.data : vector.iov_base;
		u64 offset = offset_next(generator);
		s64 done;

		call_begin(log);
		done = sync && op == OP_WRITE ? pwritev2(generator->fd, &vector, 1, offset, RWF_SYNC) :
						transfer(op, generator->fd, buffer, bytes, offset);
		now = call_end(log, op, bytes);
		if (done != bytes)
			return transfer_failed(generator->target, op, offset, bytes,
					       done < 0 ? -errno : done);
		worker_count(worker, op, bytes);
	} while (--left && now < deadline && worker_goes_on(worker));
	return 0;
}

static void slot_submit(struct generator *generator, struct queue *queue, u32 slot, u64 now)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&queue->ring);
	const struct sweep_point *point = generator->point;
	const enum op op = op_next(generator);
	u64 offset = offset_next(generator);

	queue->inflight[slot] = (struct inflight_io){ offset, now, op };
	if (op == OP_READ)
		io_uring_prep_read(sqe, generator->fd,
				   generator->read_buffer.data + (size_t)slot * point->bytes,
				   point->bytes, offset);
	else
		io_uring_prep_write(sqe, generator->fd, generator->write_buffer, point->bytes,
				    offset);
	if (op == OP_WRITE && point->io == IO_SYNC)
		sqe->rw_flags = RWF_SYNC;
	sqe->user_data = slot;
}

/* Whatever goes wrong, it waits for all that is in flight: the kernel still uses the buffers. */
static int queued_run(struct generator *generator, struct worker *worker, u64 deadline)
{
	const struct sweep_point *point = generator->point;
	u64 left = generator->transfers - worker->done.transfers, now = clock_now();
	struct queue *queue = generator->queues[point_api(point)];
	u32 idle = point->depth;
	int err = 0;

	if (point->io != IO_DIRECT)
		left = min(left, lap_left(generator));
	for (u32 slot = 0; slot < idle; slot++)
		queue->idle[slot] = slot;
	do {
		struct io_uring_cqe *cqe;
		unsigned int head, reaped = 0;
		int entered;

		for (; idle && left; left--)
			slot_submit(generator, queue, queue->idle[--idle], now);
		entered = io_uring_submit_and_wait(&queue->ring, 1);
		if (entered < 0 && entered != -EINTR && entered != -EAGAIN && entered != -EBUSY)
			return error_set(entered, "io_uring: %s", strerror(-entered));

		now = clock_now();
		io_uring_for_each_cqe(&queue->ring, head, cqe) {
			const struct inflight_io *io = &queue->inflight[cqe->user_data];

			if ((u32)cqe->res != point->bytes && !err)
				err = transfer_failed(generator->target, io->op, io->offset,
						      point->bytes, cqe->res);
			call_async(worker->log, io->op, point->bytes, io->start, now);
			worker_count(worker, io->op, point->bytes);
			queue->idle[idle++] = cqe->user_data;
			reaped++;
		}
		io_uring_cq_advance(&queue->ring, reaped);
		if (err || now >= deadline || !worker_goes_on(worker))
			left = 0;
	} while (left || idle < point->depth);
	return err;
}

int generator_run(struct generator *generator, struct worker *worker)
{
	u64 deadline = clock_now() + generator->ns;
	int err = 0;

	while (!err && worker->done.transfers < generator->transfers && worker_goes_on(worker)) {
		err = point_api(generator->point) == API_PSYNC ? serial_run(generator, worker, deadline) :
								 queued_run(generator, worker, deadline);
		if (!err && worker_goes_on(worker))
			err = slice_flush_cache(generator, worker);
		if (clock_now() >= deadline)
			break;
	}
	return err;
}
