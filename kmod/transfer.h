/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_TRANSFER_H
#define _DPERF_TRANSFER_H

/* Without these probes, a disk's protocol merely stays unknown. */
void dperf_transfer_attach(void);

/* For calibration: each takes the way of a driver that uses PIO, or DMA. */
void dperf_transfer_dummy_pio(void);
void dperf_transfer_dummy_dma(void);

#endif /* _DPERF_TRANSFER_H */
