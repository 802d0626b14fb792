/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Other programs' I/O as they see it: system calls, page faults, and io_uring and aio requests.
 *
 * A read, write or sync of a file on a traced disk is written to the ring as it begins, since it
 * counts even if the cache serves it. Whether any other system call or page fault will need the
 * disk cannot be known then. So its entry is only noted, and the call is announced, with its age,
 * once it submits a bio or leaves its CPU. User space keeps those that did need the disk.
 */
#ifndef _DPERF_CALL_H
#define _DPERF_CALL_H

#include <linux/fs.h>

#include "../context.h"

struct netlink_ext_ack;

extern struct dperf_calls {
	pid_t tool;
	bool children_only;
	bool sees_return;		/* to user space, after a fault or deferred work */
	u64 cycle_mult;			/* of dperf_clock_mult() */
	unsigned long *descendants;	/* of the tool, by tgid */
	unsigned long *in_call;		/* by pid: user space awaits the end of its call */
} dperf_calls;

/* Times the calls of all processes but the caller's or, with @children_only, of its descendants. */
int dperf_calls_attach(bool children_only, u32 *attached, struct netlink_ext_ack *extack);
void dperf_calls_detach(void);
/* Once the tracepoints are detached too. */
void dperf_calls_free(void);

static __always_inline bool dperf_is_followed(const struct task_struct *task)
{
	return dperf_calls.children_only ? test_bit(task->tgid, dperf_calls.descendants) :
					   task->tgid != dperf_calls.tool;
}

static __always_inline bool dperf_is_in_call(const struct task_struct *task)
{
	return test_bit(task->pid, dperf_calls.in_call);
}

/*
 * The inode that holds a file's data, if that can be on a disk. No reference is held, so another
 * thread may close the file. Under RCU its memory stays that of a file, and its inode's that of
 * an inode.
 */
static __always_inline const struct inode *dperf_stored_inode(const struct file *file)
{
	const struct inode *inode = file ? READ_ONCE(file->f_inode) : NULL;
	const struct address_space *mapping;

	if (!inode || S_ISREG(inode->i_mode) || S_ISDIR(inode->i_mode))
		return inode;
	mapping = S_ISBLK(inode->i_mode) ? READ_ONCE(file->f_mapping) : NULL;
	return mapping ? mapping->host : NULL;
}

static inline void dperf_write_announce(struct dperf_cpu *cpu, const struct dperf_ev_announce *event)
{
	void *place = dperf_ring_reserve(&cpu->ring);

	memcpy(place, event, sizeof(*event));
	dperf_ring_commit(&cpu->ring, place, sizeof(*event));
}

/* call.c. As dperf_stored_inode() if that is on a traced disk, and else NULL. */
const struct inode *dperf_traced_inode(const struct file *file);
/* @request is an io_uring or aio request, or NULL. So is @inode where the file is not known. */
void dperf_call_begin(u8 call, const void *request, const struct file *file,
		      const struct inode *inode);
/* The current task has entered a call that may have no system call's exit to end it. */
void dperf_call_await_return(void);
/* The current task is about to submit a bio to a traced disk. Interrupts are off. */
void dperf_call_announce(struct dperf_cpu *cpu, u64 now);
/* It has dirtied a folio, which may be on a @traced disk. */
void dperf_call_note_dirty(bool traced);
/* These two come before the scheduler's own events. */
void dperf_call_switch_out(struct task_struct *task, bool sleeps, unsigned int state);
void dperf_call_wake(struct task_struct *task);

/* async.c. It returns the DPERF_HOOK_* that it has attached. */
u32 dperf_async_attach(void);
void dperf_async_detach(void);

/* waker.c. Interrupts are off in all but the first. */
void dperf_wakers_reset(void);
void dperf_waker_note_work(const struct work_struct *work);
/* Whether the code that runs now may be passing on the end of a traced disk's request. */
bool dperf_waker_acts_for_disk(void);
/* That code as an enum dperf_waker. */
u8 dperf_waker(void);

#endif /* _DPERF_CALL_H */
