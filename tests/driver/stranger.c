// SPDX-License-Identifier: GPL-2.0-only
/*
 * A device that is no disk, and interrupts at a steady pace. Its handler schedules a tasklet, which
 * runs in the same softirq as the disk's. A tracer must charge none of it to the disk.
 */
#include <linux/irq.h>
#include <linux/module.h>

#include "knowncost.h"

enum sharing {
	SHARES_NOTHING,
	SHARES_LINE,
	SHARES_HANDLER,	/* as the devices on one USB controller do */
};

static unsigned int stranger_every_ns;
module_param(stranger_every_ns, uint, 0444);
MODULE_PARM_DESC(stranger_every_ns, "how often a stranger interrupts; 0 for no stranger");

static unsigned int stranger_ns;
module_param(stranger_ns, uint, 0644);
MODULE_PARM_DESC(stranger_ns, "its CPU time in the handler, and again in its tasklet");

static enum sharing sharing;

static int sharing_set(const char *text, const struct kernel_param *param)
{
	static const char * const names[] = { "nothing", "line", "handler" };
	int found = sysfs_match_string(names, text);

	if (found < 0)
		return found;
	sharing = found;
	return 0;
}

module_param_call(stranger_shares, sharing_set, NULL, NULL, 0);
MODULE_PARM_DESC(stranger_shares, "what it shares with the first queue: nothing, line or handler");

bool kc_stranger_shares_line(void)
{
	return sharing == SHARES_LINE;
}

static void stranger_tasklet(struct tasklet_struct *tasklet)
{
	kc_burn(READ_ONCE(stranger_ns));
}

static irqreturn_t stranger_interrupt(int irq, void *data)
{
	struct kc_stranger *stranger = data;

	if (!atomic_xchg(&stranger->pending, 0))
		return IRQ_NONE;
	kc_count(stranger->queue, KC_STRANGER_INTERRUPTS, 1);
	kc_burn(READ_ONCE(stranger_ns));
	tasklet_schedule(&stranger->tasklet);
	return IRQ_HANDLED;
}

/* The disk's handler calls this. Returns whether the interrupt was the stranger's. */
bool kc_stranger_serve(struct kc_queue *queue)
{
	return sharing == SHARES_HANDLER && !queue->index &&
	       stranger_interrupt(0, &queue->disk->stranger) == IRQ_HANDLED;
}

static enum hrtimer_restart stranger_tick(struct hrtimer *timer)
{
	struct kc_stranger *stranger = container_of(timer, struct kc_stranger, timer);

	atomic_set(&stranger->pending, 1);
	generic_handle_irq(stranger->irq);
	hrtimer_forward_now(timer, stranger_every_ns);
	return HRTIMER_RESTART;
}

int kc_stranger_start(struct kc_disk *disk)
{
	struct kc_stranger *stranger = &disk->stranger;
	int err = 0;

	if (!stranger_every_ns)
		return 0;
	stranger->queue = &disk->queues[0];
	stranger->irq = sharing == SHARES_NOTHING ? kc_line_alloc() : stranger->queue->irq;
	if (stranger->irq < 0)
		return stranger->irq;
	tasklet_setup(&stranger->tasklet, stranger_tasklet);
	if (sharing != SHARES_HANDLER)
		err = request_irq(stranger->irq, stranger_interrupt, IRQF_SHARED, "stranger",
				  stranger);
	if (err) {
		if (sharing == SHARES_NOTHING)
			irq_free_desc(stranger->irq);
		return err;
	}
	hrtimer_setup(&stranger->timer, stranger_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&stranger->timer, stranger_every_ns, HRTIMER_MODE_REL_HARD);
	return 0;
}

void kc_stranger_stop(struct kc_disk *disk)
{
	struct kc_stranger *stranger = &disk->stranger;

	if (!stranger_every_ns)
		return;
	hrtimer_cancel(&stranger->timer);
	synchronize_irq(stranger->irq);
	if (sharing != SHARES_HANDLER)
		free_irq(stranger->irq, stranger);
	if (sharing == SHARES_NOTHING)
		irq_free_desc(stranger->irq);
	tasklet_kill(&stranger->tasklet);
}
