// SPDX-License-Identifier: GPL-2.0-only
/* The hardware queues, each with an interrupt line of its own unless it is polled. */
#include <linux/irq.h>

#include "knowncost.h"

/* The edge flow runs the handler again if another CPU raised the line meanwhile. */
int kc_line_alloc(void)
{
	/* With this module as the line's owner, requesting it would pin the module for good. */
	int irq = __irq_alloc_descs(-1, 1, 1, NUMA_NO_NODE, NULL, NULL);

	if (irq < 0)
		return irq;
	irq_set_chip_and_handler_name(irq, &dummy_irq_chip, handle_edge_irq, "edge");
	irq_clear_status_flags(irq, IRQ_NOREQUEST);
	return irq;
}

static int line_open(struct kc_queue *queue)
{
	int err, irq = kc_line_alloc();

	if (irq < 0)
		return irq;
	err = request_threaded_irq(irq, kc_interrupt,
				   kc_model.irq_thread ? kc_interrupt_thread : NULL,
				   kc_stranger_shares_line() ? IRQF_SHARED : 0, queue->name, queue);
	if (err)
		irq_free_desc(irq);
	else
		queue->irq = irq;
	return err;
}

/* The first @interrupting queues get a line. */
int kc_queues_open(struct kc_disk *disk, unsigned int interrupting)
{
	for (unsigned int i = 0; i < disk->tag_set.nr_hw_queues; i++) {
		struct kc_queue *queue = &disk->queues[i];
		int err;

		queue->disk = disk;
		queue->index = i;
		if (interrupting > 1)
			sprintf(queue->name, "%sq%u", disk->gendisk->disk_name, i);
		else
			strscpy(queue->name, disk->gendisk->disk_name, sizeof(queue->name));
		kc_device_init(queue);
		kc_complete_init(queue);
		err = i < interrupting ? line_open(queue) : 0;
		if (err) {
			kc_queues_close(disk);
			return err;
		}
		disk->nr_queues++;
	}
	return 0;
}

/* Waits for whatever ended the last request to return. */
void kc_queues_close(struct kc_disk *disk)
{
	synchronize_rcu();
	for (unsigned int i = 0; i < disk->nr_queues; i++) {
		struct kc_queue *queue = &disk->queues[i];

		hrtimer_cancel(&queue->coalescing);
		irq_work_sync(&queue->bare_irq);
		if (queue->irq) {
			free_irq(queue->irq, queue);
			irq_free_desc(queue->irq);
		}
		tasklet_kill(&queue->tasklet);
		irq_poll_disable(&queue->irq_poll);
	}
	flush_workqueue(disk->workqueue);
}
