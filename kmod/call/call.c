// SPDX-License-Identifier: GPL-2.0-only
/* System calls and page faults. call.h has the plan. */
#include <linux/fdtable.h>
#include <linux/mm.h>
#include <linux/netlink.h>
#include <linux/sched/task_stack.h>
#include <linux/vmalloc.h>

#include "../fast.h"
#include "../fentry.h"
#include "../owner.h"
#include "../probes.h"
#include "call.h"
#include "syscall.h"

#define NR_ENTRIES	4096
#define FAULT_NUMBER	(-1)
#define EXITED_NUMBER	(-2)

struct dperf_calls dperf_calls __read_mostly;

/*
 * A task's latest entry into the kernel, until that is announced. Tasks share these by pid, and
 * a call whose entry has been overwritten is timed from its announcement.
 */
static struct entry {
	u64 mark;		/* in cycles if dperf_calls.cycle_mult is set, and else in ns */
	pid_t pid;
	int number;		/* of the system call, or FAULT_NUMBER */
	pid_t dirtier;		/* the task, if the folio that it dirtied last is on a traced disk */
} ____cacheline_aligned *entries __read_mostly;

static __always_inline struct entry *entry_of(const struct task_struct *task)
{
	return &entries[task->pid & (NR_ENTRIES - 1)];
}

static noinline void mark_in_ns(struct entry *entry)
{
	entry->mark = ktime_get_mono_fast_ns();
}

static u64 age_of(const struct entry *entry)
{
	u64 mult = dperf_calls.cycle_mult;
	s64 passed = (mult ? dperf_clock_cycles() : ktime_get_mono_fast_ns()) - entry->mark;

	if (passed < 0)
		return 0;
	return mult ? mul_u64_u32_shr(passed, mult >> 12, 32 - 12) : passed;
}

static __always_inline void note_entry(struct task_struct *task, int number)
{
	struct entry *entry = entry_of(task);

	entry->pid = task->pid;
	entry->number = number;
	if (likely(dperf_calls.cycle_mult))
		entry->mark = dperf_clock_cycles();
	else
		mark_in_ns(entry);
}

static bool entry_is_noted(struct task_struct *task)
{
	const struct entry *entry = entry_of(task);

	return entry->pid == task->pid &&
	       entry->number == max_t(long, dperf_syscall_number(task), FAULT_NUMBER);
}

static void forget_entry(const struct task_struct *task)
{
	if (entry_of(task)->pid == task->pid)
		entry_of(task)->pid = 0;
}

/* All of the command's time is accounted for, so each of its threads is traced from its start. */
static void begin_thread(const struct task_struct *task, pid_t former_pid)
{
	clear_bit(task->pid, dperf_calls.in_call);
	if (!dperf_calls.children_only || !dperf_is_followed(task))
		return;
	dperf_trace_sched(task);
	dperf_write_event(DPERF_EV_THREAD_START, 0, task->pid, former_pid);
}

/* A pid is used again, so every new process sets its bit one way or the other. */
void dperf_on_sched_process_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	if (thread_group_leader(child))
		assign_bit(child->tgid, dperf_calls.descendants, parent->tgid == dperf_calls.tool ||
			   test_bit(parent->tgid, dperf_calls.descendants));
	begin_thread(child, 0);
}

/* A thread that calls execve() takes over the pid of its process. */
void dperf_on_sched_process_exec(void *data, struct task_struct *task, pid_t former_pid,
				 struct linux_binprm *binary)
{
	if (task->pid != former_pid)
		begin_thread(task, former_pid);
}

const struct inode *dperf_traced_inode(const struct file *file)
{
	const struct inode *inode = dperf_stored_inode(file);

	return inode && dperf_inode_is_traced(inode) ? inode : NULL;
}

/* A file that an overlay has opened below itself may have the overlay's dentry. */
static const struct dentry *dentry_of(const struct file *file, const struct inode *inode)
{
	const struct dentry *dentry = READ_ONCE(file->f_path.dentry);

	return dentry && dentry->d_sb == inode->i_sb ? dentry : NULL;
}

