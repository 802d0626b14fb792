// SPDX-License-Identifier: GPL-2.0-only
/* Which tasks are followed for their layers, and their system calls and work items. */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/workqueue.h>

#include "../call/file_system.h"
#include "../probes.h"
#include "layer.h"

#define WORK_HASH_BITS 13

/* The functions of the work items that followed code has queued. One too many costs some events. */
static DECLARE_BITMAP(followed_work, 1 << WORK_HASH_BITS);

void dperf_layers_follow_work(const void *work_function)
{
	dperf_filter_set(hash_ptr(work_function, WORK_HASH_BITS), followed_work);
}

void dperf_layers_forget_work(void)
{
	bitmap_zero(followed_work, 1 << WORK_HASH_BITS);
}

static bool is_followed_work(work_func_t function)
{
	return test_bit(hash_ptr(function, WORK_HASH_BITS), followed_work);
}

/* A kernel thread whose interrupts are recorded would pass for a driver's. */
static void follow_current(void)
{
	if (current->flags & PF_KTHREAD)
		dperf_trace_sched(current);
	else
		dperf_trace_irqs(current);
}

static const struct address_space *mapping_of(enum dperf_border_kind kind, const void *argument)
{
	switch (kind) {
	case DPERF_BORDER_TAKES_KIOCB:
		return ((const struct kiocb *)argument)->ki_filp->f_mapping;
	case DPERF_BORDER_TAKES_FILE:
		return ((const struct file *)argument)->f_mapping;
	case DPERF_BORDER_TAKES_FAULT:
		return ((const struct vm_fault *)argument)->vma->vm_file->f_mapping;
	default:
		return argument;
	}
}

bool dperf_layers_follow_file(enum dperf_border_kind kind, const void *argument)
{
	if (current->tgid == dperf_disks.shown_for && !(current->flags & PF_IO_WORKER))
		return false;
	if (!argument || !dperf_inode_is_traced(mapping_of(kind, argument)->host))
		return false;
	follow_current();
	return true;
}

void dperf_on_layers_sys_enter(void *data, struct pt_regs *regs, long id)
{
	if (!dperf_layers_follow_current())
		return;
	follow_current();
	dperf_write_event(DPERF_EV_SYSCALL, DPERF_STEP_BEGINS, current->pid, 0);
}

void dperf_on_layers_sys_exit(void *data, struct pt_regs *regs, long result)
{
	if (dperf_layers_follow_current())
		dperf_write_event(DPERF_EV_SYSCALL, DPERF_STEP_ENDS, current->pid, 0);
}

void dperf_on_layers_queue_work(void *data, int target, struct pool_workqueue *pwq,
				struct work_struct *work)
{
	if (!this_cpu_read(dperf_cpus.announced) && !(in_task() && dperf_layers_follow_current()))
		return;
	dperf_layers_follow_work(work->func);
	dperf_write_event(DPERF_EV_WORK_STEP, DPERF_STEP_QUEUED, current->pid, dperf_id(work));
}

void dperf_on_layers_execute_start(void *data, struct work_struct *work)
{
	if (!is_followed_work(work->func))
		return;
	follow_current();
	dperf_write_event(DPERF_EV_WORK_STEP, DPERF_STEP_BEGINS, current->pid, dperf_id(work));
}

/* The work item may have freed itself. */
void dperf_on_layers_execute_end(void *data, struct work_struct *work, work_func_t function)
{
	if (is_followed_work(function) && dperf_layers_follow_current())
		dperf_write_event(DPERF_EV_WORK_STEP, DPERF_STEP_ENDS, current->pid, dperf_id(work));
}
