// SPDX-License-Identifier: GPL-2.0-only
#include <linux/math64.h>

#include "clock.h"

static u32 cycles_per_msec __read_mostly;
static u64 mult __read_mostly;

void dperf_clock_select(bool tsc)
{
	cycles_per_msec = 0;
#ifdef CONFIG_X86
	if (tsc && tsc_khz && !check_tsc_unstable()) {
		cycles_per_msec = tsc_khz;
		mult = div_u64((u64)NSEC_PER_MSEC << 32, tsc_khz);
	}
#endif
}

u64 dperf_clock_anchor(struct dperf_clock *clock)
{
	u64 before, taken, ns;

	if (!cycles_per_msec)
		return ktime_get_mono_fast_ns();

	before = dperf_clock_cycles();
	ns = ktime_get_mono_fast_ns();
	taken = dperf_clock_cycles() - before;

	clock->cycles = before + taken / 2;
	clock->ns = ns;
	clock->mult = mult;
	/* Over a microsecond: a hypervisor or an NMI came between, and the pair is no good. */
	clock->span = taken < cycles_per_msec / 1024 ? cycles_per_msec : 0;
	/* Stamp last, so that all this falls before a handler's entry and not into the handler. */
	return clock->span ? ns + ((dperf_clock_cycles() - clock->cycles) * mult >> 32) : ns;
}
