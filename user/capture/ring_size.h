/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DPERF_CAPTURE_RING_SIZE_H
#define DPERF_CAPTURE_RING_SIZE_H

#include "system/base.h"

/*
 * The size for each CPU's ring with which all of them fit the memory that is available. @wanted is
 * --ring-size, or 0 for the default. If it has to be lowered, a line on stderr says so.
 */
u64 ring_size_choose(u64 wanted);

#endif /* DPERF_CAPTURE_RING_SIZE_H */
