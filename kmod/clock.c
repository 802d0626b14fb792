// SPDX-License-Identifier: GPL-2.0-only
#include <linux/delay.h>
#include <linux/math64.h>
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

#include "context.h"

/* The rate may be off by one part in 2^14, which is 61 ns in a millisecond. */
#define RATE_TOLERANCE_SHIFT 14

static u32 cycles_per_msec __read_mostly;
static u64 raw_mult, mult __read_mostly;

/* Each cycles_hz() gives the rate of dperf_clock_cycles(), or 0 if that cannot be trusted. */
#if defined(CONFIG_X86)
static u64 cycles_hz(bool tsc)
{
	return tsc && !check_tsc_unstable() ? tsc_khz * 1000ULL : 0;
}
#elif defined(CONFIG_ARM64)
static bool counter_has_errata(void)
{
#ifdef CONFIG_ARM_ARCH_TIMER_OOL_WORKAROUND
	int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(timer_unstable_counter_workaround, cpu))
			return true;
	}
#endif
	return false;
}

/* Some boards' firmware leaves a wrong rate in the register, so it is held against the clock. */
static u64 cycles_hz(bool tsc)
{
	u64 hz = arch_timer_get_cntfrq();

	for (unsigned int tries = 0; tries < 3 && hz && !counter_has_errata(); tries++) {
		u64 cycles = dperf_clock_cycles(), ns = ktime_get_ns();
		s64 error;

		usleep_range(2000, 3000);
		cycles = dperf_clock_cycles() - cycles;
		ns = ktime_get_ns() - ns;
		error = mul_u64_u32_div(cycles, NSEC_PER_SEC, hz) - ns;
		if (abs(error) < ns / 1000)
			return hz;
	}
	return 0;
}
#else
static u64 cycles_hz(bool tsc)
{
	return 0;
}
#endif

/* Called whenever the kernel's clock is updated. A new rate ends what each CPU may count. */
static int follow_rate(struct notifier_block *block, unsigned long was_set, void *data)
{
	const struct timekeeper *tk = data;
	u64 slewed = mul_u64_u32_div(raw_mult, tk->tkr_mono.mult, tk->tkr_raw.mult);
	int cpu;

	if (abs((s64)(slewed - mult)) <= mult >> RATE_TOLERANCE_SHIFT)
		return NOTIFY_DONE;
	WRITE_ONCE(mult, slewed);
	for_each_possible_cpu(cpu) {
		WRITE_ONCE(per_cpu(dperf_cpus, cpu).clock.span, 0);
		WRITE_ONCE(per_cpu(dperf_cpus, cpu).clock.fast_span, 0);
	}
	return NOTIFY_OK;
}

static struct notifier_block rate_follower = { .notifier_call = follow_rate };

void dperf_clock_select(bool tsc)
{
	u64 hz = cycles_hz(tsc);

	cycles_per_msec = hz / MSEC_PER_SEC;
	raw_mult = hz ? ((u64)NSEC_PER_SEC << 32) / hz : 0;
	mult = raw_mult;
}

void dperf_clock_follow(void)
{
	pvclock_gtod_register_notifier(&rate_follower);
}

void dperf_clock_unfollow(void)
{
	pvclock_gtod_unregister_notifier(&rate_follower);
}

u64 dperf_clock_mult(void)
{
	return READ_ONCE(mult);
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
	clock->mult = READ_ONCE(mult);
	clock->fast_span = 0;
	/* Over a microsecond: a hypervisor or an NMI came between, and the pair is no good. */
	clock->span = taken < cycles_per_msec / 1024 ? cycles_per_msec : 0;
	/* Stamp last, so that all this falls before a handler's entry and not into the handler. */
	return clock->span ? dperf_clock_count(clock, dperf_clock_cycles() - clock->cycles) : ns;
}
