/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings that govern how long the block layer holds a request. */
#ifndef DPERF_CAPTURE_HOLD_SETTINGS_H
#define DPERF_CAPTURE_HOLD_SETTINGS_H

#include "capture/meta.h"

/*
 * Adds to @list what the disks and all cgroups have now. A queue that is being frozen can keep
 * whoever reads its settings waiting for good, so with @if_idle those of a busy disk are left out.
 */
int hold_settings_read(struct hold_settings *list, const struct disk_set *disks, bool if_idle);
/* Adds those that are new in @later. One that has changed gets both values. */
int hold_settings_merge(struct hold_settings *list, const struct hold_settings *later);
void hold_settings_free(struct hold_settings *list);

#endif /* DPERF_CAPTURE_HOLD_SETTINGS_H */
