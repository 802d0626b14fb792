/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's way into and out of an interrupt lies outside its tracepoints. So
 * an interrupt that strikes in the submit routine leaves some hundreds of
 * instructions in that routine's CPU time, and how often one does depends on the
 * disk's speed and the load. The amount is learnt from the capture, as what such
 * calls take beyond undisturbed calls for the same kind of request.
 */
#ifndef DPERF_TIMELINE_IRQ_OVERHEAD_H
#define DPERF_TIMELINE_IRQ_OVERHEAD_H

#include "system/base.h"

#define IRQ_OVERHEAD_SLOTS	61
#define IRQ_OVERHEAD_SAMPLES	15

struct open_activity;
struct timeline;

struct irq_samples {
	u64 key;
	u64 count;
	s64 ns[IRQ_OVERHEAD_SAMPLES];	/* the latest */
};

/* Caches, in which a newcomer replaces whatever has its slot. All zeroes is empty. */
struct irq_overhead {
	/* The CPU time of undisturbed calls, by a hash of what they submitted. */
	struct irq_samples undisturbed[IRQ_OVERHEAD_SLOTS];
	struct irq_samples ahead[IRQ_OVERHEAD_SLOTS];	/* the same, from further on: replay.c */
	/* What others took beyond that, by a hash of what ran within them. */
	struct irq_samples excess[IRQ_OVERHEAD_SLOTS];
};

static inline u64 irq_overhead_hash(u64 hash, u64 value)
{
	return (hash + value + 1) * 0x9e3779b97f4a7c15;
}

/* Learns from a submit call that is over, and returns how much of its CPU time is not its own. */
u64 irq_overhead_of(struct timeline *tl, const struct open_activity *act);

#endif /* DPERF_TIMELINE_IRQ_OVERHEAD_H */
