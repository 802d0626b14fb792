/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The code is written for the newest kernel. This gives older ones what they lack, as
 * Kbuild has found it. compat_probes.h does the same for the arguments of tracepoints.
 */
#ifndef _DPERF_COMPAT_H
#define _DPERF_COMPAT_H

#include <linux/blk-mq.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#ifdef DPERF_HAS_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifndef in_hardirq
#define in_hardirq() in_irq()
#endif

#ifndef DPERF_HAS_TASK___STATE
#define __state state
#endif
#ifndef task_is_running
#define task_is_running(task) (READ_ONCE((task)->__state) == TASK_RUNNING)
#endif
#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif
#ifndef TASK_RTLOCK_WAIT
#define TASK_RTLOCK_WAIT 0
#endif

#ifdef DPERF_HAS_FCHECK_FILES
#define files_lookup_fd_raw __fcheck_files
#endif

/* Without kretprobes no handler of one is ever called, but it has to compile. */
#ifndef CONFIG_KRETPROBES
#define dperf_kretprobe_address(instance) ((void)(instance), NULL)
#elif defined(DPERF_HAS_GET_KRETPROBE)
#define dperf_kretprobe_address(instance) (get_kretprobe(instance)->kp.addr)
#else
#define dperf_kretprobe_address(instance) ((instance)->rp->kp.addr)
#endif

/* An fprobe's handlers got all registers until it was built on the function graph. */
#ifdef DPERF_FPROBE_ON_RETHOOK
#define dperf_fprobe_regs_t struct pt_regs
#define dperf_fprobe_first_argument(regs) regs_get_kernel_argument(regs, 0)
#else
#define dperf_fprobe_regs_t struct ftrace_regs
#define dperf_fprobe_first_argument(regs) ftrace_regs_get_argument(regs, 0)
#endif

#ifndef DPERF_HAS_FOLIOS
#define folio			page
#define page_folio		compound_head
#define folio_mapping		page_mapping
#define folio_test_locked	PageLocked
#define folio_test_swapcache	PageSwapCache
#define folio_test_uptodate	PageUptodate
#define folio_test_writeback	PageWriteback
#endif

#ifndef DPERF_HAS_BLK_OPF_T
#define blk_opf_t unsigned int
#endif
#ifdef REQ_HIPRI
#define REQ_POLLED REQ_HIPRI
#endif
#ifdef GENHD_FL_UP
#define disk_live(disk) ((disk)->flags & GENHD_FL_UP)
#endif
#ifndef BD_PARTNO
#define bdev_partno(bdev) ((bdev)->bd_partno)
#endif
#ifndef DPERF_HAS_BIO_BLKCG_CSS
#define bio_blkcg_css(bio) ((bio)->bi_blkg ? &(bio)->bi_blkg->blkcg->css : NULL)
#endif

/* A block device used to reach its queue through its disk, which it had only while it was open. */
static __always_inline struct request_queue *dperf_bdev_queue(const struct block_device *bdev)
{
#ifdef DPERF_HAS_BD_QUEUE
	return bdev->bd_queue;
#else
	const struct gendisk *disk = READ_ONCE(bdev->bd_disk);

	return disk ? disk->queue : NULL;
#endif
}

/* A bio used to name its disk, and forgot its partition before it was queued. */
#ifdef DPERF_HAS_BI_BDEV
#define dperf_bio_queue(bio)	dperf_bdev_queue((bio)->bi_bdev)
#define dperf_bio_partno(bio)	bdev_partno((bio)->bi_bdev)
static inline int dperf_partitions_attach(void) { return 0; }
#else
#define dperf_bio_queue(bio)	((bio)->bi_disk->queue)
u8 dperf_bio_partno(const struct bio *bio);
int dperf_partitions_attach(void);
#endif

/* A made-up bio, and all that may lie between it and its queue. */
struct dperf_dummy_bio {
	struct bio bio;
	struct block_device bdev;
	struct gendisk disk;
};

static inline void dperf_dummy_bio_init(struct dperf_dummy_bio *dummy, struct request_queue *queue)
{
	dummy->disk.queue = queue;
	dummy->bdev.bd_disk = &dummy->disk;
#ifdef DPERF_HAS_BD_QUEUE
	dummy->bdev.bd_queue = queue;
#endif
#ifdef DPERF_HAS_BI_BDEV
	dummy->bio.bi_bdev = &dummy->bdev;
#else
	dummy->bio.bi_disk = &dummy->disk;
#endif
}

#ifdef DPERF_BUSY_ITER_TAKES_RESERVED
struct dperf_busy_iter {
	bool (*callback)(struct request *rq, void *data);
	void *data;
};

static inline bool dperf_busy_iter_call(struct request *rq, void *data, bool reserved)
{
	const struct dperf_busy_iter *iter = data;

	return iter->callback(rq, iter->data);
}

#define blk_mq_tagset_busy_iter(set, ...) \
	blk_mq_tagset_busy_iter(set, dperf_busy_iter_call, &(struct dperf_busy_iter) { __VA_ARGS__ })
#endif

