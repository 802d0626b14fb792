// SPDX-License-Identifier: GPL-2.0-only
/* A request's way: submit, perhaps a worker, then waits and interrupts in turn, then completion. */
#include <linux/highmem.h>
#include <linux/irq.h>
#include <linux/sizes.h>

#include "compat.h"
#include "knowncost.h"

/* Callers move @start_ns on by whatever was stolen from their burning. */
static void count_since(struct kc_disk *disk, enum kc_counter counter, u64 start_ns)
{
	kc_count(disk, counter, ktime_get_ns() - start_ns);
}

static u64 take_stall(struct kc_command *cmd, enum kc_place place)
{
	u64 ns = cmd->costs.stall_ns;

	if (cmd->costs.stall_in != place)
		return 0;
	cmd->costs.stall_ns = 0;
	return ns;
}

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

/* The request may be complete, and reused, by the time this returns. */
static void device_start(struct kc_command *cmd)
{
	u64 wait_ns = cmd->costs.device_ns / cmd->costs.irqs + take_stall(cmd, KC_DEVICE);

	cmd->armed_ns = ktime_get_ns();
	hrtimer_start(&cmd->timer, cmd->armed_ns + wait_ns, HRTIMER_MODE_ABS_PINNED_HARD);
}

static enum hrtimer_restart device_done(struct hrtimer *timer)
{
	struct kc_command *cmd = container_of(timer, struct kc_command, timer);
	struct kc_disk *disk = cmd->disk;

	llist_add(&cmd->node, &disk->interrupting);
	generic_handle_irq(disk->irq);
	return HRTIMER_NORESTART;
}

static void start_in_worker(struct work_struct *work)
{
	struct kc_command *cmd = container_of(work, struct kc_command, start_work);
	struct kc_disk *disk = cmd->disk;
	u64 start_ns = ktime_get_ns();

	start_ns += kc_burn(cmd->costs.worker_ns);
	device_start(cmd);
	count_since(disk, KC_WORKER_NS, start_ns);
}

static void end_deferred(struct kc_command *cmd)
{
	struct kc_disk *disk = cmd->disk;
	u64 start_ns = ktime_get_ns();

	start_ns += kc_burn(cmd->costs.complete_ns);
	blk_mq_end_request(blk_mq_rq_from_pdu(cmd), BLK_STS_OK);
	count_since(disk, KC_COMPLETE_NS, start_ns);
}

static void complete_in_softirq(struct request *rq)
{
	end_deferred(blk_mq_rq_to_pdu(rq));
}

static void complete_in_worker(struct work_struct *work)
{
	end_deferred(container_of(work, struct kc_command, complete_work));
}

void kc_request_tasklet(struct tasklet_struct *tasklet)
{
	struct kc_disk *disk = container_of(tasklet, struct kc_disk, tasklet);
	struct llist_node *list = llist_reverse_order(llist_del_all(&disk->finished));
	struct kc_command *cmd, *next;

	llist_for_each_entry_safe(cmd, next, list, node)
		end_deferred(cmd);
}

/*
 * The block layer completes on the spot when a hardware queue serves only one CPU, and the
 * instruction clock has no more than one. So the queue claims a second for a moment, which with
 * one CPU and its interrupts off nobody else can see.
 */
static void raise_block_softirq(struct request *rq)
{
	struct blk_mq_hw_ctx *hctx = rq->mq_hctx;
	unsigned long flags;

	if (num_possible_cpus() > 1) {
		blk_mq_complete_request(rq);
		return;
	}
	local_irq_save(flags);
	hctx->nr_ctx++;
	blk_mq_complete_request(rq);
	hctx->nr_ctx--;
	local_irq_restore(flags);
}

static void complete_request(struct kc_command *cmd)
{
	struct kc_disk *disk = cmd->disk;

	switch (cmd->costs.complete_in) {
	case KC_SOFTIRQ:
		raise_block_softirq(blk_mq_rq_from_pdu(cmd));
		break;
	case KC_TASKLET:
		llist_add(&cmd->node, &disk->finished);
		tasklet_schedule(&disk->tasklet);
		break;
	case KC_WORKER:
		queue_work(disk->workqueue, &cmd->complete_work);
		break;
	default:
		kc_burn(cmd->costs.complete_ns);
		blk_mq_end_request(blk_mq_rq_from_pdu(cmd), BLK_STS_OK);
	}
}

irqreturn_t kc_request_interrupt(int irq, void *data)
{
	struct kc_disk *disk = data;
	u64 start_ns = ktime_get_ns();
	struct llist_node *list = llist_reverse_order(llist_del_all(&disk->interrupting));
	struct kc_command *cmd, *next;

	kc_count(disk, KC_INTERRUPTS, 1);
	llist_for_each_entry_safe(cmd, next, list, node) {
		kc_count(disk, KC_DEVICE_NS, max_t(s64, start_ns - cmd->armed_ns, 0));
		start_ns += kc_burn(cmd->costs.irq_ns + take_stall(cmd, KC_IRQ));
		if (--cmd->irqs_left)
			device_start(cmd);
		else
			complete_request(cmd);
	}
	count_since(disk, KC_IRQ_NS, start_ns);
	return IRQ_HANDLED;
}

/* On first use, since the prototype of blk_mq_ops.init_request differs between kernels. */
static void command_init(struct kc_command *cmd, struct kc_disk *disk)
{
	cmd->disk = disk;
	hrtimer_setup(&cmd->timer, device_done, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	INIT_WORK(&cmd->start_work, start_in_worker);
	INIT_WORK(&cmd->complete_work, complete_in_worker);
}

static blk_status_t kc_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd)
{
	struct request *rq = bd->rq;
	struct kc_command *cmd = blk_mq_rq_to_pdu(rq);
	struct kc_disk *disk = hctx->queue->disk->private_data;
	u64 start_ns = ktime_get_ns();
	s64 before_ns, after_ns;

	if (!cmd->disk)
		command_init(cmd, disk);
	kc_costs_next(&cmd->costs);
	cmd->irqs_left = cmd->costs.irqs;
	kc_count(disk, KC_REQUESTS, 1);
	kc_count(disk, KC_BYTES, blk_rq_bytes(rq));
	before_ns = cmd->costs.submit_before_ns;
	after_ns = cmd->costs.submit_after_ns + take_stall(cmd, KC_SUBMIT) +
		   (u64)cmd->costs.page_ns * blk_rq_bytes(rq) / SZ_4K;

	/* The copy is paid for out of these two, so that it is no cost of its own. */
	if (disk->store && blk_rq_bytes(rq))
		before_ns -= copy_data(disk, rq);
	start_ns += kc_burn(before_ns);
	blk_mq_start_request(rq);
	start_ns += kc_burn(after_ns + min_t(s64, before_ns, 0));

	if (cmd->costs.worker_ns)
		queue_work(disk->workqueue, &cmd->start_work);
	else
		device_start(cmd);
	count_since(disk, KC_SUBMIT_NS, start_ns);
	return BLK_STS_OK;
}

const struct blk_mq_ops kc_request_ops = {
	.queue_rq = kc_queue_rq,
	.complete = complete_in_softirq,
};
