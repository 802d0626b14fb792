/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_CPU_TIME_H
#define _DPERF_CPU_TIME_H

#include "uapi/dperf.h"

struct dperf_cpu_time dperf_cpu_time(void);

#endif /* _DPERF_CPU_TIME_H */
