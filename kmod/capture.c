// SPDX-License-Identifier: GPL-2.0-only
/* The life of the one capture: what is set up in which order, and who may ask for it. */
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/netlink.h>
#include <linux/pid.h>

#include "block.h"
#include "calibrate.h"
#include "call/call.h"
#include "capture.h"
#include "context.h"
#include "call/copy.h"
#include "driver.h"
#include "function/function.h"
#include "hold.h"
#include "hook.h"
#include "kprobe.h"
#include "owner.h"
#include "polling.h"
#include "recovery.h"
#include "submit.h"
#include "transfer.h"

/* Serialises control. No probe takes it. */
static DEFINE_MUTEX(lock);

static struct {
	const struct file *file;	/* NULL while there is no capture */
	struct pid *owner;
	u32 ring_bytes;
	u32 hooks;
	bool attached;
	bool is_counting;		/* so the block layer's hooks are to stay */
} capture;

static int check_ring_bytes(u32 bytes, struct netlink_ext_ack *extack)
{
	u64 total = (u64)bytes * num_present_cpus();

	if (!is_power_of_2(bytes) || !PAGE_ALIGNED(bytes) ||
	    bytes < DPERF_MIN_RING_BYTES || bytes > DPERF_MAX_RING_BYTES) {
		NL_SET_ERR_MSG(extack, "a ring must be a power of two, from one page to 1 GiB");
		return -EINVAL;
	}
	if (total > DPERF_MAX_TOTAL_BYTES || total >> PAGE_SHIFT > si_mem_available() / 2) {
		NL_SET_ERR_MSG(extack, "the rings would take over 4 GiB, or half the free memory");
		return -ENOMEM;
	}
	return 0;
}

static void check_hooks(void)
{
	if (!capture.attached)
		return;
	if (!dperf_kprobes_fire())
		capture.hooks &= ~DPERF_HOOK_KPROBES;
	if (!dperf_submit_fires())
		capture.hooks &= ~DPERF_HOOK_SUBMIT;
}

static void detach(void)
{
	if (!capture.attached)
		return;
	check_hooks();
	dperf_disks_hide();
	dperf_functions_detach();
	dperf_calls_detach();
	dperf_copies_detach();
	dperf_hooks_detach_but(capture.is_counting ? DPERF_HOOK_BLOCK : 0);
	dperf_driver_detach();
	dperf_wrappers_detach();
	dperf_kprobes_detach();
	capture.attached = false;
}

/* Undoes any part of prepare() and attach(). */
static void release(void)
{
	int cpu;

	detach();
	for_each_possible_cpu(cpu)
		dperf_ring_free(&per_cpu(dperf_cpus, cpu).ring);
	dperf_filter_free();
	dperf_functions_free();
	dperf_calls_free();
	dperf_disks_put();
	dperf_clock_unfollow();
}

/* A hypervisor may announce a hundred CPUs that never come. One that does still needs a ring. */
static u32 ring_bytes_of(unsigned int cpu, u32 bytes)
{
	return cpu_present(cpu) ? bytes : min(bytes, DPERF_ABSENT_RING_BYTES);
}

static int prepare(const struct dperf_config *config, struct netlink_ext_ack *extack)
{
	int cpu, err;

	err = dperf_disks_get(config->disks, config->nr_disks, extack);
	if (err)
		return err;

	dperf_file_systems_set(config->file_systems, config->nr_file_systems);
	dperf_clock_select();
	dperf_clock_follow();
	err = dperf_filter_alloc(config->flags & DPERF_F_FULL);
	for_each_possible_cpu(cpu) {
		struct dperf_cpu *state = per_cpu_ptr(&dperf_cpus, cpu);

		memset(state, 0, sizeof(*state));
		if (!err)
			err = dperf_ring_alloc(&state->ring, ring_bytes_of(cpu, config->ring_bytes),
					       cpu_to_node(cpu));
	}
	if (err)
		NL_SET_ERR_MSG(extack, "no memory for the rings");
	return err;
}

