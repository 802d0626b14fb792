// SPDX-License-Identifier: GPL-2.0-only
/*
 * The driver's poll routine. A task that spins calls it millions of times a
 * second, so a call is announced only if it finds something or is disturbed.
 * The others are added up, and told with the next one that is.
 */
#include "context.h"
#include "disk.h"
#include "kprobe.h"
#include "polling.h"

struct poll_call {
	u16 queue;
	u8 disk;
};

static int on_poll(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct blk_mq_hw_ctx *hctx = (void *)regs_get_kernel_argument(regs, 0);
	const struct dperf_disk *disk = dperf_disk_find(hctx->queue);
	struct dperf_cpu *cpu;
	unsigned long flags;

	if (!disk)
		return 1;
	*(struct poll_call *)instance->data = (struct poll_call) { hctx->queue_num, disk->index };
	/* An interrupt that strikes in the call is no part of it. */
	if (unlikely(!dperf_traces_irqs(current)))
		dperf_trace_irqs(current);
	cpu = dperf_cpu_get(flags);
	dperf_context_push(cpu, DPERF_CONTEXT_POLL, disk->index, dperf_clock_read(&cpu->clock));
	dperf_cpu_put(flags);
	return 0;
}

static void write_poll(struct dperf_cpu *cpu, u64 now, bool returns, u16 found)
{
	struct dperf_empty_polls *polls = &cpu->empty_polls;

	dperf_write(cpu, struct dperf_ev_poll, DPERF_HEAD(DPERF_EV_POLL, polls->disk, now),
		    polls->queue, polls->count, found, returns, polls->ns, now - polls->last);
	polls->count = 0;
	polls->ns = 0;
}

static int on_poll_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct poll_call *call = (void *)instance->data;
	int found = regs_return_value(regs);
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	const struct dperf_frame *frame = dperf_context_top(cpu);
	struct dperf_empty_polls *polls = &cpu->empty_polls;
	bool empty = found <= 0 && cpu->announced < cpu->depth;
	u64 now = empty ? dperf_clock_read(&cpu->clock) : dperf_stamp(cpu);

	dperf_context_pop(cpu, DPERF_CONTEXT_POLL);
	if (polls->count == U16_MAX ||
	    (polls->count && (polls->disk != call->disk || polls->queue != call->queue)))
		write_poll(cpu, now, false, 0);
	polls->disk = call->disk;
	polls->queue = call->queue;
	if (empty) {
		polls->count++;
		polls->ns += now - frame->time;
		polls->last = now;
	} else {
		write_poll(cpu, now, true, clamp(found, 0, (int)U16_MAX));
	}
	dperf_cpu_put(flags);
	return 0;
}

static noinline int dummy_poll(struct blk_mq_hw_ctx *hctx, void (*body)(void *), void *arg)
{
	body(arg);
	barrier();
	return 0;
}

/* Called through a hidden pointer, or the compiler would call a clone that has no probe. */
void dperf_poll_dummy(struct blk_mq_hw_ctx *hctx, void (*body)(void *), void *arg)
{
	typeof(&dummy_poll) poll = dummy_poll;

	OPTIMIZER_HIDE_VAR(poll);
	poll(hctx, body, arg);
}

int dperf_poll_attach(void)
{
	int err = 0;

	for (unsigned int i = 0; i < dperf_disks.count && !err; i++) {
		void *poll = dperf_disks.at[i].poll;

		if (poll)
			err = dperf_kretprobe_add(AT_ADDRESS(poll), on_poll, on_poll_return) ?:
			      dperf_kretprobe_add(AT_ADDRESS(dummy_poll), on_poll, on_poll_return);
	}
	return err;
}
