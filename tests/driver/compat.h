/* SPDX-License-Identifier: GPL-2.0-only */
/* What older kernels lack, as Kbuild has found it. */
#ifndef KNOWNCOST_COMPAT_H
#define KNOWNCOST_COMPAT_H

#include <linux/blk-mq.h>
#include <linux/highmem.h>
#include <linux/hrtimer.h>

#ifndef KC_HAS_HRTIMER_SETUP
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
#ifdef KC_HAS_SHOULD_MERGE
#define KC_TAG_SET_FLAGS BLK_MQ_F_SHOULD_MERGE
#else
#define KC_TAG_SET_FLAGS 0
#endif

#ifndef KC_HAS_WQ_PERCPU
#define WQ_PERCPU 0
#endif

/* A 64-bit kernel has every page mapped. */
#ifndef KC_HAS_MEMCPY_BVEC
#define kc_bvec_virt(vec)		(page_address((vec)->bv_page) + (vec)->bv_offset)
#define memcpy_to_bvec(vec, from)	memcpy(kc_bvec_virt(vec), from, (vec)->bv_len)
#define memcpy_from_bvec(to, vec)	memcpy(to, kc_bvec_virt(vec), (vec)->bv_len)
#endif

/* Parameter lists of callbacks that have lost or gained one, and a result that one has lost. */
#ifdef KC_TAKES_RESERVED
#define KC_AND_RESERVED(...) (__VA_ARGS__, bool reserved)
#else
#define KC_AND_RESERVED(...) (__VA_ARGS__)
#endif

#ifdef KC_POLL_TAKES_BATCH
#define KC_AND_BATCH(...) (__VA_ARGS__, struct io_comp_batch *batch)
#else
#define KC_AND_BATCH(...) (__VA_ARGS__)
#endif

#ifdef KC_MAP_QUEUES_RETURNS_INT
#define kc_map_result_t int
#else
#define kc_map_result_t void
#endif

#ifdef KC_ADD_DISK_CANNOT_FAIL
#define device_add_disk(...) (device_add_disk(__VA_ARGS__), 0)
#endif

/* A disk and its queue used to be made apart, and freed apart. */
#ifndef blk_mq_alloc_disk
static inline struct gendisk *blk_mq_alloc_disk(struct blk_mq_tag_set *set, void *data)
{
	struct request_queue *queue = blk_mq_init_queue_data(set, data);
	struct gendisk *disk;

	if (IS_ERR(queue))
		return ERR_CAST(queue);
	disk = alloc_disk(0);
	if (!disk) {
		blk_cleanup_queue(queue);
		return ERR_PTR(-ENOMEM);
	}
	disk->queue = queue;
	disk->flags = GENHD_FL_EXT_DEVT;
	return disk;
}
#endif

/* Waits for the last request. Without blk_cleanup_queue(), del_gendisk() has done that. */
static inline void kc_cleanup_queue(struct gendisk *disk)
{
#ifdef KC_HAS_CLEANUP_QUEUE
	blk_cleanup_queue(disk->queue);
#endif
}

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
#ifdef KC_ALLOC_DISK_TAKES_LIMITS
	struct gendisk *disk = blk_mq_alloc_disk(set, NULL, NULL);
#else
	struct gendisk *disk = blk_mq_alloc_disk(set, NULL);
#endif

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
