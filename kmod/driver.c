// SPDX-License-Identifier: GPL-2.0-only
/*
 * The driver's two boundaries: its submit routine, whose return no tracepoint
 * marks, and the moment at which it calls a request done.
 */
#include <scsi/scsi_cmnd.h>

#include "context.h"
#include "disk.h"
#include "driver.h"
#include "function.h"
#include "kprobe.h"
#include "probes.h"

static bool probing_done, dummy_fired;

static __always_inline int submit_enter(struct kretprobe_instance *instance,
					const struct dperf_disk *disk, bool last)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	const struct dperf_frame *frame = dperf_context_top(cpu);
	bool inner = frame && frame->context == DPERF_CONTEXT_SUBMIT &&
		     frame->number == disk->index;
	u64 now = dperf_stamp(cpu);

	if (inner) {
		dperf_write_bare(cpu, DPERF_EV_SUBMIT_INNER, 0, now);
	} else {
		instance->data[0] = last;
		dperf_context_push(cpu, DPERF_CONTEXT_SUBMIT, disk->index, now);
		cpu->announced = cpu->depth;
		/* A process was named when it queued its bio. */
		if (unlikely(current->flags & PF_KTHREAD))
			dperf_context_name(cpu, current, now);
		dperf_write_pair(cpu, DPERF_EV_SUBMIT_ENTER, disk->index, now, current->pid, 0);
		if (unlikely(dperf_filter.functions))
			dperf_function_enter_routine(cpu, get_kretprobe(instance)->kp.addr, now);
	}
	dperf_cpu_put(flags);
	return inner;
}

/* A driver without commit_rqs holds nothing back, whether a request is the last or not. */
static int on_queue_rq(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct blk_mq_hw_ctx *hctx = (void *)regs_get_kernel_argument(regs, 0);
	const struct blk_mq_queue_data *bd = (void *)regs_get_kernel_argument(regs, 1);
	const struct dperf_disk *disk = dperf_disk_find(hctx->queue);

	return !disk || submit_enter(instance, disk, bd->last || !disk->commit_rqs);
}

static int on_queue_rqs(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct request *rq = dperf_rq_list_first((void *)regs_get_kernel_argument(regs, 0));
	const struct dperf_disk *disk = rq ? dperf_disk_find(rq->q) : NULL;

	return !disk || submit_enter(instance, disk, true);
}

static int on_commit_rqs(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct blk_mq_hw_ctx *hctx = (void *)regs_get_kernel_argument(regs, 0);
	const struct dperf_disk *disk = dperf_disk_find(hctx->queue);

	return !disk || submit_enter(instance, disk, true);
}

/* By now the request may have been completed, freed and reused. */
static notrace int on_submit_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 now = dperf_stamp(cpu);

	dperf_context_pop(cpu, DPERF_CONTEXT_SUBMIT);
	dperf_write_bare(cpu, DPERF_EV_SUBMIT_EXIT, instance->data[0], now);
	dperf_cpu_put(flags);
	return 0;
}

/* The completion proper may follow at once, in a softirq, or on the submitting CPU. */
static notrace void mark_done(struct request *rq)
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

notrace void dperf_on_nvme_sq(void *data, struct request *rq, __le16 head, int tail)
{
	if (dperf_disk_find(rq->q))
		mark_done(rq);
}

notrace void dperf_on_scsi_dispatch_cmd_done(void *data, struct scsi_cmnd *cmd)
{
	struct request *rq = scsi_cmd_to_rq(cmd);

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

static noinline void dummy_submit(struct blk_mq_hw_ctx *hctx,
				  const struct blk_mq_queue_data *bd, void (*body)(void *),
				  void *arg)
{
	body(arg);
	barrier();
}

static noinline void dummy_done(struct request *rq)
{
	barrier_data(rq);
}

/* Called through hidden pointers, or the compiler would call a clone that has no probe. */
notrace void dperf_driver_dummy_submit(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd,
			       void (*body)(void *), void *arg)
{
	typeof(&dummy_submit) submit = dummy_submit;

	OPTIMIZER_HIDE_VAR(submit);
	submit(hctx, bd, body, arg);
}

notrace void dperf_driver_dummy_done(struct request *rq)
{
	typeof(&dummy_done) done = probing_done ? dummy_done : mark_done;

	OPTIMIZER_HIDE_VAR(done);
	done(rq);
}

static int on_dummy_submit(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	if (regs_get_kernel_argument(regs, 0))
		return on_queue_rq(instance, regs);
	dummy_fired = true;
	return 1;
}

static void do_nothing(void *arg)
{
}

bool dperf_driver_probes_fire(void)
{
	dummy_fired = false;
	dperf_driver_dummy_submit(NULL, NULL, do_nothing, NULL);
	return dummy_fired;
}

int dperf_driver_attach_dummy(void)
{
	probing_done = false;
	return dperf_kretprobe_add(AT_ADDRESS(dummy_submit), on_dummy_submit, on_submit_return);
}

static int probe_submit(void *routine, kretprobe_handler_t on_entry)
{
	return dperf_kretprobe_add(AT_ADDRESS(routine), on_entry, on_submit_return);
}

static int probe_done(void *routine)
{
	return dperf_kprobe_add(AT_ADDRESS(routine), on_complete_request);
}

int dperf_driver_attach(void)
{
	bool unmarked = false;
	int err = 0;

	for (unsigned int i = 0; i < dperf_disks.count && !err; i++) {
		const struct dperf_disk *disk = &dperf_disks.at[i];

		unmarked |= !disk->bio_based && !disk->marks_done;
		err = probe_submit(disk->queue_rq, on_queue_rq) ?:
		      probe_submit(disk->queue_rqs, on_queue_rqs) ?:
		      probe_submit(disk->commit_rqs, on_commit_rqs);
	}
	/* With one CPU the block layer defers no completion, so there is nothing to tie. */
	if (err || !unmarked || num_possible_cpus() == 1)
		return err;
	probing_done = true;
	/* The first may or may not have the second inlined. Marking twice does no harm. */
	return probe_done(blk_mq_complete_request) ?: probe_done(blk_mq_complete_request_remote) ?:
	       probe_done(dummy_done);
}
