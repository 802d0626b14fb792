// SPDX-License-Identifier: GPL-2.0-only
/*
 * Functions of a counted length, for a function tracer to find. They read no clock and call
 * nothing, so being traced does not change how long they are.
 */
#include "knowncost.h"

/* A subtraction and a branch, on x86-64 and on arm64. */
#define INSNS_PER_PASS 2

/*
 * The empty assembly keeps the compiler from removing or unrolling the loop. Its comment differs
 * in each function, which keeps the compiler from merging them.
 */
#define COUNTED_FUNCTION(name)							\
	noinline void name(unsigned int insns)					\
	{									\
		unsigned int passes = max(insns / INSNS_PER_PASS, 1U);		\
										\
		do {								\
			asm volatile("/* " #name " */" : "+r" (passes));	\
		} while (--passes);						\
	}

COUNTED_FUNCTION(kc_counted_submit)
COUNTED_FUNCTION(kc_counted_worker)
COUNTED_FUNCTION(kc_counted_irq)
COUNTED_FUNCTION(kc_counted_complete)