noinline void dperf_call_begin(u8 call, const void *request, const struct file *file,
			       const struct inode *inode)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 now = dperf_stamp(cpu), key = 0;

	dperf_context_name(cpu, current, now);
	dperf_cgroup_note(cpu, NULL, now);
	if (inode) {
		key = dperf_file_name(cpu, inode, dentry_of(file, inode), now);
		call |= file->f_flags & O_DSYNC ? DPERF_CALL_DSYNC : 0;
	}
	dperf_trace_irqs(current);
	dperf_filter_set(current->pid, dperf_calls.in_call);
	dperf_write(cpu, struct dperf_ev_call, DPERF_HEAD(DPERF_EV_CALL_ENTER, call, now),
		    current->pid, request ? dperf_id(request) : 0, key);
	dperf_cpu_put(flags);
}

/* A system call of a task, and on a file, that have both been seen lately. */
static __always_inline bool try_begin(struct dperf_cpu *cpu, u8 call, const struct file *file,
				      const struct inode *inode)
{
	u64 now, key;

	if (unlikely(file->f_flags & O_DSYNC || !dperf_traces_irqs(current)) ||
	    !dperf_try_stamp(cpu, sizeof(struct dperf_ev_call), &now) ||
	    !dperf_context_has_named(cpu, current, now) || !dperf_cgroup_is_noted(cpu, NULL, now))
		return false;
	key = dperf_file_key(inode);
	if (!dperf_file_is_named(cpu, key, now))
		return false;
	set_bit(current->pid, dperf_calls.in_call);
	dperf_write_fast(cpu, struct dperf_ev_call, DPERF_HEAD(DPERF_EV_CALL_ENTER, call, now),
			 current->pid, 0, key);
	return true;
}

static __always_inline unsigned long argument(struct pt_regs *regs, unsigned int index)
{
	unsigned long arguments[6];

	syscall_get_arguments(current, regs, arguments);
	return arguments[index];
}

/* Without the array of six, which would be cleared and given a canary for every call. */
static __always_inline unsigned long first_argument(struct pt_regs *regs, bool compat)
{
#ifdef CONFIG_X86_64
	return unlikely(compat) ? regs->bx : regs->di;
#else
	return argument(regs, 0);
#endif
}

/* Ends the caller's section without preemption, so that the caller needs no frame. */
static noinline void begin_on_file(u8 call, const struct file *file, const struct inode *inode)
{
	if (dperf_inode_is_traced(inode) && dperf_is_followed(current) &&
	    !dperf_try(try_begin, call, file, inode))
		dperf_call_begin(call, NULL, file, inode);
	preempt_enable_notrace();
}

static bool begin_if_traced(u8 call, const struct file *file)
{
	const struct inode *inode = dperf_traced_inode(file);

	if (inode && dperf_is_followed(current))
		dperf_call_begin(call, NULL, file, inode);
	return inode;
}

/* A call with two files is its source's, or else its destination's. sync() and msync() have none. */
static noinline void begin_without_one_file(u8 call, struct pt_regs *regs, long number)
{
	unsigned int source = call == DPERF_CALL_SENDFILE ? 1 : 0, destination = source ? 0 : 2;

	note_entry(current, number);
	if (call == DPERF_CALL_SYNC || call == DPERF_CALL_MSYNC)
		return;
	rcu_read_lock();
	if (!begin_if_traced(call, files_lookup_fd_raw(current->files, argument(regs, source))))
		begin_if_traced(call, files_lookup_fd_raw(current->files,
							  argument(regs, destination)));
	rcu_read_unlock();
}

/* Every system call comes by here, and most reads and writes are a socket's or a pipe's. */
void dperf_on_sys_enter(void *data, struct pt_regs *regs, long number)
{
	bool compat = dperf_syscall_is_compat(current);
	u8 call = dperf_syscall_kind(compat, number);
	const struct inode *inode;
	const struct file *file;

	if (!call) {
		note_entry(current, number);
		return;
	}
	if (unlikely(call >= DPERF_CALL_SYNC)) {
		begin_without_one_file(call, regs, number);
		return;
	}
	/* This holds off RCU too, and unlike rcu_read_lock() it is no call. */
	preempt_disable_notrace();
	file = files_lookup_fd_raw(current->files, first_argument(regs, compat));
	inode = dperf_stored_inode(file);
	if (inode)
		begin_on_file(call, file, inode);
	else
		preempt_enable_notrace();
}

/* Threads that io_uring and vhost make belong to a process, and never leave the kernel. */
static bool makes_calls(const struct task_struct *task)
{
	return !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)) && task->pid;
}

