/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * knowncost: a block driver whose costs are parameters, as ground truth for a tracer.
 * docs/lab.md describes the parameters and counters.
 */
#ifndef KNOWNCOST_H
#define KNOWNCOST_H

#include <linux/blk-mq.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/llist.h>
#include <linux/workqueue.h>

enum kc_place {
	KC_SUBMIT,
	KC_DEVICE,
	KC_IRQ,
	KC_SOFTIRQ,
	KC_TASKLET,
	KC_WORKER,
};

struct kc_costs {
	unsigned int submit_before_ns;
	unsigned int submit_after_ns;
	unsigned int page_ns;
	unsigned int worker_ns;
	unsigned int device_ns;
	unsigned int irq_ns;
	unsigned int irqs;
	unsigned int complete_ns;
	enum kc_place complete_in;
	unsigned int stall_ns;
	enum kc_place stall_in;
};

enum kc_counter {
	KC_REQUESTS,
	KC_BYTES,
	KC_INTERRUPTS,
	KC_SUBMIT_NS,
	KC_WORKER_NS,
	KC_DEVICE_NS,
	KC_IRQ_NS,
	KC_COMPLETE_NS,
	KC_COUNTERS
};

struct kc_disk {
	struct blk_mq_tag_set tag_set;
	struct gendisk *gendisk;
	void *store;
	int irq;
	struct llist_head interrupting;
	struct llist_head finished;
	struct tasklet_struct tasklet;
	struct workqueue_struct *workqueue;
	atomic64_t counters[KC_COUNTERS];
};

struct kc_command {
	struct kc_disk *disk;
	struct kc_costs costs;
	struct hrtimer timer;
	struct work_struct start_work;
	struct work_struct complete_work;
	struct llist_node node;
	unsigned int irqs_left;
	u64 armed_ns;
};

void kc_burn_calibrate(void);
u64 kc_burn(s64 ns);

void kc_costs_next(struct kc_costs *costs);

extern const struct attribute_group *kc_counter_groups[];

static inline void kc_count(struct kc_disk *disk, enum kc_counter counter, u64 amount)
{
	atomic64_add(amount, &disk->counters[counter]);
}

extern const struct blk_mq_ops kc_request_ops;
irqreturn_t kc_request_interrupt(int irq, void *data);
void kc_request_tasklet(struct tasklet_struct *tasklet);

#endif
