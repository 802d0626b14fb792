// SPDX-License-Identifier: GPL-2.0-only
/*
 * The disks of a capture. Only a reference to each one's queue is kept. That
 * keeps its address from being reused, and does not stand in the way of
 * removing the disk or unloading its driver.
 */
#include <linux/device.h>
#include <linux/file.h>
#include <linux/netlink.h>
#include <linux/pci.h>
#include <linux/random.h>
#include <scsi/scsi_device.h>

#include "compat.h"
#include "disk.h"

/* No queue has this address, not even that of a request which has none. */
static struct dperf_disk no_disk __read_mostly = { .queue = (void *)&no_disk };

struct dperf_disks dperf_disks __read_mostly = { .slots = { &no_disk } };

/* SCSI marks a request as done with scsi_dispatch_cmd_done, and NVMe over PCI with nvme_sq. */
static void find_family(struct dperf_disk *disk, struct device *parent)
{
	if (parent->bus && !strcmp(parent->bus->name, "scsi")) {
		disk->family = DPERF_FAMILY_SCSI;
		disk->controller = to_scsi_device(parent)->host;
		disk->marks_done = true;
	} else if (parent->class && !strcmp(parent->class->name, "nvme")) {
		disk->family = DPERF_FAMILY_NVME;
		disk->controller = dev_get_drvdata(parent);
		disk->marks_done = parent->parent && dev_is_pci(parent->parent);
	}
}

static void copy_routines(struct dperf_disk *disk, const struct blk_mq_tag_set *set)
{
	disk->queue_rq = set->ops->queue_rq;
	disk->queue_rqs = dperf_queue_rqs_of(set->ops);
	disk->commit_rqs = set->ops->commit_rqs;
	disk->may_sleep = set->flags & BLK_MQ_F_BLOCKING;
	disk->timeout = set->ops->timeout;
	if (set->nr_maps > HCTX_TYPE_POLL && set->map[HCTX_TYPE_POLL].nr_queues)
		disk->poll = set->ops->poll;
}

static void add_stack(const struct dperf_disk *disk)
{
	dperf_disks.stacks[dperf_disks.nr_stacks].dev = disk->dev;
	dperf_disks.stacks[dperf_disks.nr_stacks++].queue = disk->queue;
}

static int describe_gendisk(struct dperf_disk *disk, struct gendisk *gendisk,
			    struct netlink_ext_ack *extack)
{
	struct request_queue *queue = gendisk->queue;
	int err = -ENODEV;

	/* Removal waits for this count, so the driver stays while it is looked at. */
	if (!percpu_ref_tryget(&queue->q_usage_counter))
		goto out;
	/* A hidden disk has no inode by which disk_live() could tell. */
	if ((gendisk->flags & GENHD_FL_HIDDEN || disk_live(gendisk)) && blk_get_queue(queue)) {
		*disk = (struct dperf_disk) {
			.queue = queue,
			.dev = disk_devt(gendisk),
			.bio_based = !queue_is_mq(queue),
		};
		if (disk_to_dev(gendisk)->parent)
			find_family(disk, disk_to_dev(gendisk)->parent);
		if (!disk->bio_based)
			copy_routines(disk, queue->tag_set);
		err = 0;
	}
	percpu_ref_put(&queue->q_usage_counter);
out:
	if (err)
		NL_SET_ERR_MSG(extack, "the disk is being removed or reconfigured");
	return err;
}

/* The paths of an NVMe multipath head have the requests, and cannot be opened. */
static int get_hidden(struct dperf_disk *disk, struct gendisk *head, const char *name,
		      struct netlink_ext_ack *extack)
{
	struct device *dev = class_find_device_by_name(disk_to_dev(head)->class, name);
	int err = -ENODEV;

	if (dev && dev->type == disk_to_dev(head)->type &&
	    dev_to_disk(dev)->flags & GENHD_FL_HIDDEN)
		err = describe_gendisk(disk, dev_to_disk(dev), extack);
	else
		NL_SET_ERR_MSG(extack, "there is no hidden disk of that name");
	put_device(dev);
	return err;
}

int dperf_disk_get(struct dperf_disk *disk, const struct dperf_disk_name *name,
		   struct netlink_ext_ack *extack)
{
	struct file *file = fget(name->fd);
	int err = -ENOTBLK;

	if (file && S_ISBLK(file_inode(file)->i_mode)) {
		struct block_device *bdev = I_BDEV(file->f_mapping->host);

		err = name->hidden ? get_hidden(disk, bdev->bd_disk, name->hidden, extack) :
				     describe_gendisk(disk, bdev->bd_disk, extack);
		if (!err && !name->hidden && bdev_partno(bdev)) {
			disk->is_partition = true;
			disk->first_sector = get_start_sect(bdev);
			disk->sectors = i_size_read(file->f_mapping->host) >> SECTOR_SHIFT;
		}
	} else {
		NL_SET_ERR_MSG(extack, "a disk's descriptor is not that of a block device");
	}
	if (file)
		fput(file);
	return err;
}

int dperf_disks_get(const struct dperf_disk_name *names, unsigned int count,
		    struct netlink_ext_ack *extack)
{
	for (unsigned int i = 0; i < count; i++) {
		struct dperf_disk *disk = &dperf_disks.at[i];
		int err = dperf_disk_get(disk, &names[i], extack);

		if (err)
			return err;
		disk->index = dperf_disks.count++;
		disk->head_arg = DPERF_HEAD(0, disk->index, 0);
		if (disk->bio_based)
			add_stack(disk);
	}
	return 0;
}

void dperf_disks_put(void)
{
	dperf_disks.nr_stacks = 0;
	while (dperf_disks.count)
		blk_put_queue(dperf_disks.at[--dperf_disks.count].queue);
}

/* Of two disks with one queue the first counts. A failure leaves every slot empty. */
static bool fill_slots(struct dperf_disk *disks, unsigned int count, u64 factor)
{
	for (unsigned int i = 0; i < count; i++) {
		struct dperf_disk **slot = dperf_slot_of(disks[i].queue, factor);

		if (*slot == &no_disk && slot != dperf_disks.slots) {
			*slot = &disks[i];
		} else if ((*slot)->queue != disks[i].queue) {
			while (i--)
				*dperf_slot_of(disks[i].queue, factor) = &no_disk;
			return false;
		}
	}
	return true;
}

void dperf_disks_show(struct dperf_disk *dummy)
{
	for (unsigned int i = 1; i < ARRAY_SIZE(dperf_disks.slots); i++)
		dperf_disks.slots[i] = &no_disk;
	/* With the most disks that a capture can have, about one factor in fifty will do. */
	do {
		dperf_disks.factor = get_random_u64() | 1;
	} while (!fill_slots(dummy ?: dperf_disks.at, dummy ? 1 : dperf_disks.count,
			     dperf_disks.factor));
	dperf_disks_show_again();
}

void dperf_disks_show_again(void)
{
	dperf_disks.shown_for = task_tgid_nr(current);
	dperf_disks.shown_at = ktime_get_mono_fast_ns();
	/* Pairs with the acquire in dperf_disk_find(). */
	smp_store_release(&dperf_disks.shown, dperf_disks.factor);
}

void dperf_disks_hide(void)
{
	WRITE_ONCE(dperf_disks.shown, 0);
}
