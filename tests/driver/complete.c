// SPDX-License-Identifier: GPL-2.0-only
/* From an interrupt or a poll to the end of the request, by each of the ways that drivers take. */
#include "knowncost.h"

/* Small, so that under load a pass leaves some requests for the next. */
#define IRQ_POLL_BUDGET 2

/* Returns the time that others took meanwhile. */
u64 kc_end(struct kc_command *cmd, blk_status_t status)
{
	u64 stolen_ns;

	kc_call(kc_counted_complete, &cmd->costs.complete_calls);
	stolen_ns = kc_burn(cmd->costs.complete_ns);
	cmd->record.ended = ktime_get_ns();
	kc_log_add(&cmd->queue->disk->log, &cmd->record);
	blk_mq_end_request(blk_mq_rq_from_pdu(cmd), status);
	return stolen_ns;
}

void kc_end_deferred(struct kc_command *cmd)
{
	struct kc_queue *queue = cmd->queue;
	u64 start_ns = ktime_get_ns();

	start_ns += kc_end(cmd, BLK_STS_OK);
	kc_count_since(queue, KC_COMPLETE_NS, start_ns);
}

static void end_all(struct llist_head *list)
{
	struct kc_command *cmd, *next;

	kc_take_each(cmd, next, list)
		kc_end_deferred(cmd);
}

void kc_end_in_softirq(struct request *rq)
{
	kc_end_deferred(blk_mq_rq_to_pdu(rq));
}

void kc_end_in_worker(struct work_struct *work)
{
	kc_end_deferred(container_of(work, struct kc_command, end_work));
}

static void end_in_shared_worker(struct work_struct *work)
{
	end_all(&container_of(work, struct kc_queue, work)->for_work);
}

static void end_in_tasklet(struct tasklet_struct *tasklet)
{
	end_all(&container_of(tasklet, struct kc_queue, tasklet)->for_tasklet);
}

static int end_in_irq_poll(struct irq_poll *poll, int budget)
{
	struct kc_queue *queue = container_of(poll, struct kc_queue, irq_poll);
	int done;

	for (done = 0; done < budget; done++) {
		struct llist_node *node = queue->over_budget ?:
					  llist_reverse_order(llist_del_all(&queue->for_irq_poll));

		if (!node) {
			irq_poll_complete(poll);
			/* An interrupt since the list was found empty could not schedule it. */
			smp_mb();
			if (!llist_empty(&queue->for_irq_poll))
				irq_poll_sched(poll);
			break;
		}
		queue->over_budget = node->next;
		kc_end_deferred(kc_command_of(node));
	}
	return done;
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

/* The handler's last step for a request. Returns whether that needs the handler's thread. */
static bool pass_on(struct kc_command *cmd)
{
	struct kc_queue *queue = cmd->queue;
	struct kc_disk *disk = queue->disk;

	if (kc_model.sleeps) {
		complete(&cmd->woken);
		return false;
	}
	if (kc_model.irq_thread) {
		llist_add(&cmd->node, &queue->for_irq_thread);
		return true;
	}

	switch (cmd->costs.complete_in) {
	case KC_SOFTIRQ:
		raise_block_softirq(blk_mq_rq_from_pdu(cmd));
		break;
	case KC_TASKLET:
		llist_add(&cmd->node, &queue->for_tasklet);
		tasklet_schedule(&queue->tasklet);
		break;
	case KC_IRQ_POLL:
		llist_add(&cmd->node, &queue->for_irq_poll);
		irq_poll_sched(&queue->irq_poll);
		break;
	case KC_WORKER:
		queue_work(disk->workqueue, &cmd->end_work);
		break;
	case KC_SHARED_WORKER:
		llist_add(&cmd->node, &queue->for_work);
		queue_work(disk->workqueue, &queue->work);
		break;
	case KC_THREAD:
		kc_thread_give(cmd, &disk->thread.to_end);
		break;
	default:
		kc_end(cmd, BLK_STS_OK);
	}
	return false;
}

irqreturn_t kc_interrupt(int irq, void *data)
{
	struct kc_queue *queue = data;
	bool for_stranger = kc_stranger_serve(queue), wake_thread = false;
	struct kc_command *cmd, *next;
	u64 start_ns;

	/* A thread may have taken this interrupt's request along with an earlier one. */
	if (llist_empty(&queue->for_handler))
		return IRQ_RETVAL(for_stranger || !kc_stranger_shares_line());

	start_ns = ktime_get_ns();
	kc_count(queue, KC_INTERRUPTS, 1);
	kc_take_each(cmd, next, &queue->for_handler) {
		kc_call(kc_counted_irq, &cmd->costs.irq_calls);
		start_ns += kc_burn(cmd->costs.irq_ns + kc_take_extra(cmd, KC_IRQ));
		if (--cmd->irqs_left)
			kc_device_start(cmd);
		else
			wake_thread |= pass_on(cmd);
	}
	kc_count_since(queue, KC_IRQ_NS, start_ns);
	return wake_thread ? IRQ_WAKE_THREAD : IRQ_HANDLED;
}

irqreturn_t kc_interrupt_thread(int irq, void *data)
{
	struct kc_queue *queue = data;

	end_all(&queue->for_irq_thread);
	return IRQ_HANDLED;
}

/* It finds the requests that were done when it was called. */
int kc_poll KC_AND_BATCH(struct blk_mq_hw_ctx *hctx)
{
	struct kc_disk *disk = container_of(hctx->queue->tag_set, struct kc_disk, tag_set);
	struct kc_queue *queue = &disk->queues[hctx->queue_num];
	u64 called_ns = ktime_get_ns(), start_ns = called_ns;
	struct kc_command *cmd = NULL, *next;
	LIST_HEAD(found);
	int done = 0;

	spin_lock(&queue->poll_lock);
	list_for_each_entry_safe(cmd, next, &queue->polled, poll_link) {
		if (cmd->due <= called_ns)
			list_move_tail(&cmd->poll_link, &found);
	}
	spin_unlock(&queue->poll_lock);

	start_ns += kc_burn(READ_ONCE(kc_poll_ns));
	list_for_each_entry_safe(cmd, next, &found, poll_link) {
		kc_device_signalled(cmd, called_ns);
		start_ns += kc_end(cmd, BLK_STS_OK);
		done++;
	}
	kc_count(queue, KC_POLLS, 1);
	kc_count_since(queue, KC_POLL_NS, start_ns);
	return done;
}

void kc_complete_init(struct kc_queue *queue)
{
	tasklet_setup(&queue->tasklet, end_in_tasklet);
	irq_poll_init(&queue->irq_poll, IRQ_POLL_BUDGET, end_in_irq_poll);
	INIT_WORK(&queue->work, end_in_shared_worker);
}
