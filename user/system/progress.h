/* SPDX-License-Identifier: GPL-2.0-only */
/* One line on stderr that is drawn over and over, if that is a terminal. For one thread. */
#ifndef DPERF_SYSTEM_PROGRESS_H
#define DPERF_SYSTEM_PROGRESS_H

#include "system/base.h"

#define PROGRESS_INTERVAL_NS (200 * NSEC_PER_MSEC)

bool progress_is_wanted(void);
/* @done is from 0 to 1. The text is ASCII. */
void __printf(2, 3) progress_show(double done, const char *fmt, ...);
void progress_clear(void);

#endif /* DPERF_SYSTEM_PROGRESS_H */
