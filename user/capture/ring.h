/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ring as its reader sees it, be it the module's or a thread's own.
 * uapi/dperf.h states the protocol.
 */
#ifndef DPERF_CAPTURE_RING_H
#define DPERF_CAPTURE_RING_H

#include "system/base.h"
#include "uapi/dperf.h"

struct ring {
	struct dperf_ring_page *page;
	u8 *data;
	size_t bytes;
};

typedef int (*ring_consumer)(void *context, unsigned int stream, const void *data, size_t bytes);

/* Hands over what the ring holds, in pieces that fit a chunk, then frees that space. */
int ring_drain(struct ring *ring, unsigned int stream, ring_consumer consume, void *context);

#endif /* DPERF_CAPTURE_RING_H */
