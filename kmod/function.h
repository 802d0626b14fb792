/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_FUNCTION_H
#define _DPERF_FUNCTION_H

#include <linux/types.h>

struct dperf_cost;
struct dperf_cpu;
struct dperf_frame;
struct netlink_ext_ack;

int dperf_functions_attach(struct netlink_ext_ack *extack);
void dperf_functions_detach(void);
void dperf_functions_free(void);
u64 dperf_functions_missed(void);

/* The address of the function that events call @id, or 0. */
unsigned long dperf_function_address(u32 id);

/* A submit routine's own probe reports its entry, and it lasts as long as its context. */
void dperf_function_enter_routine(struct dperf_cpu *cpu, void *routine, u64 time);

/* @frame, which has just ended, may have worked for a traced disk. */
void dperf_functions_learn(struct dperf_cpu *cpu, const struct dperf_frame *frame);

/* function_cost.c */
void dperf_function_dummies_call(void);
void dperf_functions_calibrate(struct dperf_cost *costs);

#endif /* _DPERF_FUNCTION_H */
