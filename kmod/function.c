// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stamps the entry and the return of every function that a driver's activity calls.
 *
 * Entries come from an ftrace_ops on all functions. The function graph tracer,
 * which would give the returns, is not open to modules, and through tracefs it
 * would outlive a killed tool. So one kretprobe is registered but never armed,
 * and each traced call is handed to its entry code. From there on the return is
 * the kernel's business: the unwinder, sleeping tasks and unregistering all work
 * as they do for any kretprobe.
 */
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/nospec.h>
#include <linux/vmalloc.h>

#include "context.h"
#include "function.h"

#define SLOT_BITS	14
#define MAX_PROBES	16	/* slots that a lookup tries */
/* A task that sleeps keeps its returns, so there can be many more than CPUs. */
#define MAX_ACTIVE	(4096 + 64 * num_possible_cpus())

/* By the hash of its address. Slots are claimed without a lock, and never given back. */
struct function_slot {
	unsigned long address;
	u16 id;			/* 0 while it is being claimed, and if there are too many */
	bool ignored;		/* it is dperf's or the tracer's, or has a probe of its own */
	bool starts_activity;	/* a context that began with it has worked for a traced disk */
};

static struct function_table {
	struct function_slot slots[(1 << SLOT_BITS) + MAX_PROBES];
	unsigned long addresses[DPERF_MAX_FUNCTIONS];
	atomic_t last_id;
} *table;

struct traced_call {
	struct pt_regs regs;
	u32 id;
};

static struct kretprobe returns;
static bool hooked;
static unsigned long trampoline;	/* where a call with a kretprobe returns to */
static struct task_struct *learner;
static u64 missed;

static noinline notrace struct function_slot *claim_slot(unsigned long address)
{
	for (u32 i = 0, hash = hash_long(address, SLOT_BITS); i < MAX_PROBES; i++) {
		struct function_slot *slot = &table->slots[hash + i];
		unsigned long found = READ_ONCE(slot->address) ?: cmpxchg(&slot->address, 0, address);
		u32 id;

		if (found == address)
			return slot;
		if (found)
			continue;
		slot->ignored = within_module(address, THIS_MODULE);
		id = atomic_inc_return(&table->last_id);
		if (id < DPERF_MAX_FUNCTIONS) {
			WRITE_ONCE(table->addresses[id], address);
			WRITE_ONCE(slot->id, id);
		}
		return slot;
	}
	return NULL;
}

/*
 * One calibrated cost is taken out for every call, so a function whose hash collides
 * must take no longer to find: the difference would be booked to its caller. Hence
 * every lookup reads four slots, without a branch. At most one of them matches.
 */
static __always_inline struct function_slot *find_slot(unsigned long address)
{
	struct function_slot *slot = &table->slots[hash_long(address, SLOT_BITS)];

	slot += (READ_ONCE(slot[1].address) == address) +
		(READ_ONCE(slot[2].address) == address) * 2 +
		(READ_ONCE(slot[3].address) == address) * 3;
	return likely(READ_ONCE(slot->address) == address) ? slot : claim_slot(address);
}

static notrace int on_hooked(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	*(u32 *)instance->data = container_of(regs, struct traced_call, regs)->id;
	return 0;
}

static notrace int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);

	if (likely(cpu->announced) || dperf_in_drivers_thread())
		dperf_write_pair(cpu, DPERF_EV_FUNCTION_EXIT, 0, dperf_stamp(cpu),
				 *(u32 *)instance->data, !raw_irqs_disabled_flags(flags));
	dperf_cpu_put(flags);
	return 0;
}

/*
 * Whether a timer or a softirq works for a traced disk shows only when it
 * completes a request. So it is traced if the last that began alike did.
 */
static __always_inline bool worth_tracing(struct dperf_cpu *cpu, struct function_slot *slot)
{
	struct dperf_frame *frame = dperf_context_top(cpu);

	if (frame && unlikely(!(frame->flags & DPERF_FRAME_CALLED))) {
		frame->flags |= DPERF_FRAME_CALLED;
		cpu->first_calls[cpu->depth - 1] = slot - table->slots;
		if (READ_ONCE(slot->starts_activity) || dperf_filter_is_learning() ||
		    frame->context == DPERF_CONTEXT_POLL)
			return true;
	}
	return likely(cpu->announced) || !frame;
}

/* A handler can be called by a timer, so the frames of one interrupt go together. */
notrace void dperf_functions_learn(struct dperf_cpu *cpu, const struct dperf_frame *frame)
{
	if (!(frame->flags & DPERF_FRAME_OURS))
		return;
	do {
		struct function_slot *slot = &table->slots[cpu->first_calls[frame - cpu->frames]];

		if (frame->flags & DPERF_FRAME_CALLED && !READ_ONCE(slot->starts_activity))
			WRITE_ONCE(slot->starts_activity, true);
	} while (frame-- > cpu->frames && frame->context & DPERF_CONTEXT_HARD);
}

