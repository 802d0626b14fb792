// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts the probes on their tracepoints. Few of those are exported, so all are
 * found by name: in the kernel, and in modules as they come and go.
 */
#include <linux/interrupt.h>
#include <linux/libata.h>
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/swiotlb.h>
#include <linux/tracepoint.h>
#include <scsi/scsi_cmnd.h>
#include <scsi/scsi_device.h>
#include <trace/events/block.h>
#include <trace/events/irq.h>
#include <trace/events/libata.h>
#include <trace/events/rcu.h>
#include <trace/events/sched.h>
#undef show_opcode_name	/* libata's header and SCSI's both define it */
#include <trace/events/scsi.h>
#include <trace/events/swiotlb.h>
#include <trace/events/syscalls.h>
#include <trace/events/timer.h>
#include <trace/events/workqueue.h>
#include <trace/events/writeback.h>
#ifdef DPERF_CAN_FOLLOW_URING
#include <trace/events/io_uring.h>
#endif
#ifdef DPERF_HAS_NVME_SOURCE
#undef show_opcode_name	/* so does NVMe's */
#include <../drivers/nvme/host/trace.h>
#endif
#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/trace/irq_vectors.h>
#endif

#include "compat_probes.h"
#include "hook.h"
#include "uapi/dperf.h"

#include "leading_arguments.h"

#define REQUIRED \
	(DPERF_HOOK_BLOCK | DPERF_HOOK_INSERT | DPERF_HOOK_IRQ | DPERF_HOOK_SCHED | DPERF_HOOK_CALLS | \
	 DPERF_HOOK_LAYERS | DPERF_HOOK_SYSCALLS)

struct hook {
	const char *name;
	void *probe;
	u32 group;
	struct tracepoint *tracepoint;	/* while it is attached */
};

