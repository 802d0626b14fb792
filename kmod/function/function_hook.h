/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Between the function tracer (function.c) and its hook on the entry and the return of all
 * functions. Kbuild chooses the hook: fprobe.c, or else kretprobe.c.
 */
#ifndef _DPERF_FUNCTION_HOOK_H
#define _DPERF_FUNCTION_HOOK_H

#include "../context.h"

/* A task that sleeps keeps its hooked returns, so there can be many more than CPUs. */
#define DPERF_MAX_HOOKED_RETURNS (4096 + 64 * num_possible_cpus())

/* On the functions at @addresses, or on all if that is NULL. */
int dperf_function_hook_attach(unsigned long *addresses, unsigned int count);
/* No callback is running once this returns. */
void dperf_function_hook_detach(void);
u64 dperf_function_hook_missed(void);

/* Where a hooked call returns to. A function that is entered with this was tail-called. */
extern unsigned long dperf_function_trampoline;

/*
 * Returns 0 if this call is not to be traced. Else the low half is what events call the function,
 * and the high half is DPERF_FUNCTION_*. Interrupts are off, though the caller had them @irqs_on.
 */
u32 dperf_function_admit(struct dperf_cpu *cpu, unsigned long address, unsigned long first_argument,
			 bool irqs_on);
void dperf_function_write_return(u32 id);

/* This much is paid by every function of the kernel. */
static __always_inline bool dperf_function_may_be_drivers(void)
{
	return !this_cpu_read(dperf_cpus.in_probe) &&
	       (dperf_filter.layers || this_cpu_read(dperf_cpus.depth) || dperf_in_drivers_thread());
}

/*
 * What another ftrace callback calls, such as a kprobe's handler, is not the driver's. But with
 * interrupts off, the call may be on the way of one that has struck that callback. It needs an
 * event, or else the hook's cost would count as the driver's. Both cases take the same time.
 */
static __always_inline bool dperf_function_is_callbacks(bool within_callback, bool irqs_on)
{
	return within_callback & irqs_on;
}

static __always_inline u32 dperf_function_circumstances(bool irqs_on)
{
	return current->pid << DPERF_FUNCTION_PID_SHIFT | irqs_on * DPERF_FUNCTION_IRQS_ON;
}

/* After a tail call the return is hooked already, and ends both functions. */
static __always_inline void dperf_function_write_entry(struct dperf_cpu *cpu, u32 admitted,
						       bool is_tail, bool irqs_on)
{
	u8 type = is_tail ? DPERF_EV_FUNCTION_TAIL : DPERF_EV_FUNCTION_ENTER;

	dperf_write_pair(cpu, type, interrupt_context_level(), dperf_stamp(cpu), (u16)admitted,
			 admitted >> 16 | dperf_function_circumstances(irqs_on));
}

/*
 * cost.c. One dummy has a kretprobe, as a submit routine has, and the other none.
 * Calling them gives the address that the latter returned to, or 0 if that was not hooked.
 */
int dperf_function_dummies_attach(void);
unsigned long dperf_function_dummies_call(void);
unsigned long dperf_function_dummy_address(void);

#endif /* _DPERF_FUNCTION_HOOK_H */
