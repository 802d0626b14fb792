// SPDX-License-Identifier: GPL-2.0-only
/*
 * The driver's two boundaries: its submit routine, whose return no tracepoint
 * marks, and the moment at which it calls a request done.
 */
#include <linux/kprobes.h>
#include <linux/netlink.h>
#include <linux/slab.h>
#include <scsi/scsi_cmnd.h>

#include "context.h"
#include "disk.h"
#include "driver.h"
#include "probes.h"

/* Three routines a disk, and the dummy. */
#define MAX_SUBMITS	(3 * DPERF_MAX_DISKS + 1)
/* A driver that may sleep can have many more tasks in its submit routine than there are CPUs. */
#define MAX_ACTIVE	(256 + 4 * num_possible_cpus())

static struct kretprobe *submits[MAX_SUBMITS];
static unsigned int nr_submits;
static struct kprobe done_probes[3], *dones[ARRAY_SIZE(done_probes)];
static unsigned int nr_dones;
static u64 missed;

/* Returns 0 if the routine's return is to be probed too. */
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
static int on_submit_return(struct kretprobe_instance *instance, struct pt_regs *regs)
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
static void mark_done(struct request *rq)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 now = dperf_stamp(cpu);
	unsigned int home = rq->mq_ctx ? blk_mq_rq_cpu(rq) : smp_processor_id();

	dperf_context_finish(cpu, now, 0);
	if (home != smp_processor_id())
		WRITE_ONCE(per_cpu(dperf_cpus, home).ipi_due, 1);
	dperf_write_pair(cpu, DPERF_EV_DONE, 0, now, dperf_id(rq), 0);
	dperf_cpu_put(flags);
}

void dperf_on_nvme_sq(void *data, struct request *rq, __le16 head, int tail)
{
	if (dperf_disk_find(rq->q))
		mark_done(rq);
}

void dperf_on_scsi_dispatch_cmd_done(void *data, struct scsi_cmnd *cmd)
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
void dperf_driver_dummy_submit(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd,
			       void (*body)(void *), void *arg)
{
	typeof(&dummy_submit) submit = dummy_submit;

	OPTIMIZER_HIDE_VAR(submit);
	submit(hctx, bd, body, arg);
}

void dperf_driver_dummy_done(struct request *rq)
{
	typeof(&dummy_done) done = nr_dones ? dummy_done : mark_done;

	OPTIMIZER_HIDE_VAR(done);
	done(rq);
}

/* One routine can serve many disks, as SCSI's does, and is probed once. */
static int probe_submit(void *routine, kretprobe_handler_t on_entry)
{
	struct submit_probe {
		struct kretprobe probe;
		void *routine;
	} *submit;
	int err;

	if (!routine)
		return 0;
	for (unsigned int i = 0; i < nr_submits; i++) {
		if (container_of(submits[i], struct submit_probe, probe)->routine == routine)
			return 0;
	}

	submit = kzalloc(sizeof(*submit), GFP_KERNEL);
	if (!submit)
		return -ENOMEM;
	submit->routine = routine;
	submit->probe.kp.addr = routine;
	submit->probe.entry_handler = on_entry;
	submit->probe.handler = on_submit_return;
	submit->probe.data_size = sizeof(long);
	submit->probe.maxactive = MAX_ACTIVE;
	err = register_kretprobe(&submit->probe);
	if (err)
		kfree(submit);
	else
		submits[nr_submits++] = &submit->probe;
	return err;
}

/* The first may or may not have the second inlined. Marking a request twice does no harm. */
static int probe_done(void)
{
	void *routines[] = {
		blk_mq_complete_request, blk_mq_complete_request_remote, dummy_done,
	};
	int err;

	for (unsigned int i = 0; i < ARRAY_SIZE(routines); i++) {
		done_probes[i] = (struct kprobe) {
			.addr = routines[i],
			.pre_handler = on_complete_request,
		};
		dones[i] = &done_probes[i];
	}
	err = register_kprobes(dones, ARRAY_SIZE(dones));
	if (!err)
		nr_dones = ARRAY_SIZE(dones);
	return err;
}

int dperf_driver_attach(struct netlink_ext_ack *extack)
{
	int err = probe_submit(dummy_submit, on_queue_rq);
	bool unmarked = false;

	missed = 0;
	for (unsigned int i = 0; i < dperf_disks.count && !err; i++) {
		const struct dperf_disk *disk = &dperf_disks.at[i];

		unmarked |= !disk->bio_based && !disk->marks_done;
		err = probe_submit(disk->queue_rq, on_queue_rq) ?:
		      probe_submit(disk->queue_rqs, on_queue_rqs) ?:
		      probe_submit(disk->commit_rqs, on_commit_rqs);
	}
	/* With one CPU the block layer defers no completion, so there is nothing to tie. */
	if (!err && unmarked && num_possible_cpus() > 1)
		err = probe_done();
	if (err)
		NL_SET_ERR_MSG(extack, "cannot put kprobes on the driver; try --detail light");
	return err;
}

/*
 * Kprobes do not nest, so an interrupt that strikes in the submit routine's probe
 * goes without its mark of done. That is not counted, since no time is lost: the
 * completion or its softirq ties the two, or else the request is unattributed.
 */
u64 dperf_driver_missed(void)
{
	u64 sum = missed;

	for (unsigned int i = 0; i < nr_submits; i++)
		sum += READ_ONCE(submits[i]->nmissed) + READ_ONCE(submits[i]->kp.nmissed);
	return sum;
}

void dperf_driver_detach(void)
{
	missed = dperf_driver_missed();
	unregister_kprobes(dones, nr_dones);
	nr_dones = 0;
	unregister_kretprobes(submits, nr_submits);
	/* A return handler that was already under way still uses its probe, and the ring. */
	if (nr_submits)
		synchronize_rcu();
	while (nr_submits)
		kfree(submits[--nr_submits]);
}