/* An overlay passes a read, write or sync on to the file that has the data. */
static void on_stacked_io(void *file, unsigned long unused)
{
	long number;
	u8 call;

	if (!makes_calls(current) || dperf_is_in_call(current))
		return;
	number = dperf_syscall_number(current);
	call = number < 0 ? 0 : dperf_syscall_kind(dperf_syscall_is_compat(current), number);
	if (call)
		begin_if_traced(call, file);
}

/* A fault within a system call is part of that call, and a second try part of the first. */
static void on_fault(void *vma, unsigned long address)
{
	if (makes_calls(current) && dperf_syscall_number(current) < 0 && !dperf_is_in_call(current))
		note_entry(current, FAULT_NUMBER);
}

/*
 * The flag sends the task through resume_user_mode_work(), which runs its task work and then
 * calls the function that on_return() is on. The kernel itself often sets it for nothing.
 */
static void await_return(struct task_struct *task)
{
	set_bit(task->pid, dperf_calls.in_call);
	if (dperf_calls.sees_return && makes_calls(task))
		set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);
}

void dperf_call_await_return(void)
{
	await_return(current);
}

static void on_return(void *unused, unsigned long unused_too)
{
	if (!dperf_is_in_call(current) || !makes_calls(current))
		return;
	clear_bit(current->pid, dperf_calls.in_call);
	dperf_write_event(DPERF_EV_CALL_EXIT, DPERF_EXIT_RETURN, current->pid, 0);
}

static noinline void end_syscall_slowly(unsigned long pid, long result)
{
	u8 how = DPERF_EXIT_RESULT;

	if (dperf_calls.sees_return && current->task_works) {
		/* The last close of a file, or an unmount, does its I/O as task work. */
		await_return(current);
		how = DPERF_EXIT_GOES_ON;
	} else {
		clear_bit(pid, dperf_calls.in_call);
	}
	dperf_write_event(DPERF_EV_CALL_EXIT, how, pid, clamp_t(long, result, 0, U32_MAX));
}

static noinline void end_syscall(unsigned long pid, long result)
{
	if (unlikely((unsigned long)result > U32_MAX || current->task_works) ||
	    !dperf_try(dperf_try_pair, DPERF_EV_CALL_EXIT, DPERF_EXIT_RESULT, pid, result))
		end_syscall_slowly(pid, result);
	else
		clear_bit(pid, dperf_calls.in_call);
}

void dperf_on_sys_exit(void *data, struct pt_regs *regs, long result)
{
	unsigned long pid = current->pid;

	if (unlikely(!dperf_calls.sees_return))
		entry_of(current)->number = EXITED_NUMBER;
	if (test_bit(pid, dperf_calls.in_call))
		end_syscall(pid, result);
}

/* Without on_return(), nothing would end a fault, or a system call that is past its exit. */
static bool may_announce(struct task_struct *task)
{
	if (!makes_calls(task) || dperf_is_in_call(task) || !dperf_is_followed(task))
		return false;
	return dperf_calls.sees_return ||
	       (dperf_syscall_number(task) >= 0 && entry_of(task)->number != EXITED_NUMBER);
}

static void announce(struct dperf_cpu *cpu, struct task_struct *task, u64 now)
{
	bool compat = dperf_syscall_is_compat(task);
	long number = dperf_syscall_number(task);
	u8 call = number < 0 ? DPERF_CALL_FAULT : dperf_syscall_kind(compat, number);
	struct dperf_ev_announce event = {
		.head = DPERF_HEAD(DPERF_EV_CALL_ANNOUNCE, (call ?: DPERF_CALL_NAMED) |
				   (task == current ? 0 : DPERF_CALL_ASLEEP), now),
		.pid = task->pid,
		.age_ns = entry_is_noted(task) ? age_of(entry_of(task)) : 0,
	};

	if (!call)
		dperf_syscall_name(event.name, sizeof(event.name), compat, number);
	if (task == current) {
		dperf_context_name(cpu, task, now);
		dperf_cgroup_note(cpu, NULL, now);
	} else {
		/* That has it named as it is switched in. */
		dperf_trace_irqs(task);
	}
	dperf_write_announce(cpu, &event);
	forget_entry(task);
	dperf_trace_sched(task);
	await_return(task);
}

static void announce_now(struct task_struct *task)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);

	announce(cpu, task, dperf_stamp(cpu));
	dperf_cpu_put(flags);
}

