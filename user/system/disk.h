/* SPDX-License-Identifier: GPL-2.0-only */
/* The block devices of a capture, as sysfs describes them. */
#ifndef DPERF_SYSTEM_DISK_H
#define DPERF_SYSTEM_DISK_H

#include "system/base.h"
#include "uapi/dperf.h"

#define DISK_NAME_MAX 32
#define DISK_TEXT_MAX 64

/* A text that is not known is empty. */
struct disk {
	char name[DISK_NAME_MAX];	/* "sda", "sda2", "md0", "nvme0c0n1" */
	char whole[DISK_NAME_MAX];	/* a partition's disk; otherwise the name again */
	char head[DISK_NAME_MAX];	/* a hidden path's multipath head */
	u32 major, minor;
	u32 partition;			/* its number, or 0 */
	u64 start_sector, sectors;	/* on the whole disk, in units of 512 bytes */
	u32 sector_bytes;
	bool bio_based;			/* it has no requests: dm, md, a head, a RAM disk */
	bool rotational;
	u64 members;			/* bit n: disk n of the set lies directly below */
	char driver[DISK_TEXT_MAX];	/* "ata_piix", "nvme", "raid0", "crypt" */
	char model[DISK_TEXT_MAX];
	char scheduler[DISK_TEXT_MAX];
	char write_cache[DISK_TEXT_MAX];
	char transfer_mode[DISK_TEXT_MAX];	/* "PIO4", "UDMA5" */
};

/* A stack comes with everything below it. Of a partition, only its own requests count. */
struct disk_set {
	unsigned int count;
	struct disk at[DPERF_MAX_DISKS];
};

/* Opens the disk, or a hidden path's head, for reading, and returns the descriptor. */
int disk_open(const struct disk *disk);
/* False once it has been unplugged, or its driver unloaded. */
bool disk_is_present(const struct disk *disk);

#endif /* DPERF_SYSTEM_DISK_H */
