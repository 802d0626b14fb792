/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_CAPTURE_H
#define _DPERF_CAPTURE_H

#include "disk.h"
#include "uapi/event.h"

struct dperf_config {
	u32 ring_bytes;
	u32 flags;
	unsigned int nr_disks;
	struct dperf_disk_name disks[DPERF_MAX_DISKS];
	unsigned int nr_file_systems;
	struct dperf_file_system file_systems[DPERF_MAX_FILE_SYSTEMS];
	unsigned int nr_files;
	u32 files[DPERF_MAX_FILE_SYSTEMS];
};

struct dperf_started {
	u32 hooks;
	struct dperf_cost costs[DPERF_EV_COUNT], paused_costs[DPERF_EV_COUNT];
};

struct dperf_stats {
	u64 lost, missed;
	u32 hooks;
};

/* @file is an open /dev/dperf. The capture belongs to the one that started it. */
int dperf_capture_start(struct file *file, const struct dperf_config *config,
			struct dperf_started *started, struct netlink_ext_ack *extack);
int dperf_capture_enrol(const struct file *file, struct netlink_ext_ack *extack);
int dperf_capture_pause(const struct file *file, struct netlink_ext_ack *extack);
int dperf_capture_resume(const struct file *file, struct netlink_ext_ack *extack);
int dperf_capture_stop(const struct file *file, struct netlink_ext_ack *extack);
int dperf_capture_count(const struct file *file, struct dperf_stats *stats,
			struct netlink_ext_ack *extack);
int dperf_capture_function(const struct file *file, bool is_routine, u32 id,
			   unsigned long *address, struct netlink_ext_ack *extack);
int dperf_capture_mmap(struct file *file, struct vm_area_struct *vma);
void dperf_capture_close(const struct file *file);
/* As the caller's pid namespace sees it, or 0. */
pid_t dperf_capture_owner(void);
/* For the counters, which share the block layer's hooks with any capture that comes and goes. */
int dperf_capture_keep_block_hooks(struct netlink_ext_ack *extack);
void dperf_capture_drop_block_hooks(void);

#endif /* _DPERF_CAPTURE_H */
