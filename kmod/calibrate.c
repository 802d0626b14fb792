// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the probes cost. A made-up request on a made-up disk is taken through
 * the real probes, with the clock read before and after each. The stamp that
 * the probe itself takes divides its cost in two, since the halves fall in
 * different stages.
 *
 * Caches are warm and branches predicted here, so on real hardware this is a
 * lower bound. The tool sets stamped work against paused work to see by how much,
 * so what the probes cost in a pause is measured too.
 */
#include <linux/interrupt.h>
#include <linux/libata.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <scsi/scsi_cmnd.h>

#include "calibrate.h"
#include "context.h"
#include "counting.h"
#include "disk.h"
#include "driver.h"
#include "function/function.h"
#include "owner.h"
#include "polling.h"
#include "probes.h"
#include "submit.h"
#include "transfer.h"

#define ROUNDS DPERF_CALIBRATION_ROUNDS

struct calibration {
	struct dperf_cpu *cpu;
	unsigned int round;
	u64 mark;
	u32 reading[ROUNDS];
	u32 before[DPERF_EV_COUNT][ROUNDS], after[DPERF_EV_COUNT][ROUNDS];

	struct dperf_dummy_bio dummy;
	struct blk_mq_hw_ctx hctx;
	struct dperf_disk disk;
	struct dperf_dummy_submit submit, inner_submit;
	struct irqaction action;
	struct work_struct work;
	struct ata_queued_cmd qc;
	struct request *rq;	/* followed by a SCSI command, as a real one is */
};

static __always_inline void start(struct calibration *c)
{
	c->mark = dperf_clock_read(&c->cpu->clock);
	barrier();
}

static __always_inline void stop(struct calibration *c, enum dperf_event_type type)
{
	u64 stamp, now;

	barrier();
	stamp = c->cpu->clock.last;
	now = dperf_clock_read(&c->cpu->clock);
	c->before[type][c->round] = clamp_t(s64, stamp - c->mark, 0, U32_MAX);
	c->after[type][c->round] = clamp_t(s64, now - stamp, 0, U32_MAX);
}

