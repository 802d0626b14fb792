/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * knowncost: a block driver whose costs are parameters, as ground truth for a tracer.
 * docs/internals/test-driver.md describes the parameters, the counters and the log.
 *
 * A request goes through submit.c, device.c and complete.c, in that order.
 */
#ifndef KNOWNCOST_H
#define KNOWNCOST_H

#include <linux/blk-mq.h>
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq_poll.h>
#include <linux/irq_work.h>
#include <linux/llist.h>
#include <linux/workqueue.h>

#include "compat.h"

#define KC_MAX_QUEUES 8

/* A delay can be planted in the first three. A request can end in KC_IRQ and those after it. */
enum kc_place {
	KC_SUBMIT,
	KC_DEVICE,
	KC_IRQ,
	KC_SOFTIRQ,
	KC_TASKLET,
	KC_IRQ_POLL,
	KC_WORKER,
	KC_SHARED_WORKER,
	KC_THREAD,
	KC_PLACES
};

/* What the driver does about a request that has timed out. */
enum kc_remedy {
	KC_RETRY,
	KC_RESET,
	KC_REAP,
	KC_FAIL,
	KC_WAIT,
	KC_REMEDIES
};

/* The parameters that are fixed at load. */
struct kc_model {
	bool sleeps;
	bool own_thread;
	bool irq_thread;
	bool bare_irq;
};

extern struct kc_model kc_model;

struct kc_calls {
	unsigned int count;
	unsigned int insns;
};

/* The parameters that a request was submitted with. */
struct kc_costs {
	unsigned int submit_before_ns;
	unsigned int submit_after_ns;
	unsigned int page_ns;
	unsigned int worker_ns;
	unsigned int device_ns;
	unsigned int coalesce_ns;
	unsigned int nap_ns;
	unsigned int irq_ns;
	unsigned int irqs;
	unsigned int complete_ns;
	enum kc_place complete_in;
	struct kc_calls submit_calls, worker_calls, irq_calls, complete_calls;
	u64 extra_ns[KC_IRQ + 1];	/* stalls, slow queues and jitter; each is spent once */
	bool lost;			/* the device will raise no interrupt for it */
};

enum kc_counter {
	KC_REQUESTS,
	KC_BYTES,
	KC_INTERRUPTS,
	KC_POLLS,
	KC_TIMEOUTS,
	KC_RESETS,
	KC_STRANGER_INTERRUPTS,
	KC_SUBMIT_NS,
	KC_WORKER_NS,
	KC_DEVICE_NS,
	KC_IRQ_NS,
	KC_COMPLETE_NS,
	KC_POLL_NS,
	KC_RESET_NS,
	KC_COUNTERS
};

/* A request's true times, on CLOCK_MONOTONIC. All but the first instant are of its last attempt. */
struct kc_record {
	u64 sector;
	u32 queue;
	u32 attempts;
	u64 first_entered;	/* the submit routine */
	u64 entered;
	u64 started;		/* the device, for the latest part of its delay */
	u64 signalled;		/* by an interrupt, or found by a poll */
	u64 ended;
	u64 device_ns;		/* from started to signalled, summed over the parts */
	u64 recovery_ns;	/* from the first start of the device until the driver went on */
	bool never_slept;	/* the device was done before its waiter got to sleep */
};

struct kc_log {
	struct kc_record *records;
	atomic_t count;
	struct dentry *file;
};

/* Another device, whose interrupts are none of the disk's. */
struct kc_stranger {
	struct kc_queue *queue;
	int irq;
	struct hrtimer timer;
	struct tasklet_struct tasklet;
	atomic_t pending;
};

/* A hardware queue. Each list holds the commands that wait for the member below it. */
struct kc_queue {
	struct kc_disk *disk;
	unsigned int index;
	int irq;			/* 0 on a queue that is polled */
	char name[DISK_NAME_LEN + 8];

	struct llist_head unsignalled;
	struct hrtimer coalescing;
	struct irq_work bare_irq;
	struct llist_head for_handler;
	struct llist_head for_irq_thread;

	struct llist_head for_tasklet;
	struct tasklet_struct tasklet;
	struct llist_head for_irq_poll;
	struct llist_node *over_budget;	/* taken from that list, and left for the next pass */
	struct irq_poll irq_poll;
	struct llist_head for_work;
	struct work_struct work;

	spinlock_t poll_lock;		/* protects polled */
	struct list_head polled;

	atomic64_t counters[KC_COUNTERS];
};

struct kc_thread {
	struct task_struct *task;
	wait_queue_head_t wait;
	struct llist_head to_start, to_end;
};

