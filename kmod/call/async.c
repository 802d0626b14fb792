// SPDX-License-Identifier: GPL-2.0-only
/*
 * Requests of io_uring and aio. Each is a call from its submission until its completion. The
 * task that issues it may be another, or may do so later, so an event tells when it does.
 */
#include <linux/fdtable.h>

#include "../fentry.h"
#include "../owner.h"
#include "../probes.h"
#include "call.h"

#ifdef DPERF_CAN_FOLLOW_URING
#include <linux/io_uring_types.h>
#include <uapi/linux/io_uring.h>
#endif

static void write_end(const void *request, long result, bool on_traced_disk)
{
	dperf_write_event(DPERF_EV_ASYNC_END, on_traced_disk, dperf_id(request),
			  clamp_t(long, result, 0, U32_MAX));
}

static void write_issue(const void *request)
{
	dperf_trace_sched(current);
	dperf_write_event(DPERF_EV_ASYNC_ISSUE, 0, current->pid, dperf_id(request));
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
		return DPERF_CALL_NONE;
	}
}

/* Under RCU. A request has its file only from its first issue on. */
static const struct file *uring_file(const struct io_kiocb *req)
{
	if (req->file || req->flags & REQ_F_FIXED_FILE)
		return req->file;
	return files_lookup_fd_raw(current->files, req->cqe.fd);
}

/* The disk of a registered file, or of one in an overlay, shows only later. */
static bool may_be_traced(const struct io_kiocb *req, const struct file *file)
{
	const struct inode *inode = dperf_stored_inode(file);

	return req->flags & REQ_F_FIXED_FILE ||
	       (inode && (inode->i_sb->s_stack_depth || dperf_inode_is_traced(inode)));
}

/* Any other operation that has to sleep is left to a worker, which takes a reference first. */
static bool is_workers(const struct io_kiocb *req)
{
	return req->flags & REQ_F_REFCOUNT;
}

void dperf_on_io_uring_submit_req(void *data, struct io_kiocb *req)
{
	u8 call = uring_call(req);
	const struct file *file;

	if (!call || !dperf_is_followed(current))
		return;
	rcu_read_lock();
	file = uring_file(req);
	if (may_be_traced(req, file))
		dperf_call_begin(call, req, file, dperf_traced_inode(file));
	rcu_read_unlock();
}

static void announce_workers(const struct io_kiocb *req)
{
	static const char *const names[] = {
		[IORING_OP_FALLOCATE]	= "fallocate",
		[IORING_OP_OPENAT]	= "openat",
		[IORING_OP_OPENAT2]	= "openat2",
		[IORING_OP_CLOSE]	= "close",
		[IORING_OP_STATX]	= "statx",
		[IORING_OP_FADVISE]	= "fadvise",
		[IORING_OP_MADVISE]	= "madvise",
		[IORING_OP_SPLICE]	= "splice",
		[IORING_OP_RENAMEAT]	= "renameat",
		[IORING_OP_UNLINKAT]	= "unlinkat",
		[IORING_OP_MKDIRAT]	= "mkdirat",
		[IORING_OP_SYMLINKAT]	= "symlinkat",
		[IORING_OP_LINKAT]	= "linkat",
	};
	struct dperf_ev_announce event = { .pid = current->pid, .request = dperf_id(req) };
	struct dperf_cpu *cpu;
	unsigned long flags;
	u64 now;

	if (req->opcode < ARRAY_SIZE(names) && names[req->opcode])
		snprintf(event.name, sizeof(event.name), "io_uring_%s", names[req->opcode]);
	else
		snprintf(event.name, sizeof(event.name), "io_uring_op_%u", req->opcode);
	dperf_trace_sched(current);
	cpu = dperf_cpu_get(flags);
	now = dperf_stamp(cpu);
	dperf_context_name(cpu, current, now);
	dperf_cgroup_note(cpu, NULL, now);
	event.head = DPERF_HEAD(DPERF_EV_CALL_ANNOUNCE, DPERF_CALL_NAMED, now);
	dperf_write_announce(cpu, &event);
	dperf_cpu_put(flags);
}

