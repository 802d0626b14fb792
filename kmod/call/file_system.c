// SPDX-License-Identifier: GPL-2.0-only
/*
 * Most file systems name their block device. One that does not, such as btrfs, is listed by user
 * space, or learnt as its pages first go to a traced disk. Mounting it reads some.
 */
#include <linux/pagemap.h>
#include <linux/swap.h>

#include "file_system.h"

/* Probes only add to these. An anonymous device number is used again, so the name is kept too. */
static struct file_system {
	dev_t device;		/* 0 until the rest is valid */
	u8 disk;
	u64 name[2];		/* the start of s_id; zeroes until it has been seen */
} file_systems[2 * DPERF_MAX_FILE_SYSTEMS];
static atomic_t nr_file_systems;

static void add(dev_t device, u8 disk, const char *name)
{
	int index = atomic_fetch_add_unless(&nr_file_systems, 1, ARRAY_SIZE(file_systems));
	struct file_system *added = file_systems + index;

	if (index == ARRAY_SIZE(file_systems))
		return;
	added->disk = disk;
	if (name)
		memcpy(added->name, name, sizeof(added->name));
	/* Pairs with the acquire in find(). */
	smp_store_release(&added->device, device);
}

static int find(const struct super_block *sb)
{
	for (int i = atomic_read(&nr_file_systems); i--;) {
		struct file_system *each = &file_systems[i];

		/* Pairs with the release in add(). */
		if (smp_load_acquire(&each->device) != sb->s_dev)
			continue;
		if (!each->name[0] && sb->s_type->fs_flags & FS_REQUIRES_DEV)
			memcpy(each->name, sb->s_id, sizeof(each->name));
		if (!memcmp(each->name, sb->s_id, sizeof(each->name)))
			return each->disk;
	}
	return -1;
}

void dperf_file_systems_set(const struct dperf_file_system *list, unsigned int count)
{
	memset(file_systems, 0, sizeof(file_systems));
	atomic_set(&nr_file_systems, 0);
	for (unsigned int i = 0; i < count; i++)
		add(new_decode_dev(list[i].device), list[i].disk, NULL);
}

/* Partitions share their queue. One that is traced goes before the whole disk. */
static const struct dperf_disk *disk_of(const struct bio *bio)
{
	const struct dperf_disk *whole = NULL;

	dperf_for_each_disk(disk) {
		if (disk->queue != dperf_bio_queue(bio))
			continue;
		if (!disk->is_partition)
			whole = disk;
		else if (bio->bi_iter.bi_sector - disk->first_sector < disk->sectors)
			return disk;
	}
	return whole;
}

void dperf_file_system_learn(struct bio *bio, enum dperf_data data, const struct inode *inode)
{
	const struct dperf_disk *disk;
	const struct super_block *sb;

	if (data == DPERF_DATA_META) {
		struct folio *folio = page_folio(bio_page(bio));
		const struct address_space *mapping = folio_test_swapcache(folio) ? NULL :
						      folio_mapping(folio);

		inode = mapping ? mapping->host : NULL;
	} else if (data != DPERF_DATA_CACHED) {
		return;
	}
	sb = inode ? inode->i_sb : NULL;
	if (!sb || sb->s_bdev || !(sb->s_type->fs_flags & FS_REQUIRES_DEV) || find(sb) >= 0)
		return;
	disk = disk_of(bio);
	if (disk)
		add(sb->s_dev, disk->index, sb->s_id);
}

int dperf_inode_disk(const struct inode *inode)
{
	const struct super_block *sb = inode->i_sb;
	struct block_device *bdev = sb->s_bdev;
	const struct dperf_disk *disk;

	if (unlikely(sb == blockdev_superblock))
		bdev = I_BDEV((struct inode *)inode);
	if (!bdev)
		return find(sb);
	disk = dperf_disk_find(dperf_bdev_queue(bdev));
	return disk ? disk->index : -1;
}
