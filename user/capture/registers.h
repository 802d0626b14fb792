/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * No probe can see a register access, but an emulator or a bus analyser can. The program that
 * $DPERF_REGISTER_COUNTER names is asked at both ends of each window. The manual has the protocol.
 */
#ifndef DPERF_CAPTURE_REGISTERS_H
#define DPERF_CAPTURE_REGISTERS_H

#include "capture/module.h"

struct register_counter;

/* Leaves NULL, which the others take too, if none is named. @module names the functions. */
int register_counter_start(struct register_counter **out, const struct setup *setup,
			   struct module *module);
/*
 * The accesses since the last call, which are the counter's until the next. The list is empty if
 * they are not known. A counter that fails is not asked again, and the capture goes on without it.
 */
struct register_uses register_counter_take(struct register_counter *counter);
/* Adds a warning if it has failed. */
int register_counter_warn(const struct register_counter *counter, struct outcome *outcome);
void register_counter_stop(struct register_counter *counter);

#endif /* DPERF_CAPTURE_REGISTERS_H */