static void on_uring_issue(void *request, unsigned long issue_flags)
{
	const struct io_kiocb *req = request;

	if (!dperf_is_followed(current))
		return;
	if (!uring_call(req)) {
		if (current->flags & PF_IO_WORKER && is_workers(req))
			announce_workers(req);
		return;
	}
	rcu_read_lock();
	if (may_be_traced(req, uring_file(req))) {
		write_issue(req);
		/* A linked request is issued as task work, perhaps after an interrupt. */
		if (!dperf_is_in_call(current))
			dperf_call_await_return();
	}
	rcu_read_unlock();
}

void dperf_on_io_uring_complete(void *data, void *ring, void *request)
{
	const struct io_kiocb *req = request;

	if (!req)
		return;
	if (!uring_call(req)) {
		if (is_workers(req))
			write_end(req, 0, false);
	} else if (may_be_traced(req, req->file)) {
		write_end(req, req->cqe.res, dperf_traced_inode(req->file));
	}
}

static struct dperf_fentry uring_hook = { "io_issue_sqe", on_uring_issue };

static bool uring_attach(void)
{
	dperf_fentries_locate(&uring_hook, 1);
	return dperf_fentries_attach(&uring_hook, 1);
}

static void uring_detach(void)
{
	dperf_fentries_detach(&uring_hook, 1);
}
#else
static bool uring_attach(void)
{
	return false;
}

static void uring_detach(void)
{
}
#endif

/* Every kind of aio request starts with its file. */
static __always_inline void begin_aio(u8 call, struct file *const *request)
{
	const struct inode *inode = dperf_traced_inode(*request);

	if (inode && dperf_is_followed(current))
		dperf_call_begin(call, request, *request, inode);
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

/* In struct fsync_iocb, the work item follows the file. The address only serves as an id. */
static void on_aio_fsync_work(void *work, unsigned long unused)
{
	write_issue(work - sizeof(struct file *));
}

/* Reads and writes end here, with their result, and all kinds in aio_complete() after that. */
static void on_aio_complete_rw(void *request, unsigned long result)
{
	if (dperf_traced_inode(*(struct file **)request))
		write_end(request, result, true);
}

static void on_aio_complete(void *request, unsigned long unused)
{
	on_aio_complete_rw(request, 0);
}

static struct dperf_fentry aio_hooks[] = {
	{ "aio_complete_rw", on_aio_complete_rw },
	{ "aio_read", on_aio_read },
	{ "aio_write", on_aio_write },
};

/* clang inlines the first and the last, which is no reason to do without reads and writes. */
static struct dperf_fentry aio_fsync_hooks[] = {
	{ "aio_complete", on_aio_complete },
	{ "aio_fsync_work", on_aio_fsync_work },
	{ "aio_fsync", on_aio_fsync },
};

u32 dperf_async_attach(void)
{
	u32 attached = uring_attach() ? DPERF_HOOK_URING_ISSUE : 0;

	dperf_fentries_locate(aio_hooks, ARRAY_SIZE(aio_hooks));
	dperf_fentries_locate(aio_fsync_hooks, ARRAY_SIZE(aio_fsync_hooks));
	if (!dperf_fentries_attach(aio_fsync_hooks, ARRAY_SIZE(aio_fsync_hooks)))
		attached |= DPERF_LACKS_AIO_CALLS;
	if (dperf_fentries_attach(aio_hooks, ARRAY_SIZE(aio_hooks)))
		attached |= DPERF_HOOK_AIO;
	return attached;
}

void dperf_async_detach(void)
{
	dperf_fentries_detach(aio_hooks, ARRAY_SIZE(aio_hooks));
	dperf_fentries_detach(aio_fsync_hooks, ARRAY_SIZE(aio_fsync_hooks));
	uring_detach();
}
