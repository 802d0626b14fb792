/* SPDX-License-Identifier: GPL-2.0-only */
/* The code is written for the newest kernel. This gives older ones what they lack. */
#ifndef _DPERF_COMPAT_H
#define _DPERF_COMPAT_H

#include <linux/blk-mq.h>
#include <linux/ftrace.h>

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
#ifdef DPERF_HAS_RQ_LIST
#define dperf_rq_list_t struct rq_list
#else
#define dperf_rq_list_t struct request *
#endif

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
#define dperf_ftrace_stack_pointer(fregs) ((void)(fregs), 0UL)
#endif

/* Whether an ftrace callback can change where a call goes, and how a hooked entry looks. */
#if defined(CONFIG_DYNAMIC_FTRACE) && defined(CONFIG_HAVE_DYNAMIC_FTRACE_WITH_ARGS) && \
	(defined(CONFIG_X86_64) || \
	 (defined(CONFIG_ARM64) && defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)))
#define DPERF_CAN_REDIRECT
#define DPERF_ENTRY_BYTES 12

/* From a function's start to the end of its hook, or 0 if an indirect call may not land there. */
static inline unsigned int dperf_skippable_hook_bytes(void)
{
#if defined(CONFIG_X86_64) && !defined(CONFIG_CFI_CLANG) && !defined(CONFIG_CFI)
	if (!cpu_feature_enabled(X86_FEATURE_IBT))
		return ENDBR_INSN_SIZE + MCOUNT_INSN_SIZE;
#endif
	return 0;
}

/* A call, a jump or a breakpoint, where there is otherwise a landing pad and no-ops. */
static inline bool dperf_entry_is_patched(const u8 *code)
{
#ifdef CONFIG_X86_64
	u8 opcode = code[code[0] == 0xf3 || code[0] == 0x66 ? 4 : 0];

	return opcode == 0xe8 || opcode == 0xe9 || opcode == 0xcc;
#else
	for (int i = 0; i < DPERF_ENTRY_BYTES; i += 4) {
		if ((code[i + 3] & 0x7c) == 0x14 || code[i + 3] == 0xd4)
			return true;
	}
	return false;
#endif
}
#endif

/* Linux 6.2 gave the registers that an ftrace callback gets their accessors. */
#if !defined(ftrace_regs_get_argument) && defined(CONFIG_X86_64)
#define ftrace_regs_get_argument(fregs, n) regs_get_kernel_argument(&(fregs)->regs, n)
#define ftrace_regs_set_instruction_pointer ftrace_instruction_pointer_set
#endif

/* The union that holds a dentry's d_alias used to have a name. */
#ifdef DPERF_HAS_D_U
#define DPERF_D_ALIAS d_u.d_alias
#else
#define DPERF_D_ALIAS d_alias
#endif

#endif /* _DPERF_COMPAT_H */
