/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_DRIVER_H
#define _DPERF_DRIVER_H

#include <linux/blk-mq.h>

int dperf_driver_attach_dummy(void);
int dperf_driver_attach(void);
/* Whether the kprobe on the dummy does. The caller holds the capture's lock. */
bool dperf_driver_probes_fire(void);

/* For calibration: a submit routine that runs @body, probed like a driver's own. */
void dperf_driver_dummy_submit(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd,
			       void (*body)(void *), void *arg);
/* For calibration: marks @rq as done, by the means that the traced disks need. */
void dperf_driver_dummy_done(struct request *rq);

#endif /* _DPERF_DRIVER_H */
