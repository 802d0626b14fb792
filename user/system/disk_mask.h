/* SPDX-License-Identifier: GPL-2.0-only */
/* A set of a disk_set's disks, by index. */
#ifndef DPERF_SYSTEM_DISK_MASK_H
#define DPERF_SYSTEM_DISK_MASK_H

#include "system/base.h"

#define NO_DISK UINT8_MAX

struct disk_mask {
	u64 bits[4];
};

static inline void disk_mask_set(struct disk_mask *mask, u8 disk)
{
	mask->bits[disk / 64] |= 1ULL << disk % 64;
}

static inline void disk_mask_clear(struct disk_mask *mask, u8 disk)
{
	mask->bits[disk / 64] &= ~(1ULL << disk % 64);
}

static inline bool disk_mask_has(const struct disk_mask *mask, u8 disk)
{
	return mask->bits[disk / 64] >> disk % 64 & 1;
}

/* The first that is not below @from, or NO_DISK. */
static inline u8 disk_mask_next(const struct disk_mask *mask, unsigned int from)
{
	for (; from < NO_DISK; from = (from | 63) + 1) {
		u64 rest = mask->bits[from / 64] >> from % 64;

		if (rest)
			return from + __builtin_ctzll(rest);
	}
	return NO_DISK;
}

static inline bool disk_mask_is_empty(const struct disk_mask *mask)
{
	return !(mask->bits[0] | mask->bits[1] | mask->bits[2] | mask->bits[3]);
}

#define disk_mask_for_each(disk, mask)					\
	for (u8 disk = disk_mask_next(mask, 0); disk != NO_DISK;	\
	     disk = disk_mask_next(mask, disk + 1))

#endif /* DPERF_SYSTEM_DISK_MASK_H */
