/* SPDX-License-Identifier: GPL-2.0-only */
/* Visits each of a number of slots once, in order or shuffled, and then starts again. */
#ifndef DPERF_WORKLOAD_CURSOR_H
#define DPERF_WORKLOAD_CURSOR_H

#include "system/base.h"

struct cursor {
	u64 slots, left;
	u64 state, mask;
	unsigned int shift;	/* 0 if in order */
};

static inline struct cursor cursor_make(u64 slots, bool shuffled, u64 seed)
{
	unsigned int bits = 64 - __builtin_clzll((slots - 1) | 1);

	return (struct cursor){ .slots = slots, .left = slots, .state = seed,
				.mask = ~0ULL >> (64 - bits),
				.shift = shuffled ? bits / 2 + 1 : 0 };
}

/*
 * A linear congruential generator of full period, modulo the next power of two.
 * Its low bits are regular, so they are mixed with the high ones in a way that
 * can be undone; values beyond the last slot are skipped.
 */
static inline u64 cursor_next(struct cursor *cursor)
{
	u64 slot;

	if (!cursor->left)
		cursor->left = cursor->slots;
	if (!cursor->shift)
		return cursor->slots - cursor->left--;
	do {
		cursor->state = (cursor->state * 6364136223846793005ULL + 1442695040888963407ULL) &
				cursor->mask;
		slot = cursor->state ^ cursor->state >> cursor->shift;
	} while (slot >= cursor->slots);
	cursor->left--;
	return slot;
}

#endif /* DPERF_WORKLOAD_CURSOR_H */
