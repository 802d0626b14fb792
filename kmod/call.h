/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_CALL_H
#define _DPERF_CALL_H

#include <linux/types.h>

struct netlink_ext_ack;
struct task_struct;

/* Times the calls of all processes but the caller's or, with @children_only, of its descendants. */
int dperf_calls_attach(bool children_only, u32 *attached, struct netlink_ext_ack *extack);
void dperf_calls_detach(void);
/* Once the tracepoints are detached too. */
void dperf_calls_free(void);

/* Who is waking @woken, as an enum dperf_waker. */
u8 dperf_call_waker(const struct task_struct *woken);

#endif /* _DPERF_CALL_H */
