// SPDX-License-Identifier: GPL-2.0-only
/*
 * The function tracer's hook where there is no fprobe, or one that cannot leave a return alone.
 *
 * Entries come from an ftrace_ops. One kretprobe is registered but never
 * armed, and each traced call is handed to its entry code. From there on the return is the
 * kernel's business: the unwinder, sleeping tasks and unregistering all work as they do for any
 * kretprobe. That entry code reads no register but the stack pointer on x86-64, from Linux 5.18
 * to 6.13. Nothing promises as much for later kernels, so Kbuild never gives them this file.
 */
#include <linux/ftrace.h>
#include <linux/kprobes.h>

#include "function_hook.h"

struct traced_call {
	struct pt_regs regs;
	u32 id;
};

static struct kretprobe returns;
static int nested_bit;	/* what the recursion lock gives to a context that has it already */

static int on_hooked(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	*(u32 *)instance->data = container_of(regs, struct traced_call, regs)->id;
	return 0;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	dperf_function_write_return(*(u32 *)instance->data);
	return 0;
}

/* Returns whether there was room for one more. */
static __always_inline bool hook_return(unsigned long *return_address, u32 id)
{
	unsigned long caller = *return_address;
	struct traced_call call;

	call.id = id;
	call.regs.sp = (unsigned long)return_address;
	returns.kp.pre_handler(&returns.kp, &call.regs);
	return READ_ONCE(*return_address) != caller;
}

static noinline void trace_call(unsigned long ip, unsigned long parent_ip, struct ftrace_regs *fregs)
{
	unsigned long *return_address = (void *)kernel_stack_pointer((struct pt_regs *)fregs);
	int bit = ftrace_test_recursion_trylock(ip, parent_ip);
	bool irqs_on = !irqs_disabled();
	unsigned long flags;

	if (bit < 0)
		return;
	if (!dperf_function_is_callbacks(bit == nested_bit, irqs_on) && !in_nmi()) {
		struct dperf_cpu *cpu = dperf_cpu_get(flags);
		bool is_tail = *return_address == dperf_function_trampoline;
		u32 id = dperf_function_admit(cpu, ip, ftrace_regs_get_argument(fregs, 0), irqs_on);

		if (id && (is_tail || hook_return(return_address, id)))
			dperf_function_write_entry(cpu, id, is_tail, irqs_on);
		dperf_cpu_put(flags);
	}
	ftrace_test_recursion_unlock(bit);
}

static void on_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	if (dperf_function_may_be_drivers())
		trace_call(ip, parent_ip, fregs);
}

static struct ftrace_ops entries;

/* Kernels name and number that bit differently, so it is found by taking the lock twice. */
static void learn_nested_bit(void)
{
	int outer;

	local_irq_disable();
	outer = ftrace_test_recursion_trylock(_THIS_IP_, _RET_IP_);
	nested_bit = ftrace_test_recursion_trylock(_THIS_IP_, _RET_IP_);
	if (nested_bit >= 0)
		ftrace_test_recursion_unlock(nested_bit);
	if (outer >= 0)
		ftrace_test_recursion_unlock(outer);
	local_irq_enable();
}

int dperf_function_hook_attach(unsigned long *addresses, unsigned int count)
{
	int err;

	learn_nested_bit();
	returns = (struct kretprobe) {
		/* Any function will do for a kretprobe that is never armed. */
		.kp = { .addr = (void *)dperf_function_hook_missed, .flags = KPROBE_FLAG_DISABLED },
		.entry_handler = on_hooked,
		.handler = on_return,
		.data_size = sizeof(long),
		.maxactive = DPERF_MAX_HOOKED_RETURNS,
	};
	err = register_kretprobe(&returns);
	if (err)
		return err;
	entries = (struct ftrace_ops) { .func = on_call };
	for (unsigned int i = 0; addresses && !err && i < count; i++)
		err = ftrace_set_filter_ip(&entries, addresses[i], 0, 0);
	err = err ?: register_ftrace_function(&entries);
	if (err) {
		ftrace_free_filter(&entries);
		unregister_kretprobe(&returns);
	}
	return err;
}

void dperf_function_hook_detach(void)
{
	unregister_ftrace_function(&entries);
	ftrace_free_filter(&entries);
	unregister_kretprobe(&returns);
}

u64 dperf_function_hook_missed(void)
{
	return READ_ONCE(returns.nmissed);
}