static __always_inline void enter(struct dperf_cpu *cpu, unsigned long address, unsigned long sp,
				  bool irqs_on)
{
	struct function_slot *slot = find_slot(address);
	const unsigned long *return_address = (void *)sp;
	u8 type = DPERF_EV_FUNCTION_TAIL;
	u16 id;

	if (unlikely(!slot))
		return;
	if (unlikely(READ_ONCE(learner) == current))
		slot->ignored = !within_module(address, THIS_MODULE);
	id = READ_ONCE(slot->id);
	if (unlikely(slot->ignored || !id) || !worth_tracing(cpu, slot))
		return;

	/* After a tail call the return is hooked already, and ends both functions. */
	if (*return_address != trampoline) {
		struct traced_call call;

		call.id = id;
		call.regs.sp = sp;
		returns.kp.pre_handler(&returns.kp, &call.regs);
		if (unlikely(!trampoline))
			trampoline = *return_address;
		if (unlikely(*return_address != trampoline))
			return;
		type = DPERF_EV_FUNCTION_ENTER;
	}
	dperf_write_pair(cpu, type, interrupt_context_level(), dperf_stamp(cpu), id, irqs_on);
}

/* What another ftrace callback calls, such as a kprobe's handler, is not the driver's. */
static noinline notrace void trace_call(unsigned long ip, unsigned long parent_ip,
					struct ftrace_regs *fregs)
{
	int bit = ftrace_test_recursion_trylock(ip, parent_ip);
	unsigned long flags;

	if (bit < 0)
		return;
	if (bit != TRACE_FTRACE_START + TRACE_CTX_TRANSITION && !in_nmi()) {
		struct dperf_cpu *cpu = dperf_cpu_get(flags);

		enter(cpu, ip, kernel_stack_pointer((struct pt_regs *)fregs),
		      !raw_irqs_disabled_flags(flags));
		dperf_cpu_put(flags);
	}
	ftrace_test_recursion_unlock(bit);
}

/* This much is paid by every function of the kernel. */
static notrace void on_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			    struct ftrace_regs *fregs)
{
	if (!this_cpu_read(dperf_cpus.in_probe) &&
	    (this_cpu_read(dperf_cpus.depth) || dperf_in_drivers_thread()))
		trace_call(ip, parent_ip, fregs);
}

static struct ftrace_ops entries = { .func = on_call };

notrace void dperf_function_enter_routine(struct dperf_cpu *cpu, void *routine, u64 time)
{
	struct function_slot *slot = find_slot((unsigned long)routine);

	if (!slot || !READ_ONCE(slot->id))
		return;
	if (!slot->ignored)
		slot->ignored = true;
	dperf_write_pair(cpu, DPERF_EV_FUNCTION_ROUTINE, interrupt_context_level(), time, slot->id, 0);
}

unsigned long dperf_function_address(u32 id)
{
	if (!table || id >= DPERF_MAX_FUNCTIONS)
		return 0;
	return READ_ONCE(table->addresses[array_index_nospec(id, DPERF_MAX_FUNCTIONS)]);
}

u64 dperf_functions_missed(void)
{
	return hooked ? READ_ONCE(returns.nmissed) : missed;
}

/* Any function will do for a kretprobe that is never armed. */
static noinline void unarmed(void)
{
	barrier();
}

/*
 * Were a function on the way out of a hooked call hooked itself, that way would never
 * end. So the dummy calls are made first, and all else that they pass is ignored for good.
 */
static void learn_own_functions(void)
{
	local_irq_disable();
	WRITE_ONCE(learner, current);
	dperf_function_dummies_call();
	WRITE_ONCE(learner, NULL);
	local_irq_enable();
}

int dperf_functions_attach(struct netlink_ext_ack *extack)
{
	int err;

	table = vzalloc(sizeof(*table));
	if (!table)
		return -ENOMEM;
	returns = (struct kretprobe) {
		.kp = { .addr = (void *)unarmed, .flags = KPROBE_FLAG_DISABLED },
		.entry_handler = on_hooked,
		.handler = on_return,
		.data_size = sizeof(long),
		.maxactive = MAX_ACTIVE,
	};
	err = register_kretprobe(&returns);
	if (!err) {
		err = register_ftrace_function(&entries);
		if (err)
			unregister_kretprobe(&returns);
	}
	hooked = !err;
	dperf_filter.functions = hooked;
	if (hooked)
		learn_own_functions();
	if (err || !trampoline) {
		NL_SET_ERR_MSG(extack, "ftrace does not work here; try --functions=sample");
		return err ?: -EOPNOTSUPP;
	}
	return 0;
}

/* Unregistering waits for the callbacks that are under way. The names can still be asked for. */
void dperf_functions_detach(void)
{
	if (!hooked)
		return;
	unregister_ftrace_function(&entries);
	missed = returns.nmissed;
	unregister_kretprobe(&returns);
	hooked = false;
}

void dperf_functions_free(void)
{
	vfree(table);
	table = NULL;
	trampoline = 0;
	missed = 0;
}
