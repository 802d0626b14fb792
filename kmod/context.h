/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What each CPU is in the middle of, and how a probe writes an event.
 *
 * Most interrupts have nothing to do with the traced disks, and that shows only
 * when they end. So entering a context just notes the time in a frame. The
 * frame is announced, with that time, when the first event inside it is
 * written. One that was never announced leaves no trace, and since nothing was
 * written in between, a ring stays in order of time.
 *
 * Everything here runs with interrupts off.
 */
#ifndef _DPERF_CONTEXT_H
#define _DPERF_CONTEXT_H

#include <linux/percpu.h>

#include "clock.h"
#include "compat.h"
#include "disk.h"
#include "filter.h"
#include "ring.h"

#define DPERF_MAX_FRAMES	10
#define DPERF_NAME_SETS		16
#define DPERF_HANDLERS_SHIFT	4
#define DPERF_FILE_TAG_BITS	6

/* Stands for the frames that a task was in when it was switched out. */
#define DPERF_CONTEXT_RESUMED	0x7f

struct irqaction;

struct dperf_frame {
	u64 time;
	u32 number;
	u16 foreign;
	u8 context;		/* enum dperf_context | DPERF_CONTEXT_HARD */
	u8 flags;
};

#define DPERF_FRAME_OURS	BIT(0)	/* it has worked for a traced disk */
#define DPERF_FRAME_FINISHED	BIT(1)	/* what it defers from now on is not the driver's */
#define DPERF_FRAME_CALLED	BIT(2)	/* the function tracer has seen its first call */
#define DPERF_FRAME_WRAPPED	BIT(3)	/* the wrapper's call has reached the submit routine */

struct dperf_cpu {
	struct dperf_ring ring;
	struct dperf_clock clock;
	unsigned int depth;
	unsigned int announced;		/* the outermost so many frames */
	unsigned int in_probe;		/* so the function tracer is to keep out */
	unsigned int raised;		/* softirqs that an announced frame has raised */
	unsigned int sectors;		/* of the PIO copy under way */
	unsigned int first_interrupts;
	unsigned int ipi_due;		/* set by the CPU that finished one of our requests */
	/* These two are only compared. */
	const struct request *foreign;	/* the last that was counted */
	const struct bio *brief_bio;	/* the last bio, if its event was BRIEF_QUEUE */
	u64 missed;
	u32 drops, renewals;		/* see struct dperf_cpu_time */
	struct dperf_frame frames[DPERF_MAX_FRAMES];
	/* By PID, the newest first. In sets of two, a task and its worker never evict each other. */
	struct dperf_name {
		u64 key;
		u64 comm[2];
	} __aligned(32) names[2][DPERF_NAME_SETS];
	u16 first_calls[DPERF_MAX_FRAMES];	/* by frame, as slots of the function tracer */
	bool following;			/* the last call was traced for its layer */
	u32 named_handlers[1 << DPERF_HANDLERS_SHIFT];
	/* What this CPU's ring has been told lately: see owner.h. */
	u64 cgroup_tag, cgroup, dirty_tag;
	u64 file_tags[1 << DPERF_FILE_TAG_BITS];
	struct dperf_empty_polls {
		u64 ns, last;
		u16 count, queue;
		u8 disk;
	} empty_polls;
};

DECLARE_PER_CPU(struct dperf_cpu, dperf_cpus);

/* Left to itself, the compiler keeps the CPU's offset in a second register. */
static __always_inline struct dperf_cpu *dperf_this_cpu(void)
{
	struct dperf_cpu *cpu = this_cpu_ptr(&dperf_cpus);

	OPTIMIZER_HIDE_VAR(cpu);
	return cpu;
}

/*
 * Fast paths (fast.h) leave it to the general ones to announce a frame and to end a PIO
 * copy. They learn of either from the clock, whose span they have to check anyway.
 */
static __always_inline void dperf_cpu_settle(struct dperf_cpu *cpu)
{
	cpu->clock.fast_span = cpu->announced == cpu->depth && !cpu->sectors ? cpu->clock.span : 0;
}

/* Newer kernels run tracepoints with preemption on, so each probe protects itself. */
#define dperf_cpu_get(flags) \
	({ local_irq_save(flags); __this_cpu_inc(dperf_cpus.in_probe); dperf_this_cpu(); })
