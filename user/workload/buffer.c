// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/mman.h>

#include "system/error.h"
#include "system/memory.h"
#include "system/number.h"
#include "workload/buffer.h"
#include "workload/cursor.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE		25	/* Linux 6.1; glibc has it from 2.37 */
#endif

#define PAGEMAP_PFN_MASK	((1ULL << 55) - 1)
#define SCATTER_MOVES		256	/* after so many, no further round begins */

/* SplitMix64 */
void buffer_fill(void *data, size_t bytes, u64 seed)
{
	for (u64 *word = data; bytes >= sizeof(*word); bytes -= sizeof(*word)) {
		u64 mixed = seed += 0x9e3779b97f4a7c15;

		mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
		mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
		*word++ = mixed ^ mixed >> 31;
	}
}

/*
 * Gives a new frame to each page that directly follows its neighbour in physical
 * memory, and returns how many there were. The allocator would hand the same
 * frame straight back, so a page of @spare takes that one first. Only root is
 * shown frame numbers: anyone else reads zeroes, and finds nothing to do.
 */
static size_t pages_separate(u8 *data, u8 *spare, size_t pages, size_t page_bytes)
{
	__autoclose int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	__autofree u64 *entries = calloc(pages, sizeof(*entries));
	size_t moved = 0;

	if (!entries || pread(pagemap, entries, pages * sizeof(*entries),
			      (uintptr_t)data / page_bytes * sizeof(*entries)) < 0)
		return 0;
	for (size_t i = 1; i < pages; i++) {
		if ((entries[i] & PAGEMAP_PFN_MASK) != (entries[i - 1] & PAGEMAP_PFN_MASK) + 1)
			continue;
		madvise(data + i * page_bytes, page_bytes, MADV_DONTNEED);
		*(volatile u8 *)(spare + moved++ * page_bytes) = 1;
		*(volatile u8 *)(data + i * page_bytes) = 1;
	}
	return moved;
}

/* Faulting the pages in at random leaves few neighbours adjacent, and those are then moved. */
static int pages_scatter(u8 *data, size_t bytes, size_t page_bytes)
{
	size_t pages = bytes / page_bytes, spare_bytes = bytes + SCATTER_MOVES * page_bytes;
	struct cursor order = cursor_make(pages, true, 0);
	u8 *spare = mmap(NULL, spare_bytes, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (spare == MAP_FAILED)
		return error_nomem();
	madvise(spare, spare_bytes, MADV_NOHUGEPAGE);
	madvise(data, bytes, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		data[cursor_next(&order) * page_bytes] = 1;
	for (size_t used = 0, moved = 1; moved && used <= SCATTER_MOVES; used += moved)
		moved = pages_separate(data, spare + used * page_bytes, pages, page_bytes);
	munmap(spare, spare_bytes);
	return 0;
}

/* MADV_COLLAPSE makes huge pages even where the system's policy is "never". */
static void pages_join(u8 *data, size_t bytes)
{
	madvise(data, bytes, MADV_HUGEPAGE);
	memset(data, 1, bytes);
	madvise(data, bytes, MADV_COLLAPSE);
}

int buffer_alloc(struct buffer *buffer, size_t bytes, enum buffer_layout layout)
{
	size_t page_bytes = sysconf(_SC_PAGESIZE);
	bool huge = layout == BUFFER_CONTIGUOUS && bytes > page_bytes;
	size_t alignment = huge ? huge_page_bytes(page_bytes) : BUFFER_ALIGNMENT;
	int err = 0;

	bytes = round_up_to(bytes, huge ? alignment : page_bytes);
	*buffer = (struct buffer){ .mapped_bytes = bytes + alignment };
	/* mmap() would promise it, and touching it would get some program killed. */
	if (bytes >= MIB && bytes > memory_available() / 2)
		return error_set(-ENOMEM, "a buffer of %s would take over half of the memory that is left. Try smaller transfers, or fewer at once",
				 number_text(bytes, UNIT_SIZE));
	buffer->mapping = mmap(NULL, buffer->mapped_bytes, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (buffer->mapping == MAP_FAILED) {
		buffer->mapping = NULL;
		return error_nomem();
	}
	buffer->data = (u8 *)(uintptr_t)round_up_to((uintptr_t)buffer->mapping, alignment);
	if (huge)
		pages_join(buffer->data, bytes);
	else
		err = pages_scatter(buffer->data, bytes, page_bytes);
	if (!err)
		buffer_fill(buffer->data, bytes, clock_now());
	return err;
}

void buffer_free(struct buffer *buffer)
{
	if (buffer->mapping)
		munmap(buffer->mapping, buffer->mapped_bytes);
	*buffer = (struct buffer){};
}
