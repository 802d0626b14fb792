/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_DISK_H
#define _DPERF_DISK_H

#include <linux/blk-mq.h>

#include "uapi/dperf.h"
#include "uapi/event.h"

#define DPERF_HCTX_BITS 256

struct netlink_ext_ack;

struct dperf_disk_name {
	unsigned int fd;
	const char *hidden;
};

enum dperf_family { DPERF_FAMILY_OTHER, DPERF_FAMILY_SCSI, DPERF_FAMILY_NVME };

struct dperf_disk {
	struct request_queue *queue;
	u64 head_arg;		/* the index, where an event's head has it */
	sector_t first_sector, sectors;	/* of a partition */
	dev_t dev;
	u8 index;
	bool bio_based;
	bool is_partition;
	bool may_sleep;		/* in its submit routine */
	bool marks_done;	/* a tracepoint shows where its driver finishes a request */
	enum dperf_family family;
	const void *controller;	/* its Scsi_Host or nvme_ctrl; only compared */
	/* Copies, since the driver may be unloaded at any time. */
	void *queue_rq, *queue_rqs, *commit_rqs, *poll, *timeout;
	/* The hardware queues that have been given a request, and that have finished one. */
	DECLARE_BITMAP(issued, DPERF_HCTX_BITS);
	DECLARE_BITMAP(finished, DPERF_HCTX_BITS);
};

/*
 * Queues are hashed by a factor that is drawn anew until no two of them collide. An
 * empty slot points to a disk without a queue, and the first slot is always empty.
 */
#define DPERF_SLOTS_SHIFT 13

struct dperf_disks {
	u64 shown;	/* the factor, or 0, which hides every disk */
	u64 factor;
	u64 shown_at;	/* the time since which they have been shown, */
	pid_t shown_for;	/* and the process whose capture it is */
	unsigned int count, nr_stacks;
	struct {
		dev_t dev;
		const struct request_queue *queue;
	} stacks[DPERF_MAX_DISKS];	/* the disks without requests */
	struct dperf_disk *slots[1 << DPERF_SLOTS_SHIFT];
	struct dperf_disk at[DPERF_MAX_DISKS];
};

extern struct dperf_disks dperf_disks;

/* Describes one disk, and takes a reference to its queue. */
int dperf_disk_get(struct dperf_disk *disk, const struct dperf_disk_name *name,
		   struct netlink_ext_ack *extack);
int dperf_disks_get(const struct dperf_disk_name *names, unsigned int count,
		    struct netlink_ext_ack *extack);
void dperf_disks_put(void);
/* Shows the capture's disks to the probes, or else only @dummy. No probe has one before. */
void dperf_disks_show(struct dperf_disk *dummy);
void dperf_disks_hide(void);
/* After a pause. The slots stay as they are, so a probe that is late can still use them. */
void dperf_disks_show_again(void);

/*
 * Hiding the disks is all that it takes to pause a capture: no hook is touched, and no kernel text
 * changes. A probe that looks up no disk begins by asking this.
 */
static __always_inline bool dperf_is_paused(void)
{
	return !READ_ONCE(dperf_disks.shown);
}

static __always_inline struct dperf_disk **dperf_slot_of(const struct request_queue *queue,
							 u64 factor)
{
	return &dperf_disks.slots[(unsigned long)queue * factor >> (64 - DPERF_SLOTS_SHIFT)];
}

/* This is all that I/O on any other disk pays. */
static __always_inline struct dperf_disk *dperf_disk_find(const struct request_queue *queue)
{
	/* Pairs with the release in dperf_disks_show(). */
	struct dperf_disk *disk = *dperf_slot_of(queue, smp_load_acquire(&dperf_disks.shown));

	/* No slot is NULL. Saying so spares the caller a second test. */
	if (!disk)
		__builtin_unreachable();
	return disk->queue == queue ? disk : NULL;
}

/* For one that was found a moment ago, and may have been hidden since. */
static __always_inline struct dperf_disk *dperf_disk_find_again(const struct request_queue *queue)
{
	return *dperf_slot_of(queue, dperf_disks.factor);
}

#define dperf_for_each_disk(disk) \
	for (struct dperf_disk *disk = dperf_disks.at; disk < dperf_disks.at + dperf_disks.count; \
	     disk++)

static __always_inline bool dperf_disk_is_shown(const struct dperf_disk *disk)
{
	return dperf_disk_find(disk->queue) == disk;
}

/* A stack names itself by its number. */
static inline struct dperf_disk *dperf_disk_find_stack(dev_t dev)
{
	for (unsigned int i = 0; i < READ_ONCE(dperf_disks.nr_stacks); i++) {
		if (dperf_disks.stacks[i].dev == dev)
			return dperf_disk_find(dperf_disks.stacks[i].queue);
	}
	return NULL;
}

#endif /* _DPERF_DISK_H */
