/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DPERF_CAPTURE_READINESS_H
#define DPERF_CAPTURE_READINESS_H

#include "capture/module.h"

/*
 * Makes sure that this process can use the module, and as root loads the
 * installed one. A failure is a missing prerequisite, and gives its cure. Call
 * this before any disk is opened. @info may be NULL.
 */
int module_require(struct module_info *info);
/* Fails in the same way if the clock cannot time a driver. */
int clock_require(const struct environment *environment);

#endif /* DPERF_CAPTURE_READINESS_H */
