// SPDX-License-Identifier: GPL-2.0-only
/* The disks, each with its own store, hardware queues and work queue. */
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "knowncost.h"

#define MAX_DISKS 8

static unsigned int disks = 1;
module_param(disks, uint, 0444);
MODULE_PARM_DESC(disks, "how many disks");

static unsigned int size_mb = 64;
module_param(size_mb, uint, 0444);
MODULE_PARM_DESC(size_mb, "the size of each, in MiB");

static bool memory_backed = true;
module_param(memory_backed, bool, 0444);
MODULE_PARM_DESC(memory_backed, "keep the data; otherwise nothing is copied");

static unsigned int depth = 1;
module_param(depth, uint, 0444);
MODULE_PARM_DESC(depth, "how many requests a hardware queue works on at once");

static unsigned int sector_size = SECTOR_SIZE;
module_param(sector_size, uint, 0444);
MODULE_PARM_DESC(sector_size, "bytes in a sector");

static unsigned int max_kb = 1024;
module_param(max_kb, uint, 0444);
MODULE_PARM_DESC(max_kb, "the largest request, in KiB");

static bool write_cache;
module_param(write_cache, bool, 0444);
MODULE_PARM_DESC(write_cache, "ask for flushes");

static unsigned int nr_queues[HCTX_MAX_TYPES] = { [HCTX_TYPE_DEFAULT] = 1 };
module_param_named(queues, nr_queues[HCTX_TYPE_DEFAULT], uint, 0444);
MODULE_PARM_DESC(queues, "hardware queues, among which the CPUs are divided");
module_param_named(read_queues, nr_queues[HCTX_TYPE_READ], uint, 0444);
MODULE_PARM_DESC(read_queues, "further queues, which take the reads");
module_param_named(poll_queues, nr_queues[HCTX_TYPE_POLL], uint, 0444);
MODULE_PARM_DESC(poll_queues, "further queues, which are polled");

struct kc_model kc_model;
module_param_named(sleeps, kc_model.sleeps, bool, 0444);
MODULE_PARM_DESC(sleeps, "whoever starts the device sleeps on it, and then ends the request");
module_param_named(own_thread, kc_model.own_thread, bool, 0444);
MODULE_PARM_DESC(own_thread, "the worker that starts the device is a thread, not a work item");
module_param_named(irq_thread, kc_model.irq_thread, bool, 0444);
MODULE_PARM_DESC(irq_thread, "the handler has a threaded half, where requests end");
module_param_named(bare_irq, kc_model.bare_irq, bool, 0444);
MODULE_PARM_DESC(bare_irq, "interrupts bypass the generic IRQ layer and its tracepoints");

static struct kc_disk all_disks[MAX_DISKS];

static const struct block_device_operations disk_ops = { .owner = THIS_MODULE };

static unsigned int all_queues(void)
{
	return nr_queues[HCTX_TYPE_DEFAULT] + nr_queues[HCTX_TYPE_READ] + nr_queues[HCTX_TYPE_POLL];
}

/* The block layer gives a type that has no queues those of the default type. */
static kc_map_result_t map_queues(struct blk_mq_tag_set *set)
{
	unsigned int offset = 0;

	for (unsigned int type = 0; type < set->nr_maps; type++) {
		struct blk_mq_queue_map *map = &set->map[type];

		map->nr_queues = nr_queues[type];
		map->queue_offset = offset;
		offset += map->nr_queues;
		if (map->nr_queues)
			blk_mq_map_queues(map);
	}
	return (kc_map_result_t)0;
}

static const struct blk_mq_ops mq_ops = {
	.queue_rq = kc_queue_rq,
	.complete = kc_end_in_softirq,
	.poll = kc_poll,
	.timeout = kc_timeout,
	.map_queues = map_queues,
};

static int tag_set_create(struct blk_mq_tag_set *set)
{
	set->ops = &mq_ops;
	set->nr_hw_queues = all_queues();
	set->nr_maps = all_queues() > nr_queues[HCTX_TYPE_DEFAULT] ? HCTX_MAX_TYPES : 1;
	set->queue_depth = depth;
	set->numa_node = NUMA_NO_NODE;
	set->cmd_size = sizeof(struct kc_command);
	set->flags = KC_TAG_SET_FLAGS | (kc_model.sleeps ? BLK_MQ_F_BLOCKING : 0);
	return blk_mq_alloc_tag_set(set);
}

