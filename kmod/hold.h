/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_HOLD_H
#define _DPERF_HOLD_H

#include <linux/types.h>

/* Returns those of DPERF_HOOK_WAITS and DPERF_HOOK_FREEZE that could be attached. */
u32 dperf_holds_attach(void);

#endif /* _DPERF_HOLD_H */
