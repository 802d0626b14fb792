// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "capture/sample_cost.h"

#define CALLS		128
#define MAX_LAPS	(CALLS * 4096)
#define BUFFER_PAGES	64

struct sample_start {
	struct perf_event_header header;
	u64 time, frames;
};

static int frames_compare(const void *left, const void *right)
{
	const struct struck_call *a = left, *b = right;

	return (a->frames > b->frames) - (a->frames < b->frames);
}

static int excess_compare(const void *left, const void *right)
{
	const struct struck_call *a = left, *b = right;

	return (a->excess_ns > b->excess_ns) - (a->excess_ns < b->excess_ns);
}

/* The median of each field. */
static struct struck_call middle_of(struct struck_call *calls, size_t count)
{
	struct struck_call middle;

	qsort(calls, count, sizeof(*calls), frames_compare);
	middle.frames = calls[count / 2].frames;
	qsort(calls, count, sizeof(*calls), excess_compare);
	middle.excess_ns = calls[count / 2].excess_ns;
	return middle;
}

/*
 * The line goes through the medians of the shallowest third and of the deepest. So a call that
 * was also interrupted or preempted does not move it.
 */
struct sample_cost sample_cost_fit(struct struck_call *calls, size_t count)
{
	struct struck_call shallow, deep;
	struct sample_cost cost = {};
	size_t third = count / 3;

	if (!third)
		return cost;
	qsort(calls, count, sizeof(*calls), frames_compare);
	shallow = middle_of(calls, third);
	deep = middle_of(calls + count - third, third);
	if (deep.frames > shallow.frames && deep.excess_ns > shallow.excess_ns)
		cost.frame_ns = (double)(deep.excess_ns - shallow.excess_ns) /
				(deep.frames - shallow.frames);
	cost.base_ns = (shallow.excess_ns + deep.excess_ns -
			cost.frame_ns * (shallow.frames + deep.frames)) / 2;
	return cost;
}

/* This system call always does the same work, at many depths of the stack. */
static s64 lap_time(void)
{
	u64 start = clock_now();

	(void)!access("/", F_OK);
	return clock_now() - start;
}

static u64 head_of(const struct perf_event_mmap_page *page)
{
	/* Pairs with the kernel's barrier before it stores data_head. */
	return __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
}

/* A lap that a sample strikes is held against the one before it. The buffer does not wrap. */
static size_t calls_collect(const struct perf_event_mmap_page *page, struct struck_call *calls)
{
	s64 usual_ns = 0;
	size_t count = 0;

	for (unsigned int lap = 0; lap < MAX_LAPS && count < CALLS; lap++) {
		u64 head = head_of(page);
		const struct sample_start *sample = (void *)page + page->data_offset + head;
		s64 ns = lap_time();
		u64 bytes = head_of(page) - head;

		if (bytes && usual_ns && sample->header.size == bytes &&
		    sample->header.type == PERF_RECORD_SAMPLE)
			calls[count++] = (struct struck_call) { sample->frames, ns - usual_ns };
		usual_ns = bytes ? 0 : ns;
	}
	return count;
}

struct sample_cost sample_cost_measure(int fd)
{
	size_t bytes = (1 + BUFFER_PAGES) * sysconf(_SC_PAGESIZE), count;
	void *map = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct struck_call calls[CALLS];

	if (map == MAP_FAILED)
		return (struct sample_cost) {};
	count = calls_collect(map, calls);
	munmap(map, bytes);
	return sample_cost_fit(calls, count);
}
