/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The data that a workload writes, and the room into which it reads. The block
 * layer joins physically adjacent pages into one segment, and a driver pays for
 * each segment. So where the pages lie is chosen, not left to the allocator.
 */
#ifndef DPERF_WORKLOAD_BUFFER_H
#define DPERF_WORKLOAD_BUFFER_H

#include "capture/meta.h"
#include "system/number.h"

#define BUFFER_ALIGNMENT (64 * KIB)

/* All zeroes is an empty one. */
struct buffer {
	u8 *data;		/* fit for direct I/O, and not compressible */
	void *mapping;
	size_t mapped_bytes;
};

/* The kernel may not grant the layout. The requests' segments show whether it did. */
int buffer_alloc(struct buffer *buffer, size_t bytes, enum buffer_layout layout);
void buffer_free(struct buffer *buffer);
void buffer_fill(void *data, size_t bytes, u64 seed);

static inline u64 round_up_to(u64 value, u64 unit)
{
	return (value + unit - 1) / unit * unit;
}

#endif /* DPERF_WORKLOAD_BUFFER_H */