/* Only the split into driver and disk depends on its probes. The rest are had where they can be. */
static int attach_kprobes(u32 flags, struct netlink_ext_ack *extack)
{
	int err = dperf_kprobes_add_canary() ?: dperf_partitions_attach();

	if (!err && dperf_filter.full)
		err = dperf_submit_attach(!(flags & (DPERF_F_NO_WRAPPER | DPERF_F_FUNCTIONS))) ?:
		      dperf_driver_attach() ?: dperf_poll_attach();
	if (err && dperf_filter.full) {
		NL_SET_ERR_MSG(extack, "cannot put kprobes on the driver; try --detail light");
		return err;
	}
	dperf_recovery_attach();
	dperf_throttle_attach();
	if (dperf_filter.full && flags & DPERF_F_TRANSFERS)
		dperf_transfer_attach();
	capture.hooks = dperf_holds_attach();
	if (dperf_filter.full && dperf_driver_attach_freed())
		capture.hooks |= DPERF_HOOK_FREED;
	if (dperf_kprobes_fire())
		capture.hooks |= DPERF_HOOK_KPROBES;
	/* The wrappers have fired. If they are gone by now, user space is to see a lost hook. */
	if (dperf_wrappers_are_attached())
		capture.hooks |= DPERF_HOOK_WRAPPER | DPERF_HOOK_SUBMIT;
	else if (dperf_submit_fires())
		capture.hooks |= DPERF_HOOK_SUBMIT;
	return 0;
}

static int attach_functions(const struct dperf_config *config, struct netlink_ext_ack *extack)
{
	if (capture.hooks & DPERF_HOOK_SUBMIT)
		return dperf_functions_attach(config, extack);
	NL_SET_ERR_MSG(extack, "functions and layers need full detail, ftrace and kprobes");
	return -EOPNOTSUPP;
}

/*
 * The disks are shown to the probes last, so that a request is seen either by
 * all of them or by none. Calibration comes before the tracepoints, since it
 * needs the rings to itself.
 */
static int attach(const struct dperf_config *config, struct dperf_started *started,
		  struct netlink_ext_ack *extack)
{
	u32 flags = config->flags, wanted = DPERF_HOOK_BLOCK | DPERF_HOOK_INSERT;
	int err;

	capture.attached = true;
	capture.hooks = 0;
	if (dperf_filter.full)
		dperf_calibrate_interrupts(started->costs);
	dperf_kprobes_init();
	err = flags & DPERF_F_NO_KPROBES ? 0 : attach_kprobes(flags, extack);
	if (!err && flags & (DPERF_F_FUNCTIONS | DPERF_F_LAYERS))
		err = attach_functions(config, extack);
	if (err)
		return err;
	if (dperf_filter.full && !(capture.hooks & DPERF_HOOK_SUBMIT))
		capture.hooks |= DPERF_LACKS_SPLIT;
	if (dperf_filter.full)
		wanted |= DPERF_HOOK_IRQ | DPERF_HOOK_IPI | DPERF_HOOK_SCHED | DPERF_HOOK_ATA |
			  DPERF_HOOK_SCSI | DPERF_HOOK_NVME | DPERF_HOOK_SWIOTLB;
	for (unsigned int i = 0; dperf_filter.full && i < dperf_disks.count; i++) {
		if (dperf_disks.at[i].may_sleep)
			wanted |= DPERF_HOOK_SLEEP;
	}

	if (dperf_filter.layers)
		wanted |= DPERF_HOOK_LAYERS | (flags & DPERF_F_SYSCALLS ? DPERF_HOOK_SYSCALLS : 0);

	err = dperf_calibrate(started->costs, started->paused_costs);
	if (err) {
		NL_SET_ERR_MSG(extack, "no memory to calibrate the probes");
		return err;
	}

	if (dperf_filter.full && flags & DPERF_F_CALLS) {
		err = dperf_calls_attach(flags & DPERF_F_CHILDREN, &capture.hooks, extack);
		if (err)
			return err;
		if (capture.hooks & DPERF_HOOK_KPROBES)
			dperf_copies_attach();
		wanted |= DPERF_HOOK_CALLS | DPERF_HOOK_URING;
	}
	err = dperf_hooks_attach(wanted, &capture.hooks, extack);
	if (err)
		return err;
	started->hooks = capture.hooks;
	dperf_disks_show(NULL);
	dperf_block_write_old_requests();
	return 0;
}

int dperf_capture_start(struct file *file, const struct dperf_config *config,
			struct dperf_started *started, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&lock);
	if (capture.file) {
		NL_SET_ERR_MSG(extack, "another capture is open");
		err = -EBUSY;
		goto unlock;
	}

	err = check_ring_bytes(config->ring_bytes, extack) ?: prepare(config, extack) ?:
	      attach(config, started, extack);
	if (err) {
		release();
		goto unlock;
	}
	capture.owner = get_pid(task_tgid(current));
	capture.ring_bytes = config->ring_bytes;
	/* Pairs with the acquire in dperf_capture_mmap(). */
	smp_store_release(&capture.file, file);
