// SPDX-License-Identifier: GPL-2.0-only
/* A kernel thread of the driver's own, as usb-storage has. No tracepoint marks what it does. */
#include <linux/kthread.h>

#include "knowncost.h"

static bool has_work(const struct kc_thread *thread)
{
	return !llist_empty(&thread->to_start) || !llist_empty(&thread->to_end);
}

static int thread_main(void *data)
{
	struct kc_thread *thread = data;
	struct kc_command *cmd, *next;

	while (!kthread_should_stop()) {
		wait_event_interruptible(thread->wait, has_work(thread) || kthread_should_stop());
		kc_take_each(cmd, next, &thread->to_end)
			kc_end_deferred(cmd);
		kc_take_each(cmd, next, &thread->to_start)
			kc_start_deferred(cmd);
	}
	return 0;
}

void kc_thread_give(struct kc_command *cmd, struct llist_head *list)
{
	struct kc_thread *thread = &cmd->queue->disk->thread;

	llist_add(&cmd->node, list);
	wake_up(&thread->wait);
}

/* The new thread exists before the old one exits, so it does not get that one's PID. */
int kc_thread_replace(struct kc_disk *disk)
{
	struct task_struct *task = kthread_run(thread_main, &disk->thread, "%s",
					       disk->gendisk->disk_name);

	if (IS_ERR(task))
		return PTR_ERR(task);
	task = xchg(&disk->thread.task, task);
	if (task)
		kthread_stop(task);
	return 0;
}

int kc_thread_start(struct kc_disk *disk)
{
	init_waitqueue_head(&disk->thread.wait);
	return kc_thread_replace(disk);
}

void kc_thread_stop(struct kc_disk *disk)
{
	kthread_stop(disk->thread.task);
}
