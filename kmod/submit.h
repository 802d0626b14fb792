/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Both ends of a driver's submit routine. No tracepoint marks its return, so
 * wrapper.c has ftrace send the call through a wrapper. Where that cannot be done,
 * submit.c uses a kretprobe, which costs four times as much.
 */
#ifndef _DPERF_SUBMIT_H
#define _DPERF_SUBMIT_H

#include "disk.h"
#include "fast.h"

/* Either hook, on every traced disk's routines and on the dummy. */
int dperf_submit_attach(bool may_wrap);
/* Whether the hook on the dummy does. The caller holds the capture's lock. */
bool dperf_submit_fires(void);
/* Counts through the traced disks' submit and poll routines. 0 follows the last. */
unsigned long dperf_submit_routine(unsigned int number);

/* For calibration: a submit routine that runs @body, hooked like a driver's own. */
struct dperf_dummy_submit {
	struct blk_mq_queue_data bd;
	void (*body)(void *arg);
	void *arg;
};

blk_status_t dperf_dummy_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd);
void dperf_submit_call_dummy(struct blk_mq_hw_ctx *hctx, const struct dperf_dummy_submit *call);
/* Its hook sets this if it is called without a hardware queue. */
extern bool dperf_dummy_fired;

/* wrapper.c. After a failure no routine is wrapped, nor once a live patch has been loaded. */
int dperf_wrappers_attach(void);
bool dperf_wrappers_are_attached(void);
/* No wrapper is running once this returns. */
void dperf_wrappers_detach(void);

static __always_inline struct dperf_frame *dperf_submit_frame(struct dperf_cpu *cpu,
							      const struct dperf_disk *disk)
{
	struct dperf_frame *frame = dperf_context_top(cpu);

	return frame && frame->context == DPERF_CONTEXT_SUBMIT && frame->number == disk->index ?
	       frame : NULL;
}

/* Interrupts are off. */
static __always_inline void dperf_submit_enter(struct dperf_cpu *cpu, const struct dperf_disk *disk)
{
	u64 now = dperf_stamp(cpu);

	dperf_context_push(cpu, DPERF_CONTEXT_SUBMIT, disk->index, now);
	cpu->announced = cpu->depth;
	/* A process was named when it queued its bio. */
	if (unlikely(current->flags & PF_KTHREAD))
		dperf_context_name(cpu, current, now);
	dperf_write_pair(cpu, DPERF_EV_SUBMIT_ENTER, disk->index, now, current->pid, 0);
}

static __always_inline bool dperf_try_submit_exit(struct dperf_cpu *cpu, bool last)
{
	u64 now;

	if (!dperf_try_stamp(cpu, sizeof(struct dperf_ev_bare), &now) ||
	    unlikely(cpu->depth != 1 || cpu->frames[0].context != DPERF_CONTEXT_SUBMIT))
		return false;
	dperf_write_fast(cpu, struct dperf_ev_bare, DPERF_HEAD(DPERF_EV_SUBMIT_EXIT, last, now));
	cpu->depth = 0;
	cpu->announced = 0;
	return true;
}

void __dperf_submit_exit(bool last);

/* By now the request may have been completed, freed and reused. */
static __always_inline void dperf_submit_exit(bool last)
{
	if (!dperf_try(dperf_try_submit_exit, last))
		__dperf_submit_exit(last);
}

/* A driver without commit_rqs holds nothing back, whether a request is the last or not. */
static __always_inline bool dperf_submit_is_last(const struct dperf_disk *disk,
						 const struct blk_mq_queue_data *bd)
{
	return bd->last || !disk->commit_rqs;
}

#endif /* _DPERF_SUBMIT_H */
