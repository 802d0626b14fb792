// SPDX-License-Identifier: GPL-2.0-only
/* The moment at which a driver calls a request done. */
#include "disk.h"
#include "driver.h"
#include "fast.h"
#include "kprobe.h"
#include "probes.h"

static bool probing_done;

/* The completion proper may follow at once, in a softirq, or on the submitting CPU. */
static noinline notrace void write_done(struct request *rq)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 now = dperf_stamp(cpu);
	unsigned int home = rq->mq_ctx ? blk_mq_rq_cpu(rq) : smp_processor_id();

	dperf_context_finish(cpu, now, 0,
			     current->flags & PF_KTHREAD && !(rq->cmd_flags & REQ_POLLED));
	if (home != smp_processor_id())
		WRITE_ONCE(per_cpu(dperf_cpus, home).ipi_due, 1);
	dperf_write_pair(cpu, DPERF_EV_DONE, 0, now, dperf_id(rq), 0);
	dperf_cpu_put(flags);
}

/* On the CPU that submitted it. */
static __always_inline bool try_done(struct dperf_cpu *cpu, struct request *rq)
{
	struct dperf_frame *frame;

	if (rq->mq_ctx && rq->mq_ctx != this_cpu_ptr((void __percpu *)rq->q->queue_ctx))
		return false;
	if (!dperf_try_finishing_frame(cpu, &frame) ||
	    !dperf_try_pair(cpu, DPERF_EV_DONE, 0, dperf_id(rq), 0))
		return false;
	frame->flags |= DPERF_FRAME_OURS;
	return true;
}

/* Only now does it show that the interrupt is ours. */
static noinline notrace void retry_done(struct request *rq)
{
	if (!dperf_context_try_announce() || !dperf_try(try_done, rq))
		write_done(rq);
}

static notrace void mark_done(struct request *rq)
{
	if (!dperf_try(try_done, rq))
		retry_done(rq);
}

notrace void dperf_on_nvme_sq(void *data, struct request *rq, __le16 head, int tail)
{
	if (dperf_disk_find(rq->q))
		mark_done(rq);
}

notrace void dperf_on_scsi_dispatch_cmd_done(void *data, struct scsi_cmnd *cmd)
{
	struct request *rq = blk_mq_rq_from_pdu(cmd);

	if (dperf_disk_find(rq->q))
		mark_done(rq);
	else
		dperf_context_count_foreign(rq);
}

static int on_complete_request(struct kprobe *probe, struct pt_regs *regs)
{
	struct request *rq = (void *)regs_get_kernel_argument(regs, 0);
	const struct dperf_disk *disk = dperf_disk_find(rq->q);

	if (!disk)
		dperf_context_count_foreign(rq);
	else if (!disk->marks_done)
		mark_done(rq);
	return 0;
}

static noinline void dummy_done(struct request *rq)
{
	barrier_data(rq);
}

/* Called through a hidden pointer, or the compiler would call a clone that has no probe. */
notrace void dperf_driver_dummy_done(struct request *rq)
{
	typeof(&dummy_done) done = probing_done ? dummy_done : mark_done;

	OPTIMIZER_HIDE_VAR(done);
	done(rq);
}

static int probe_done(void *routine)
{
	return dperf_kprobe_add(AT_ADDRESS(routine), on_complete_request);
}

int dperf_driver_attach(void)
{
	bool unmarked = false;

	dperf_for_each_disk(disk)
		unmarked |= !disk->bio_based && !disk->marks_done;
	/* With one CPU the block layer defers no completion, so there is nothing to tie. */
	probing_done = unmarked && num_possible_cpus() > 1;
	if (!probing_done)
		return 0;
	/* The first may or may not have the second inlined. Marking twice does no harm. */
	return probe_done(blk_mq_complete_request) ?: probe_done(blk_mq_complete_request_remote) ?:
	       probe_done(dummy_done);
}
