// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include "system/error.h"
#include "system/interrupt.h"

int interrupt_caught;

static void interrupt_note(int number)
{
	__atomic_store_n(&interrupt_caught, number, __ATOMIC_RELAXED);
}

static void handlers_set(sighandler_t handler)
{
	signal(SIGINT, handler);
	signal(SIGTERM, handler);
	/* Under nohup, it stays ignored. */
	if (signal(SIGHUP, handler) == SIG_IGN)
		signal(SIGHUP, SIG_IGN);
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
	if (!interrupt_signal())
		return 0;
	error_set(-EINTR, "interrupted; nothing was saved");
	error_last()->exit_code = 128 + interrupt_signal();
	return -EINTR;
}
