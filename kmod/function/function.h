/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _DPERF_FUNCTION_H
#define _DPERF_FUNCTION_H

#include <linux/netlink.h>

struct dperf_config;
struct dperf_cost;
struct dperf_cpu;
struct dperf_frame;

#ifdef DPERF_CAN_TRACE_FUNCTIONS
/* Hooks all functions with DPERF_F_FUNCTIONS, and else only the borders between layers. */
int dperf_functions_attach(const struct dperf_config *config, struct netlink_ext_ack *extack);
void dperf_functions_detach(void);
void dperf_functions_free(void);
u64 dperf_functions_missed(void);

/* The address of the function that events call @id, or 0. */
unsigned long dperf_function_address(u32 id);

/* A submit routine's own probe reports its entry, and it lasts as long as its context. */
void dperf_function_enter_routine(struct dperf_cpu *cpu, void *routine, u64 time);

/* @frame, which has just ended, may have worked for a traced disk. */
void dperf_functions_learn(struct dperf_cpu *cpu, const struct dperf_frame *frame);

/* cost.c */
void dperf_functions_calibrate(struct dperf_cost *costs);
#else
static inline int dperf_functions_attach(const struct dperf_config *config,
					 struct netlink_ext_ack *extack)
{
	NL_SET_ERR_MSG(extack, "this kernel cannot trace functions; try --functions=sample");
	return -EOPNOTSUPP;
}

static inline void dperf_functions_detach(void) {}
static inline void dperf_functions_free(void) {}
static inline u64 dperf_functions_missed(void) { return 0; }
static inline unsigned long dperf_function_address(u32 id) { return 0; }
static inline void dperf_function_enter_routine(struct dperf_cpu *cpu, void *routine, u64 time) {}
static inline void dperf_functions_learn(struct dperf_cpu *cpu, const struct dperf_frame *frame) {}
static inline void dperf_functions_calibrate(struct dperf_cost *costs) {}
#endif

#endif /* _DPERF_FUNCTION_H */
