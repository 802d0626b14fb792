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

static void write_reset(unsigned long controller, bool begins)
{
	dperf_for_each_disk(disk) {
		if (disk->controller == (void *)controller && dperf_disk_is_shown(disk))
			dperf_write_event(DPERF_EV_RESET, disk->index, begins, 0);
	}
}

static int on_scsi_state(struct kprobe *probe, struct pt_regs *regs)
{
	enum scsi_host_state state = regs_get_kernel_argument(regs, 1);

	/* This one is tried, and refused, whenever a host is in recovery already. */
	if (state != SHOST_CANCEL_RECOVERY)
		write_reset(regs_get_kernel_argument(regs, 0), state == SHOST_RECOVERY);
	return 0;
}

static int on_nvme_state(struct kprobe *probe, struct pt_regs *regs)
{
	int state = regs_get_kernel_argument(regs, 1);

	write_reset(regs_get_kernel_argument(regs, 0),
		    state == NVME_CTRL_RESETTING || state == NVME_CTRL_CONNECTING);
	return 0;
}

void dperf_recovery_attach(void)
{
	for (unsigned int i = 0; i < dperf_disks.count; i++) {
		const struct dperf_disk *disk = &dperf_disks.at[i];

		dperf_kprobe_add(AT_ADDRESS(disk->timeout), on_timeout);
		if (disk->family == DPERF_FAMILY_SCSI)
			dperf_kprobe_add(AT_SYMBOL("scsi_host_set_state"), on_scsi_state);
		else if (disk->family == DPERF_FAMILY_NVME)
			dperf_kprobe_add(AT_SYMBOL("nvme_change_ctrl_state"), on_nvme_state);
	}
}