/* Registration checks no types, so the compiler is made to. */
#define HOOK_WITH(group, name, probe)					\
	{ #name, probe, DPERF_HOOK_##group +				\
	  0 * sizeof(typeof(check_trace_callback_type_##name(probe)) *) }
#define HOOK(group, name)		HOOK_WITH(group, name, dperf_on_##name)
#define ADAPTED_HOOK(group, name)	HOOK_WITH(group, name, adapt_##name)

/*
 * NVMe's trace header is private to the driver, so a package of headers lacks it. Then this is
 * the prototype, which has stood since Linux 5.0. A kernel with kCFI is not taken on trust.
 */
#if !defined(DPERF_HAS_NVME_SOURCE) && defined(DPERF_CAN_HOOK_NVME)
void check_trace_callback_type_nvme_sq(void (*probe)(void *, struct request *, __le16, int));
#endif

/* They are attached in this order. An exit comes before its entry, so no frame is left open. */
static struct hook hooks[] = {
	HOOK(BLOCK, block_bio_queue),
	HOOK(BLOCK, block_bio_remap),
	HOOK(BLOCK, block_bio_complete),
	HOOK(BLOCK, block_split),
	HOOK(BLOCK, block_getrq),
	HOOK(BLOCK, block_rq_remap),
	HOOK(BLOCK, block_rq_issue),
	HOOK(BLOCK, block_rq_requeue),
	HOOK(BLOCK, block_rq_complete),
	HOOK(INSERT, block_rq_insert),
	HOOK(SCHED, sched_switch),
	/* A sleep is stamped before the wake-up that it causes. */
	HOOK_WITH(SLEEP, sched_waking, dperf_on_worker_waking),
	HOOK(SCHED, sched_waking),
	HOOK(SCHED, workqueue_execute_end),
	HOOK(SCHED, workqueue_execute_start),
	HOOK(SCHED, workqueue_queue_work),
	HOOK(SLEEP, rcu_utilization),
	HOOK(IRQ, irq_handler_exit),
	HOOK(IRQ, irq_handler_entry),
	HOOK(IRQ, hrtimer_expire_exit),
	HOOK(IRQ, hrtimer_expire_entry),
	HOOK(IRQ, timer_expire_exit),
	HOOK(IRQ, timer_expire_entry),
	HOOK(IRQ, softirq_exit),
	HOOK(IRQ, softirq_entry),
	HOOK(IRQ, softirq_raise),
#if defined(CONFIG_X86_LOCAL_APIC) && defined(CONFIG_SMP)
	HOOK(IPI, call_function_single_exit),
	HOOK(IPI, call_function_single_entry),
#endif
	HOOK(ATA, ata_qc_issue),
#ifdef DPERF_HAS_ATA_SFF_EVENTS
	HOOK(ATA, ata_sff_hsm_state),
	HOOK(ATA, ata_sff_pio_transfer_data),
#endif
	HOOK(SCSI, scsi_dispatch_cmd_done),
	HOOK(CALLS, sched_process_exec),
	HOOK(CALLS, sched_process_fork),
#ifdef DPERF_HAS_DIRTY_PAGE_EVENT
	HOOK(CALLS, writeback_dirty_page),
#else
	HOOK(CALLS, writeback_dirty_folio),
#endif
	ADAPTED_HOOK(CALLS, balance_dirty_pages),
	HOOK(CALLS, sys_exit),
	HOOK(CALLS, sys_enter),
#ifdef DPERF_CAN_FOLLOW_URING
	ADAPTED_HOOK(URING, io_uring_complete),
#ifdef DPERF_HAS_SUBMIT_SQE_EVENT
	ADAPTED_HOOK(URING, io_uring_submit_sqe),
#else
	HOOK(URING, io_uring_submit_req),
#endif
#endif
#ifdef DPERF_CAN_TRACE_FUNCTIONS
	HOOK_WITH(LAYERS, workqueue_execute_end, dperf_on_layers_execute_end),
	HOOK_WITH(LAYERS, workqueue_execute_start, dperf_on_layers_execute_start),
	HOOK_WITH(LAYERS, workqueue_queue_work, dperf_on_layers_queue_work),
	HOOK_WITH(SYSCALLS, sys_exit, dperf_on_layers_sys_exit),
	HOOK_WITH(SYSCALLS, sys_enter, dperf_on_layers_sys_enter),
#endif
	ADAPTED_HOOK(SWIOTLB, swiotlb_bounced),
#ifdef DPERF_CAN_HOOK_NVME
	HOOK(NVME, nvme_sq),
#endif
};

#define for_each_hook(hook) \
	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++)

static u32 wanted_groups;
static bool following;

static void attach_if_named(struct tracepoint *tracepoint, void *data)
{
	struct hook *hook = data;

	if (!hook->tracepoint && !strcmp(tracepoint->name, hook->name) &&
	    !tracepoint_probe_register(tracepoint, hook->probe, NULL))
		WRITE_ONCE(hook->tracepoint, tracepoint);
}

static void detach(struct hook *hook)
{
	tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
	WRITE_ONCE(hook->tracepoint, NULL);
}

/* Registering replays the arrival of every module, and unregistering its departure. */
static int follow_module(struct notifier_block *block, unsigned long action, void *data)
{
	const struct module *mod = ((struct tp_module *)data)->mod;
	bool detached = false;

	for_each_hook(hook) {
		if (!(hook->group & wanted_groups & ~REQUIRED))
			continue;
		for (unsigned int i = 0; i < mod->num_tracepoints; i++) {
			struct tracepoint *found = tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]);

			if (action == MODULE_STATE_COMING) {
				attach_if_named(found, hook);
			} else if (action == MODULE_STATE_GOING && hook->tracepoint == found) {
				detach(hook);
				detached = true;
			}
		}
	}
	if (detached && mod->state == MODULE_STATE_GOING)
		tracepoint_synchronize_unregister();
	return NOTIFY_OK;
}

static struct notifier_block follower = { .notifier_call = follow_module };

u32 dperf_kernel_lacks(void)
{
	return DPERF_KERNEL_LACKS;
}

int dperf_hooks_attach(u32 wanted, u32 *attached, struct netlink_ext_ack *extack)
{
	int err;

	wanted_groups = wanted;
	for_each_hook(hook) {
		if (!(hook->group & wanted))
			continue;
		for_each_kernel_tracepoint(attach_if_named, hook);
		if (!hook->tracepoint && hook->group & REQUIRED) {
			pr_err("dperf: cannot attach to the tracepoint %s\n", hook->name);
			NL_SET_ERR_MSG(extack, "cannot attach to a tracepoint; dmesg names it");
			return -EOPNOTSUPP;
		}
	}

	if (wanted & ~REQUIRED) {
		err = register_tracepoint_module_notifier(&follower);
		if (err) {
			NL_SET_ERR_MSG(extack, "cannot follow the tracepoints of modules");
			return err;
		}
		following = true;
	}

	for_each_hook(hook) {
		if (READ_ONCE(hook->tracepoint))
			*attached |= hook->group;
	}
	*attached |= DPERF_KERNEL_LACKS;
	return 0;
}

void dperf_hooks_detach_but(u32 kept)
{
	if (following)
		unregister_tracepoint_module_notifier(&follower);
	following = false;

	for (struct hook *hook = hooks + ARRAY_SIZE(hooks); hook-- > hooks;) {
		if (hook->tracepoint && !(hook->group & kept))
			detach(hook);
	}
	tracepoint_synchronize_unregister();
}
