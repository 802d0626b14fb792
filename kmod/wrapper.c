// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sends a traced disk's calls of its submit routine through a wrapper, as live
 * patching does: an ftrace callback changes where the call goes on. The wrapper
 * calls the routine just past its hook. Where the CPU allows indirect calls only
 * to a function's start, that call passes the callback again, and is let through
 * because the CPU is in a submit frame by then.
 *
 * Only routines that may not sleep are wrapped, so a grace period sees every task out
 * of the wrappers: see dperf_synchronize_dispatch().
 */
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "submit.h"

#ifdef DPERF_CAN_REDIRECT

struct wrapped {
	struct list_head link;
	struct ftrace_ops ops;
	void *routine;
};

/* Keeps a module's departure from crossing the capture's own changes to the list. */
static DEFINE_MUTEX(lock);
static LIST_HEAD(all_wrapped);
static bool attached;
static unsigned int hook_bytes __read_mostly;	/* that a wrapper skips */

static noinline void write_enter(const struct dperf_disk *disk)
{
	unsigned long flags;

	dperf_submit_enter(dperf_cpu_get(flags), disk);
	dperf_cpu_put(flags);
}

static __always_inline bool try_enter(struct dperf_cpu *cpu, const struct dperf_disk *disk)
{
	u64 now;

	if (unlikely(cpu->depth) || !dperf_try_stamp(cpu, sizeof(struct dperf_ev_pair), &now) ||
	    (unlikely(current->flags & PF_KTHREAD) && !dperf_context_has_named(cpu, current, now)))
		return false;
	dperf_write_fast(cpu, struct dperf_ev_pair,
			 DPERF_DISK_HEAD(DPERF_EV_SUBMIT_ENTER, disk, now), current->pid, 0);
	cpu->frames[0] = (struct dperf_frame) {
		.time = now,
		.number = disk->index,
		.context = DPERF_CONTEXT_SUBMIT,
	};
	cpu->depth = 1;
	cpu->announced = 1;
	return true;
}

static __always_inline void enter(const struct dperf_disk *disk)
{
	if (!dperf_try(try_enter, disk))
		write_enter(disk);
}

static blk_status_t wrap_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *bd)
{
	const struct dperf_disk *disk = dperf_disk_find_again(hctx->queue);
	typeof(&wrap_queue_rq) queue_rq = disk->queue_rq + hook_bytes;
	bool last = dperf_submit_is_last(disk, bd);
	blk_status_t status;

	enter(disk);
	status = queue_rq(hctx, bd);
	dperf_submit_exit(last);
	return status;
}

static void wrap_queue_rqs(dperf_rq_list_t *list)
{
	const struct dperf_disk *disk = dperf_disk_find_again(dperf_rq_list_first(list)->q);
	void (*queue_rqs)(dperf_rq_list_t *list) = disk->queue_rqs + hook_bytes;

	enter(disk);
	queue_rqs(list);
	dperf_submit_exit(true);
}

static void wrap_commit_rqs(struct blk_mq_hw_ctx *hctx)
{
	const struct dperf_disk *disk = dperf_disk_find_again(hctx->queue);
	typeof(&wrap_commit_rqs) commit_rqs = disk->commit_rqs + hook_bytes;

	enter(disk);
	commit_rqs(hctx);
	dperf_submit_exit(true);
}

/* One submit routine calls another. The event is there only for its cost, and needs no time. */
static __always_inline void note_inner_call(void)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);

	if (cpu->announced == cpu->depth)
		dperf_write_bare(cpu, DPERF_EV_SUBMIT_INNER, 0, cpu->clock.last);
	dperf_cpu_put(flags);
}

/* @routine is the one that the wrapper would call. Another driver's may have called this one. */
static __always_inline void divert(unsigned long ip, const struct ftrace_ops *ops,
				   struct ftrace_regs *regs, void *routine, void *wrapper)
{
	if (likely(ip + MCOUNT_INSN_SIZE == (unsigned long)routine + hook_bytes) ||
	    (!hook_bytes && routine == ops->private))
		ftrace_regs_set_instruction_pointer(regs, (unsigned long)wrapper);
}

/* Whether the call comes from within one of the disk's submit routines, or from its wrapper. */
static __always_inline bool is_nested(const struct dperf_disk *disk)
{
	struct dperf_frame *frame;

	preempt_disable_notrace();
	frame = dperf_submit_frame(this_cpu_ptr(&dperf_cpus), disk);
	if (frame && !hook_bytes && !(frame->flags & DPERF_FRAME_WRAPPED))
		frame->flags |= DPERF_FRAME_WRAPPED;
	else if (frame)
		note_inner_call();
	preempt_enable_notrace();
	return frame;
}

static noinline void redirect_within(unsigned long ip, const struct dperf_disk *disk,
				     struct ftrace_ops *ops, struct ftrace_regs *regs,
				     void *routine, void *wrapper)
{
	if (!is_nested(disk))
		divert(ip, ops, regs, routine, wrapper);
}

static __always_inline void redirect(unsigned long ip, struct ftrace_ops *ops,
				     struct ftrace_regs *regs, const struct dperf_disk *disk,
				     void *routine, void *wrapper)
{
	/* Frames go with their task, so one that has none here has none on any CPU. */
	if (likely(!this_cpu_read(dperf_cpus.depth)))
		divert(ip, ops, regs, routine, wrapper);
	else
		redirect_within(ip, disk, ops, regs, routine, wrapper);
}

static __always_inline void *first_argument(struct ftrace_regs *regs)
{
	return (void *)ftrace_regs_get_argument(regs, 0);
}

