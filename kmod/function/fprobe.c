// SPDX-License-Identifier: GPL-2.0-only
/* The function tracer's hook: an fprobe. */
#include <linux/fprobe.h>

#include "function_hook.h"

/* What the entry handler returns. */
enum { HOOK_RETURN, LEAVE_RETURN };

static struct fprobe probe;

/*
 * The recursion lock can be taken twice, and fprobe has taken it once. Interrupts are off, since
 * the way into one needs the second.
 */
static __always_inline bool within_another_callback(unsigned long ip, unsigned long return_ip)
{
	int bit = ftrace_test_recursion_trylock(ip, return_ip);

	if (bit >= 0)
		ftrace_test_recursion_unlock(bit);
	return bit < 0;
}

static noinline int trace_call(unsigned long ip, unsigned long return_ip,
			       dperf_fprobe_regs_t *regs, u32 *id)
{
	bool is_tail = return_ip == dperf_function_trampoline;
	struct dperf_cpu *cpu;
	unsigned long flags;
	bool irqs_on;

	if (in_nmi())
		return LEAVE_RETURN;
	cpu = dperf_cpu_get(flags);
	irqs_on = !raw_irqs_disabled_flags(flags);
	*id = dperf_function_is_callbacks(within_another_callback(ip, return_ip), irqs_on) ? 0 :
	      dperf_function_admit(cpu, ip, dperf_fprobe_first_argument(regs), irqs_on);
	if (*id)
		dperf_function_write_entry(cpu, *id, is_tail, irqs_on);
	dperf_cpu_put(flags);
	return *id && !is_tail ? HOOK_RETURN : LEAVE_RETURN;
}

static int on_entry(struct fprobe *fp, unsigned long ip, unsigned long return_ip,
		    dperf_fprobe_regs_t *regs, void *id)
{
	return dperf_function_may_be_drivers() ? trace_call(ip, return_ip, regs, id) : LEAVE_RETURN;
}

static void on_return(struct fprobe *fp, unsigned long ip, unsigned long return_ip,
		      dperf_fprobe_regs_t *regs, void *id)
{
	dperf_function_write_return(*(u32 *)id);
}

int dperf_function_hook_attach(unsigned long *addresses, unsigned int count)
{
	probe = (struct fprobe) {
		.entry_handler = on_entry,
		.exit_handler = on_return,
		.entry_data_size = sizeof(long),
#ifdef DPERF_FPROBE_ON_RETHOOK
		.nr_maxactive = DPERF_MAX_HOOKED_RETURNS,
#endif
	};
	return addresses ? register_fprobe_ips(&probe, addresses, count) :
			   register_fprobe(&probe, "*", NULL);
}

void dperf_function_hook_detach(void)
{
	unregister_fprobe(&probe);
	/* A return handler may still be under way. */
	synchronize_rcu();
}

u64 dperf_function_hook_missed(void)
{
	return READ_ONCE(probe.nmissed);
}
