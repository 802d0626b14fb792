/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_HOOK_H
#define _DPERF_HOOK_H

#include <linux/types.h>

struct netlink_ext_ack;

/* Both sets are of DPERF_HOOK_*. After a failure, detach all the same. */
int dperf_hooks_attach(u32 wanted, u32 *attached, struct netlink_ext_ack *extack);
/* No probe is running once this returns. */
void dperf_hooks_detach(void);
/* Leaves the groups in @kept attached. Those of a module's tracepoints cannot be kept. */
void dperf_hooks_detach_but(u32 kept);

#endif /* _DPERF_HOOK_H */
