// SPDX-License-Identifier: GPL-2.0-only
/* The disks, each with its own store, interrupt line and work queue. */
#include <linux/irq.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "compat.h"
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
MODULE_PARM_DESC(depth, "how many requests a disk works on at once");

static unsigned int sector_size = SECTOR_SIZE;
module_param(sector_size, uint, 0444);
MODULE_PARM_DESC(sector_size, "bytes in a sector");

static unsigned int max_kb = 1024;
module_param(max_kb, uint, 0444);
MODULE_PARM_DESC(max_kb, "the largest request, in KiB");

static bool write_cache;
module_param(write_cache, bool, 0444);
MODULE_PARM_DESC(write_cache, "ask for flushes");

static struct kc_disk all_disks[MAX_DISKS];

static const struct block_device_operations disk_ops = { .owner = THIS_MODULE };

/* The edge flow runs the handler again if another CPU raised the line meanwhile. */
static int line_open(struct kc_disk *disk)
{
	int err;

	/* With this module as the line's owner, requesting it would pin the module for good. */
	disk->irq = __irq_alloc_descs(-1, 0, 1, NUMA_NO_NODE, NULL, NULL);
	if (disk->irq < 0)
		return disk->irq;
	irq_set_chip_and_handler_name(disk->irq, &dummy_irq_chip, handle_edge_irq, "edge");
	irq_clear_status_flags(disk->irq, IRQ_NOREQUEST);
	err = request_irq(disk->irq, kc_request_interrupt, 0, disk->gendisk->disk_name, disk);
	if (err)
		irq_free_desc(disk->irq);
	return err;
}

/* Waits for whatever ended the last request to return. */
static void line_close(struct kc_disk *disk)
{
	synchronize_rcu();
	free_irq(disk->irq, disk);
	irq_free_desc(disk->irq);
	tasklet_kill(&disk->tasklet);
	flush_workqueue(disk->workqueue);
}

static int disk_create(struct kc_disk *disk, unsigned int index)
{
	int err = -ENOMEM;

	if (memory_backed) {
		disk->store = vzalloc((size_t)size_mb * SZ_1M);
		if (!disk->store)
			return err;
	}
	tasklet_setup(&disk->tasklet, kc_request_tasklet);
	disk->workqueue = alloc_workqueue("knowncost%u", WQ_MEM_RECLAIM | WQ_HIGHPRI | WQ_PERCPU, 0,
					  index);
	if (!disk->workqueue)
		goto free_store;

	disk->tag_set.ops = &kc_request_ops;
	disk->tag_set.nr_hw_queues = 1;
	disk->tag_set.queue_depth = depth;
	disk->tag_set.numa_node = NUMA_NO_NODE;
	disk->tag_set.cmd_size = sizeof(struct kc_command);
	disk->tag_set.flags = KC_TAG_SET_FLAGS;
	err = blk_mq_alloc_tag_set(&disk->tag_set);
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

	err = line_open(disk);
	if (err)
		goto free_gendisk;
	err = device_add_disk(NULL, disk->gendisk, kc_counter_groups);
	if (!err)
		return 0;

	line_close(disk);
free_gendisk:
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
		line_close(disk);
		put_disk(disk->gendisk);
		blk_mq_free_tag_set(&disk->tag_set);
		destroy_workqueue(disk->workqueue);
		vfree(disk->store);
	}
}

static int __init knowncost_init(void)
{
	unsigned int i;

	if (disks > MAX_DISKS || blk_validate_block_size(sector_size) || max_kb < PAGE_SIZE / SZ_1K)
		return -EINVAL;

	kc_burn_calibrate();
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
}

module_init(knowncost_init);
module_exit(knowncost_exit);
MODULE_DESCRIPTION("A block driver whose costs are parameters");
MODULE_LICENSE("GPL");
