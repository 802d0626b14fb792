/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_HOOK_H
#define _DPERF_HOOK_H

#include <linux/types.h>

struct netlink_ext_ack;

/* Both sets are of DPERF_HOOK_*. After a failure, detach all the same. */
int dperf_hooks_attach(u32 wanted, u32 *attached, struct netlink_ext_ack *extack);
/*
 * Leaves the groups in @kept attached, which cannot be those of a module's tracepoints.
 * No other probe is running once this returns.
 */
void dperf_hooks_detach_but(u32 kept);
/* The DPERF_LACKS_* that are known without attaching anything. */
u32 dperf_kernel_lacks(void);

#endif /* _DPERF_HOOK_H */
