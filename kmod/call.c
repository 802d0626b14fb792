// SPDX-License-Identifier: GPL-2.0-only
/* Other programs' I/O as they see it: system calls, io_uring and aio requests, and page faults. */
#include <asm/syscall.h>
#include <linux/compat.h>
#include <linux/fdtable.h>
#include <linux/netlink.h>
#include <linux/vmalloc.h>

#include "call.h"
#include "fast.h"
#include "fentry.h"
#include "kprobe.h"
#include "owner.h"
#include "probes.h"

#ifdef DPERF_CAN_FOLLOW_URING
#include <linux/io_uring_types.h>
#include <uapi/linux/io_uring.h>
#endif

static struct {
	pid_t tool;
	bool children_only;
	unsigned long *descendants;	/* of the tool, by tgid */
	unsigned long *in_call;		/* by pid */
} calls;

/* A mask keeps the index in bounds, also for a CPU that speculates. */
#define SYSCALL_MASK 0x1ff

static const u8 syscalls[SYSCALL_MASK + 1] = {
	[__NR_read]		= DPERF_CALL_READ,
	[__NR_pread64]		= DPERF_CALL_PREAD64,
	[__NR_readv]		= DPERF_CALL_READV,
	[__NR_preadv]		= DPERF_CALL_PREADV,
	[__NR_preadv2]		= DPERF_CALL_PREADV2,
	[__NR_write]		= DPERF_CALL_WRITE,
	[__NR_pwrite64]		= DPERF_CALL_PWRITE64,
	[__NR_writev]		= DPERF_CALL_WRITEV,
	[__NR_pwritev]		= DPERF_CALL_PWRITEV,
	[__NR_pwritev2]		= DPERF_CALL_PWRITEV2,
	[__NR_fsync]		= DPERF_CALL_FSYNC,
	[__NR_fdatasync]	= DPERF_CALL_FDATASYNC,
	[__NR_sync_file_range]	= DPERF_CALL_SYNC_FILE_RANGE,
	[__NR_syncfs]		= DPERF_CALL_SYNCFS,
	[__NR_sync]		= DPERF_CALL_SYNC,
	[__NR_msync]		= DPERF_CALL_MSYNC,
};

static __always_inline bool is_followed(void)
{
	return calls.children_only ? test_bit(current->tgid, calls.descendants) :
				     current->tgid != calls.tool;
}

/* A pid is used again, so every new process sets its bit one way or the other. */
void dperf_on_sched_process_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	clear_bit(child->pid, calls.in_call);
	if (thread_group_leader(child))
		assign_bit(child->tgid, calls.descendants, parent->tgid == calls.tool ||
			   test_bit(parent->tgid, calls.descendants));
}

/*
 * No reference is held, so another thread may close the file. Under RCU its memory
 * stays that of a file, and its inode's that of an inode.
 */
static __always_inline const struct inode *stored_inode(const struct file *file)
{
	const struct inode *inode = file ? READ_ONCE(file->f_inode) : NULL;

	if (!inode || S_ISREG(inode->i_mode) || S_ISDIR(inode->i_mode))
		return inode;
	return S_ISBLK(inode->i_mode) ? READ_ONCE(inode->i_mapping)->host : NULL;
}

static __always_inline const struct inode *traced_inode(const struct file *file)
{
	const struct inode *inode = stored_inode(file);

	return inode && dperf_inode_is_traced(inode) ? inode : NULL;
}

/* @request is an io_uring or aio request, or NULL. So is @inode where the file is not known. */
static noinline void write_begin(u8 call, const void *request, const struct file *file,
				 const struct inode *inode)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 now = dperf_stamp(cpu), key = 0;

	dperf_context_name(cpu, current, now);
	dperf_cgroup_note(cpu, NULL, now);
	if (inode) {
		key = dperf_file_name(cpu, inode, READ_ONCE(file->f_path.dentry), now);
		call |= file->f_flags & O_DSYNC ? DPERF_CALL_DSYNC : 0;
	}
	if (!request) {
		dperf_trace_irqs(current);
		set_bit(current->pid, calls.in_call);
	}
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
	set_bit(current->pid, calls.in_call);
	dperf_write_fast(cpu, struct dperf_ev_call, DPERF_HEAD(DPERF_EV_CALL_ENTER, call, now),
			 current->pid, 0, key);
	return true;
}

static __always_inline void write_end(u8 type, u32 who, long result, bool counts)
{
	dperf_write_event(type, counts, who, clamp_t(long, result, 0, U32_MAX));
}

