// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the probes cost. A made-up request on a made-up disk is taken through
 * the real probes, with the clock read before and after each. The stamp that
 * the probe itself takes divides its cost in two, since the halves fall in
 * different stages.
 *
 * Caches are warm and branches predicted here, so on real hardware this is a
 * lower bound.
 */
#include <linux/interrupt.h>
#include <linux/libata.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <scsi/scsi_cmnd.h>

#include "calibrate.h"
#include "context.h"
#include "disk.h"
#include "driver.h"
#include "probes.h"

#define ROUNDS 32

struct rehearsal {
	struct dperf_cpu *cpu;
	unsigned int round;
	u64 mark;
	u32 reading[ROUNDS];
	u32 before[DPERF_EV_COUNT][ROUNDS], after[DPERF_EV_COUNT][ROUNDS];

	struct block_device bdev;
	struct bio bio;
	struct blk_mq_hw_ctx hctx;
	struct blk_mq_queue_data bd;
	struct irqaction action;
	struct work_struct work;
	struct ata_queued_cmd qc;
	struct request *rq;	/* followed by a SCSI command, as a real one is */
};

static __always_inline void start(struct rehearsal *r)
{
	r->mark = dperf_clock_read(&r->cpu->clock);
	barrier();
}

static __always_inline void stop(struct rehearsal *r, enum dperf_event_type type)
{
	u64 stamp, now;

	barrier();
	stamp = r->cpu->clock.last;
	now = dperf_clock_read(&r->cpu->clock);
	r->before[type][r->round] = clamp_t(s64, stamp - r->mark, 0, U32_MAX);
	r->after[type][r->round] = clamp_t(s64, now - stamp, 0, U32_MAX);
}

/* Takes the steps that a tracepoint takes on its way to a probe. */
#define FIRE(r, type, name, ...)						\
	do {									\
		typeof(&dperf_on_##name) __probe = dperf_on_##name;		\
										\
		OPTIMIZER_HIDE_VAR(__probe);					\
		start(r);							\
		if (cpu_online(raw_smp_processor_id())) {			\
			preempt_disable_notrace();				\
			__probe(NULL, __VA_ARGS__);				\
			preempt_enable_notrace();				\
		}								\
		stop(r, type);							\
	} while (0)

static void within_inner_submit(void *arg)
{
	stop(arg, DPERF_EV_SUBMIT_INNER);
}

static void within_submit(void *arg)
{
	struct rehearsal *r = arg;

	stop(r, DPERF_EV_SUBMIT_ENTER);
	start(r);
	dperf_driver_rehearse_submit(&r->hctx, &r->bd, within_inner_submit, r);
	FIRE(r, DPERF_EV_ISSUE, block_rq_issue, r->rq);
	FIRE(r, DPERF_EV_ATA_COMMAND, ata_qc_issue, &r->qc);
	FIRE(r, DPERF_EV_WORK, workqueue_queue_work, 0, NULL, &r->work);
	start(r);
}

static void rehearse_interrupt(struct rehearsal *r)
{
	FIRE(r, DPERF_EV_ENTER, irq_handler_entry, 0, &r->action);
	FIRE(r, DPERF_EV_ATA_SERVE, ata_sff_hsm_state, &r->qc, 0);
	FIRE(r, DPERF_EV_COPY_BEGIN, ata_sff_pio_transfer_data, &r->qc, 0, SECTOR_SIZE);
	FIRE(r, DPERF_EV_COPY_SECTOR, ata_sff_pio_transfer_data, &r->qc, 0, SECTOR_SIZE);
	r->cpu->sectors = 0;
	FIRE(r, DPERF_EV_RAISE, softirq_raise, TASKLET_SOFTIRQ);
	r->cpu->raised = 0;
	start(r);
	dperf_driver_rehearse_done(r->rq);
	stop(r, DPERF_EV_DONE);
	FIRE(r, DPERF_EV_COMPLETE, block_rq_complete, r->rq, BLK_STS_OK, 0);
	FIRE(r, DPERF_EV_WAKE, sched_waking, current);
	FIRE(r, DPERF_EV_EXIT, irq_handler_exit, 0, &r->action, IRQ_HANDLED);
}

static void rehearse(struct rehearsal *r)
{
	unsigned long flags;

	r->cpu = dperf_cpu_get(flags);
	/* No event has type 0: this times the stopwatch alone. */
	start(r);
	stop(r, 0);
	r->reading[r->round] = r->after[0][r->round];

	FIRE(r, DPERF_EV_QUEUE, block_bio_queue, &r->bio);
	FIRE(r, DPERF_EV_GETRQ, block_getrq, &r->bio);
	if (dperf_filter.full) {
		start(r);
		dperf_driver_rehearse_submit(&r->hctx, &r->bd, within_submit, r);
		stop(r, DPERF_EV_SUBMIT_EXIT);
		FIRE(r, DPERF_EV_SWITCH, sched_switch, false, current, current, TASK_RUNNING);
		rehearse_interrupt(r);
	} else {
		FIRE(r, DPERF_EV_ISSUE, block_rq_issue, r->rq);
		FIRE(r, DPERF_EV_COMPLETE, block_rq_complete, r->rq, BLK_STS_OK, 0);
	}
	dperf_ring_rewind(&r->cpu->ring);
	dperf_cpu_put(flags);
}

static int compare_samples(const void *a, const void *b)
{
	u32 x = *(const u32 *)a, y = *(const u32 *)b;

	return (x > y) - (x < y);
}

/* The mean of the middle half: finer than the clock's tick, and deaf to disturbances. */
static u32 typical(u32 samples[ROUNDS])
{
	u64 sum = 0;

	sort(samples, ROUNDS, sizeof(*samples), compare_samples, NULL);
	for (unsigned int i = ROUNDS / 4; i < ROUNDS * 3 / 4; i++)
		sum += samples[i];
	return (sum + ROUNDS / 4) / (ROUNDS / 2);
}

static void evaluate(struct rehearsal *r, struct dperf_cost costs[DPERF_EV_COUNT])
{
	u32 reading = typical(r->reading);

	for (unsigned int type = 1; type < DPERF_EV_COUNT; type++) {
		u32 before = typical(r->before[type]), after = typical(r->after[type]);
		u32 total = before + after - min(before + after, reading);

		costs[type].before_ns = min(total, before - min(before, reading / 2));
		costs[type].after_ns = total - costs[type].before_ns;
	}
	/* These run the same code as others do. */
	costs[DPERF_EV_SPLIT] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_REQUEUE] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_STACK_END] = costs[DPERF_EV_GETRQ];
	costs[DPERF_EV_STACK_QUEUE] = costs[DPERF_EV_QUEUE];
	costs[DPERF_EV_STACK_REMAP] = costs[DPERF_EV_QUEUE];
}