static void on_queue_rq(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			struct ftrace_regs *regs)
{
	const struct blk_mq_hw_ctx *hctx = first_argument(regs);
	const struct dperf_disk *disk = dperf_disk_find(hctx->queue);

	if (disk)
		redirect(ip, ops, regs, disk, disk->queue_rq, wrap_queue_rq);
}

static void on_queue_rqs(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			 struct ftrace_regs *regs)
{
	const struct request *rq = dperf_rq_list_first(first_argument(regs));
	const struct dperf_disk *disk = rq ? dperf_disk_find(rq->q) : NULL;

	if (disk)
		redirect(ip, ops, regs, disk, disk->queue_rqs, wrap_queue_rqs);
}

static void on_commit_rqs(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			  struct ftrace_regs *regs)
{
	const struct blk_mq_hw_ctx *hctx = first_argument(regs);
	const struct dperf_disk *disk = dperf_disk_find(hctx->queue);

	if (disk)
		redirect(ip, ops, regs, disk, disk->commit_rqs, wrap_commit_rqs);
}

static void on_dummy(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
		     struct ftrace_regs *regs)
{
	if (first_argument(regs))
		on_queue_rq(ip, parent, ops, regs);
	else
		dperf_dummy_fired = true;
}

/* Another tracer would see each call twice, and a live patch would be bypassed. */
static bool is_hooked_already(const void *routine)
{
	u8 code[DPERF_ENTRY_BYTES] __aligned(4);

	return copy_from_kernel_nofault(code, routine, sizeof(code)) ||
	       dperf_entry_is_patched(code);
}

/* Each routine has its own ftrace_ops, which gives it a trampoline that calls nothing else. */
static int wrap(void *routine, ftrace_func_t callback)
{
	struct wrapped *wrapped;
	int err;

	if (!routine)
		return 0;
	list_for_each_entry(wrapped, &all_wrapped, link) {
		if (wrapped->routine == routine)
			return 0;
	}
	if (is_hooked_already(routine))
		return -EBUSY;

	wrapped = kzalloc(sizeof(*wrapped), GFP_KERNEL);
	if (!wrapped)
		return -ENOMEM;
	wrapped->routine = routine;
	wrapped->ops.func = callback;
	wrapped->ops.private = routine;
	wrapped->ops.flags = FTRACE_OPS_FL_IPMODIFY;
	err = ftrace_set_filter_ip(&wrapped->ops, (unsigned long)routine, 0, 0) ?:
	      register_ftrace_function(&wrapped->ops);
	if (err) {
		ftrace_free_filter(&wrapped->ops);
		kfree(wrapped);
	} else {
		list_add(&wrapped->link, &all_wrapped);
	}
	return err;
}

/* The routines of @mod, or all. */
static void unwrap(const struct module *mod)
{
	struct wrapped *wrapped, *next;

	mutex_lock(&lock);
	list_for_each_entry_safe(wrapped, next, &all_wrapped, link) {
		if (mod && !within_module((unsigned long)wrapped->routine, mod))
			continue;
		unregister_ftrace_function(&wrapped->ops);
		ftrace_free_filter(&wrapped->ops);
		list_del(&wrapped->link);
		kfree(wrapped);
	}
	mutex_unlock(&lock);
}

/*
 * ftrace would keep a departing module's address, and hook whatever is loaded there next.
 *
 * Only one ftrace_ops can redirect a function, so a live patch of a wrapped routine would fail.
 * Which functions it patches is not known until it does, so every wrapper gives way to it.
 * The dummy's goes too, which tells user space that the submit hook is lost.
 */
static int follow_module(struct notifier_block *block, unsigned long action, void *mod)
{
	if (action == MODULE_STATE_GOING)
		unwrap(mod);
	else if (action == MODULE_STATE_COMING && is_livepatch_module(mod))
		unwrap(NULL);
	return NOTIFY_OK;
}

static struct notifier_block follower = { .notifier_call = follow_module };

/*
 * A driver removes its disks before its module goes. So while a queue is not dying, the
 * notifier is yet to come, and waits for the caller's lock.
 */
static int wrap_disk(const struct dperf_disk *disk)
{
	lockdep_assert_held(&lock);
	if (disk->bio_based || blk_queue_dying(disk->queue))
		return 0;
	return wrap(disk->queue_rq, on_queue_rq) ?: wrap(disk->queue_rqs, on_queue_rqs) ?:
	       wrap(disk->commit_rqs, on_commit_rqs);
}

int dperf_wrappers_attach(void)
{
	int err;

	dperf_for_each_disk(disk) {
		if (disk->may_sleep)
			return -EOPNOTSUPP;
	}
	err = register_module_notifier(&follower);
	if (err)
		return err;
	attached = true;
	hook_bytes = dperf_skippable_hook_bytes();

	mutex_lock(&lock);
	dperf_for_each_disk(disk)
		err = err ?: wrap_disk(disk);
	err = err ?: wrap(dperf_dummy_queue_rq, on_dummy);
	mutex_unlock(&lock);
	/* ftrace may be off, or a live patch may have come meanwhile. */
	if (!err && !dperf_submit_fires())
		err = -EBUSY;
	if (err)
		dperf_wrappers_detach();
	return err;
}

bool dperf_wrappers_are_attached(void)
{
	return attached;
}

void dperf_wrappers_detach(void)
{
	if (!attached)
		return;
	unwrap(NULL);
	unregister_module_notifier(&follower);
	dperf_synchronize_dispatch();
	attached = false;
}

#else

int dperf_wrappers_attach(void)
{
	return -EOPNOTSUPP;
}

bool dperf_wrappers_are_attached(void)
{
	return false;
}

void dperf_wrappers_detach(void)
{
}

#endif /* DPERF_CAN_REDIRECT */
