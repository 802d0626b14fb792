// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "ring.h"

#define GAP_BYTES sizeof(struct dperf_ev_bare)

static u8 *ring_data(const struct dperf_ring *ring)
{
	return (u8 *)ring->page + PAGE_SIZE;
}

/* Points next at head if an event of any size fits there, within @room, and else at the spare. */
static void make_room(struct dperf_ring *ring, u32 room)
{
	u32 offset = ring->head & (ring->bytes - 1);
	u32 straight = min_t(u32, ring->bytes - offset, room - min_t(u32, room, GAP_BYTES));

	if (straight < DPERF_MAX_EVENT_BYTES) {
		ring->next = (u8 *)ring->spare;
		ring->limit = ring->next;
		return;
	}
	ring->next = ring_data(ring) + offset;
	ring->limit = ring->next + straight - DPERF_MAX_EVENT_BYTES;
	ring->bias = ring->head - (unsigned long)ring->next;
}

static unsigned int ring_pages(const struct dperf_ring *ring)
{
	return 1 + (ring->bytes >> PAGE_SHIFT);
}

/* vmalloc_user() cannot be given a node, and would have a program killed rather than fail. */
int dperf_ring_alloc(struct dperf_ring *ring, u32 bytes, int node)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;

	ring->bytes = bytes;
	ring->pages = kvcalloc(ring_pages(ring), sizeof(*ring->pages), GFP_KERNEL);
	if (!ring->pages)
		return -ENOMEM;
	for (unsigned int i = 0; i < ring_pages(ring); i++) {
		ring->pages[i] = alloc_pages_node(node, gfp, 0);
		if (!ring->pages[i])
			return -ENOMEM;
		cond_resched();
	}
	ring->page = vmap(ring->pages, ring_pages(ring), VM_MAP | VM_USERMAP, PAGE_KERNEL);
	if (!ring->page)
		return -ENOMEM;
	dperf_ring_rewind(ring);
	return 0;
}

/* Also one whose allocation has failed. */
void dperf_ring_free(struct dperf_ring *ring)
{
	vunmap(ring->page);
	for (unsigned int i = 0; ring->pages && i < ring_pages(ring) && ring->pages[i]; i++)
		__free_page(ring->pages[i]);
	kvfree(ring->pages);
	ring->page = NULL;
	ring->pages = NULL;
}

/* Only before the reader has mapped it. */
void dperf_ring_rewind(struct dperf_ring *ring)
{
	ring->head = 0;
	ring->page->head = 0;
	make_room(ring, ring->bytes);
}

int dperf_ring_mmap(struct dperf_ring *ring, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	if (vma_pages(vma) != ring_pages(ring))
		return -ERANGE;
	return remap_vmalloc_range(vma, ring->page, 0);
}

static void put_wrapping(struct dperf_ring *ring, const u64 *words, unsigned int size)
{
	for (u64 end = ring->head + size; ring->head != end; ring->head += sizeof(*words))
		*(u64 *)(ring_data(ring) + (ring->head & (ring->bytes - 1))) = *words++;
}

/* The reader owns tail and can make it anything. It decides whether to write, never where. */
static u32 room_behind(const struct dperf_ring *ring, u64 tail)
{
	u64 used = ring->head - tail;

	return used > ring->bytes ? 0 : ring->bytes - used;
}

/*
 * Room for a gap event is always kept, so that the reader learns exactly when
 * the loss began. After it nothing is stored until the reader has moved, or a
 * small event could slip in where a large one did not fit.
 */
static void commit_spare(struct dperf_ring *ring, u64 tail)
{
	unsigned int size = ring->next - (u8 *)ring->spare;
	u64 gap = DPERF_HEAD(DPERF_EV_GAP, 0, ring->spare[0] >> 16);
	u32 room = room_behind(ring, tail);

	if (room >= size + GAP_BYTES && !(ring->dropping && tail == ring->dropping_tail)) {
		put_wrapping(ring, ring->spare, size);
		ring->dropping = false;
		return;
	}
	if (!ring->dropping && room >= GAP_BYTES)
		put_wrapping(ring, &gap, GAP_BYTES);
	ring->dropping = true;
	ring->dropping_tail = tail;
	WRITE_ONCE(ring->lost, ring->lost + 1);
}

void dperf_ring_commit_at_limit(struct dperf_ring *ring)
{
	/* Pairs with the reader's release store of tail. */
	u64 tail = smp_load_acquire(&ring->page->tail);

	if (ring->limit == (u8 *)ring->spare)
		commit_spare(ring, tail);
	else
		ring->head = (unsigned long)ring->next + ring->bias;
	dperf_ring_publish(ring, ring->head);
	make_room(ring, ring->dropping ? 0 : room_behind(ring, tail));
}
