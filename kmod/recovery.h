/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_RECOVERY_H
#define _DPERF_RECOVERY_H

void dperf_recovery_attach(void);

#endif /* _DPERF_RECOVERY_H */
