// SPDX-License-Identifier: GPL-2.0-only
/* Time-outs and resets, handled in the ways that nvme handles them. */
#include <linux/delay.h>

#include "knowncost.h"

static bool cancel_request KC_AND_RESERVED(struct request *rq, void *data)
{
	if (kc_device_cancel(blk_mq_rq_to_pdu(rq)))
		blk_mq_requeue_request(rq, true);
	return true;
}

/*
 * Stops the queues, and requeues all that the device has. Returns false if it cannot: a reset is
 * under way already, or somebody sleeps on the device and would never be woken.
 */
bool kc_reset_begin(struct kc_disk *disk)
{
	if (kc_model.sleeps || atomic_xchg(&disk->resetting, 1))
		return false;
	disk->reset_began = ktime_get_ns();
	blk_mq_quiesce_queue(disk->gendisk->queue);
	blk_mq_tagset_busy_iter(&disk->tag_set, cancel_request, NULL);
	queue_work(disk->workqueue, &disk->reset_work);
	return true;
}

void kc_reset_finish(struct work_struct *work)
{
	struct kc_disk *disk = container_of(work, struct kc_disk, reset_work);

	msleep(READ_ONCE(kc_reset_ms));
	kc_count(&disk->queues[0], KC_RESETS, 1);
	kc_count_since(&disk->queues[0], KC_RESET_NS, disk->reset_began);
	atomic_set(&disk->resetting, 0);
	blk_mq_unquiesce_queue(disk->gendisk->queue);
}

enum blk_eh_timer_return kc_timeout KC_AND_RESERVED(struct request *rq)
{
	enum kc_remedy remedy = READ_ONCE(kc_on_timeout);
	struct kc_command *cmd = blk_mq_rq_to_pdu(rq);

	kc_count(cmd->queue, KC_TIMEOUTS, 1);
	if (remedy == KC_WAIT || !atomic_read(&cmd->in_device))
		return BLK_EH_RESET_TIMER;
	if (remedy == KC_RESET)
		return kc_reset_begin(cmd->queue->disk) ? BLK_EH_DONE : BLK_EH_RESET_TIMER;
	if (kc_model.sleeps || !kc_device_cancel(cmd))
		return BLK_EH_RESET_TIMER;

	if (remedy == KC_RETRY) {
		blk_mq_requeue_request(rq, true);
	} else {
		cmd->record.signalled = ktime_get_ns();
		cmd->record.recovery_ns += cmd->record.signalled - cmd->record.started;
		kc_end(cmd, remedy == KC_REAP ? BLK_STS_OK : BLK_STS_TIMEOUT);
	}
	return BLK_EH_DONE;
}
