/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CLOCK_MONOTONIC, for a quarter of what ktime_get_mono_fast_ns() costs.
 *
 * Where the clock source rests on the TSC or Arm's counter, each CPU reads the real clock
 * at most once a millisecond and counts cycles from there, at the rate that NTP has
 * given the real clock. So all CPUs agree, however fast that clock is slewed.
 */
#ifndef _DPERF_CLOCK_H
#define _DPERF_CLOCK_H

#include <linux/ktime.h>
#include <linux/timex.h>

struct dperf_clock {
	u64 cycles, ns;		/* of one instant */
	u64 span;		/* cycles that may be counted from it; 0 before the first */
	u64 fast_span;		/* the same, or 0 while fast paths are to fail */
	u64 mult;		/* nanoseconds per cycle, times 2^32 */
	u64 last;		/* the latest stamp */
};

void dperf_clock_select(void);
/* The least by which two readings of the real clock were seen to differ. */
u32 dperf_clock_tick_ns(void);
/* The rate follows NTP's in between. To stop without having begun does no harm. */
void dperf_clock_follow(void);
void dperf_clock_unfollow(void);
/* Nanoseconds per cycle, times 2^32; or 0 if cycles are not counted. */
u64 dperf_clock_mult(void);
u64 dperf_clock_anchor(struct dperf_clock *clock);

static __always_inline u64 dperf_clock_cycles(void)
{
#ifdef CONFIG_X86
	return rdtsc_ordered();
#elif defined(CONFIG_ARM64)
	return __arch_counter_get_cntvct();
#else
	return 0;
#endif
}

static __always_inline u64 dperf_clock_count(const struct dperf_clock *clock, u64 passed)
{
	return clock->ns + (passed * clock->mult >> 32);
}

/* Interrupts are off, here and below. */
static __always_inline u64 dperf_clock_read(struct dperf_clock *clock)
{
	u64 passed = dperf_clock_cycles() - clock->cycles;

	if (likely(passed < clock->span))
		clock->last = dperf_clock_count(clock, passed);
	else
		clock->last = dperf_clock_anchor(clock);
	return clock->last;
}

static __always_inline bool dperf_clock_try_read(struct dperf_clock *clock, u64 *now)
{
	u64 passed = dperf_clock_cycles() - clock->cycles;

	if (unlikely(passed >= clock->fast_span))
		return false;
	*now = dperf_clock_count(clock, passed);
	clock->last = *now;
	return true;
}

#endif /* _DPERF_CLOCK_H */
