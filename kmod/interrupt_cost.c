// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's way into an interrupt and out of it lies outside the tracepoints, and
 * would count as the time of whatever was interrupted. So it is measured: a loop reads
 * the clock while an interrupt strikes whose handler only reads the clock too.
 */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irq_work.h>

#include "calibrate.h"
#include "compat.h"

#define ROUNDS		DPERF_CALIBRATION_ROUNDS
#define MAX_TRIES	(2 * ROUNDS)
#define MAX_LAPS	20000	/* of the loop, before an interrupt is given up */
#define TIMER_LAPS	64	/* the timer is due so many laps after it is started */

struct trial {
	enum dperf_event_type kind;
	u64 stamp;		/* by the handler */
	u64 softirq_stamp;
	u32 lap_ns;
	struct irq_desc *line;
	struct irq_work ipi;
	struct hrtimer timer;
	struct tasklet_struct tasklet;
};

static void stamp(struct trial *trial)
{
	WRITE_ONCE(trial->stamp, ktime_get_mono_fast_ns());
}

static irqreturn_t on_line(int irq, void *trial)
{
	stamp(trial);
	return IRQ_HANDLED;
}

/* A device's interrupt is a vector, as an IPI is, and then the generic IRQ layer. */
static void on_ipi(struct irq_work *work)
{
	struct trial *trial = container_of(work, struct trial, ipi);

	if (trial->kind == DPERF_EV_IRQ_WAY && trial->line)
		generic_handle_irq_desc(trial->line);
	else
		stamp(trial);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct trial *trial = container_of(timer, struct trial, timer);

	if (trial->kind == DPERF_EV_SOFTIRQ_WAY)
		tasklet_schedule(&trial->tasklet);
	stamp(trial);
	return HRTIMER_NORESTART;
}

static void on_tasklet(struct tasklet_struct *tasklet)
{
	WRITE_ONCE(container_of(tasklet, struct trial, tasklet)->softirq_stamp,
		   ktime_get_mono_fast_ns());
}

static u32 time_lap(void)
{
	u64 start = ktime_get_mono_fast_ns(), end = start;

	for (unsigned int lap = 0; lap < ROUNDS; lap++)
		end = ktime_get_mono_fast_ns();
	return (end - start) / ROUNDS;
}

/* Either side of the handler's stamp holds one reading of the clock. */
static u32 side(const struct trial *trial, u64 from, u64 to)
{
	return clamp_t(s64, to - from - trial->lap_ns, 0, U32_MAX);
}

/* Returns false if no interrupt came. Preemption is off. */
static bool strike(struct trial *trial, u32 *in, u32 *out)
{
	u64 before, now, struck = 0;

	local_irq_disable();
	trial->stamp = 0;
	trial->softirq_stamp = 0;
	trial->lap_ns = time_lap();
	if (trial->kind == DPERF_EV_IRQ_WAY || trial->kind == DPERF_EV_IPI_WAY)
		irq_work_queue(&trial->ipi);
	else
		hrtimer_start(&trial->timer, TIMER_LAPS * trial->lap_ns,
			      HRTIMER_MODE_REL_PINNED_HARD);
	now = ktime_get_mono_fast_ns();
	local_irq_enable();

	for (unsigned int lap = 0; !struck || now < struck; lap++) {
		if (lap == MAX_LAPS)
			return false;
		before = now;
		now = ktime_get_mono_fast_ns();
		struck = READ_ONCE(trial->stamp);
	}
	*in = side(trial, before, struck);
	*out = side(trial, struck, now);
	/* Where softirqs run in a thread, none has run yet, and none interrupts anything. */
	if (trial->kind == DPERF_EV_SOFTIRQ_WAY) {
		struck = READ_ONCE(trial->softirq_stamp);
		*out = struck ? side(trial, struck, now) : 0;
		*in = *out;
	}
	return true;
}

static struct dperf_cost measure(struct trial *trial, enum dperf_event_type kind)
{
	u32 in[ROUNDS], out[ROUNDS];
	unsigned int round = 0;

	trial->kind = kind;
	/* A busy hypervisor delivers some interrupts too late. */
	for (unsigned int tries = 0; tries < MAX_TRIES && round < ROUNDS; tries++) {
		preempt_disable();
		round += strike(trial, &in[round], &out[round]);
		preempt_enable();
		cond_resched();
	}
	irq_work_sync(&trial->ipi);
	hrtimer_cancel(&trial->timer);
	tasklet_kill(&trial->tasklet);
	if (round < ROUNDS)
		return (struct dperf_cost) {};
	return (struct dperf_cost) { dperf_calibration_mean(in), dperf_calibration_mean(out) };
}

/* Returns the number of a line that no hardware raises, or an error. */
static int open_line(struct trial *trial)
{
	int err, irq = __irq_alloc_descs(-1, 1, 1, NUMA_NO_NODE, NULL, NULL);

	if (irq < 0)
		return irq;
	irq_set_chip_and_handler(irq, &dummy_irq_chip, handle_edge_irq);
	irq_clear_status_flags(irq, IRQ_NOREQUEST);
	err = request_irq(irq, on_line, IRQF_NO_THREAD, KBUILD_MODNAME, trial);
	if (err) {
		irq_free_desc(irq);
		return err;
	}
	trial->line = irq_data_to_desc(irq_get_irq_data(irq));
	return irq;
}

void dperf_calibrate_interrupts(struct dperf_cost costs[DPERF_EV_COUNT])
{
	static struct trial trial;
	int irq = -ENODEV;

	trial = (struct trial) { .ipi = IRQ_WORK_INIT_HARD(on_ipi) };
	hrtimer_setup(&trial.timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	tasklet_setup(&trial.tasklet, on_tasklet);
	/* Elsewhere an IPI passes through the generic IRQ layer anyway. */
	if (IS_ENABLED(CONFIG_X86))
		irq = open_line(&trial);
	for (enum dperf_event_type kind = DPERF_EV_IRQ_WAY; kind <= DPERF_EV_SOFTIRQ_WAY; kind++)
		costs[kind] = measure(&trial, kind);
	if (irq > 0) {
		free_irq(irq, &trial);
		irq_free_desc(irq);
	}
}
