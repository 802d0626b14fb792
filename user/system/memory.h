/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DPERF_SYSTEM_MEMORY_H
#define DPERF_SYSTEM_MEMORY_H

#include "system/base.h"

/*
 * How many more bytes this process can take before something is swapped, throttled or killed:
 * the least that the machine, our cgroup and each of its ancestors have left. UINT64_MAX if
 * nothing says.
 */
u64 memory_available(void);

#endif /* DPERF_SYSTEM_MEMORY_H */
