// SPDX-License-Identifier: GPL-2.0-only
#include "capture/cpu_kinds.h"
#include "system/sysfs.h"

#define CPU "/sys/devices/system/cpu/cpu%u"
/* Cores of one design that may boost a little higher than the others are not another kind. */
#define ALIKE_SHARE 0.1

/* Each is empty or 0 on machines that do not tell. */
struct traits {
	char design[32];
	u64 capacity, max_khz;
};

static struct traits traits_of(unsigned int cpu)
{
	struct traits traits = {
		.capacity = sysfs_number(CPU "/cpu_capacity", cpu),
		.max_khz = sysfs_number(CPU "/cpufreq/cpuinfo_max_freq", cpu),
	};

	sysfs_text(traits.design, sizeof(traits.design), CPU "/regs/identification/midr_el1", cpu);
	return traits;
}

static bool is_near(u64 a, u64 b)
{
	return max(a, b) - min(a, b) <= ALIKE_SHARE * max(a, b);
}

/* Returns @count if it is like none of them. */
static unsigned int kind_among(const struct traits *known, unsigned int count,
			       const struct traits *traits)
{
	unsigned int kind = 0;

	while (kind < count && !(!strcmp(known[kind].design, traits->design) &&
				 is_near(known[kind].capacity, traits->capacity) &&
				 is_near(known[kind].max_khz, traits->max_khz)))
		kind++;
	return kind;
}

void cpu_kinds_find(struct cpu_kinds *kinds, const cpu_set_t *allowed, struct probe_setup *probe)
{
	struct traits known[META_MAX_KINDS];

	memset(probe->cpu_kinds, 0, sizeof(probe->cpu_kinds));
	kinds->count = 0;
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE && kinds->count < META_MAX_KINDS; cpu++) {
		if (!CPU_ISSET(cpu, allowed))
			continue;
		known[kinds->count] = traits_of(cpu);
		if (kind_among(known, kinds->count, &known[kinds->count]) == kinds->count)
			kinds->example[kinds->count++] = cpu;
	}
	for (unsigned int cpu = 0; kinds->count > 1 && cpu < sizeof(probe->cpu_kinds) - 1 &&
				   sysfs_exists(CPU, cpu); cpu++) {
		const struct traits traits = traits_of(cpu);

		probe->cpu_kinds[cpu] = '0' + kind_among(known, kinds->count, &traits) % kinds->count;
	}
}
