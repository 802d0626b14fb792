/* SPDX-License-Identifier: GPL-2.0-only */
/* Ctrl-C, SIGTERM and SIGHUP, turned into a flag so that a command can tidy up. */
#ifndef DPERF_SYSTEM_SIGNAL_H
#define DPERF_SYSTEM_SIGNAL_H

#include <signal.h>

#include "system/base.h"

extern int interrupt_caught;

void interrupt_catch(void);
/* The signals that it catches. */
void interrupt_signals(sigset_t *set);
/* Those signals kill again. */
void interrupt_release(void);
/* 0, or -EINTR with the error set. */
int interrupt_check(void);
/* Dies of the signal that came, if one did: only then does a shell leave the loop that ran us. */
void interrupt_deliver(void);

/* The signal that came, or 0. */
static inline int interrupt_signal(void)
{
	return __atomic_load_n(&interrupt_caught, __ATOMIC_RELAXED);
}

#endif /* DPERF_SYSTEM_SIGNAL_H */
