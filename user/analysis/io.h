/* SPDX-License-Identifier: GPL-2.0-only */
/* A call, a request or a bio, in the one form in which they are filtered, grouped and explained. */
#ifndef DPERF_ANALYSIS_IO_H
#define DPERF_ANALYSIS_IO_H

#include "timeline/timeline.h"

/* IO_ACTIVITY is one request's share of a run of the driver's code. */
enum io_kind { IO_CALL, IO_REQUEST, IO_BIO, IO_ACTIVITY, IO_KIND_COUNT };

extern const char *const io_kind_names[IO_KIND_COUNT];

struct io {
	enum io_kind kind;
	union {			/* the timeline's record; NULL in a copy that is kept */
		const struct call *call;
		const struct request *request;
		const struct stacked_bio *bio;
		const struct activity *activity;
	};
	u64 id;			/* 0 for a bio */
	u32 window;
	enum op op;
	enum exact_op exact_op;
	u32 bytes;
	struct origin origin;
	u64 start, end;

	bool staged;
	u64 stage_ns[STAGE_COUNT];
	/* Of a call, or of a copy that is kept. For any I/O, ask io_segments(). */
	const struct segment *segments;
	size_t nr_segments, segments_left_out;
	const struct holds *holds;	/* or NULL */

	/* A call's. */
	u32 thread, requests;
	u64 last_request, wait_ns[WAIT_COUNT];

	/* A request's or a bio's. A call has the disk of its file, if that is known. */
	const struct disk *disk;
	u8 disk_index;
	u64 sector;
	int error;

	/* A request's. */
	u32 requeues, depth;
	u32 queue, irq, cpu;
};

/* Embed this as the first member of the context that the sink's other callbacks expect. */
struct io_consumer {
	const struct setup *setup;
	int (*take)(void *context, const struct io *io);
	struct io_consumer *next;	/* where several share a replay */
	struct io request;		/* used again for each, which spares clearing it */
};

/* A sink that hands each call, request and bio to @consumer. */
struct timeline_sink io_sink(struct io_consumer *consumer);
struct io io_of_request(const struct request *request, const struct setup *setup);
/* It ends now, and has no stages. */
struct io io_of_unfinished(const struct unfinished *unfinished, const struct setup *setup);
struct io io_of_activity(const struct activity *activity, size_t served, const struct setup *setup);

/*
 * Copies @io, with its longest @max_segments, over @kept, which is all zeroes
 * or was kept before. Only such a copy is freed.
 */
int io_keep(struct io *kept, const struct io *io, size_t max_segments);
void io_free(struct io *kept);

/* A request's are built on demand, so only those who keep or print them should ask. */
static inline const struct segment *io_segments(const struct io *io, size_t *count)
{
	if (io->kind == IO_REQUEST && io->request)
		return request_segments(io->request, count);
	*count = io->nr_segments;
	return io->segments;
}

/* A bio of dm or md, whose data is counted again on the disks below. */
static inline bool io_is_stacked(const struct io *io)
{
	return io->kind == IO_BIO && disk_has_members(io->disk);
}

static inline bool io_moves_data(const struct io *io)
{
	return (io->op == OP_READ || io->op == OP_WRITE) && io->bytes;
}

/* The size classes end at 4 KiB, 16 KiB and so on up to 1 MiB. One more holds the rest. */
#define SIZE_CLASSES 6U

/* From 1 up; 0 for a call, and for what moves no data. */
static inline unsigned int io_size_class(const struct io *io)
{
	if (io->kind == IO_CALL || !io_moves_data(io))
		return 0;
	return min((23 - __builtin_clz((io->bytes - 1) | 0xfff)) / 2U, SIZE_CLASSES);
}

static inline u32 io_data_bytes(const struct io *io)
{
	return op_moves_data(io->op) ? io->bytes : 0;
}

static inline const char *io_op_name(const struct io *io)
{
	return exact_op_names[io->exact_op] ?: op_names[io->op];
}

static inline bool activity_has_line(const struct activity *activity)
{
	return activity->kind == ACTIVITY_IRQ && activity->number != UNKNOWN;
}

static inline bool io_is_same(const struct io *a, const struct io *b)
{
	return a->kind == b->kind && a->id == b->id && a->start == b->start && a->end == b->end &&
	       a->disk == b->disk && a->sector == b->sector;
}

static inline u64 activity_share_ns(const struct activity *activity)
{
	return activity->cpu_ns / (activity->nr_served + activity->nr_others);
}

/* Its device time is not short but unknown: a boundary was not seen, or it timed out. */
static inline bool io_hides_device(const struct io *io)
{
	return !io->stage_ns[STAGE_DEVICE] &&
	       (io->stage_ns[STAGE_UNATTRIBUTED] || io->stage_ns[STAGE_RECOVERY]);
}

static inline void stages_sum(u64 *restrict sum_ns, const u64 *restrict stage_ns)
{
#pragma GCC unroll 32
	for (int stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		sum_ns[stage] += stage_ns[stage];
}

/* In these stages it can only wait for others, or for its turn. */
static inline bool stage_is_queueing(enum stage stage)
{
	return stage == STAGE_BLOCK || stage == STAGE_QUEUE || stage == STAGE_INDIRECT;
}

static inline u64 io_queueing_ns(const struct io *io)
{
	u64 ns = 0;

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		ns += stage_is_queueing(stage) ? io->stage_ns[stage] : 0;
	return ns;
}

static inline u64 io_ns(const struct io *io)
{
	return time_since(io->start, io->end);
}

#endif /* DPERF_ANALYSIS_IO_H */
