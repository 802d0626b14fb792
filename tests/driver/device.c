// SPDX-License-Identifier: GPL-2.0-only
/* The hardware: a timer for each command, which then raises its queue's interrupt. */
#include <linux/delay.h>
#include <linux/irq.h>

#include "knowncost.h"

static void set_due(struct kc_command *cmd)
{
	u64 delay_ns = cmd->costs.device_ns / cmd->costs.irqs + kc_take_extra(cmd, KC_DEVICE);

	cmd->record.started = ktime_get_ns();
	cmd->due = cmd->record.started + delay_ns;
}

/* The request may be complete, and reused, by the time this returns. */
void kc_device_start(struct kc_command *cmd)
{
	struct kc_queue *queue = cmd->queue;
	unsigned long flags;

	if (!queue->irq) {
		spin_lock(&queue->poll_lock);
		list_add_tail(&cmd->poll_link, &queue->polled);
		set_due(cmd);
		spin_unlock(&queue->poll_lock);
		return;
	}
	atomic_set(&cmd->in_device, 1);
	/* Arming the timer is the driver's work, and the doorbell is the instant after it. */
	local_irq_save(flags);
	set_due(cmd);
	hrtimer_start(&cmd->timer, cmd->due, HRTIMER_MODE_ABS_PINNED_HARD);
	cmd->record.started = ktime_get_ns();
	local_irq_restore(flags);
}

/* The device's time ends when the host can first know that it is done. */
void kc_device_signalled(struct kc_command *cmd, u64 now)
{
	u64 ns = max_t(s64, now - cmd->record.started, 0);

	cmd->record.signalled = now;
	cmd->record.device_ns += ns;
	kc_count(cmd->queue, KC_DEVICE_NS, ns);
}

/* Starts the device and sleeps until it is done. Returns how long that took. */
u64 kc_device_wait(struct kc_command *cmd)
{
	unsigned long nap_us = cmd->costs.nap_ns / NSEC_PER_USEC;
	u64 asleep_at;

	if (nap_us) {
		set_due(cmd);
		asleep_at = cmd->record.started;
		do
			usleep_range(nap_us, nap_us);
		while (ktime_get_ns() < cmd->due);
		kc_device_signalled(cmd, ktime_get_ns());
	} else {
		unsigned long sleeps = current->nvcsw;

		kc_device_start(cmd);
		asleep_at = cmd->record.started;
		wait_for_completion(&cmd->woken);
		cmd->record.never_slept = current->nvcsw == sleeps;
	}
	return ktime_get_ns() - asleep_at;
}

/* Returns false if the device was done with it first, or never had it. */
bool kc_device_cancel(struct kc_command *cmd)
{
	if (!atomic_xchg(&cmd->in_device, 0))
		return false;
	hrtimer_cancel(&cmd->timer);
	return true;
}

static void signal_finished(struct kc_queue *queue, u64 now)
{
	struct kc_command *cmd, *next;

	kc_take_each(cmd, next, &queue->unsignalled) {
		kc_device_signalled(cmd, now);
		llist_add(&cmd->node, &queue->for_handler);
	}
}

/* Like Hyper-V's, this interrupt does not pass through the generic IRQ layer. */
static void bare_interrupt(struct irq_work *work)
{
	struct kc_queue *queue = container_of(work, struct kc_queue, bare_irq);

	signal_finished(queue, ktime_get_ns());
	kc_interrupt(0, queue);
}

static void raise_interrupt(struct kc_queue *queue, u64 now)
{
	if (kc_model.bare_irq) {
		irq_work_queue(&queue->bare_irq);
		return;
	}
	signal_finished(queue, now);
	generic_handle_irq(queue->irq);
}

static enum hrtimer_restart coalescing_done(struct hrtimer *timer)
{
	raise_interrupt(container_of(timer, struct kc_queue, coalescing), ktime_get_ns());
	return HRTIMER_NORESTART;
}

enum hrtimer_restart kc_device_done(struct hrtimer *timer)
{
	u64 now = ktime_get_ns();
	struct kc_command *cmd = container_of(timer, struct kc_command, timer);
	unsigned int coalesce_ns = cmd->costs.coalesce_ns;
	struct kc_queue *queue = cmd->queue;
	bool first;

	if (cmd->costs.lost || atomic_read(&queue->disk->resetting) ||
	    !atomic_xchg(&cmd->in_device, 0))
		return HRTIMER_NORESTART;

	first = llist_add(&cmd->node, &queue->unsignalled);
	if (!coalesce_ns)
		raise_interrupt(queue, now);
	else if (first)
		hrtimer_start(&queue->coalescing, coalesce_ns, HRTIMER_MODE_REL_PINNED_HARD);
	return HRTIMER_NORESTART;
}

void kc_device_init(struct kc_queue *queue)
{
	hrtimer_setup(&queue->coalescing, coalescing_done, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	init_irq_work(&queue->bare_irq, bare_interrupt);
	spin_lock_init(&queue->poll_lock);
	INIT_LIST_HEAD(&queue->polled);
}
