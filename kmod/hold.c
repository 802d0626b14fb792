// SPDX-License-Identifier: GPL-2.0-only
/*
 * What holds a bio or a request back, other than io.max and io.cost. The kprobes are on
 * paths that the block layer takes only when it cannot go on, so other requests miss them.
 */
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/stacktrace.h>

#include "bio_id.h"
#include "fast.h"
#include "hold.h"
#include "kprobe.h"
#include "probes.h"

/* Enough to get past the exception that a kprobe may be, and three of the block layer's calls. */
#define MAX_FRAMES	16
#define KNOWN_SHIFT	11
#define HOLD_BITS	4

static_assert(DPERF_HOLD_COUNT <= BIT(HOLD_BITS));

/* The wait queues and what contains them are private to block/, so the caller's name tells. */
static const struct {
	const char *prefix;
	enum dperf_hold hold;
} waiters[] = {
	{ "blk_mq_get_tag",		DPERF_HOLD_TAG },
	{ "__blk_mq_alloc_request",	DPERF_HOLD_TAG },
	{ "wbt_wait",			DPERF_HOLD_WBT },
	{ "blkcg_iolatency_throttle",	DPERF_HOLD_IO_LATENCY },
};

/* Wait queues and return addresses that have been looked up, each shifted left past its hold. */
static unsigned long known[1 << KNOWN_SHIFT];

static enum dperf_hold cached(unsigned long address, enum dperf_hold (*look_up)(unsigned long))
{
	unsigned long *slot = &known[hash_long(address, KNOWN_SHIFT)];
	unsigned long entry = READ_ONCE(*slot);

	if (entry >> HOLD_BITS != address << HOLD_BITS >> HOLD_BITS) {
		entry = address << HOLD_BITS | look_up(address);
		WRITE_ONCE(*slot, entry);
	}
	return entry & (BIT(HOLD_BITS) - 1);
}

static noinline enum dperf_hold hold_of_frame(unsigned long return_address)
{
	char name[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, return_address);
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		if (str_has_prefix(name, waiters[i].prefix))
			return waiters[i].hold;
	}
	return DPERF_HOLD_NONE;
}

static enum dperf_hold hold_of_stack(unsigned long wait_queue)
{
	unsigned long frames[MAX_FRAMES] = {};
	enum dperf_hold hold = DPERF_HOLD_NONE;
	unsigned int count = 0;

#ifdef CONFIG_STACKTRACE
	count = stack_trace_save(frames, MAX_FRAMES, 0);
#endif
	for (unsigned int i = 0; !hold && i < count; i++)
		hold = cached(frames[i], hold_of_frame);
	return hold;
}

/* The disk is not known here. User space ignores a task that has no bio on a traced one. */
static int on_wait(struct kprobe *probe, struct pt_regs *regs)
{
	enum dperf_hold hold;

	if (!current->bio_list || dperf_is_paused() || !dperf_traces_sched(current))
		return 0;
	hold = cached(regs_get_kernel_argument(regs, 0), hold_of_stack);
	if (hold)
		dperf_write_event(DPERF_EV_HOLD, hold, current->pid, 0);
	return 0;
}

static bool is_suspended(const struct request_queue *queue)
{
#ifdef CONFIG_PM
	return queue->dev && READ_ONCE(queue->rpm_status) != RPM_ACTIVE;
#else
	return false;
#endif
}

static int on_closed_queue(struct kprobe *probe, struct pt_regs *regs)
{
	const struct request_queue *queue = (void *)regs_get_kernel_argument(regs, 0);

	if (dperf_disk_find(queue))
		dperf_write_event(DPERF_EV_HOLD,
				  is_suspended(queue) ? DPERF_HOLD_RESUME : DPERF_HOLD_FREEZE,
				  current->pid, 0);
	return 0;
}

static noinline void write_insert(struct request *rq, enum dperf_hold hold)
{
	if (!dperf_disk_find(rq->q) || !rq->bio || blk_rq_is_passthrough(rq))
		return;
	dperf_write_event(DPERF_EV_INSERT, blk_queue_quiesced(rq->q) ? DPERF_HOLD_FREEZE : hold,
			  dperf_bio_id(rq->bio), 0);
}

/*
 * Without a scheduler, a request comes here if the device is known to be full, or has just been
 * found so by its submit_bio(). A task on its way to sleep also leaves its plug here, for kblockd.
 */
static noinline void note_software_queue(struct request *rq)
{
	const struct blk_mq_hw_ctx *hctx = rq->mq_hctx;
	bool no_room = hctx->dispatch_busy || test_bit(BLK_MQ_S_STOPPED, &hctx->state) ||
		       (current->bio_list && task_is_running(current));

	write_insert(rq, no_room ? DPERF_HOLD_TAG : DPERF_HOLD_NONE);
}

/*
 * A request that reaches the scheduler within its own submit_bio() has spent no time in a
 * plug. That is the usual case, and needs no event: DPERF_RQ_SCHEDULED says it all.
 */
void dperf_on_block_rq_insert(void *data, struct request *rq)
{
	if (rq->internal_tag < 0)
		note_software_queue(rq);
	else if (this_cpu_read(dperf_cpus.brief_bio) != rq->bio || !current->bio_list)
		write_insert(rq, DPERF_HOLD_SCHEDULER);
}

u32 dperf_holds_attach(void)
{
	u32 attached = 0;

	memset(known, 0, sizeof(known));
	if (IS_ENABLED(CONFIG_STACKTRACE) && IS_ENABLED(CONFIG_KALLSYMS) &&
	    !dperf_kprobe_add(AT_ADDRESS(prepare_to_wait_exclusive), on_wait))
		attached |= DPERF_HOOK_WAITS;
	/* Before Linux 5.16 this wait has no function of its own. */
	if (!dperf_kprobe_add(AT_SYMBOL("__bio_queue_enter"), on_closed_queue))
		attached |= DPERF_HOOK_FREEZE;
	return attached;
}
