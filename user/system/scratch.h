/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DPERF_SYSTEM_SCRATCH_H
#define DPERF_SYSTEM_SCRATCH_H

#include "system/disk.h"
#include "system/output.h"

/* Opens a file that never gets a name: in $TMPDIR, or else away from the disks that are @tested. */
int scratch_open(struct output *output, const struct disk_set *tested);

#endif /* DPERF_SYSTEM_SCRATCH_H */
