// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "ring.h"

#define GAP_BYTES sizeof(struct dperf_ev_bare)

static u8 *ring_data(const struct dperf_ring *ring)
{
	return (u8 *)ring->page + PAGE_SIZE;
}

int dperf_ring_alloc(struct dperf_ring *ring, u32 bytes)
{
	ring->page = vmalloc_user(PAGE_SIZE + bytes);
	if (!ring->page)
		return -ENOMEM;
	ring->bytes = bytes;
	dperf_ring_rewind(ring);
	return 0;
}

void dperf_ring_free(struct dperf_ring *ring)
{
	vfree(ring->page);
	ring->page = NULL;
}

/* Only before the reader has mapped it. */
void dperf_ring_rewind(struct dperf_ring *ring)
{
	ring->head = 0;
	ring->page->head = 0;
	ring->base = ring_data(ring);
	ring->limit = ring->bytes - GAP_BYTES;
}

int dperf_ring_mmap(struct dperf_ring *ring, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_end - vma->vm_start != PAGE_SIZE + ring->bytes)
		return -EINVAL;
	return remap_vmalloc_range(vma, ring->page, 0);
}

static void put_wrapping(struct dperf_ring *ring, const u64 *words, unsigned int size)
{
	for (unsigned int at = 0; at < size; at += sizeof(*words))
		*(u64 *)(ring_data(ring) + ((ring->head + at) & (ring->bytes - 1))) = *words++;
	dperf_ring_advance(ring, size);
}

/*
 * Room for a gap event is always kept, so that the reader learns exactly when
 * the loss began. After it nothing is stored until the reader has moved, or a
 * small event could slip in where a large one did not fit.
 *
 * The reader owns tail and can make it anything. It decides only whether to
 * write; where to write follows from our own head.
 */
void dperf_ring_commit_spare(struct dperf_ring *ring, unsigned int size)
{
	/* Pairs with the reader's release store of tail. */
	u64 tail = smp_load_acquire(&ring->page->tail);
	u64 used = ring->head - tail, lap;
	u32 room = used > ring->bytes ? 0 : ring->bytes - used;

	if (room < size + GAP_BYTES || (ring->dropping && tail == ring->dropping_tail)) {
		if (!ring->dropping && room >= GAP_BYTES) {
			u64 gap = DPERF_HEAD(DPERF_EV_GAP, 0, ring->spare[0] >> 16);

			put_wrapping(ring, &gap, GAP_BYTES);
		}
		ring->dropping = true;
		ring->dropping_tail = tail;
		ring->limit = 0;
		WRITE_ONCE(ring->lost, ring->lost + 1);
		return;
	}

	put_wrapping(ring, ring->spare, size);
	lap = round_down(ring->head, ring->bytes);
	ring->dropping = false;
	ring->base = ring_data(ring) - lap;
	ring->limit = min_t(u64, lap + ring->bytes, ring->head + room - size - GAP_BYTES);
}
