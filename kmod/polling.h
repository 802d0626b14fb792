/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_POLLING_H
#define _DPERF_POLLING_H

#include <linux/blk-mq.h>

int dperf_poll_attach(void);
/* For calibration: a poll routine that runs @body and finds nothing, probed like a driver's. */
void dperf_poll_dummy(struct blk_mq_hw_ctx *hctx, void (*body)(void *), void *arg);

#endif /* _DPERF_POLLING_H */
