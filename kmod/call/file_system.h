/* SPDX-License-Identifier: GPL-2.0-only */
/* Which traced disk a file is on. */
#ifndef _DPERF_FILE_SYSTEM_H
#define _DPERF_FILE_SYSTEM_H

#include "../compat.h"
#include "../disk.h"

/* Those that were mounted before the capture, and have no block device to be known by. */
void dperf_file_systems_set(const struct dperf_file_system *list, unsigned int count);
/* @bio goes to a traced disk. @inode is that of its pages, if @data is DPERF_DATA_CACHED. */
void dperf_file_system_learn(struct bio *bio, enum dperf_data data, const struct inode *inode);
/* The index of the traced disk that @inode is on, or that it is; or else -1. */
int dperf_inode_disk(const struct inode *inode);

static __always_inline bool dperf_inode_is_traced(const struct inode *inode)
{
	const struct block_device *bdev = inode->i_sb->s_bdev;

	return likely(bdev) ? !!dperf_disk_find(dperf_bdev_queue(bdev)) : dperf_inode_disk(inode) >= 0;
}

#endif /* _DPERF_FILE_SYSTEM_H */
