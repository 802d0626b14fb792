// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "capture/counter.h"
#include "system/sysfs.h"

/* Documentation/block/stat.rst has the columns. */
static bool read_completed(const struct disk *disk, u64 *completed, u32 *in_flight)
{
	u64 reads, writes, discards, flushes;
	char line[512];

	if (!sysfs_text(line, sizeof(line), SYSFS_BLOCK "%s/stat", disk->name) ||
	    sscanf(line, "%" SCNu64 " %*s %*s %*s %" SCNu64 " %*s %*s %*s %" SCNu32
		   " %*s %*s %" SCNu64 " %*s %*s %*s %" SCNu64,
		   &reads, &writes, in_flight, &discards, &flushes) != 5)
		return false;
	*completed = reads + writes + discards + flushes;
	/* A disk that goes loses its queue, then its counts, and only then its name. */
	return (*completed || sysfs_exists(SYSFS_BLOCK "%s/queue", disk->whole)) &&
	       disk_is_present(disk);
}

/* Each is stamped after it was read, so the completions that it counts come before it. */
unsigned int counters_read(const struct disk_set *disks,
			   struct dperf_ev_pair events[DPERF_MAX_DISKS])
{
	unsigned int count = 0;
	u64 completed;
	u32 in_flight;

	for (unsigned int i = 0; i < disks->count; i++) {
		if (read_completed(&disks->at[i], &completed, &in_flight))
			events[count++] = (struct dperf_ev_pair) {
				.head = DPERF_HEAD(EV_COUNTER, i, clock_now()),
				.a = completed,
				.b = in_flight,
			};
	}
	return count;
}
