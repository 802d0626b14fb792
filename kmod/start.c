// SPDX-License-Identifier: GPL-2.0-only
#include <linux/math64.h>
#include <linux/vmalloc.h>

#include "clock.h"
#include "start.h"

#define NEIGHBOURS	32
#define SLOTS_PER_CPU	4096U
#define MIN_SLOTS	(1U << 16)
#define MAX_SLOTS	(1U << 19)

struct dperf_starts dperf_starts __read_mostly;

/* The clock has been selected. */
int dperf_starts_alloc(void)
{
	unsigned int bits = ilog2(clamp(SLOTS_PER_CPU * num_present_cpus(), MIN_SLOTS, MAX_SLOTS));
	struct dperf_clock clock = {};

	dperf_clock_anchor(&clock);
	dperf_starts.mult = clock.mult;
	dperf_starts.shift = 64 - bits;
	dperf_starts.slots = vzalloc((BIT(bits) + NEIGHBOURS) * sizeof(*dperf_starts.slots));
	return dperf_starts.slots ? 0 : -ENOMEM;
}

void dperf_starts_free(void)
{
	vfree(dperf_starts.slots);
	dperf_starts.slots = NULL;
}

/* A slot that has the key already is left from a bio whose end was not seen. */
struct dperf_start *dperf_start_claim(const void *key)
{
	struct dperf_start *slot = dperf_start_home(key);

	for (unsigned int i = 0; i < NEIGHBOURS; i++, slot++) {
		const void *owner = READ_ONCE(slot->key);

		if (owner == key || (!owner && !cmpxchg(&slot->key, NULL, key)))
			return slot;
	}
	return NULL;
}

struct dperf_start *dperf_start_find(const void *key)
{
	struct dperf_start *slot = dperf_start_home(key);

	for (unsigned int i = 0; i < NEIGHBOURS; i++, slot++) {
		if (READ_ONCE(slot->key) == key)
			return slot;
	}
	return NULL;
}

u64 dperf_start_clock(void)
{
	return dperf_starts.mult ? dperf_clock_cycles() : ktime_get_mono_fast_ns();
}

/* Another CPU's counter may be a little ahead, and a suspend may have cleared this one's. */
u64 dperf_start_age_ns(u64 time)
{
	u64 passed = max_t(s64, dperf_start_clock() - time, 0);

	if (!dperf_starts.mult)
		return passed;
	return (passed >> 32) * dperf_starts.mult + mul_u64_u32_shr(dperf_starts.mult, passed, 32);
}