#define dperf_cpu_put(flags)							\
	do {									\
		dperf_cpu_settle(this_cpu_ptr(&dperf_cpus));			\
		__this_cpu_dec(dperf_cpus.in_probe);				\
		local_irq_restore(flags);					\
	} while (0)

/*
 * Writes a struct of uapi/event.h, given its initialisers. They are evaluated before the room
 * is taken, since one such as dperf_stamp() may write events of its own.
 */
#define dperf_write(cpu, type, ...)						\
	do {									\
		const type __value = { __VA_ARGS__ };				\
		struct dperf_ring *__ring = &(cpu)->ring;			\
		type *__event = dperf_ring_reserve(__ring);			\
										\
		*__event = __value;						\
		dperf_ring_commit(__ring, __event, sizeof(type));		\
	} while (0)

#define dperf_write_bare(cpu, type, arg, time) \
	dperf_write(cpu, struct dperf_ev_bare, DPERF_HEAD(type, arg, time))
#define dperf_write_pair(cpu, type, arg, time, a, b) \
	dperf_write(cpu, struct dperf_ev_pair, DPERF_HEAD(type, arg, time), a, b)

/* Stamps and writes a pair, for a probe that has nothing else to do. */
void dperf_write_event(u8 type, u8 arg, u32 a, u32 b);
/* At the end of a pause: forgets what each CPU and task was about to do before it. */
void dperf_contexts_reset(void);
void dperf_context_forget_frames(void);
void dperf_context_announce(struct dperf_cpu *cpu);
void dperf_context_announce_late(struct dperf_cpu *cpu);
void dperf_context_write_name(struct dperf_cpu *cpu, const struct task_struct *task, u64 time);
void dperf_context_write_handler(struct dperf_cpu *cpu, const struct irqaction *action, u64 time);
void dperf_context_finish_elsewhere(struct dperf_cpu *cpu, u64 time, bool by_driver);
void dperf_context_note_packet(const struct dperf_frame *frame);
void dperf_context_end_copy(struct dperf_cpu *cpu, u64 time);
void dperf_context_overflow(struct dperf_cpu *cpu);

/*
 * For a probe at the end of a context. In a pause each CPU drops its own frames, as soon as it
 * leaves one. So resuming has neither to interrupt a CPU nor to wait for it.
 */
static __always_inline bool dperf_context_exits_in_pause(void)
{
	if (likely(!dperf_is_paused()))
		return false;
	if (unlikely(this_cpu_read(dperf_cpus.depth)))
		dperf_context_forget_frames();
	return true;
}

/* The time of an event that is about to be written. */
static __always_inline u64 dperf_stamp(struct dperf_cpu *cpu)
{
	if (unlikely(cpu->announced < cpu->depth))
		dperf_context_announce_late(cpu);
	return dperf_clock_read(&cpu->clock);
}

/* A kernel thread with one job, such as an interrupt handler's. A worker has many. */
static __always_inline bool dperf_in_dedicated_thread(void)
{
	return (current->flags & (PF_KTHREAD | PF_WQ_WORKER)) == PF_KTHREAD;
}

/* Such a thread runs a driver's code without being in any frame. */
static __always_inline bool dperf_in_drivers_thread(void)
{
	return dperf_is_drivers_thread(current) ||
	       (dperf_in_dedicated_thread() && dperf_traces_irqs(current));
}

/* A name is said again each second, so that user space can forget those that are out of use. */
static __always_inline u64 dperf_second_of(u64 time)
{
	return time & ~(BIT_ULL(30) - 1);
}

static __always_inline u64 dperf_name_key(const struct task_struct *task, u64 time)
{
	return dperf_second_of(time) | (u32)task->pid;
}

static __always_inline bool dperf_name_is_current(const struct dperf_name *name,
						  const struct task_struct *task)
{
	return likely(name->comm[0] == get_unaligned((const u64 *)task->comm)) &&
	       likely(name->comm[1] == get_unaligned((const u64 *)task->comm + 1));
}

