/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For hook.c alone. Where a tracepoint of an older kernel has other arguments, an adapter
 * takes the probe's name and passes on what the newest kernel would.
 */
#ifndef _DPERF_COMPAT_PROBES_H
#define _DPERF_COMPAT_PROBES_H

#include "probes.h"

#define DPERF_LIST(...) __VA_ARGS__
#define ADAPT(name, parameters, ...)					\
	static void adapt_##name(void *data, DPERF_LIST parameters)	\
	{								\
		dperf_on_##name(data, ##__VA_ARGS__);			\
	}

#ifdef DPERF_BIO_EVENTS_TAKE_QUEUE
ADAPT(block_bio_queue, (struct request_queue *q, struct bio *bio), bio)
ADAPT(block_bio_remap, (struct request_queue *q, struct bio *bio, dev_t dev, sector_t from),
	bio, dev, from)
ADAPT(block_split, (struct request_queue *q, struct bio *bio, unsigned int sector), bio, sector)
ADAPT(block_getrq, (struct request_queue *q, struct bio *bio, int rw), bio)
#define dperf_on_block_bio_queue	adapt_block_bio_queue
#define dperf_on_block_bio_remap	adapt_block_bio_remap
#define dperf_on_block_split		adapt_block_split
#define dperf_on_block_getrq		adapt_block_getrq
#endif

#ifdef DPERF_RQ_EVENTS_TAKE_QUEUE
ADAPT(block_rq_issue, (struct request_queue *q, struct request *rq), rq)
ADAPT(block_rq_insert, (struct request_queue *q, struct request *rq), rq)
ADAPT(block_rq_requeue, (struct request_queue *q, struct request *rq), rq)
ADAPT(block_rq_remap, (struct request_queue *q, struct request *rq, dev_t dev, sector_t from),
	rq, dev, from)
#define dperf_on_block_rq_issue		adapt_block_rq_issue
#define dperf_on_block_rq_insert	adapt_block_rq_insert
#define dperf_on_block_rq_requeue	adapt_block_rq_requeue
#define dperf_on_block_rq_remap		adapt_block_rq_remap
#endif

#ifdef DPERF_COMPLETE_TAKES_ERRNO
ADAPT(block_rq_complete, (struct request *rq, int error, unsigned int bytes),
	rq, error ? errno_to_blk_status(error) : BLK_STS_OK, bytes)
#define dperf_on_block_rq_complete	adapt_block_rq_complete
#endif

/* A waker may have changed the state by now, but only to TASK_WAKING, which is a sleep too. */
#ifndef DPERF_SWITCH_TAKES_STATE
ADAPT(sched_switch, (bool preempt, struct task_struct *prev, struct task_struct *next),
	preempt, prev, next, READ_ONCE(prev->__state))
#define dperf_on_sched_switch		adapt_sched_switch
#endif

#ifdef DPERF_WORK_CPU_IS_UNSIGNED
ADAPT(workqueue_queue_work, (unsigned int cpu, struct pool_workqueue *pwq, struct work_struct *work),
	cpu, pwq, work)
#define dperf_on_workqueue_queue_work	adapt_workqueue_queue_work
#ifdef DPERF_CAN_TRACE_FUNCTIONS
ADAPT(layers_queue_work, (unsigned int cpu, struct pool_workqueue *pwq, struct work_struct *work),
	cpu, pwq, work)
#define dperf_on_layers_queue_work	adapt_layers_queue_work
#endif
#endif

/* Tracepoints under their old names. */
#define dperf_on_writeback_dirty_page	dperf_on_writeback_dirty_folio
#define dperf_on_io_uring_submit_sqe	dperf_on_io_uring_submit_req

/* What nothing here can make up for. */
#define DPERF_KERNEL_LACKS								\
	((__is_defined(DPERF_CAN_TRACE_FUNCTIONS) ? 0 : DPERF_LACKS_FUNCTION_TRACE) |	\
	 (__is_defined(DPERF_CAN_FOLLOW_URING) ? 0 : DPERF_LACKS_URING_CALLS) |		\
	 (__is_defined(DPERF_HAS_DM_SUBMIT_BIO_REMAP) ? 0 : DPERF_LACKS_LATE_REMAPS) |	\
	 (IS_ENABLED(CONFIG_KRETPROBES) ? 0 : DPERF_LACKS_KPROBES) |			\
	 (IS_ENABLED(CONFIG_DYNAMIC_FTRACE) ? 0 : DPERF_LACKS_FTRACE) |			\
	 (IS_ENABLED(CONFIG_BLK_CGROUP) ? 0 : DPERF_LACKS_CGROUPS) |			\
	 (__is_defined(DPERF_HAS_ATA_SFF_EVENTS) ? 0 : DPERF_LACKS_PIO_COPIES))

#endif /* _DPERF_COMPAT_PROBES_H */
