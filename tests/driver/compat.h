/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KNOWNCOST_COMPAT_H
#define KNOWNCOST_COMPAT_H

#include <linux/blk-mq.h>
#include <linux/hrtimer.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
static inline void kc_hrtimer_setup(struct hrtimer *timer,
				    enum hrtimer_restart (*function)(struct hrtimer *),
				    clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup kc_hrtimer_setup
#endif

/* Merging became the default. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 14, 0)
#define KC_TAG_SET_FLAGS BLK_MQ_F_SHOULD_MERGE
#else
#define KC_TAG_SET_FLAGS 0
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define WQ_PERCPU 0
#endif

/* Limits became an argument of blk_mq_alloc_disk(), and then took in the cache's features. */
static inline struct gendisk *kc_alloc_disk(struct blk_mq_tag_set *set, unsigned int block_size,
					    unsigned int max_sectors, bool write_cache)
{
#ifdef BLK_FEAT_WRITE_CACHE
	struct queue_limits limits = {
		.logical_block_size = block_size,
		.max_hw_sectors = max_sectors,
		.max_segments = USHRT_MAX,
		.features = write_cache ? BLK_FEAT_WRITE_CACHE : 0,
	};

	return blk_mq_alloc_disk(set, &limits, NULL);
#else
	struct gendisk *disk = blk_mq_alloc_disk(set, NULL);

	if (IS_ERR(disk))
		return disk;
	blk_queue_logical_block_size(disk->queue, block_size);
	blk_queue_max_hw_sectors(disk->queue, max_sectors);
	blk_queue_max_segments(disk->queue, USHRT_MAX);
	blk_queue_write_cache(disk->queue, write_cache, false);
	blk_queue_flag_set(QUEUE_FLAG_NONROT, disk->queue);
	blk_queue_flag_clear(QUEUE_FLAG_ADD_RANDOM, disk->queue);
	return disk;
#endif
}

#endif