/* Takes the steps that a tracepoint takes on its way to a probe. */
#define CALL(name, ...)								\
	do {									\
		typeof(&dperf_on_##name) __probe = dperf_on_##name;		\
										\
		OPTIMIZER_HIDE_VAR(__probe);					\
		if (cpu_online(raw_smp_processor_id())) {			\
			preempt_disable_notrace();				\
			__probe(NULL, ##__VA_ARGS__);				\
			preempt_enable_notrace();				\
		}								\
	} while (0)

#define FIRE(c, type, name, ...)						\
	do {									\
		start(c);							\
		CALL(name, ##__VA_ARGS__);					\
		stop(c, type);							\
	} while (0)

static void within_inner_submit(void *arg)
{
	stop(arg, DPERF_EV_SUBMIT_INNER);
}

static void within_submit(void *arg)
{
	struct calibration *c = arg;

	stop(c, DPERF_EV_SUBMIT_ENTER);
	start(c);
	dperf_submit_call_dummy(&c->hctx, &c->inner_submit);
	FIRE(c, DPERF_EV_ISSUE, block_rq_issue, c->rq);
	FIRE(c, DPERF_EV_ATA_COMMAND, ata_qc_issue, &c->qc);
	FIRE(c, DPERF_EV_WORK, workqueue_queue_work, 0, NULL, &c->work);
	FIRE(c, DPERF_EV_BOUNCE, swiotlb_bounced);
	start(c);
	dperf_transfer_dummy_dma();
	stop(c, DPERF_EV_DMA);
	start(c);
	dperf_transfer_dummy_pio();
	stop(c, DPERF_EV_PIO);
	__preempt_count_add(HARDIRQ_OFFSET);
	FIRE(c, DPERF_EV_NESTED_ENTER, irq_handler_entry, 0, &c->action);
	FIRE(c, DPERF_EV_NESTED_EXIT, irq_handler_exit, 0, &c->action, IRQ_HANDLED);
	__preempt_count_sub(HARDIRQ_OFFSET);
	start(c);
}

static void within_poll(void *arg)
{
	stop(arg, DPERF_EV_POLL_ENTER);
	start(arg);
}

static void time_interrupt_probes(struct calibration *c)
{
	/* The probes tell a hard interrupt by this count. */
	__preempt_count_add(HARDIRQ_OFFSET);
	FIRE(c, DPERF_EV_ENTER, irq_handler_entry, 0, &c->action);
	FIRE(c, DPERF_EV_ATA_SERVE, ata_sff_hsm_state, &c->qc, 0);
	FIRE(c, DPERF_EV_COPY_BEGIN, ata_sff_pio_transfer_data, &c->qc, 0, SECTOR_SIZE);
	FIRE(c, DPERF_EV_COPY_SECTOR, ata_sff_pio_transfer_data, &c->qc, 0, SECTOR_SIZE);
	c->cpu->sectors = 0;
	FIRE(c, DPERF_EV_RAISE, softirq_raise, TASKLET_SOFTIRQ);
	c->cpu->raised = 0;
	start(c);
	dperf_driver_dummy_done(c->rq);
	stop(c, DPERF_EV_DONE);
	FIRE(c, DPERF_EV_COMPLETE, block_rq_complete, c->rq, BLK_STS_OK, 0);
	FIRE(c, DPERF_EV_WAKE, sched_waking, current);
	start(c);
	dperf_driver_dummy_free(c->disk.queue);
	stop(c, DPERF_EV_FREED);
	/* A handler whose functions are traced is left by the general path. */
	if (dperf_filter.functions && c->cpu->depth)
		dperf_context_top(c->cpu)->flags |= DPERF_FRAME_CALLED;
	FIRE(c, DPERF_EV_EXIT, irq_handler_exit, 0, &c->action, IRQ_HANDLED);

	/* From stamp to stamp, where the completion has to announce its context. */
	CALL(hrtimer_expire_entry, NULL, (dperf_hrtimer_now_t)0);
	c->mark = c->cpu->clock.last;
	CALL(block_rq_complete, c->rq, BLK_STS_OK, 0);
	stop(c, DPERF_EV_LATE);
	CALL(hrtimer_expire_exit, NULL);
	__preempt_count_sub(HARDIRQ_OFFSET);
}

static __always_inline void time_foreign_timer(struct calibration *c, enum dperf_event_type type)
{
	start(c);
	/* As after a long idle, the clock may count no further from where it was last set. */
	if (type == DPERF_EV_RENEW && !dperf_is_paused())
		c->cpu->clock.cycles -= c->cpu->clock.span;
	CALL(hrtimer_expire_entry, NULL, (dperf_hrtimer_now_t)0);
	CALL(hrtimer_expire_exit, NULL);
	stop(c, type);
}

/* The tick, say, where it interrupts nothing that is measured. It leaves no event. */
static void time_foreign_timers(struct calibration *c)
{
	bool was_traced = test_and_clear_bit(current->pid, dperf_filter.trace_irqs);

	__preempt_count_add(HARDIRQ_OFFSET);
	time_foreign_timer(c, DPERF_EV_DROP);
	time_foreign_timer(c, DPERF_EV_RENEW);
	__preempt_count_sub(HARDIRQ_OFFSET);
	if (was_traced)
		dperf_trace_irqs(current);
}

static void time_probes(struct calibration *c)
{
	unsigned long flags;

	local_irq_save(flags);
	c->cpu = this_cpu_ptr(&dperf_cpus);
	dperf_calibration_dither(c->round);
	/* No event has type 0: this times the two clock readings alone. */
	start(c);
	stop(c, 0);
	c->reading[c->round] = c->after[0][c->round];

	FIRE(c, DPERF_EV_QUEUE, block_bio_queue, &c->dummy.bio);
	FIRE(c, DPERF_EV_GETRQ, block_getrq, &c->dummy.bio);
	c->disk.bio_based = true;
	FIRE(c, DPERF_EV_STACK_QUEUE, block_bio_queue, &c->dummy.bio);
	c->disk.bio_based = false;
	if (dperf_filter.full) {
		start(c);
		dperf_submit_call_dummy(&c->hctx, &c->submit);
		stop(c, DPERF_EV_SUBMIT_EXIT);
		FIRE(c, DPERF_EV_SWITCH, sched_switch, false, current, current, TASK_RUNNING);
		time_interrupt_probes(c);
		time_foreign_timers(c);
		start(c);
		dperf_poll_dummy(&c->hctx, within_poll, c);
		stop(c, DPERF_EV_POLL);
		c->cpu->empty_polls = (struct dperf_empty_polls) {};
	} else {
		FIRE(c, DPERF_EV_ISSUE, block_rq_issue, c->rq);
		FIRE(c, DPERF_EV_COMPLETE, block_rq_complete, c->rq, BLK_STS_OK, 0);
	}
	dperf_ring_rewind(&c->cpu->ring);
	local_irq_restore(flags);
}

static u32 total_of(const struct dperf_cost *cost)
{
	return cost->before_ns + cost->after_ns;
}

static u32 excess(u32 ns, u32 over)
{
	return ns - min(ns, over);
}

static void keep_excess(struct dperf_cost *cost, const struct dperf_cost *over)
{
	cost->before_ns = excess(cost->before_ns, over->before_ns);
	cost->after_ns = excess(cost->after_ns, over->after_ns);
}

static void evaluate(struct calibration *c, struct dperf_cost costs[DPERF_EV_COUNT])
{
	u32 reading = dperf_calibration_mean(c->reading);

	for (unsigned int type = 1; type < DPERF_EV_COUNT; type++) {
		u32 before = dperf_calibration_mean(c->before[type]);
		u32 after = dperf_calibration_mean(c->after[type]);
		u32 total = before + after - min(before + after, reading);

		/* Those are dperf_calibrate_interrupts()'s. */
		if (type >= DPERF_EV_IRQ_WAY && type <= DPERF_EV_SOFTIRQ_WAY)
			continue;
		costs[type].before_ns = min(total, before - min(before, reading / 2));
		costs[type].after_ns = total - costs[type].before_ns;
	}
	costs[DPERF_EV_LATE].before_ns = 0;
	costs[DPERF_EV_LATE].after_ns =
		excess(dperf_calibration_mean(c->before[DPERF_EV_LATE]),
		       costs[DPERF_EV_ENTER].after_ns + costs[DPERF_EV_COMPLETE].before_ns);
	keep_excess(&costs[DPERF_EV_RENEW], &costs[DPERF_EV_DROP]);
	keep_excess(&costs[DPERF_EV_NESTED_ENTER], &costs[DPERF_EV_ENTER]);
	keep_excess(&costs[DPERF_EV_NESTED_EXIT], &costs[DPERF_EV_EXIT]);

	/* These run the same code as others do. */
	costs[DPERF_EV_SPLIT] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_INSERT] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_REQUEUE] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_STACK_END] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_SCHEDULE] = costs[DPERF_EV_BOUNCE];
	costs[DPERF_EV_SYSCALL] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_WORK_STEP] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_STACK_REMAP] = costs[DPERF_EV_STACK_QUEUE];
	costs[DPERF_EV_CALL_ENTER] = costs[DPERF_EV_QUEUE];
	costs[DPERF_EV_DIRTY] = costs[DPERF_EV_STACK_QUEUE];
	costs[DPERF_EV_CALL_EXIT] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_CALL_ANNOUNCE] = costs[DPERF_EV_STACK_QUEUE];
	costs[DPERF_EV_ASYNC_ISSUE] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_ASYNC_END] = costs[DPERF_EV_GETRQ];
	/* It takes its bio's event off the fast path. */
	costs[DPERF_EV_DATA] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_DATA].after_ns += excess(total_of(&costs[DPERF_EV_STACK_QUEUE]),
						total_of(&costs[DPERF_EV_QUEUE]));
}

