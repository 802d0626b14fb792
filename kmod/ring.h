/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's ring. It is written on that CPU alone, with interrupts off. */
#ifndef _DPERF_RING_H
#define _DPERF_RING_H

#include <linux/mm_types.h>

#include "uapi/dperf.h"
#include "uapi/event.h"

struct dperf_ring {
	u64 head;		/* ours; the page has a copy for the reader */
	u64 limit;		/* up to here there is room, and no wrap */
	u8 *base;		/* where byte 0 would be, were there no wrap */
	struct dperf_ring_page *page;
	u32 bytes;
	bool dropping;
	u64 dropping_tail;
	u64 lost;
	u64 spare[sizeof(struct dperf_ev_stack) / sizeof(u64)];
};

int dperf_ring_alloc(struct dperf_ring *ring, u32 bytes);
void dperf_ring_free(struct dperf_ring *ring);
void dperf_ring_rewind(struct dperf_ring *ring);
int dperf_ring_mmap(struct dperf_ring *ring, struct vm_area_struct *vma);
void dperf_ring_commit_spare(struct dperf_ring *ring, unsigned int size);

/* Never fails: at the limit the event is built aside, and commit sees what can be done. */
static __always_inline void *dperf_ring_reserve(struct dperf_ring *ring, unsigned int size)
{
	if (unlikely(ring->head + size > ring->limit))
		return ring->spare;
	return ring->base + ring->head;
}

static __always_inline void dperf_ring_advance(struct dperf_ring *ring, unsigned int size)
{
	ring->head += size;
	/* Pairs with the reader's acquire load of head. */
	smp_store_release(&ring->page->head, ring->head);
}

static __always_inline void dperf_ring_commit(struct dperf_ring *ring, const void *event,
					      unsigned int size)
{
	if (unlikely(event == ring->spare))
		dperf_ring_commit_spare(ring, size);
	else
		dperf_ring_advance(ring, size);
}

#endif /* _DPERF_RING_H */
