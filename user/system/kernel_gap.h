/* SPDX-License-Identifier: GPL-2.0-only */
/* What a kernel cannot give, for its age, its architecture or its configuration, and why. */
#ifndef DPERF_SYSTEM_KERNEL_GAP_H
#define DPERF_SYSTEM_KERNEL_GAP_H

#include "system/base.h"

struct kernel_gap {
	u32 lacks;		/* DPERF_LACKS_* */
	const char *code;	/* of its warning */
	const char *text;
};

/* The last has no bit. */
extern const struct kernel_gap kernel_gaps[];

#endif
