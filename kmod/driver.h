/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_DRIVER_H
#define _DPERF_DRIVER_H

#include <linux/blk-mq.h>

int dperf_driver_attach(void);
/* Returns whether the kernel lets it. */
bool dperf_driver_attach_freed(void);
void dperf_driver_detach(void);
/* For calibration: marks @rq as done, by the means that the traced disks need. */
void dperf_driver_dummy_done(struct request *rq);
void dperf_driver_dummy_free(struct request_queue *queue);

#endif /* _DPERF_DRIVER_H */
