/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the file systems of the traced disks are mounted, so that files can be given full paths. */
#ifndef DPERF_CAPTURE_MOUNTS_H
#define DPERF_CAPTURE_MOUNTS_H

#include "capture/meta.h"

struct mount_follower;

/* Fills in @setup->mounts. */
int mounts_find(struct setup *setup);

/* Starts a thread that notes each mount and unmount as it happens. @setup must outlive it. */
int mounts_follow(struct mount_follower **out, const struct setup *setup);
/* Ends that. If anything has changed, @outcome gets every mount that there has been. */
void mounts_unfollow(struct mount_follower *follower, struct outcome *outcome);

#endif /* DPERF_CAPTURE_MOUNTS_H */
