/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fast paths, for the probes that every request meets.
 *
 * A probe's general path can call out at many points: to announce a frame, name a
 * task, read the real clock or wrap the ring. That is rare, but saving registers for
 * it is not. So such a probe first runs a try_*() function, which makes no call.
 * That either does exactly what the general path would have done, or changes
 * nothing and returns false, and then the general path runs.
 */
#ifndef _DPERF_FAST_H
#define _DPERF_FAST_H

#include "context.h"

/* Gives @attempt this CPU's state, with interrupts off. Each way out knows its result. */
#define dperf_try(attempt, ...)							\
({										\
	unsigned long __flags;							\
	bool __done = true;							\
										\
	local_irq_save(__flags);						\
	if (likely(attempt(dperf_this_cpu(), ##__VA_ARGS__))) {			\
		local_irq_restore(__flags);					\
	} else {								\
		OPTIMIZER_HIDE_VAR(__flags);					\
		local_irq_restore(__flags);					\
		__done = false;							\
	}									\
	__done;									\
})

/*
 * Stamps an event of @bytes, if it can be written at once. Success also says that
 * every frame is announced and no PIO copy is under way: see dperf_cpu_settle().
 */
static __always_inline bool dperf_try_stamp(struct dperf_cpu *cpu, size_t bytes, u64 *now)
{
	return dperf_clock_try_read(&cpu->clock, now) && dperf_ring_fits(&cpu->ring, bytes);
}

/* As dperf_write(), for an event that is known to fit. */
#define dperf_write_fast(cpu, type, ...)					\
	do {									\
		struct dperf_ring *__ring = &(cpu)->ring;			\
		type *__event = dperf_ring_reserve(__ring);			\
										\
		*__event = (type) { __VA_ARGS__ };				\
		dperf_ring_advance(__ring, __event + 1);			\
	} while (0)

static __always_inline bool dperf_try_pair(struct dperf_cpu *cpu, u8 type, u8 arg, u32 a, u32 b)
{
	u64 now;

	if (!dperf_try_stamp(cpu, sizeof(struct dperf_ev_pair), &now))
		return false;
	dperf_write_fast(cpu, struct dperf_ev_pair, DPERF_HEAD(type, arg, now), a, b);
	return true;
}

/* The head of an event whose argument is a disk. */
#define DPERF_DISK_HEAD(type, disk, time) (((time) << 16) + (disk)->head_arg + (type))

/* Announces a context that lies within no other, after which a fast path may succeed. */
bool dperf_context_try_announce(void);

/* The frame in which a request ends, if dperf_context_finish() would only set its flags. */
static __always_inline bool dperf_try_finishing_frame(struct dperf_cpu *cpu,
						      struct dperf_frame **frame)
{
	if (unlikely(!cpu->depth))
		return false;
	*frame = cpu->frames + (cpu->depth - 1UL);
	return likely(dperf_frame_context(*frame) < DPERF_CONTEXT_SOFTIRQ) ||
	       dperf_frame_is_block_softirq(*frame);
}

#endif /* _DPERF_FAST_H */
