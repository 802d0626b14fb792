/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's own count of each disk's requests, against which a capture is checked. */
#ifndef DPERF_CAPTURE_COUNTER_H
#define DPERF_CAPTURE_COUNTER_H

#include "capture/format.h"

/* Fills in an EV_COUNTER for each disk that has a count, and returns how many. */
unsigned int counters_read(const struct disk_set *disks,
			   struct dperf_ev_pair events[DPERF_MAX_DISKS]);

#endif /* DPERF_CAPTURE_COUNTER_H */
