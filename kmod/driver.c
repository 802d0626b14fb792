// SPDX-License-Identifier: GPL-2.0-only
/*
 * Both ends of a completion, as the driver sees it: the moment at which it calls a request
 * done, and the one at which the upper layers' callbacks give it the CPU back.
 */
#include "disk.h"
#include "driver.h"
#include "fast.h"
#include "fentry.h"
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

static notrace void on_complete_request(void *first, unsigned long second)
{
	struct request *rq = first;
	const struct dperf_disk *disk = dperf_disk_find(rq->q);

	if (!disk)
		dperf_context_count_foreign(rq);
	else if (!disk->marks_done)
		mark_done(rq);
}

static int on_complete_request_kprobe(struct kprobe *probe, struct pt_regs *regs)
{
	on_complete_request((void *)regs_get_kernel_argument(regs, 0), 0);
	return 0;
}

static __always_inline bool try_freed(struct dperf_cpu *cpu)
{
	u64 now;

	if (!dperf_try_stamp(cpu, sizeof(struct dperf_ev_bare), &now))
		return false;
	dperf_write_fast(cpu, struct dperf_ev_bare, DPERF_HEAD(DPERF_EV_FREED, 0, now));
	return true;
}

static noinline notrace void write_freed(void)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);

	/* A context that is not announced has completed nothing. */
	if (cpu->announced == cpu->depth) {
		u64 now = dperf_stamp(cpu);

		dperf_write_bare(cpu, DPERF_EV_FREED, 0, now);
	}
	dperf_cpu_put(flags);
}

/*
 * The last thing that ending a request does is to drop its reference to the queue. Ending a
 * batch does not come by here, and runs none of the driver's code between its requests.
 */
static notrace void on_queue_exit(void *queue, unsigned long second)
{
	if (dperf_disk_find(queue) && !dperf_try(try_freed))
		write_freed();
}

static noinline void dummy_done(struct request *rq)
{
	barrier_data(rq);
}

/* Its body differs from the one above, or the compiler would merge the two. */
static noinline void dummy_queue_exit(struct request_queue *queue)
{
	barrier();
	barrier_data(queue);
}

static notrace void done_by_tracepoint(struct request *rq)
{
	dperf_on_nvme_sq(NULL, rq, 0, 0);
}

/* Each is called through a hidden pointer, or the compiler would call a clone that has no hook. */
notrace void dperf_driver_dummy_done(struct request *rq)
{
	typeof(&dummy_done) done = probing_done ? dummy_done : done_by_tracepoint;

	OPTIMIZER_HIDE_VAR(done);
	done(rq);
}

notrace void dperf_driver_dummy_free(struct request_queue *queue)
{
	typeof(&dummy_queue_exit) queue_exit = dummy_queue_exit;

	OPTIMIZER_HIDE_VAR(queue_exit);
	queue_exit(queue);
}

/* The first may or may not have the second inlined. Marking twice does no harm. */
static struct dperf_fentry done_hook = {
	.addresses = { blk_mq_complete_request, blk_mq_complete_request_remote, dummy_done },
	.probe = on_complete_request,
};

static struct dperf_fentry freed_hook = { .probe = on_queue_exit };

int dperf_driver_attach(void)
{
	bool unmarked = false;
	int err = 0;

	dperf_for_each_disk(disk)
		unmarked |= !disk->bio_based && !disk->marks_done;
	/* With one CPU the block layer defers no completion, so there is nothing to tie. */
	probing_done = unmarked && num_possible_cpus() > 1;
	if (!probing_done || dperf_fentries_attach(&done_hook, 1))
		return 0;
	for (size_t i = 0; !err && i < ARRAY_SIZE(done_hook.addresses); i++)
		err = dperf_kprobe_add(AT_ADDRESS(done_hook.addresses[i]), on_complete_request_kprobe);
	return err;
}

bool dperf_driver_attach_freed(void)
{
	if (!freed_hook.addresses[0])
		freed_hook.addresses[0] = dperf_kprobe_lookup("blk_queue_exit");
	freed_hook.addresses[1] = dummy_queue_exit;
	return freed_hook.addresses[0] && dperf_fentries_attach(&freed_hook, 1);
}

void dperf_driver_detach(void)
{
	dperf_fentries_detach(&done_hook, 1);
	dperf_fentries_detach(&freed_hook, 1);
}
