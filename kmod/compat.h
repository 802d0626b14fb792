/* SPDX-License-Identifier: GPL-2.0-only */
/* The code is written for the newest kernel. This gives older ones what they lack. */
#ifndef _DPERF_COMPAT_H
#define _DPERF_COMPAT_H

#include <linux/blk-mq.h>

/* Linux 6.12 moved it. */
#ifdef DPERF_HAS_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* Linux 6.10 packed bd_partno into the flags. */
#ifndef BD_PARTNO
#define bdev_partno(bdev) ((bdev)->bd_partno)
#endif

/* The time that hrtimer_expire_entry is given used to be a pointer. Kbuild looks which it is. */
#ifdef DPERF_HRTIMER_NOW_IS_POINTER
#define dperf_hrtimer_now_t ktime_t *
#else
#define dperf_hrtimer_now_t ktime_t
#endif

/*
 * Linux 6.13, and stable 6.12, changed the argument of queue_rqs from a
 * pointer to the first request into a struct rq_list, which starts with one.
 */
static inline struct request *dperf_rq_list_first(const void *list)
{
	return *(struct request *const *)list;
}

/*
 * Where ftrace hands over the stack pointer, a kretprobe needs no more than that, and
 * the functions whose return must not be hooked are marked for the function graph.
 */
#if defined(CONFIG_X86_64) && defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && \
	defined(CONFIG_FUNCTION_GRAPH_TRACER)
#define DPERF_CAN_HOOK_RETURNS true
#define dperf_ftrace_stack_pointer(fregs) kernel_stack_pointer((struct pt_regs *)(fregs))
#else
#define DPERF_CAN_HOOK_RETURNS false
#define dperf_ftrace_stack_pointer(fregs) 0
#endif

#endif /* _DPERF_COMPAT_H */