struct kc_disk {
	struct blk_mq_tag_set tag_set;
	struct gendisk *gendisk;
	void *store;
	struct kc_queue queues[KC_MAX_QUEUES];
	unsigned int nr_queues;
	struct workqueue_struct *workqueue;
	struct kc_thread thread;
	struct kc_stranger stranger;
	struct kc_log log;

	struct work_struct reset_work;
	atomic_t resetting;
	u64 reset_began;
};

struct kc_command {
	struct kc_queue *queue;
	struct kc_costs costs;
	struct kc_record record;
	unsigned int irqs_left;
	u64 due;			/* when the device is done with this part */
	atomic_t in_device;		/* whoever clears this decides what becomes of it */
	struct hrtimer timer;
	struct work_struct start_work;
	struct work_struct end_work;
	struct completion woken;
	struct llist_node node;
	struct list_head poll_link;
};

/* Empties @list, and visits its commands in the order in which they were added. */
#define kc_take_each(cmd, next, list) \
	for (cmd = kc_command_of(llist_reverse_order(llist_del_all(list))); \
	     cmd && (next = kc_command_of(cmd->node.next), true); cmd = next)

static inline struct kc_command *kc_command_of(struct llist_node *node)
{
	return node ? container_of(node, struct kc_command, node) : NULL;
}

static inline u64 kc_take_extra(struct kc_command *cmd, enum kc_place place)
{
	u64 ns = cmd->costs.extra_ns[place];

	cmd->costs.extra_ns[place] = 0;
	return ns;
}

static inline void kc_count(struct kc_queue *queue, enum kc_counter counter, u64 amount)
{
	atomic64_add(amount, &queue->counters[counter]);
}

/* Callers move @start_ns on by whatever was stolen from their burning. */
static inline void kc_count_since(struct kc_queue *queue, enum kc_counter counter, u64 start_ns)
{
	kc_count(queue, counter, ktime_get_ns() - start_ns);
}

/* burn.c */
bool kc_burn_calibrate(void);
u64 kc_burn(s64 ns);

/* guest_clock.c */
void kc_guest_clock_stop(void);

/* counted.c */
void kc_counted_submit(unsigned int insns);
void kc_counted_worker(unsigned int insns);
void kc_counted_irq(unsigned int insns);
void kc_counted_complete(unsigned int insns);

static __always_inline void kc_call(void (*counted)(unsigned int), const struct kc_calls *calls)
{
	for (unsigned int i = 0; i < calls->count; i++)
		counted(calls->insns);
}

/* costs.c */
extern unsigned int kc_poll_ns, kc_reset_ms;
extern enum kc_remedy kc_on_timeout;
void kc_costs_next(struct kc_costs *costs, unsigned int queue);

/* counters.c */
extern const struct attribute_group *kc_disk_groups[];

/* submit.c */
blk_status_t kc_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd);
void kc_start_deferred(struct kc_command *cmd);

/* device.c */
void kc_device_init(struct kc_queue *queue);
enum hrtimer_restart kc_device_done(struct hrtimer *timer);
void kc_device_start(struct kc_command *cmd);
void kc_device_signalled(struct kc_command *cmd, u64 now);
u64 kc_device_wait(struct kc_command *cmd);
bool kc_device_cancel(struct kc_command *cmd);

/* complete.c */
void kc_complete_init(struct kc_queue *queue);
irqreturn_t kc_interrupt(int irq, void *data);
irqreturn_t kc_interrupt_thread(int irq, void *data);
int kc_poll KC_AND_BATCH(struct blk_mq_hw_ctx *hctx);
u64 kc_end(struct kc_command *cmd, blk_status_t status);
void kc_end_deferred(struct kc_command *cmd);
void kc_end_in_softirq(struct request *rq);
void kc_end_in_worker(struct work_struct *work);

/* queue.c */
int kc_line_alloc(void);
int kc_queues_open(struct kc_disk *disk, unsigned int interrupting);
void kc_queues_close(struct kc_disk *disk);

/* thread.c */
int kc_thread_start(struct kc_disk *disk);
int kc_thread_replace(struct kc_disk *disk);
void kc_thread_stop(struct kc_disk *disk);
void kc_thread_give(struct kc_command *cmd, struct llist_head *list);

/* recovery.c */
enum blk_eh_timer_return kc_timeout KC_AND_RESERVED(struct request *rq);
bool kc_reset_begin(struct kc_disk *disk);
void kc_reset_finish(struct work_struct *work);

/* stranger.c */
bool kc_stranger_shares_line(void);
bool kc_stranger_serve(struct kc_queue *queue);
int kc_stranger_start(struct kc_disk *disk);
void kc_stranger_stop(struct kc_disk *disk);

/* log.c */
int kc_log_open(struct kc_log *log, const char *name);
void kc_log_close(struct kc_log *log);
void kc_log_add(struct kc_log *log, const struct kc_record *record);

#endif
