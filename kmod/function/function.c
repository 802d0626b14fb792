// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stamps the entry and the return of every function that a driver's activity calls. For layers it
 * does so in more places, and maybe only for their borders: see layer.h.
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/nospec.h>
#include <linux/vmalloc.h>

#include "../capture.h"
#include "function.h"
#include "function_hook.h"
#include "layer.h"

#define SLOT_BITS	14
#define MAX_PROBES	16	/* slots that a lookup tries */

/* By the hash of its address. Slots are claimed without a lock, and never given back. */
struct function_slot {
	unsigned long address;
	u16 id;			/* 0 while it is being claimed, and if there are too many */
	bool ignored;		/* it is dperf's or the tracer's, or has a probe of its own */
	bool starts_activity;	/* a context that began with it has worked for a traced disk */
	struct dperf_border border;
};

static struct function_table {
	struct function_slot slots[(1 << SLOT_BITS) + MAX_PROBES];
	unsigned long addresses[DPERF_MAX_FUNCTIONS];
	atomic_t last_id;
} *table;

unsigned long dperf_function_trampoline;
static bool hooked;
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
		slot->border = dperf_border_at(address);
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

notrace void dperf_function_write_return(u32 id)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);

	if (dperf_filter.layers || likely(cpu->announced) || dperf_in_drivers_thread())
		dperf_write_pair(cpu, DPERF_EV_FUNCTION_EXIT, 0, dperf_stamp(cpu), (u16)id,
				 dperf_function_circumstances(!raw_irqs_disabled_flags(flags)));
	dperf_cpu_put(flags);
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

/*
 * For layers, a call that is not followed as a matter of course. A task that goes to sleep would
 * have paid for its switch anyway, and there is no bound on the number of such tasks.
 */
static noinline notrace bool worth_following(struct dperf_cpu *cpu, struct function_slot *slot)
{
	if (cpu->depth)
		return dperf_filter.functions &&
		       (worth_tracing(cpu, slot) || dperf_layers_follow_current());
	cpu->following = slot->border.kind == DPERF_BORDER_SWITCHES && task_is_running(current) &&
			 !dperf_is_paused();
	return cpu->following;
}

notrace u32 dperf_function_admit(struct dperf_cpu *cpu, unsigned long address,
				 unsigned long first_argument, bool irqs_on)
{
	struct function_slot *slot = find_slot(address);
	u32 id, bits;

	if (unlikely(!slot))
		return 0;
	if (unlikely(READ_ONCE(learner) == current))
		slot->ignored = !within_module(address, THIS_MODULE);
	id = READ_ONCE(slot->id);
	if (unlikely(slot->ignored || !id))
		return 0;
	if (!dperf_filter.layers)
		return worth_tracing(cpu, slot) ? id : 0;

	bits = slot->border.mark;
	if (unlikely(slot->border.kind >= DPERF_BORDER_TAKES_KIOCB) &&
	    dperf_layers_follow_file(slot->border.kind, (void *)first_argument))
		bits |= DPERF_FUNCTION_OURS;
	if (likely(dperf_layers_follow(cpu, irqs_on)) ||
	    worth_following(cpu, slot))
		return id | bits << 16;
	return 0;
}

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
	return hooked ? dperf_function_hook_missed() : missed;
}

/*
 * Were a function on the way out of a hooked call hooked itself, that way would never end.
 * Nor are those on the way through a kretprobe the driver's. So the dummy calls are made
 * first, and all else that they pass is ignored for good.
 */
static void learn_own_functions(void)
{
	local_irq_disable();
	WRITE_ONCE(learner, current);
	dperf_function_trampoline = dperf_function_dummies_call();
	WRITE_ONCE(learner, NULL);
	local_irq_enable();
}

int dperf_functions_attach(const struct dperf_config *config, struct netlink_ext_ack *extack)
{
	bool all = config->flags & DPERF_F_FUNCTIONS, layers = config->flags & DPERF_F_LAYERS;
	unsigned long *addresses = NULL;
	unsigned int count = 0;
	int err;

	table = vzalloc(sizeof(*table));
	if (!table)
		return -ENOMEM;
	err = layers ? dperf_borders_find(config, extack) : 0;
	if (err)
		return err;
	if (!all)
		addresses = dperf_border_addresses(dperf_function_dummy_address(), &count);
	err = dperf_function_dummies_attach() ?: dperf_function_hook_attach(addresses, count);
	hooked = !err;
	dperf_filter.functions = hooked && all;
	if (hooked)
		learn_own_functions();
	dperf_filter.layers = hooked && layers;
	if (err || !dperf_function_trampoline) {
		NL_SET_ERR_MSG(extack, "ftrace does not work here; try --functions=sample");
		return err ?: -EOPNOTSUPP;
	}
	return 0;
}

/* The names can still be asked for. */
void dperf_functions_detach(void)
{
	if (!hooked)
		return;
	/* Unregistering an fprobe counts every call as missed while it lasts. */
	missed = dperf_function_hook_missed();
	dperf_function_hook_detach();
	hooked = false;
}

void dperf_functions_free(void)
{
	dperf_borders_free();
	vfree(table);
	table = NULL;
	dperf_function_trampoline = 0;
	missed = 0;
}
