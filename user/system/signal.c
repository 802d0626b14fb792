// SPDX-License-Identifier: GPL-2.0-only
#include "system/error.h"
#include "system/signal.h"

int interrupt_caught;

static void interrupt_note(int number)
{
	__atomic_store_n(&interrupt_caught, number, __ATOMIC_RELAXED);
}

void interrupt_signals(sigset_t *set)
{
	struct sigaction hangup;

	sigemptyset(set);
	sigaddset(set, SIGINT);
	sigaddset(set, SIGTERM);
	/* Under nohup, it stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(set, SIGHUP);
}

static void handlers_set(sighandler_t handler)
{
	sigset_t set;

	interrupt_signals(&set);
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&set, number) > 0)
			signal(number, handler);
}

void interrupt_catch(void)
{
	handlers_set(interrupt_note);
}

void interrupt_release(void)
{
	handlers_set(SIG_DFL);
}

int interrupt_check(void)
{
	return interrupt_signal() ? error_set(-EINTR, "interrupted; nothing was saved") : 0;
}

void interrupt_deliver(void)
{
	interrupt_release();
	if (interrupt_signal())
		raise(interrupt_signal());
}
