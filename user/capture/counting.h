/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's own counters of some disks. They count whether or not a capture runs, and whose. */
#ifndef DPERF_CAPTURE_COUNTING_H
#define DPERF_CAPTURE_COUNTING_H

#include "capture/module.h"
#include "uapi/counts.h"

struct notices {
	ARRAY(struct dperf_notice) list;	/* in order of their ends */
	u64 unlisted;				/* all so far for which the module had no room */
};

/*
 * Counts @disk, which is open as @fd, under an @index that is free. Requests that take over
 * @slow_ns get a notice. *@sees_timeouts is cleared if the kernel cannot show those.
 */
int counting_add(struct module *module, unsigned int index, const struct disk *disk, int fd,
		 u64 slow_ns, bool *sees_timeouts);
int counting_remove(struct module *module, unsigned int index);
int counting_read(struct module *module, unsigned int index, struct dperf_disk_counts *counts);
/* Replaces @notices with those that have come since the last call. */
int counting_take_notices(struct module *module, struct notices *notices);
/* Whether a request is in flight, or one has ended since the last call. */
int counting_is_busy(struct module *module, bool *is_busy);

#endif /* DPERF_CAPTURE_COUNTING_H */
