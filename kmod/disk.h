/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_DISK_H
#define _DPERF_DISK_H

#include <linux/blk-mq.h>

#include "uapi/dperf.h"

#define DPERF_HCTX_BITS 256

struct netlink_ext_ack;

struct dperf_disk_name {
	unsigned int fd;
	const char *hidden;
};

enum dperf_family { DPERF_FAMILY_OTHER, DPERF_FAMILY_SCSI, DPERF_FAMILY_NVME };

struct dperf_disk {
	struct request_queue *queue;
	dev_t dev;
	u8 index;
	bool bio_based;
	bool marks_done;	/* a tracepoint shows where its driver finishes a request */
	enum dperf_family family;
	const void *controller;	/* its Scsi_Host or nvme_ctrl; only compared */
	/* Copies, since the driver may be unloaded at any time. */
	void *queue_rq, *queue_rqs, *commit_rqs, *poll, *timeout;
	/* The hardware queues that have been given a request, and that have finished one. */
	DECLARE_BITMAP(issued, DPERF_HCTX_BITS);
	DECLARE_BITMAP(finished, DPERF_HCTX_BITS);
};

struct dperf_disks {
	struct dperf_disk *shown;	/* the probes see those before this one */
	unsigned int count;
	struct dperf_disk at[DPERF_MAX_DISKS];
};

extern struct dperf_disks dperf_disks;

int dperf_disks_get(const struct dperf_disk_name *names, unsigned int count,
		    struct netlink_ext_ack *extack);
void dperf_disks_put(void);
void dperf_disks_show(void);
void dperf_disks_hide(void);

static __always_inline struct dperf_disk *dperf_disks_end(void)
{
	/* Pairs with the release in dperf_disks_show(). */
	return smp_load_acquire(&dperf_disks.shown);
}

#define dperf_for_each_shown(disk)							\
	for (struct dperf_disk *disk = dperf_disks.at, *__end = dperf_disks_end();	\
	     disk < __end; disk++)

/* This is all that I/O on any other disk pays. */
static __always_inline struct dperf_disk *dperf_disk_find(const struct request_queue *queue)
{
	dperf_for_each_shown(disk) {
		if (disk->queue == queue)
			return disk;
	}
	return NULL;
}

#endif /* _DPERF_DISK_H */