/* Without the array of six, which would be cleared and given a canary for every call. */
static __always_inline unsigned long first_argument(struct pt_regs *regs)
{
#ifdef CONFIG_X86_64
	return regs->di;
#else
	unsigned long arguments[6];

	syscall_get_arguments(current, regs, arguments);
	return arguments[0];
#endif
}

static __always_inline bool syscall_counts(long id)
{
	return (unsigned long)id <= SYSCALL_MASK && is_followed() && !in_compat_syscall();
}

static noinline void begin_without_file(u8 call, long id)
{
	if (syscall_counts(id))
		write_begin(call, NULL, NULL, NULL);
}

/* Ends the caller's section without preemption, so that the caller needs no frame. */
static noinline void begin_on_file(u8 call, const struct file *file, long id,
				   const struct inode *inode)
{
	if (syscall_counts(id) && dperf_inode_is_traced(inode) &&
	    !dperf_try(try_begin, call, file, inode))
		write_begin(call, NULL, file, inode);
	preempt_enable_notrace();
}

/* Every system call comes by here, and most reads and writes are a socket's or a pipe's. */
void dperf_on_sys_enter(void *data, struct pt_regs *regs, long id)
{
	u8 call = syscalls[id & SYSCALL_MASK];
	const struct inode *inode;
	const struct file *file;

	if (!call)
		return;
	if (unlikely(call == DPERF_CALL_SYNC || call == DPERF_CALL_MSYNC)) {
		begin_without_file(call, id);
		return;
	}
	/* This holds off RCU too, and unlike rcu_read_lock() it is no call. */
	preempt_disable_notrace();
	file = files_lookup_fd_raw(current->files, first_argument(regs));
	inode = stored_inode(file);
	if (inode)
		begin_on_file(call, file, id, inode);
	else
		preempt_enable_notrace();
}

static noinline void end_syscall(unsigned long pid, long result)
{
	clear_bit(pid, calls.in_call);
	if (unlikely((unsigned long)result > U32_MAX) ||
	    !dperf_try(dperf_try_pair, DPERF_EV_CALL_EXIT, true, pid, result))
		write_end(DPERF_EV_CALL_EXIT, pid, result, true);
}

void dperf_on_sys_exit(void *data, struct pt_regs *regs, long result)
{
	unsigned long pid = current->pid;

	if (test_bit(pid, calls.in_call))
		end_syscall(pid, result);
}

/* It also fires where the task is let off without a pause. */
void dperf_on_balance_dirty_pages(void *data)
{
	if (test_bit(current->pid, calls.in_call))
		write_end(DPERF_EV_DIRTY_PAUSE, current->pid, 0, true);
}

#ifdef DPERF_CAN_FOLLOW_URING
static u8 uring_call(const struct io_kiocb *req)
{
	switch (req->opcode) {
	case IORING_OP_READ:
	case IORING_OP_READV:
	case IORING_OP_READ_FIXED:
		return DPERF_CALL_URING_READ;
	case IORING_OP_WRITE:
	case IORING_OP_WRITEV:
	case IORING_OP_WRITE_FIXED:
		return DPERF_CALL_URING_WRITE;
	case IORING_OP_FSYNC:
	case IORING_OP_SYNC_FILE_RANGE:
		return DPERF_CALL_URING_FSYNC;
	default:
		return 0;
	}
}

/* A registered file is looked up only later, so whether such a request counts shows at its end. */
void dperf_on_io_uring_submit_req(void *data, struct io_kiocb *req)
{
	u8 call = uring_call(req);
	const struct inode *inode;
	const struct file *file;

	if (!call || !is_followed())
		return;
	if (req->flags & REQ_F_FIXED_FILE) {
		write_begin(call, req, NULL, NULL);
		return;
	}
	rcu_read_lock();
	file = files_lookup_fd_raw(current->files, req->cqe.fd);
	inode = traced_inode(file);
	if (inode)
		write_begin(call, req, file, inode);
	rcu_read_unlock();
}

void dperf_on_io_uring_complete(void *data, void *ring, void *request)
{
	const struct io_kiocb *req = request;
	const struct inode *inode;

	if (!req || !uring_call(req))
		return;
	inode = traced_inode(req->file);
	if (inode || req->flags & REQ_F_FIXED_FILE)
		write_end(DPERF_EV_ASYNC_END, dperf_id(req), req->cqe.res, inode);
}
#endif

/* Every kind of aio request starts with its file. */
static __always_inline void begin_aio(u8 call, struct file *const *request)
{
	const struct inode *inode = traced_inode(*request);

	if (inode && is_followed())
		write_begin(call, request, *request, inode);
}

