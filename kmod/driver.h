/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_DRIVER_H
#define _DPERF_DRIVER_H

#include <linux/blk-mq.h>

struct netlink_ext_ack;

/* After a failure, detach all the same. */
int dperf_driver_attach(struct netlink_ext_ack *extack);
void dperf_driver_detach(void);
u64 dperf_driver_missed(void);

/* For calibration: a submit routine that runs @body, probed like a driver's own. */
void dperf_driver_dummy_submit(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd,
			       void (*body)(void *), void *arg);
/* For calibration: marks @rq as done, by the means that the traced disks need. */
void dperf_driver_dummy_done(struct request *rq);

#endif /* _DPERF_DRIVER_H */
