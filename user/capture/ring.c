// SPDX-License-Identifier: GPL-2.0-only
#include "capture/format.h"
#include "capture/ring.h"
#include "system/error.h"

int ring_drain(struct ring *ring, unsigned int stream, ring_consumer consume, void *context)
{
	/* Pairs with the writer's release store of head. */
	u64 head = __atomic_load_n(&ring->page->head, __ATOMIC_ACQUIRE);
	u64 tail = ring->page->tail;
	int err = 0;

	if (head - tail > ring->bytes)
		return error_set(-EPROTO, "ring %u claims to hold more than it can", stream);

	while (tail != head && !err) {
		size_t at = tail & (ring->bytes - 1);
		size_t bytes = min(min(head - tail, ring->bytes - at), FORMAT_MAX_EVENTS_BYTES);

		err = consume(context, stream, ring->data + at, bytes);
		tail += bytes;
	}
	/* Pairs with the writer's acquire load of tail. Even after an error: it may be waiting. */
	__atomic_store_n(&ring->page->tail, head, __ATOMIC_RELEASE);
	return err;
}
