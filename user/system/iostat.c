// SPDX-License-Identifier: GPL-2.0-only
#include "system/iostat.h"
#include "system/sysfs.h"

#define SECTOR_BYTES 512

/* Documentation/block/stat.rst has the columns. */
enum {
	READS, READ_SECTORS = 2, WRITES = 4, WRITE_SECTORS = 6, IN_FLIGHT = 8,
	DISCARDS = 11, DISCARD_SECTORS = 13, FLUSHES = 15, COLUMNS
};

bool iostat_read(struct iostat *stat, const struct disk *disk)
{
	char line[512], *at = line;
	u64 columns[COLUMNS];

	if (sysfs_text(line, sizeof(line), SYSFS_BLOCK "%s/queue/iostats", disk->whole) &&
	    *line == '0')
		return false;
	if (!sysfs_text(line, sizeof(line), SYSFS_BLOCK "%s/stat", disk->name))
		return false;
	for (int i = 0; i < COLUMNS; i++)
		columns[i] = strtoull(at, &at, 10);
	*stat = (struct iostat) {
		.requests[DPERF_OP_READ] = columns[READS],
		.requests[DPERF_OP_WRITE] = columns[WRITES],
		.requests[DPERF_OP_FLUSH] = columns[FLUSHES],
		.requests[DPERF_OP_DISCARD] = columns[DISCARDS],
		.bytes[DPERF_OP_READ] = columns[READ_SECTORS] * SECTOR_BYTES,
		.bytes[DPERF_OP_WRITE] = columns[WRITE_SECTORS] * SECTOR_BYTES,
		.bytes[DPERF_OP_DISCARD] = columns[DISCARD_SECTORS] * SECTOR_BYTES,
		.in_flight = columns[IN_FLIGHT],
	};
	return true;
}
