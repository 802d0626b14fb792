// SPDX-License-Identifier: GPL-2.0-only
#include "function/function.h"
#include "kprobe.h"
#include "submit.h"

bool dperf_dummy_fired;

noinline notrace void __dperf_submit_exit(bool last)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 now = dperf_stamp(cpu);

	dperf_context_pop(cpu, DPERF_CONTEXT_SUBMIT);
	dperf_write_bare(cpu, DPERF_EV_SUBMIT_EXIT, last, now);
	dperf_cpu_put(flags);
}

/* Returns 0 if the routine's return is to be probed too. */
static __always_inline int enter(struct kretprobe_instance *instance, const struct dperf_disk *disk,
				 bool last)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	bool inner = dperf_submit_frame(cpu, disk);

	if (inner) {
		u64 now = dperf_stamp(cpu);

		dperf_write_bare(cpu, DPERF_EV_SUBMIT_INNER, 0, now);
	} else {
		instance->data[0] = last;
		dperf_submit_enter(cpu, disk);
		if (unlikely(dperf_filter.functions))
			dperf_function_enter_routine(cpu, dperf_kretprobe_address(instance),
						     cpu->clock.last);
	}
	dperf_cpu_put(flags);
	return inner;
}

static notrace int on_queue_rq(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct blk_mq_hw_ctx *hctx = (void *)regs_get_kernel_argument(regs, 0);
	const struct blk_mq_queue_data *bd = (void *)regs_get_kernel_argument(regs, 1);
	const struct dperf_disk *disk = dperf_disk_find(hctx->queue);

	return !disk || enter(instance, disk, dperf_submit_is_last(disk, bd));
}

static notrace int on_queue_rqs(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct request *rq = dperf_rq_list_first((void *)regs_get_kernel_argument(regs, 0));
	const struct dperf_disk *disk = rq ? dperf_disk_find(rq->q) : NULL;

	return !disk || enter(instance, disk, true);
}

static notrace int on_commit_rqs(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct blk_mq_hw_ctx *hctx = (void *)regs_get_kernel_argument(regs, 0);
	const struct dperf_disk *disk = dperf_disk_find(hctx->queue);

	return !disk || enter(instance, disk, true);
}

static notrace int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	dperf_submit_exit(instance->data[0]);
	return 0;
}

static notrace int on_dummy(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	if (regs_get_kernel_argument(regs, 0))
		return on_queue_rq(instance, regs);
	dperf_dummy_fired = true;
	return 1;
}

noinline blk_status_t dperf_dummy_queue_rq(struct blk_mq_hw_ctx *hctx,
					   const struct blk_mq_queue_data *bd)
{
	const struct dperf_dummy_submit *call = container_of(bd, struct dperf_dummy_submit, bd);

	if (call->body)
		call->body(call->arg);
	return BLK_STS_OK;
}

/* Called through a hidden pointer, or the compiler would call a clone that has no hook. */
notrace void dperf_submit_call_dummy(struct blk_mq_hw_ctx *hctx,
				     const struct dperf_dummy_submit *call)
{
	typeof(&dperf_dummy_queue_rq) queue_rq = dperf_dummy_queue_rq;

	OPTIMIZER_HIDE_VAR(queue_rq);
	queue_rq(hctx, &call->bd);
}

bool dperf_submit_fires(void)
{
	dperf_dummy_fired = false;
	dperf_submit_call_dummy(NULL, &(struct dperf_dummy_submit) {});
	return dperf_dummy_fired;
}

unsigned long dperf_submit_routine(unsigned int number)
{
	dperf_for_each_disk(disk) {
		void *routines[] = { disk->queue_rq, disk->queue_rqs, disk->commit_rqs, disk->poll };

		for (size_t i = 0; i < ARRAY_SIZE(routines); i++) {
			if (routines[i] && !number--)
				return (unsigned long)routines[i];
		}
	}
	return 0;
}

static int probe(void *routine, kretprobe_handler_t on_entry)
{
	return dperf_kretprobe_add(AT_ADDRESS(routine), on_entry, on_return);
}

int dperf_submit_attach(bool may_wrap)
{
	int err;

	if ((may_wrap || !IS_ENABLED(CONFIG_KRETPROBES)) && !dperf_wrappers_attach())
		return 0;
	err = probe(dperf_dummy_queue_rq, on_dummy);
	dperf_for_each_disk(disk)
		err = err ?: probe(disk->queue_rq, on_queue_rq) ?:
		      probe(disk->queue_rqs, on_queue_rqs) ?:
		      probe(disk->commit_rqs, on_commit_rqs);
	return err;
}
