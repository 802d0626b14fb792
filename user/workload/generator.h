/* SPDX-License-Identifier: GPL-2.0-only */
/* One thread's transfers for a point of a sweep. */
#ifndef DPERF_WORKLOAD_GENERATOR_H
#define DPERF_WORKLOAD_GENERATOR_H

#include "workload/buffer.h"
#include "workload/cursor.h"
#include "workload/thread_pool.h"

#define GENERATOR_MAX_DEPTH 1024

struct generator {
	const struct target *target;
	int fd;
	struct buffer read_buffer;
	const u8 *write_buffer;
	struct queue *queues[API_POLL + 1];	/* for each API that is io_uring's */

	/* The next pass: one repeat of one point. */
	const struct sweep_point *point;
	struct cursor cursor;
	u64 mixed;		/* transfers of mixed points so far */
	u64 start;		/* of this thread's slice of the region */
	u64 transfers, ns;	/* it ends with whichever comes first */
};

/* A missing prerequisite if this system has no io_uring. */
int generator_check_depth(void);

/*
 * Takes over @fd. @buffer_bytes is the largest of depth times size, and @depths has
 * the largest for each API, or 0.
 */
int generator_init(struct generator *generator, const struct target *target, int fd,
		   const void *write_buffer, size_t buffer_bytes, enum buffer_layout layout,
		   const u32 depths[API_POLL + 1]);
void generator_free(struct generator *generator);

/* Readies the file for the pass that has been filled in. */
int generator_prepare(struct generator *generator);
int generator_run(struct generator *generator, struct worker *worker);

#endif /* DPERF_WORKLOAD_GENERATOR_H */
