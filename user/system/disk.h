/* SPDX-License-Identifier: GPL-2.0-only */
/* The block devices of a capture, as sysfs describes them. */
#ifndef DPERF_SYSTEM_DISK_H
#define DPERF_SYSTEM_DISK_H

#include <sys/sysmacros.h>
#include <sys/types.h>

#include "system/disk_mask.h"
#include "uapi/dperf.h"

#define DISK_NAME_MAX 32
#define DISK_TEXT_MAX 64

/* Of a disk's controller. It is unknown where there is no hardware. */
enum iommu_mode { IOMMU_UNKNOWN, IOMMU_OFF, IOMMU_PASSTHROUGH, IOMMU_LAZY, IOMMU_STRICT };

extern const char *const iommu_mode_names[IOMMU_STRICT + 1];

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
	struct disk_mask below;		/* its members: the disks of the set directly below it */
	char driver[DISK_TEXT_MAX];	/* "ata_piix", "nvme", "raid0", "crypt" */
	char model[DISK_TEXT_MAX];
	char scheduler[DISK_TEXT_MAX];
	char write_cache[DISK_TEXT_MAX];
	char transfer_mode[DISK_TEXT_MAX];	/* "PIO4", "UDMA5" */
	char controller[DISK_TEXT_MAX];	/* its host controller's driver: "xhci_hcd", "sdhci-pci" */
	enum iommu_mode iommu;
	u32 max_segment_bytes;
	u64 inode;			/* in sysfs: another disk of this name has another. Not saved */
};

/* A stack comes with everything below it. Of a partition, only its own requests count. */
struct disk_set {
	unsigned int count;
	struct disk at[DPERF_MAX_DISKS];
};

static inline dev_t disk_device(const struct disk *disk)
{
	return makedev(disk->major, disk->minor);
}

static inline bool disk_has_members(const struct disk *disk)
{
	return !disk_mask_is_empty(&disk->below);
}

/* Whether the disk with this index in the set lies directly below it. */
static inline bool disk_has_member(const struct disk *disk, unsigned int index)
{
	return disk_mask_has(&disk->below, index);
}

/* -ENODEV if there is no block device of that name. */
int disk_describe(struct disk *disk, const char *name);
/* False once it has been unplugged or has lost its driver, even if another has its name now. */
bool disk_is_present(const struct disk *disk);
bool disk_name_of(char name[DISK_NAME_MAX], dev_t device);
/* Opens the disk, or a hidden path's head, for reading, and returns the descriptor. */
int disk_open(const struct disk *disk);
/* For the disk whose folder in sysfs is @folder. */
enum iommu_mode disk_iommu_mode(const char *folder);
/* Why its transfers are copied through swiotlb, or NULL if nothing says that they are. */
const char *disk_bounce_reason(const struct disk *disk);

enum disk_scope {
	SCOPE_PARTITION,	/* a partition stays one */
	SCOPE_WHOLE,		/* it stands for its disk */
};

/*
 * Each adds what is not yet in the set: a stack first, then what lies below
 * it. A path is a block device, or anything on a file system. If that has no
 * local disk, the result is -ENOTBLK and the error says why.
 */
int disk_set_add_path(struct disk_set *set, const char *path, enum disk_scope scope);
/* What a user wrote: a name such as "sda2", or else a path. */
int disk_set_add(struct disk_set *set, const char *word, enum disk_scope scope);
/* Those after it move up. */
void disk_set_remove(struct disk_set *set, unsigned int index);
/* The index of the disk of that name, or -1. */
int disk_set_find(const struct disk_set *set, const char *name);
/* The first disk that is no longer present, or NULL. */
const struct disk *disk_set_vanished(const struct disk_set *set);

#endif /* DPERF_SYSTEM_DISK_H */
