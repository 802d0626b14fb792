// SPDX-License-Identifier: GPL-2.0-only
#include <linux/delay.h>
#include <linux/math64.h>
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

#include "context.h"
#include "start.h"

/* The rate may be off by one part in 2^14, which is 61 ns in a millisecond. */
#define RATE_TOLERANCE_SHIFT	14
#define FIRST_MEASURE_USEC	10000
#define TICK_LAPS		1000

/* The CPU's counter and CLOCK_MONOTONIC_RAW, at one instant. */
struct reading {
	u64 cycles, ns;
};

static u32 cycles_per_msec __read_mostly;	/* 0 if the counter is not used */
static u64 raw_mult, mult __read_mostly;
static u32 tick_ns;

/*
 * The kernel lets the vDSO read a clock source only if that is a function of a counter on
 * which all CPUs agree, and that has no errata: the TSC, the clocks that KVM, Hyper-V and
 * Xen make of a stable one, or Arm's counter.
 */
static bool rests_on_counter(const struct timekeeper *tk)
{
	return (IS_ENABLED(CONFIG_X86) || IS_ENABLED(CONFIG_ARM64)) &&
	       tk->tkr_mono.clock->vdso_clock_mode != VDSO_CLOCKMODE_NONE;
}

/* Of three tries, the one that was disturbed least. */
static struct reading read_both(void)
{
	struct reading best = {};
	u64 least = U64_MAX;

	for (unsigned int tries = 0; tries < 3; tries++) {
		u64 before = dperf_clock_cycles();
		u64 ns = ktime_get_raw_fast_ns();
		u64 taken = dperf_clock_cycles() - before;

		if (taken < least)
			best = (struct reading) { before + taken / 2, ns };
		least = min(least, taken);
	}
	return best;
}

/* Nanoseconds per cycle, times 2^32, or 0 if these two readings cannot tell. */
static u64 mult_between(struct reading from, struct reading to)
{
	if (to.cycles <= from.cycles || to.ns - from.ns > U32_MAX)
		return 0;
	return div64_u64((to.ns - from.ns) << 32, to.cycles - from.cycles);
}

static bool rates_agree(u64 one, u64 other)
{
	return abs((s64)(one - other)) <= other >> RATE_TOLERANCE_SHIFT;
}

static void set_raw_mult(u64 value)
{
	raw_mult = value;
	WRITE_ONCE(cycles_per_msec, value ? div64_u64((u64)NSEC_PER_MSEC << 32, value) : 0);
}

/*
 * A guest that is moved to another host can find its counter running at another rate. The
 * second in which that happens, or a suspend, gives nonsense. So two in a row have to agree.
 */
static void follow_counter(void)
{
	static struct reading last;
	static u64 last_mult;
	struct reading now;
	u64 measured;

	if (ktime_get_raw_fast_ns() - last.ns < NSEC_PER_SEC)
		return;
	now = read_both();
	measured = mult_between(last, now);
	if (measured && rates_agree(measured, last_mult) && !rates_agree(measured, raw_mult))
		set_raw_mult(measured);
	last = now;
	last_mult = measured;
}

/* Called whenever the kernel's clock is updated. A new rate ends what each CPU may count. */
static int follow_rate(struct notifier_block *block, unsigned long was_set, void *data)
{
	const struct timekeeper *tk = data;
	u64 slewed;
	int cpu;

	if (rests_on_counter(tk))
		follow_counter();
	else
		set_raw_mult(0);
	slewed = mul_u64_u32_div(raw_mult, tk->tkr_mono.mult, tk->tkr_raw.mult);
	if (rates_agree(slewed, mult))
		return NOTIFY_DONE;
	WRITE_ONCE(mult, slewed);
	dperf_starts_set_mult(slewed);
	for_each_possible_cpu(cpu) {
		WRITE_ONCE(per_cpu(dperf_cpus, cpu).clock.span, 0);
		WRITE_ONCE(per_cpu(dperf_cpus, cpu).clock.fast_span, 0);
	}
	return NOTIFY_OK;
}

static struct notifier_block rate_follower = { .notifier_call = follow_rate };

/* What a counter calls its rate says nothing of this: some count nanoseconds by tens. */
static u32 measure_tick(void)
{
	u64 least = U32_MAX, last = ktime_get_mono_fast_ns();

	for (unsigned int lap = 0; lap < TICK_LAPS; lap++) {
		u64 now = ktime_get_mono_fast_ns();

		if (now > last)
			least = min(least, now - last);
		last = now;
	}
	return least;
}

/* The rate is measured, since firmware and hypervisors can announce a wrong one. */
void dperf_clock_select(void)
{
	struct notifier_block once = { .notifier_call = follow_rate };
	struct reading start = read_both();

	usleep_range(FIRST_MEASURE_USEC, 2 * FIRST_MEASURE_USEC);
	set_raw_mult(mult_between(start, read_both()));
	tick_ns = measure_tick();
	/* A notifier is called as it is registered, which is the only way to the timekeeper. */
	pvclock_gtod_register_notifier(&once);
	pvclock_gtod_unregister_notifier(&once);
}

u32 dperf_clock_tick_ns(void)
{
	return tick_ns;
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
