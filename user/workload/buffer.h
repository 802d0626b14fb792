/* SPDX-License-Identifier: GPL-2.0-only */
/* The data that a workload writes, and the room into which it reads. */
#ifndef DPERF_WORKLOAD_BUFFER_H
#define DPERF_WORKLOAD_BUFFER_H

#include "system/number.h"

#define BUFFER_ALIGNMENT (64 * KIB)

/* Fit for direct I/O, and not compressible. NULL with the error set; free() it. */
void *buffer_new(size_t bytes);
void buffer_fill(void *buffer, size_t bytes, u64 seed);

static inline u64 round_up_to(u64 value, u64 unit)
{
	return (value + unit - 1) / unit * unit;
}

#endif /* DPERF_WORKLOAD_BUFFER_H */
