/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's ring. It is written on that CPU alone, with interrupts off. */
#ifndef _DPERF_RING_H
#define _DPERF_RING_H

#include <linux/mm_types.h>

#include "uapi/dperf.h"
#include "uapi/event.h"

#define DPERF_MAX_EVENT_BYTES sizeof(struct dperf_ev_handler)

/*
 * There is always room for one event at next. Where the ring is nearly full or
 * about to wrap, that room is the spare, and committing sees what can be done.
 */
struct dperf_ring {
	u8 *next;
	u8 *limit;		/* of next, for it to stay where it is */
	u64 bias;		/* from next to head */
	struct dperf_ring_page *page;
	u64 head;		/* as of the last visit to the limit; the page's is not trusted */
	u32 bytes;
	bool dropping;
	u64 dropping_tail;
	u64 lost;
	struct page **pages;
	u64 spare[DPERF_MAX_EVENT_BYTES / sizeof(u64)];
};

int dperf_ring_alloc(struct dperf_ring *ring, u32 bytes, int node);
void dperf_ring_free(struct dperf_ring *ring);
void dperf_ring_rewind(struct dperf_ring *ring);
int dperf_ring_mmap(struct dperf_ring *ring, struct vm_area_struct *vma);
void dperf_ring_commit_at_limit(struct dperf_ring *ring);

static __always_inline void *dperf_ring_reserve(struct dperf_ring *ring)
{
	return ring->next;
}

static __always_inline void dperf_ring_publish(struct dperf_ring *ring, u64 head)
{
	/* Pairs with the reader's acquire load of head. */
	smp_store_release(&ring->page->head, head);
}

static __always_inline bool dperf_ring_fits(const struct dperf_ring *ring, size_t bytes)
{
	return likely(ring->next + bytes <= ring->limit);
}

/* Commits an event that ends at @end, and was known to fit. */
static __always_inline void dperf_ring_advance(struct dperf_ring *ring, void *end)
{
	ring->next = end;
	dperf_ring_publish(ring, (unsigned long)end + ring->bias);
}

static __always_inline void dperf_ring_commit(struct dperf_ring *ring, void *event,
					      unsigned int size)
{
	u8 *next = (u8 *)event + size;

	if (likely(next <= ring->limit)) {
		dperf_ring_advance(ring, next);
	} else {
		ring->next = next;
		dperf_ring_commit_at_limit(ring);
	}
}

#endif /* _DPERF_RING_H */
