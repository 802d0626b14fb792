/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel itself has counted of a disk's requests. */
#ifndef DPERF_SYSTEM_IOSTAT_H
#define DPERF_SYSTEM_IOSTAT_H

#include "system/disk.h"
#include "uapi/event.h"

#define IOSTAT_OPS (DPERF_OP_DISCARD + 1)

struct iostat {
	u64 requests[IOSTAT_OPS], bytes[IOSTAT_OPS];	/* by DPERF_OP_* */
	u64 in_flight;
};

/* False if the disk is gone, or has its accounting switched off. */
bool iostat_read(struct iostat *stat, const struct disk *disk);

#endif /* DPERF_SYSTEM_IOSTAT_H */
