/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_RECOVERY_H
#define _DPERF_RECOVERY_H

#include "disk.h"

enum dperf_reset { DPERF_RESET_NO_NEWS, DPERF_RESET_BEGINS, DPERF_RESET_ENDS };

/* The routine that is given a SCSI host or an NVMe controller, and the state that it goes into. */
const char *dperf_state_routine_of(enum dperf_family family);
enum dperf_reset dperf_reset_of(enum dperf_family family, int state);
void dperf_recovery_attach(void);

#endif /* _DPERF_RECOVERY_H */
