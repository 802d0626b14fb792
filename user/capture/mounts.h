/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DPERF_CAPTURE_MOUNTS_H
#define DPERF_CAPTURE_MOUNTS_H

#include "capture/meta.h"

/* Fills in where the file systems on the setup's disks are mounted, overlays on them included. */
int mounts_find(struct setup *setup);

#endif /* DPERF_CAPTURE_MOUNTS_H */
