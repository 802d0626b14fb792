// SPDX-License-Identifier: GPL-2.0-only
#include "capture/ring_size.h"
#include "system/memory.h"
#include "system/number.h"
#include "system/sysfs.h"
#include "system/text.h"
#include "uapi/dperf.h"

#define DEFAULT_RING_BYTES	(16 * MIB)
#define DEFAULT_TOTAL_BYTES	(256 * MIB)
/* One CPU can be as busy as ever, however many there are. Only a lack of memory makes it less. */
#define DEFAULT_LEAST_BYTES	(2 * MIB)
/* Of the available memory, default rings take an eighth, and those that were asked for a third. */
#define DEFAULT_SHARE		8
#define WANTED_SHARE		3

/*
 * The CPUs that get a full ring, from a list such as "0-3,8". What sysconf() counts depends on the
 * version of glibc.
 */
static u64 ring_count(void)
{
	__autofclose FILE *list = sysfs_open("/sys/devices/system/cpu/present");
	unsigned int first, last;
	u64 count = 0;
	int found;

	while (list && (found = fscanf(list, "%u-%u", &first, &last)) > 0) {
		count += found == 2 ? last - first + 1 : 1;
		fgetc(list);
	}
	return count ?: 1;
}

u64 ring_size_choose(u64 wanted)
{
	u64 page_bytes = sysconf(_SC_PAGESIZE), rings = ring_count();
	u64 bytes = max(wanted ?: DEFAULT_RING_BYTES, page_bytes);
	u64 total = min_t(u64, memory_available() / (wanted ? WANTED_SHARE : DEFAULT_SHARE),
			  DPERF_MAX_TOTAL_BYTES);

	if (!wanted)
		total = min(total, max_t(u64, DEFAULT_TOTAL_BYTES, rings * DEFAULT_LEAST_BYTES));
	while (bytes > page_bytes && bytes * rings > total)
		bytes /= 2;
	if (bytes < wanted)
		text_line(stderr, "warning: --ring-size is lowered to %s, so that the rings of all CPUs fit in memory",
			  number_text(bytes, UNIT_SIZE));
	return bytes;
}
