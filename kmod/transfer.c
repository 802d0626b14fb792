// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a driver moves a request's data, whatever its subsystem. One that maps the
 * scatterlist uses DMA. One that keeps an iterator over it, from one interrupt to the
 * next, copies with the CPU. An iterator on the stack is for a copy within memory.
 */
#include <linux/dma-mapping.h>
#include <linux/scatterlist.h>
#include <linux/sched/task_stack.h>

#include "context.h"
#include "kprobe.h"
#include "probes.h"
#include "transfer.h"

static __always_inline void note(u8 type)
{
	if (this_cpu_read(dperf_cpus.announced) || dperf_in_drivers_thread())
		dperf_write_event(type, 0, 0, 0);
}

static int on_dma_map(struct kprobe *probe, struct pt_regs *regs)
{
	note(DPERF_EV_DMA);
	return 0;
}

/* An interrupt has a stack of its own, so what counts is the distance from the stack pointer. */
static int on_miter_start(struct kprobe *probe, struct pt_regs *regs)
{
	if (regs_get_kernel_argument(regs, 0) - kernel_stack_pointer(regs) > PAGE_SIZE)
		note(DPERF_EV_PIO);
	return 0;
}

/* With this the kernel leaves the probe a breakpoint, and its cost stays as it was calibrated. */
static void after_miter_start(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

notrace void dperf_on_swiotlb_bounced(void *data)
{
	note(DPERF_EV_BOUNCE);
}

notrace void dperf_transfer_dummy_pio(void)
{
	static struct sg_mapping_iter iterator;

	sg_miter_start(&iterator, NULL, 0, SG_MITER_FROM_SG);
}

noinline void dperf_transfer_dummy_dma(void)
{
	barrier();
}

void dperf_transfer_attach(void)
{
	struct kprobe miter = AT_SYMBOL("sg_miter_start");

	miter.post_handler = after_miter_start;
	dperf_kprobe_add(miter, on_miter_start);
	dperf_kprobe_add(AT_SYMBOL("dma_map_sg_attrs"), on_dma_map);
	dperf_kprobe_add(AT_SYMBOL("dma_map_sgtable"), on_dma_map);
	dperf_kprobe_add(AT_ADDRESS(dperf_transfer_dummy_dma), on_dma_map);
}
