// SPDX-License-Identifier: GPL-2.0-only
/* The capture's kprobes, for the places that have no tracepoint. */
#include <linux/slab.h>

#include "kprobe.h"
#include "uapi/dperf.h"

/* Up to five routines a disk, and a few of the kernel's. */
#define MAX_PROBES	(5 * DPERF_MAX_DISKS + 16)
/* A driver that may sleep can have many more tasks in its submit routine than there are CPUs. */
#define MAX_ACTIVE	(256 + 4 * num_possible_cpus())

static struct probe {
	struct kretprobe ret;	/* a plain kprobe uses only ret.kp */
	void *routine;		/* as asked for: registration may move the address */
	const char *symbol;
} *probes[MAX_PROBES];
static unsigned int nr_probes;
static u64 missed;
static bool canary_fired;

void dperf_kprobes_init(void)
{
	missed = 0;
}

static int add(const struct kretprobe *wanted)
{
	const struct kprobe *where = &wanted->kp;
	struct probe *probe;
	int err;

	/* A kernel without kprobes is as one with them switched off: the canary shows either. */
	if (!IS_ENABLED(CONFIG_KPROBES) || (!where->addr && !where->symbol_name))
		return 0;
	for (unsigned int i = 0; i < nr_probes; i++) {
		if (probes[i]->routine == where->addr && probes[i]->symbol == where->symbol_name)
			return 0;
	}
	if (WARN_ON_ONCE(nr_probes == MAX_PROBES))
		return -ENOSPC;

	probe = kmalloc(sizeof(*probe), GFP_KERNEL);
	if (!probe)
		return -ENOMEM;
	*probe = (struct probe) { *wanted, where->addr, where->symbol_name };
	err = wanted->handler ? register_kretprobe(&probe->ret) : register_kprobe(&probe->ret.kp);
	if (err)
		kfree(probe);
	else
		probes[nr_probes++] = probe;
	return err;
}

int dperf_kprobe_add(struct kprobe where, kprobe_pre_handler_t on_entry)
{
	where.pre_handler = on_entry;
	return add(&(struct kretprobe) { .kp = where });
}

int dperf_kretprobe_add(struct kprobe where, kretprobe_handler_t on_entry,
			kretprobe_handler_t on_return)
{
	return add(&(struct kretprobe) {
		.kp = where,
		.entry_handler = on_entry,
		.handler = on_return,
		.data_size = DPERF_KRETPROBE_BYTES,
		.maxactive = MAX_ACTIVE,
	});
}

void *dperf_kprobe_lookup(const char *name)
{
	struct kprobe probe = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };

	if (register_kprobe(&probe))
		return NULL;
	unregister_kprobe(&probe);
	return probe.addr;
}

static noinline void canary(void)
{
	barrier();
}

static int on_canary(struct kprobe *probe, struct pt_regs *regs)
{
	canary_fired = true;
	return 0;
}

int dperf_kprobes_add_canary(void)
{
	return dperf_kprobe_add(AT_ADDRESS(canary), on_canary);
}

bool dperf_kprobes_fire(void)
{
	typeof(&canary) call = canary;

	canary_fired = false;
	OPTIMIZER_HIDE_VAR(call);
	call();
	return canary_fired;
}

/*
 * Kprobes do not nest, so an interrupt that strikes in the submit routine's probe
 * goes without its mark of done. That is not counted, since no time is lost: the
 * completion or its softirq ties the two, or else the request is unattributed.
 */
u64 dperf_kprobes_missed(void)
{
	u64 sum = missed;

	for (unsigned int i = 0; i < nr_probes; i++) {
		const struct kretprobe *ret = &probes[i]->ret;

		if (ret->handler)
			sum += READ_ONCE(ret->nmissed) + READ_ONCE(ret->kp.nmissed);
	}
	return sum;
}

/* Each call that unregisters waits for a grace period, so each kind goes in one. */
void dperf_kprobes_detach(void)
{
	static struct kretprobe *returns[MAX_PROBES];
	static struct kprobe *entries[MAX_PROBES];
	unsigned int nr_returns = 0, nr_entries = 0;

	missed = dperf_kprobes_missed();
	for (unsigned int i = 0; i < nr_probes; i++) {
		if (probes[i]->ret.handler)
			returns[nr_returns++] = &probes[i]->ret;
		else
			entries[nr_entries++] = &probes[i]->ret.kp;
	}
	unregister_kretprobes(returns, nr_returns);
	unregister_kprobes(entries, nr_entries);
	/* A return handler that was already under way still uses its probe, and the ring. */
	if (nr_returns && !nr_entries)
		synchronize_rcu();
	while (nr_probes)
		kfree(probes[--nr_probes]);
}