static __always_inline bool dperf_context_has_named(const struct dperf_cpu *cpu,
						    const struct task_struct *task, u64 time)
{
	const struct dperf_name *name = &cpu->names[0][task->pid & (DPERF_NAME_SETS - 1)];
	u64 key = dperf_name_key(task, time);

	if (likely(name->key == key))
		return dperf_name_is_current(name, task);
	name = &cpu->names[1][task->pid & (DPERF_NAME_SETS - 1)];
	return name->key == key && dperf_name_is_current(name, task);
}

static __always_inline void dperf_context_name(struct dperf_cpu *cpu,
					       const struct task_struct *task, u64 time)
{
	if (!dperf_context_has_named(cpu, task, time))
		dperf_context_write_name(cpu, task, time);
}

static __always_inline struct dperf_frame *dperf_context_top(struct dperf_cpu *cpu)
{
	return cpu->depth ? cpu->frames + cpu->depth - 1 : NULL;
}

static __always_inline unsigned int dperf_frame_context(const struct dperf_frame *frame)
{
	return frame->context & ~DPERF_CONTEXT_HARD;
}

static __always_inline bool dperf_frame_is_block_softirq(const struct dperf_frame *frame)
{
	return frame->context == DPERF_CONTEXT_SOFTIRQ && frame->number == DPERF_SOFTIRQ_BLOCK;
}

static __always_inline void dperf_context_push(struct dperf_cpu *cpu, u8 context, u32 number,
					       u64 time)
{
	if (unlikely(cpu->depth == DPERF_MAX_FRAMES))
		dperf_context_overflow(cpu);
	cpu->frames[cpu->depth++] = (struct dperf_frame) {
		.time = time,
		.number = number,
		.context = context,
	};
	cpu->clock.fast_span = 0;
}

/*
 * Leaves the innermost frame, and returns it if it was announced. There is none of
 * this kind if it was taken over, or if the capture started inside it.
 */
static __always_inline const struct dperf_frame *dperf_context_pop(struct dperf_cpu *cpu,
								   u8 context)
{
	const struct dperf_frame *frame = dperf_context_top(cpu);

	if (!frame)
		return NULL;
	if (frame->context != context &&
	    (frame->context != DPERF_CONTEXT_RESUMED || context & DPERF_CONTEXT_HARD))
		return NULL;
	if (cpu->announced < cpu->depth--)
		return NULL;
	cpu->announced = cpu->depth;
	return frame;
}

/* A handler's name is said again each second too, so that any stretch of a capture has it. */
static __always_inline u32 dperf_handler_key(u32 id, u64 time)
{
	return id ^ time >> 30;
}

static __always_inline u32 *dperf_named_handler(struct dperf_cpu *cpu, u32 id)
{
	return &cpu->named_handlers[id >> (32 - DPERF_HANDLERS_SHIFT)];
}

/*
 * The driver, or the block layer, is through with a request in the current
 * context. If there is none, @by_driver says that the task is the driver's thread.
 */
static __always_inline void dperf_context_finish(struct dperf_cpu *cpu, u64 time, u8 flags,
						 bool by_driver)
{
	struct dperf_frame *frame = dperf_context_top(cpu);

	if (likely(frame))
		frame->flags |= DPERF_FRAME_OURS | flags;
	if (unlikely(!frame || dperf_frame_context(frame) >= DPERF_CONTEXT_SOFTIRQ))
		dperf_context_finish_elsewhere(cpu, time, by_driver);
}

/*
 * An interrupt that serves another disk is not all ours, and may not be ours at all.
 * Interrupts may be on: one that strikes here leaves this frame on top again.
 */
static __always_inline void dperf_context_count_foreign(const struct request *rq)
{
	struct dperf_cpu *cpu;
	unsigned long depth;

	preempt_disable_notrace();
	cpu = dperf_this_cpu();
	depth = READ_ONCE(cpu->depth);
	if (likely(depth)) {
		struct dperf_frame *frame = cpu->frames + (depth - 1);

		if (!frame->foreign || (cpu->foreign != rq && frame->foreign < U16_MAX)) {
			frame->foreign++;
			cpu->foreign = rq;
		}
	}
	preempt_enable_notrace();
}

#endif /* _DPERF_CONTEXT_H */
