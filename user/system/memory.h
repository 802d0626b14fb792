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

/*
 * A transparent huge page replaces one page table, which is a page of 8-byte entries: 2 MiB with
 * pages of 4 KiB, 32 MiB with 16 KiB and 512 MiB with 64 KiB.
 */
static inline u64 huge_page_bytes(u64 page_bytes)
{
	return page_bytes / sizeof(u64) * page_bytes;
}

#endif /* DPERF_SYSTEM_MEMORY_H */
