// SPDX-License-Identifier: GPL-2.0-only
/* From the submit routine, perhaps through a worker, to the start of the device. */
#include <linux/highmem.h>
#include <linux/sizes.h>

#include "knowncost.h"

/* Returns the CPU time that it took. With interrupts off, none of that is someone else's. */
static u64 copy_data(struct kc_disk *disk, struct request *rq)
{
	void *stored = disk->store + (blk_rq_pos(rq) << SECTOR_SHIFT);
	struct req_iterator iter;
	struct bio_vec segment;
	unsigned long flags;
	u64 start_ns, spent_ns;

	local_irq_save(flags);
	start_ns = ktime_get_ns();
	rq_for_each_segment(segment, rq, iter) {
		if (req_op(rq) == REQ_OP_READ)
			memcpy_to_bvec(&segment, stored);
		else
			memcpy_from_bvec(stored, &segment);
		stored += segment.bv_len;
	}
	spent_ns = ktime_get_ns() - start_ns;
	local_irq_restore(flags);
	return spent_ns;
}

/*
 * Starts the device. A driver that sleeps on it then also ends the request. Returns the time that
 * was spent asleep, or taken by others.
 */
static u64 run_command(struct kc_command *cmd)
{
	u64 asleep_ns;

	if (!kc_model.sleeps) {
		kc_device_start(cmd);
		return 0;
	}
	asleep_ns = kc_device_wait(cmd);
	return asleep_ns + kc_end(cmd, BLK_STS_OK);
}

void kc_start_deferred(struct kc_command *cmd)
{
	struct kc_queue *queue = cmd->queue;
	u64 start_ns = ktime_get_ns();

	kc_call(kc_counted_worker, &cmd->costs.worker_calls);
	start_ns += kc_burn(cmd->costs.worker_ns);
	start_ns += run_command(cmd);
	kc_count_since(queue, KC_WORKER_NS, start_ns);
}

static void start_in_worker(struct work_struct *work)
{
	kc_start_deferred(container_of(work, struct kc_command, start_work));
}

/* On first use, since the prototype of blk_mq_ops.init_request differs between kernels. */
static void command_init(struct kc_command *cmd)
{
	hrtimer_setup(&cmd->timer, kc_device_done, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	INIT_WORK(&cmd->start_work, start_in_worker);
	INIT_WORK(&cmd->end_work, kc_end_in_worker);
	init_completion(&cmd->woken);
}

/* RQF_DONTPREP survives a requeue, and so tells a further attempt from a new request. */
static void begin_attempt(struct kc_command *cmd, struct kc_queue *queue, u64 now)
{
	struct request *rq = blk_mq_rq_from_pdu(cmd);
	struct kc_record *record = &cmd->record;

	if (!cmd->queue)
		command_init(cmd);
	cmd->queue = queue;
	kc_costs_next(&cmd->costs, queue->index);
	cmd->irqs_left = cmd->costs.irqs;

	if (rq->rq_flags & RQF_DONTPREP) {
		record->recovery_ns += now - record->started;
	} else {
		rq->rq_flags |= RQF_DONTPREP;
		record->sector = blk_rq_pos(rq);
		record->queue = queue->index;
		record->first_entered = now;
		record->attempts = 0;
		record->recovery_ns = 0;
		kc_count(queue, KC_REQUESTS, 1);
		kc_count(queue, KC_BYTES, blk_rq_bytes(rq));
	}
	record->attempts++;
	record->entered = now;
	record->device_ns = 0;
}

blk_status_t kc_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd)
{
	struct request *rq = bd->rq;
	struct kc_command *cmd = blk_mq_rq_to_pdu(rq);
	struct kc_disk *disk = container_of(hctx->queue->tag_set, struct kc_disk, tag_set);
	struct kc_queue *queue = &disk->queues[hctx->queue_num];
	u64 start_ns = ktime_get_ns();
	s64 before_ns, after_ns;

	begin_attempt(cmd, queue, start_ns);
	before_ns = cmd->costs.submit_before_ns;
	after_ns = cmd->costs.submit_after_ns + kc_take_extra(cmd, KC_SUBMIT) +
		   (u64)cmd->costs.page_ns * blk_rq_bytes(rq) / SZ_4K;

	/* The copy is paid for out of these two, so that it is no cost of its own. */
	if (disk->store && blk_rq_bytes(rq))
		before_ns -= copy_data(disk, rq);
	start_ns += kc_burn(before_ns);
	blk_mq_start_request(rq);
	kc_call(kc_counted_submit, &cmd->costs.submit_calls);
	start_ns += kc_burn(after_ns + min_t(s64, before_ns, 0));

	if (!cmd->costs.worker_ns && !cmd->costs.worker_calls.count)
		start_ns += run_command(cmd);
	else if (kc_model.own_thread)
		kc_thread_give(cmd, &disk->thread.to_start);
	else
		queue_work(disk->workqueue, &cmd->start_work);
	kc_count_since(queue, KC_SUBMIT_NS, start_ns);
	return BLK_STS_OK;
}
