// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time-outs, on any driver, and the resets of SCSI hosts and NVMe controllers.
 * These probes cost nothing until something goes wrong. Other drivers' resets
 * show in the requests that they cancel.
 */
#include <scsi/scsi_host.h>

#include "context.h"
#include "disk.h"
#include "kprobe.h"
#include "recovery.h"

/* From enum nvme_ctrl_state, whose header is private to the driver. */
#define NVME_CTRL_RESETTING	2
#define NVME_CTRL_CONNECTING	3

static int on_timeout(struct kprobe *probe, struct pt_regs *regs)
{
	const struct request *rq = (void *)regs_get_kernel_argument(regs, 0);

	if (dperf_disk_find(rq->q))
		dperf_write_event(DPERF_EV_TIMEOUT, 0, dperf_id(rq), 0);
	return 0;
}

const char *dperf_state_routine_of(enum dperf_family family)
{
	return family == DPERF_FAMILY_SCSI ? "scsi_host_set_state" : "nvme_change_ctrl_state";
}

enum dperf_reset dperf_reset_of(enum dperf_family family, int state)
{
	if (family == DPERF_FAMILY_NVME)
		return state == NVME_CTRL_RESETTING || state == NVME_CTRL_CONNECTING ?
		       DPERF_RESET_BEGINS : DPERF_RESET_ENDS;
	/* This state is tried, and refused, whenever a host is in recovery already. */
	if (state == SHOST_CANCEL_RECOVERY)
		return DPERF_RESET_NO_NEWS;
	return state == SHOST_RECOVERY ? DPERF_RESET_BEGINS : DPERF_RESET_ENDS;
}

static void write_reset(enum dperf_family family, struct pt_regs *regs)
{
	const void *controller = (void *)regs_get_kernel_argument(regs, 0);
	enum dperf_reset change = dperf_reset_of(family, regs_get_kernel_argument(regs, 1));

	dperf_for_each_disk(disk) {
		if (change && disk->controller == controller && dperf_disk_is_shown(disk))
			dperf_write_event(DPERF_EV_RESET, disk->index, change == DPERF_RESET_BEGINS, 0);
	}
}

static int on_scsi_state(struct kprobe *probe, struct pt_regs *regs)
{
	write_reset(DPERF_FAMILY_SCSI, regs);
	return 0;
}

static int on_nvme_state(struct kprobe *probe, struct pt_regs *regs)
{
	write_reset(DPERF_FAMILY_NVME, regs);
	return 0;
}

void dperf_recovery_attach(void)
{
	for (unsigned int i = 0; i < dperf_disks.count; i++) {
		const struct dperf_disk *disk = &dperf_disks.at[i];

		dperf_kprobe_add(AT_ADDRESS(disk->timeout), on_timeout);
		if (disk->family != DPERF_FAMILY_OTHER)
			dperf_kprobe_add(AT_SYMBOL(dperf_state_routine_of(disk->family)),
					 disk->family == DPERF_FAMILY_SCSI ? on_scsi_state :
									     on_nvme_state);
	}
}