#ifdef DPERF_HAS_QUEUE_RQS
#define dperf_queue_rqs_of(ops) ((ops)->queue_rqs)
#else
#define dperf_queue_rqs_of(ops) ((void)(ops), NULL)
#endif

/*
 * Waits until no task is in a submit routine that may not sleep. Kernels with queue_rqs call all
 * of them in an RCU read section. Older ones call commit_rqs outside it, where a task may be
 * preempted; RCU-tasks waits for such a task too.
 */
static inline void dperf_synchronize_dispatch(void)
{
	synchronize_rcu();
	if (IS_ENABLED(CONFIG_PREEMPTION) && !__is_defined(DPERF_HAS_QUEUE_RQS))
		synchronize_rcu_tasks();
}

/* The time that hrtimer_expire_entry is given used to be a pointer. */
#ifdef DPERF_HRTIMER_NOW_IS_POINTER
#define dperf_hrtimer_now_t ktime_t *
#else
#define dperf_hrtimer_now_t ktime_t
#endif

/*
 * Linux 6.13, and stable 6.12, changed the argument of queue_rqs from a
 * pointer to the first request into a struct rq_list, which starts with one.
 */
#ifdef DPERF_HAS_RQ_LIST
#define dperf_rq_list_t struct rq_list
#else
#define dperf_rq_list_t struct request *
#endif

static inline struct request *dperf_rq_list_first(const void *list)
{
	return *(struct request *const *)list;
}

#if defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI)
#define DPERF_HAS_KCFI
#endif

#if defined(DPERF_HAS_NVME_SOURCE) || !defined(DPERF_HAS_KCFI)
#define DPERF_CAN_HOOK_NVME
#endif

/* Whether an ftrace callback can change where a call goes, and how a hooked entry looks. */
#if (defined(CONFIG_X86_64) && defined(CONFIG_DYNAMIC_FTRACE)) || \
	(defined(CONFIG_ARM64) && defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS))
#define DPERF_CAN_REDIRECT
#define DPERF_ENTRY_BYTES 12

/* From a function's start to the end of its hook, or 0 if an indirect call may not land there. */
static inline unsigned int dperf_skippable_hook_bytes(void)
{
#if defined(DPERF_HAS_KCFI) || defined(CONFIG_ARM64_BTI_KERNEL)
	return 0;
#elif defined(CONFIG_ARM64)
	return 2 * AARCH64_INSN_SIZE;	/* one saves the link register, and one calls ftrace */
#elif defined(X86_FEATURE_IBT) && defined(ENDBR_INSN_SIZE)
	return cpu_feature_enabled(X86_FEATURE_IBT) ? 0 : ENDBR_INSN_SIZE + MCOUNT_INSN_SIZE;
#else
	return MCOUNT_INSN_SIZE;
#endif
}

/* A call, a jump or a breakpoint, where there is otherwise a landing pad and no-ops. */
static inline bool dperf_entry_is_patched(const u8 *code)
{
#ifdef CONFIG_X86_64
	u8 opcode = code[code[0] == 0xf3 || code[0] == 0x66 ? 4 : 0];

	return opcode == 0xe8 || opcode == 0xe9 || opcode == 0xcc;
#else
	for (int i = 0; i < DPERF_ENTRY_BYTES; i += 4) {
		if ((code[i + 3] & 0x7c) == 0x14 || code[i + 3] == 0xd4)
			return true;
	}
	return false;
#endif
}
#endif

/* An ftrace callback used to get no registers, and a guard against recursion, unless it asked. */
#if defined(DPERF_CAN_REDIRECT) && !defined(DPERF_HAS_FTRACE_REGS)
#define ftrace_regs pt_regs
#define register_ftrace_function(ops) \
	((ops)->flags |= FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_RECURSION_SAFE, \
	 register_ftrace_function(ops))
#endif

/* Before it had accessors, struct ftrace_regs held a struct pt_regs and nothing else. */
#if !defined(ftrace_regs_get_argument) && defined(CONFIG_X86_64)
#define ftrace_regs_get_argument(fregs, n) regs_get_kernel_argument((struct pt_regs *)(fregs), n)
#define ftrace_regs_set_instruction_pointer(fregs, ip) \
	instruction_pointer_set((struct pt_regs *)(fregs), ip)
#endif

/* An empty filter holds no memory. */
#if defined(DPERF_CAN_REDIRECT) && !defined(DPERF_HAS_FTRACE_FREE_FILTER)
#define ftrace_free_filter(ops) ftrace_set_filter(ops, NULL, 0, true)
#endif

#ifndef DPERF_HAS_HRTIMER_SETUP
#define hrtimer_setup(timer, callback, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = (callback))
#endif

/* Before PREEMPT_RT was merged, all irq_work ran in a hard interrupt. */
#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(callback) { .func = (callback) }
#endif

/* The union that holds a dentry's d_alias used to have a name. */
#ifdef DPERF_HAS_D_U
#define DPERF_D_ALIAS d_u.d_alias
#else
#define DPERF_D_ALIAS d_alias
#endif

#endif /* _DPERF_COMPAT_H */
