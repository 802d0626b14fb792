/* SPDX-License-Identifier: GPL-2.0-only */
/* Comes before every source file of the module, and puts a delay on either side of each stamp. */
#include <linux/percpu.h>
#include <linux/timex.h>

struct dear_delay {
	unsigned int before_ns, after_ns;
};

DECLARE_PER_CPU(struct dear_delay, dear_delays);

/* Under the instruction clock, a lap takes 2 ns. */
static __always_inline void dear_spin(unsigned int ns)
{
	if (unlikely(ns))
		asm volatile("1: sub $2, %0; jg 1b" : "+r" (ns));
}

static __always_inline u64 dear_rdtsc(void)
{
	u64 cycles;

	dear_spin(this_cpu_read(dear_delays.before_ns));
	cycles = rdtsc_ordered();
	dear_spin(this_cpu_read(dear_delays.after_ns));
	return cycles;
}

#define rdtsc_ordered dear_rdtsc