static void on_aio_read(void *request, unsigned long iocb)
{
	begin_aio(DPERF_CALL_AIO_READ, request);
}

static void on_aio_write(void *request, unsigned long iocb)
{
	begin_aio(DPERF_CALL_AIO_WRITE, request);
}

static void on_aio_fsync(void *request, unsigned long iocb)
{
	begin_aio(DPERF_CALL_AIO_FSYNC, request);
}

/* Reads and writes end here, with their result, and all kinds in aio_complete() after that. */
static void on_aio_complete_rw(void *request, unsigned long result)
{
	if (traced_inode(*(struct file **)request))
		write_end(DPERF_EV_ASYNC_END, dperf_id(request), result, true);
}

static void on_aio_complete(void *request, unsigned long unused)
{
	on_aio_complete_rw(request, 0);
}

static struct dperf_fentry aio_hooks[] = {
	{ "aio_complete", on_aio_complete },
	{ "aio_complete_rw", on_aio_complete_rw },
	{ "aio_read", on_aio_read },
	{ "aio_write", on_aio_write },
	{ "aio_fsync", on_aio_fsync },
};

/* A fault within a traced call is part of that call, and a second try part of the first. */
static int on_fault(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct vm_fault *vmf = (void *)regs_get_kernel_argument(regs, 0);
	const struct file *file = vmf->vma->vm_file;
	const struct inode *inode = traced_inode(file);

	if (!inode || !is_followed() || vmf->flags & FAULT_FLAG_TRIED ||
	    test_bit(current->pid, calls.in_call))
		return 1;
	write_begin(DPERF_CALL_FAULT, NULL, file, inode);
	return 0;
}

/* Which disk the page is on is not known here. User space keeps the faults that made a request. */
static int on_swap_fault(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	if (!is_followed() || test_bit(current->pid, calls.in_call))
		return 1;
	write_begin(DPERF_CALL_SWAP_FAULT, NULL, NULL, NULL);
	return 0;
}

/* The kernel too counts a fault as major if it had to be tried again. */
static int on_fault_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	clear_bit(current->pid, calls.in_call);
	write_end(DPERF_EV_CALL_EXIT, current->pid, PAGE_SIZE,
		  regs_return_value(regs) & (__force unsigned int)(VM_FAULT_MAJOR | VM_FAULT_RETRY));
	return 0;
}

u8 dperf_call_waker(const struct task_struct *woken)
{
	if (!test_bit(woken->pid, calls.in_call) || !in_task() || !(current->flags & PF_KTHREAD))
		return DPERF_WAKER_OTHER;
	if (current->flags & PF_WQ_WORKER)
		return DPERF_WAKER_WORKER;
	return str_has_prefix(current->comm, "jbd2/") ||
	       str_has_prefix(current->comm, "btrfs-transacti") ? DPERF_WAKER_JOURNAL :
								  DPERF_WAKER_OTHER;
}

int dperf_calls_attach(bool children_only, u32 *attached, struct netlink_ext_ack *extack)
{
	calls.tool = current->tgid;
	calls.children_only = children_only;
	calls.descendants = vzalloc(2 * BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long));
	if (!calls.descendants) {
		NL_SET_ERR_MSG(extack, "no memory to follow calls");
		return -ENOMEM;
	}
	calls.in_call = calls.descendants + BITS_TO_LONGS(PID_MAX_LIMIT);
	dperf_filter.calls = true;

	/* With neither of these, ftrace may be off, and attaching would break it. */
	if (*attached & (DPERF_HOOK_KPROBES | DPERF_HOOK_WRAPPER) &&
	    dperf_fentries_attach(aio_hooks, ARRAY_SIZE(aio_hooks)))
		*attached |= DPERF_HOOK_AIO;
	else
		*attached |= DPERF_LACKS_AIO_CALLS;
	if (!(*attached & DPERF_HOOK_KPROBES))
		return 0;
	if (!dperf_kretprobe_add(AT_SYMBOL("filemap_fault"), on_fault, on_fault_return))
		*attached |= DPERF_HOOK_FAULT;
	dperf_kretprobe_add(AT_SYMBOL("do_swap_page"), on_swap_fault, on_fault_return);
	return 0;
}

void dperf_calls_detach(void)
{
	dperf_fentries_detach(aio_hooks, ARRAY_SIZE(aio_hooks));
}

void dperf_calls_free(void)
{
	vfree(calls.descendants);
	calls.descendants = NULL;
}