/* The probes only compare a queue's address, so any that no real queue has will do. */
static void make_props(struct rehearsal *r)
{
	struct request_queue *queue = (void *)r;

	r->bdev.bd_queue = queue;
	r->bio.bi_bdev = &r->bdev;
	r->hctx.queue = queue;
	r->bd.last = true;
	r->rq->q = queue;
	r->rq->mq_hctx = &r->hctx;
	r->rq->bio = &r->bio;
	r->rq->state = MQ_RQ_IN_FLIGHT;
	r->qc.scsicmd = blk_mq_rq_to_pdu(r->rq);
}

int dperf_calibrate(struct dperf_cost costs[DPERF_EV_COUNT])
{
	struct rehearsal *r = kzalloc(sizeof(*r), GFP_KERNEL);
	struct dperf_disk real = dperf_disks.at[0];
	int cpu;

	if (r)
		r->rq = kzalloc(sizeof(*r->rq) + sizeof(struct scsi_cmnd), GFP_KERNEL);
	if (!r || !r->rq) {
		kfree(r);
		return -ENOMEM;
	}
	make_props(r);

	dperf_disks.at[0] = (struct dperf_disk) { .queue = r->rq->q };
	/* Pairs with the acquire in dperf_for_each_shown(). */
	smp_store_release(&dperf_disks.shown, dperf_disks.at + 1);
	for (r->round = 0; r->round < ROUNDS; r->round++)
		rehearse(r);
	dperf_disks_hide();
	/* A kprobe on another CPU may still be looking, and must not find the real disk yet. */
	if (dperf_filter.full)
		synchronize_rcu_expedited();
	dperf_disks.at[0] = real;

	dperf_filter_reset();
	for_each_possible_cpu(cpu)
		memset(per_cpu(dperf_cpus, cpu).names, 0, sizeof(dperf_cpus.names));
	evaluate(r, costs);
	kfree(r->rq);
	kfree(r);
	return 0;
}