unlock:
	mutex_unlock(&lock);
	return err;
}

static int check_owner(const struct file *file, struct netlink_ext_ack *extack)
{
	lockdep_assert_held(&lock);
	if (capture.file == file)
		return 0;
	NL_SET_ERR_MSG(extack, "no capture was started on this descriptor");
	return -ENXIO;
}

int dperf_capture_enrol(const struct file *file, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&lock);
	err = check_owner(file, extack);
	if (!err && dperf_filter.full)
		dperf_trace_irqs(current);
	mutex_unlock(&lock);
	return err;
}

int dperf_capture_pause(const struct file *file, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&lock);
	err = check_owner(file, extack);
	if (!err)
		dperf_disks_hide();
	mutex_unlock(&lock);
	return err;
}

int dperf_capture_resume(const struct file *file, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&lock);
	err = check_owner(file, extack);
	if (!err && capture.attached && dperf_is_paused()) {
		dperf_contexts_reset();
		dperf_disks_show_again();
		dperf_block_write_old_requests();
	}
	mutex_unlock(&lock);
	return err;
}

int dperf_capture_stop(const struct file *file, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&lock);
	err = check_owner(file, extack);
	if (!err)
		detach();
	mutex_unlock(&lock);
	return err;
}

int dperf_capture_count(const struct file *file, struct dperf_stats *stats,
			struct netlink_ext_ack *extack)
{
	int cpu, err;

	mutex_lock(&lock);
	err = check_owner(file, extack);
	check_hooks();
	stats->hooks = capture.hooks;
	stats->missed = dperf_kprobes_missed() + dperf_functions_missed();
	for_each_possible_cpu(cpu) {
		stats->lost += READ_ONCE(per_cpu(dperf_cpus, cpu).ring.lost);
		stats->missed += READ_ONCE(per_cpu(dperf_cpus, cpu).missed);
	}
	mutex_unlock(&lock);
	return err;
}

int dperf_capture_function(const struct file *file, bool is_routine, u32 id,
			   unsigned long *address, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&lock);
	err = check_owner(file, extack);
	if (!err)
		*address = is_routine ? dperf_submit_routine(id) : dperf_function_address(id);
	mutex_unlock(&lock);
	return err;
}

/*
 * The caller holds mmap_lock, which must not be outside a lock that is held
 * while probes attach. None is needed: a capture stays its file's until that is
 * released, and it cannot be released during this call.
 */
int dperf_capture_mmap(struct file *file, struct vm_area_struct *vma)
{
	unsigned long pages, cpu;

	/* Pairs with the release in dperf_capture_start(). */
	if (smp_load_acquire(&capture.file) != file)
		return -ENXIO;
	pages = 1 + (capture.ring_bytes >> PAGE_SHIFT);
	cpu = vma->vm_pgoff / pages;
	if (vma->vm_pgoff % pages || cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -ENXIO;
	return dperf_ring_mmap(&per_cpu(dperf_cpus, cpu).ring, vma);
}

void dperf_capture_close(const struct file *file)
{
	mutex_lock(&lock);
	if (capture.file == file) {
		release();
		put_pid(capture.owner);
		capture.owner = NULL;
		WRITE_ONCE(capture.file, NULL);
	}
	mutex_unlock(&lock);
}

pid_t dperf_capture_owner(void)
{
	pid_t owner;

	mutex_lock(&lock);
	owner = pid_vnr(capture.owner);
	mutex_unlock(&lock);
	return owner;
}

/* A capture that runs has selected the clock and attached these hooks already. */
int dperf_capture_keep_block_hooks(struct netlink_ext_ack *extack)
{
	u32 attached = 0;
	int err = 0;

	mutex_lock(&lock);
	if (!capture.attached) {
		dperf_clock_select();
		err = dperf_hooks_attach(DPERF_HOOK_BLOCK, &attached, extack);
	}
	if (err)
		dperf_hooks_detach_but(0);
	capture.is_counting = !err;
	mutex_unlock(&lock);
	return err;
}

void dperf_capture_drop_block_hooks(void)
{
	mutex_lock(&lock);
	capture.is_counting = false;
	if (!capture.attached)
		dperf_hooks_detach_but(0);
	mutex_unlock(&lock);
}
