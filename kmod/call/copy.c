// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file system that compresses or encrypts writes a copy, whose pages belong to no file.
 * But the work item that submits the copy has just put the originals under write-back.
 */
#include <linux/pagemap.h>
#include <linux/workqueue.h>

#include "../fentry.h"
#include "../kprobe.h"
#include "../owner.h"
#include "copy.h"

#ifdef DPERF_HAS_FOLIOS
/* By pid: what the last event said. Tasks that share a slot only cause more events. */
static u64 told[256];

static void on_start_writeback(void *folio, unsigned long unused)
{
	const struct address_space *mapping;
	struct dperf_cpu *cpu;
	unsigned long flags;
	u64 *slot, tag, now;
	u32 work;

	if (!(current->flags & PF_WQ_WORKER) || !in_task() || folio_test_swapcache(folio))
		return;
	mapping = folio_mapping(folio);
	if (!mapping || !mapping->host || !dperf_inode_is_traced(mapping->host))
		return;
	work = dperf_id(current_work());
	slot = &told[current->pid % ARRAY_SIZE(told)];
	tag = dperf_file_key(mapping->host) ^ (u64)current->pid << 32 ^ work;
	if (READ_ONCE(*slot) == tag)
		return;
	WRITE_ONCE(*slot, tag);

	cpu = dperf_cpu_get(flags);
	now = dperf_stamp(cpu);
	tag = dperf_file_name(cpu, mapping->host, NULL, now);
	dperf_write(cpu, struct dperf_ev_call, DPERF_HEAD(DPERF_EV_WRITEBACK, 0, now), current->pid,
		    work, tag);
	dperf_cpu_put(flags);
}

static int on_start_writeback_kprobe(struct kprobe *probe, struct pt_regs *regs)
{
	on_start_writeback((void *)regs_get_kernel_argument(regs, 0), 0);
	return 0;
}

/* The bio is left to a worker of its cgroup's, which submits it later. */
static int on_punt(struct kprobe *probe, struct pt_regs *regs)
{
	struct bio *bio = (void *)regs_get_kernel_argument(regs, 0);

	if (current_work() && dperf_disk_find(dperf_bio_queue(bio)))
		dperf_write_event(DPERF_EV_PUNT, 0, dperf_id(bio), current->pid);
	return 0;
}

static struct dperf_fentry hook = {
	.probe = on_start_writeback,
	.addresses = { __folio_start_writeback },
};

void dperf_copies_attach(void)
{
	memset(told, 0, sizeof(told));
	if (!dperf_fentries_attach(&hook, 1))
		dperf_kprobe_add(AT_ADDRESS(__folio_start_writeback), on_start_writeback_kprobe);
	/* The second is its name before Linux 6.4. */
	if (dperf_kprobe_add(AT_SYMBOL("blkcg_punt_bio_submit"), on_punt))
		dperf_kprobe_add(AT_SYMBOL("__blkcg_punt_bio_submit"), on_punt);
}

void dperf_copies_detach(void)
{
	dperf_fentries_detach(&hook, 1);
}
#else
void dperf_copies_attach(void)
{
}

void dperf_copies_detach(void)
{
}
#endif
