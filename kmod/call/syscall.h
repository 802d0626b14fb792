/* SPDX-License-Identifier: GPL-2.0-only */
/* This kernel's system calls, by number. 32-bit programs have numbers of their own. */
#ifndef _DPERF_SYSCALL_H
#define _DPERF_SYSCALL_H

#include <asm/syscall.h>
#include <uapi/linux/audit.h>

/* A mask keeps the index in bounds, also for a CPU that speculates. */
#define DPERF_SYSCALL_MASK 0x3ff

extern u8 dperf_syscall_kinds[2][DPERF_SYSCALL_MASK + 1];

void dperf_syscalls_init(void);
/* Pads @name with zeroes. */
void dperf_syscall_name(char *name, size_t size, bool compat, long number);

static __always_inline bool dperf_syscall_is_compat(struct task_struct *task)
{
	return !(syscall_get_arch(task) & __AUDIT_ARCH_64BIT);
}

/* An enum dperf_call for those that read, write or sync, and else 0. */
static __always_inline u8 dperf_syscall_kind(bool compat, long number)
{
	return dperf_syscall_kinds[compat][number & DPERF_SYSCALL_MASK];
}

/* Negative if the task has entered the kernel by a fault or an interrupt. */
static __always_inline long dperf_syscall_number(struct task_struct *task)
{
	return syscall_get_nr(task, task_pt_regs(task));
}

#endif /* _DPERF_SYSCALL_H */