/* All that the disk needs before its first request. */
static int controller_start(struct kc_disk *disk)
{
	int err = kc_log_open(&disk->log, disk->gendisk->disk_name);

	if (err)
		return err;
	INIT_WORK(&disk->reset_work, kc_reset_finish);
	err = kc_thread_start(disk);
	if (err)
		goto close_log;
	err = kc_queues_open(disk, all_queues() - nr_queues[HCTX_TYPE_POLL]);
	if (err)
		goto stop_thread;
	err = kc_stranger_start(disk);
	if (!err)
		return 0;

	kc_queues_close(disk);
stop_thread:
	kc_thread_stop(disk);
close_log:
	kc_log_close(&disk->log);
	return err;
}

static void controller_stop(struct kc_disk *disk)
{
	kc_stranger_stop(disk);
	kc_queues_close(disk);
	kc_thread_stop(disk);
	kc_log_close(&disk->log);
}

static int disk_create(struct kc_disk *disk, unsigned int index)
{
	int err = -ENOMEM;

	if (memory_backed) {
		disk->store = vzalloc((size_t)size_mb * SZ_1M);
		if (!disk->store)
			return err;
	}
	disk->workqueue = alloc_workqueue("knowncost%u", WQ_MEM_RECLAIM | WQ_HIGHPRI | WQ_PERCPU, 0,
					  index);
	if (!disk->workqueue)
		goto free_store;
	err = tag_set_create(&disk->tag_set);
	if (err)
		goto free_workqueue;

	disk->gendisk = kc_alloc_disk(&disk->tag_set, sector_size, max_kb * 2, write_cache);
	err = PTR_ERR_OR_ZERO(disk->gendisk);
	if (err)
		goto free_tag_set;
	snprintf(disk->gendisk->disk_name, DISK_NAME_LEN, "knowncost%u", index);
	disk->gendisk->fops = &disk_ops;
	disk->gendisk->private_data = disk;
	set_capacity(disk->gendisk, (sector_t)size_mb * SZ_1M / SECTOR_SIZE);

	err = controller_start(disk);
	if (err)
		goto free_gendisk;
	err = device_add_disk(NULL, disk->gendisk, kc_disk_groups);
	if (!err)
		return 0;

	controller_stop(disk);
free_gendisk:
	kc_cleanup_queue(disk->gendisk);
	put_disk(disk->gendisk);
free_tag_set:
	blk_mq_free_tag_set(&disk->tag_set);
free_workqueue:
	destroy_workqueue(disk->workqueue);
free_store:
	vfree(disk->store);
	return err;
}

static void disks_destroy(unsigned int count)
{
	while (count--) {
		struct kc_disk *disk = &all_disks[count];

		del_gendisk(disk->gendisk);
		kc_cleanup_queue(disk->gendisk);
		controller_stop(disk);
		put_disk(disk->gendisk);
		blk_mq_free_tag_set(&disk->tag_set);
		destroy_workqueue(disk->workqueue);
		vfree(disk->store);
	}
}

/* Returns what is wrong with the parameters, or NULL. */
static const char *objection(void)
{
	if (disks > MAX_DISKS)
		return "too many disks";
	if (blk_validate_block_size(sector_size) || max_kb < PAGE_SIZE / SZ_1K)
		return "no such size of sector or request";
	for (int type = 0; type < HCTX_MAX_TYPES; type++) {
		if (nr_queues[type] > num_possible_cpus())
			return "more queues of one type than CPUs";
	}
	if (!nr_queues[HCTX_TYPE_DEFAULT] || all_queues() > KC_MAX_QUEUES)
		return "too few or too many queues";
	if (kc_model.sleeps && nr_queues[HCTX_TYPE_POLL])
		return "nothing would wake a sleeper on a polled queue";
	if (kc_model.bare_irq && kc_model.irq_thread)
		return "a bare interrupt has no thread";
	if (!kc_burn_calibrate())
		return "the clock source is too coarse to spend time by";
	return NULL;
}

static int __init knowncost_init(void)
{
	const char *wrong = objection();
	unsigned int i;

	if (wrong) {
		pr_err("knowncost: %s\n", wrong);
		return -EINVAL;
	}

	for (i = 0; i < disks; i++) {
		int err = disk_create(&all_disks[i], i);

		if (err) {
			disks_destroy(i);
			return err;
		}
	}
	return 0;
}

static void __exit knowncost_exit(void)
{
	disks_destroy(disks);
	kc_guest_clock_stop();
}

module_init(knowncost_init);
module_exit(knowncost_exit);
MODULE_DESCRIPTION("A block driver whose costs are parameters");
MODULE_LICENSE("GPL");
