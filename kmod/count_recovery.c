// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts time-outs and resets, by the signs that recovery.c stamps. The kprobes are not the
 * capture's, since the counters outlive any capture.
 */
#include <linux/kprobes.h>
#include <linux/slab.h>

#include "block.h"
#include "counting.h"
#include "recovery.h"

/* One routine can serve many disks, as SCSI's does, and is probed once. */
struct dperf_shared_kprobe {
	struct list_head link;
	struct kprobe probe;
	const void *routine;	/* as asked for: registration may move the address */
	unsigned int users;
};

/* The counters' lock guards it. */
static LIST_HEAD(all_shared);

/* The deadline is in ticks, and the attempt began no earlier than its request. */
static u64 attempt_age_ns(const struct request *rq, const struct dperf_start *start)
{
	u64 ns = jiffies_to_nsecs(max(dperf_ticks_since_issue(rq) - 1, 0L));

	if (!start)
		return ns;
	return start->flags & DPERF_START_TIMED_OUT ? dperf_start_age_ns(start->time) :
						      min(ns, dperf_start_age_ns(start->time));
}

static int on_timeout(struct kprobe *probe, struct pt_regs *regs)
{
	const struct request *rq = (void *)regs_get_kernel_argument(regs, 0);
	struct dperf_start *start = NULL;

	dperf_for_each_in_bucket(counted, dperf_counted_bucket(rq->q)) {
		if (counted->disk.queue != rq->q ||
		    !dperf_count_covers(counted, rq->cmd_flags, blk_rq_pos(rq)))
			continue;
		start = dperf_count_start_of(rq);
		this_cpu_inc(counted->counts->ops[op_of(rq->cmd_flags)].timeouts);
		dperf_notice_trouble(counted, start && start->flags & DPERF_START_TIMED_OUT ?
				     DPERF_NOTICE_TIMEOUT_AGAIN : DPERF_NOTICE_TIMEOUT,
				     attempt_age_ns(rq, start));
	}
	if (start)
		start->flags |= DPERF_START_TIMED_OUT;
	return 0;
}

/* Other drivers' resets show only in the requests that they give back, and end at the next issue. */
static bool announces_resets(const struct dperf_counted *counted)
{
	return counted->disk.family != DPERF_FAMILY_OTHER;
}

static void reset_begin(struct dperf_counted *counted)
{
	if (cmpxchg(&counted->reset_since, 0, ktime_get_mono_fast_ns()))
		return;
	if (!announces_resets(counted))
		atomic_inc(&dperf_counting.open_resets);
	this_cpu_inc(counted->counts->resets);
	dperf_notice_trouble(counted, DPERF_NOTICE_RESET_BEGIN, 0);
}

static void reset_end(struct dperf_counted *counted)
{
	u64 since = READ_ONCE(counted->reset_since) ? xchg(&counted->reset_since, 0) : 0;

	if (!since)
		return;
	if (!announces_resets(counted))
		atomic_dec(&dperf_counting.open_resets);
	dperf_notice_trouble(counted, DPERF_NOTICE_RESET_END,
			     max_t(s64, ktime_get_mono_fast_ns() - since, 0));
}

void dperf_count_return(const struct request *rq)
{
	dperf_for_each_in_bucket(counted, dperf_counted_bucket(rq->q)) {
		if (counted->disk.queue == rq->q && !announces_resets(counted) &&
		    blk_queue_quiesced(rq->q))
			reset_begin(counted);
	}
}

void dperf_count_end_reset(const struct request_queue *queue)
{
	dperf_for_each_in_bucket(counted, dperf_counted_bucket(queue)) {
		if (counted->disk.queue == queue && !announces_resets(counted))
			reset_end(counted);
	}
}

static void on_state(enum dperf_family family, struct pt_regs *regs)
{
	const void *controller = (void *)regs_get_kernel_argument(regs, 0);
	enum dperf_reset change = dperf_reset_of(family, regs_get_kernel_argument(regs, 1));

	for (unsigned int i = 0; i < ARRAY_SIZE(dperf_counting.buckets); i++) {
		dperf_for_each_in_bucket(counted, &dperf_counting.buckets[i]) {
			if (counted->disk.controller != controller)
				continue;
			if (change == DPERF_RESET_BEGINS)
				reset_begin(counted);
			else if (change == DPERF_RESET_ENDS)
				reset_end(counted);
		}
	}
}

static int on_scsi_state(struct kprobe *probe, struct pt_regs *regs)
{
	on_state(DPERF_FAMILY_SCSI, regs);
	return 0;
}

static int on_nvme_state(struct kprobe *probe, struct pt_regs *regs)
{
	on_state(DPERF_FAMILY_NVME, regs);
	return 0;
}

/* The kprobe of a module that has gone stays registered, and misses what is loaded in its place. */
static struct dperf_shared_kprobe *shared_get(struct kprobe wanted)
{
	struct dperf_shared_kprobe *shared;

	list_for_each_entry(shared, &all_shared, link) {
		if (shared->routine == wanted.addr && shared->probe.pre_handler == wanted.pre_handler &&
		    !(shared->probe.flags & KPROBE_FLAG_GONE)) {
			shared->users++;
			return shared;
		}
	}
	shared = kmalloc(sizeof(*shared), GFP_KERNEL);
	if (!shared)
		return NULL;
	*shared = (struct dperf_shared_kprobe) { .probe = wanted, .routine = wanted.addr, .users = 1 };
	if (register_kprobe(&shared->probe)) {
		kfree(shared);
		return NULL;
	}
	list_add(&shared->link, &all_shared);
	return shared;
}

static void shared_put(struct dperf_shared_kprobe *shared)
{
	if (!shared || --shared->users)
		return;
	unregister_kprobe(&shared->probe);
	list_del(&shared->link);
	kfree(shared);
}

bool dperf_count_recovery_attach(struct dperf_counted *counted)
{
	const struct dperf_disk *disk = &counted->disk;

	if (announces_resets(counted))
		counted->on_reset = shared_get((struct kprobe) {
			.symbol_name = dperf_state_routine_of(disk->family),
			.pre_handler = disk->family == DPERF_FAMILY_SCSI ? on_scsi_state :
									   on_nvme_state,
		});
	if (disk->timeout)
		counted->on_timeout = shared_get((struct kprobe) {
			.addr = disk->timeout, .pre_handler = on_timeout,
		});
	return counted->on_timeout || !disk->timeout;
}

/* No probe can find the disk any longer. */
void dperf_count_recovery_detach(struct dperf_counted *counted)
{
	if (counted->reset_since && !announces_resets(counted))
		atomic_dec(&dperf_counting.open_resets);
	shared_put(counted->on_timeout);
	shared_put(counted->on_reset);
}