void dperf_call_announce(struct dperf_cpu *cpu, u64 now)
{
	if (!in_task() || !may_announce(current))
		return;
	announce(cpu, current, now);
	dperf_trace_irqs(current);
}

/*
 * A task that has never had to do with the disks leaves no event as it sleeps. Its call is taken
 * to begin with that sleep, and is announced if the disk turns out to end it.
 */
void dperf_call_switch_out(struct task_struct *task, bool sleeps, unsigned int state)
{
	long number;

	if (state & TASK_DEAD || !may_announce(task))
		return;
	number = max_t(long, dperf_syscall_number(task), FAULT_NUMBER);
	if (dperf_traces_sched(task) && (sleeps || number != FAULT_NUMBER))
		announce_now(task);
	else if (sleeps && state & TASK_UNINTERRUPTIBLE)
		note_entry(task, number);
	else
		forget_entry(task);
}

/* Whoever waits for the disk is traced from then on, since others may wait for its locks. */
void dperf_call_wake(struct task_struct *task)
{
	if (dperf_traces_sched(task) || task == current ||
	    (READ_ONCE(task->__state) & TASK_IDLE) != TASK_UNINTERRUPTIBLE ||
	    !(dperf_waker_acts_for_disk() || (in_task() && dperf_is_in_call(current))))
		return;
	if (may_announce(task) && entry_is_noted(task))
		announce_now(task);
	dperf_trace_sched(task);
}

void dperf_call_note_dirty(bool traced)
{
	entry_of(current)->dirtier = traced ? current->pid : 0;
}

/* It also fires where the task is let off without a pause. */
void dperf_on_balance_dirty_pages(void *data)
{
	if (entry_of(current)->dirtier != current->pid)
		return;
	if (may_announce(current))
		announce_now(current);
	if (dperf_traces_sched(current))
		dperf_write_event(DPERF_EV_DIRTY_PAUSE, true, current->pid, 0);
}

static struct dperf_fentry return_hooks[] = {
	{ "blkcg_maybe_throttle_current", on_return },
	{ .probe = on_fault, .addresses = { handle_mm_fault } },
};

static struct dperf_fentry stacking_hook = {
	.probe = on_stacked_io,
	.addresses = { vfs_iter_read, vfs_iter_write, vfs_fsync_range },
};

static u32 attach_fentries(void)
{
	dperf_fentries_attach(&stacking_hook, 1);
	dperf_fentries_locate(return_hooks, ARRAY_SIZE(return_hooks));
	dperf_calls.sees_return = dperf_fentries_attach(return_hooks, ARRAY_SIZE(return_hooks));
	return dperf_async_attach() | (dperf_calls.sees_return ? DPERF_HOOK_FAULT : 0);
}

int dperf_calls_attach(bool children_only, u32 *attached, struct netlink_ext_ack *extack)
{
	dperf_calls = (struct dperf_calls) {
		.tool = current->tgid,
		.children_only = children_only,
		.cycle_mult = dperf_clock_mult(),
		.descendants = vzalloc(2 * BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long)),
	};
	entries = vzalloc(NR_ENTRIES * sizeof(*entries));
	if (!dperf_calls.descendants || !entries) {
		NL_SET_ERR_MSG(extack, "no memory to follow calls");
		return -ENOMEM;
	}
	dperf_calls.in_call = dperf_calls.descendants + BITS_TO_LONGS(PID_MAX_LIMIT);
	dperf_syscalls_init();
	dperf_wakers_reset();
	dperf_filter.calls = true;

	/* With neither of these, ftrace may be off, and attaching would break it. */
	if (*attached & (DPERF_HOOK_KPROBES | DPERF_HOOK_WRAPPER))
		*attached |= attach_fentries();
	if (!(*attached & DPERF_HOOK_AIO))
		*attached |= DPERF_LACKS_AIO_CALLS;
	return 0;
}

void dperf_calls_detach(void)
{
	dperf_async_detach();
	dperf_fentries_detach(return_hooks, ARRAY_SIZE(return_hooks));
	dperf_fentries_detach(&stacking_hook, 1);
}

void dperf_calls_free(void)
{
	vfree(dperf_calls.descendants);
	dperf_calls.descendants = NULL;
	vfree(entries);
	entries = NULL;
}