/* The probes only compare a queue's address, so any that no real queue has will do. */
static void init_dummies(struct calibration *c)
{
	struct request_queue *queue = (void *)c;

	dperf_dummy_bio_init(&c->dummy, queue);
	c->hctx.queue = queue;
	c->disk.queue = queue;
	c->disk.queue_rq = dperf_dummy_queue_rq;
	c->submit = (struct dperf_dummy_submit) { .body = within_submit, .arg = c };
	c->inner_submit = (struct dperf_dummy_submit) { .body = within_inner_submit, .arg = c };
	c->rq->q = queue;
	c->rq->mq_hctx = &c->hctx;
	c->rq->bio = &c->dummy.bio;
	c->rq->state = MQ_RQ_IN_FLIGHT;
	c->qc.scsicmd = blk_mq_rq_to_pdu(c->rq);
}

static void measure(struct calibration *c, struct dperf_cost costs[DPERF_EV_COUNT])
{
	for (c->round = 0; c->round < ROUNDS; c->round++)
		time_probes(c);
	evaluate(c, costs);
}

int dperf_calibrate(struct dperf_cost costs[DPERF_EV_COUNT],
		    struct dperf_cost paused_costs[DPERF_EV_COUNT])
{
	struct calibration *c = kvzalloc(sizeof(*c), GFP_KERNEL);
	int cpu;

	if (c)
		c->rq = kzalloc(sizeof(*c->rq) + sizeof(struct scsi_cmnd), GFP_KERNEL);
	if (!c || !c->rq) {
		kvfree(c);
		return -ENOMEM;
	}
	init_dummies(c);

	dperf_disks_show(&c->disk);
	measure(c, costs);
	dperf_disks_hide();
	measure(c, paused_costs);
	/* A hook on another CPU may still be looking at the slots. */
	synchronize_rcu_expedited();
	if (dperf_is_counting())
		tracepoint_synchronize_unregister();

	dperf_filter_reset();
	for_each_possible_cpu(cpu) {
		memset(per_cpu(dperf_cpus, cpu).names, 0, sizeof(dperf_cpus.names));
		per_cpu(dperf_cpus, cpu).first_interrupts = 0;
		per_cpu(dperf_cpus, cpu).brief_bio = NULL;
		dperf_owners_forget(per_cpu_ptr(&dperf_cpus, cpu));
	}
	if (dperf_filter.functions || dperf_filter.layers)
		dperf_functions_calibrate(costs);
	kfree(c->rq);
	kvfree(c);
	return 0;
}
