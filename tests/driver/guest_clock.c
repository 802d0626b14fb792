// SPDX-License-Identifier: GPL-2.0-only
/*
 * A clock source like Hyper-V's, which QEMU does not emulate: the TSC, scaled to 10 MHz. The vDSO
 * has no page to compute it from, so this is only for a guest with one CPU and vdso=0.
 */
#include <linux/clocksource.h>
#include <linux/math64.h>
#include <linux/module.h>

#include "knowncost.h"

#ifdef CONFIG_X86
#define CLOCK_KHZ 10000

static unsigned int percent;
static u64 base_cycles, base_ticks;

static u64 guest_clock_read(struct clocksource *source)
{
	return base_ticks + mul_u64_u32_div(rdtsc_ordered() - base_cycles,
					    CLOCK_KHZ / 100 * percent, tsc_khz);
}

static struct clocksource guest_clock = {
	.name = KBUILD_MODNAME,
	.rating = 499,
	.read = guest_clock_read,
	.mask = CLOCKSOURCE_MASK(64),
	.flags = CLOCK_SOURCE_IS_CONTINUOUS,
	.vdso_clock_mode = VDSO_CLOCKMODE_PVCLOCK,
};

/* Another speed is what a guest sees when it is moved to a host with another TSC. */
static int guest_clock_set(const char *text, const struct kernel_param *param)
{
	bool is_new = !percent;
	unsigned int wanted;

	if (kstrtouint(text, 0, &wanted) || !wanted || num_online_cpus() > 1)
		return -EINVAL;
	local_irq_disable();
	base_ticks = guest_clock_read(&guest_clock);
	base_cycles = rdtsc_ordered();
	percent = wanted;
	local_irq_enable();
	return is_new ? clocksource_register_khz(&guest_clock, CLOCK_KHZ) : 0;
}

static const struct kernel_param_ops guest_clock_ops = { .set = guest_clock_set };
module_param_cb(guest_clock, &guest_clock_ops, NULL, 0200);
MODULE_PARM_DESC(guest_clock, "be the clock source, at this percentage of the TSC's speed");

void kc_guest_clock_stop(void)
{
	if (percent)
		clocksource_unregister(&guest_clock);
}
#else
void kc_guest_clock_stop(void)
{
}
#endif
