/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Events, as they lie in a ring and, unchanged, in a capture file. Saved
 * captures stay readable, so no number or field here ever moves. A capture says
 * how long each type is: append a type, or a field in which 0 means unknown.
 *
 * Bios, requests, work items and handlers are named by 32-bit ids, which are
 * their addresses masked with a key that is never shown. The kernel reuses
 * addresses at once, so an id means something only together with the time.
 */
#ifndef _UAPI_DPERF_EVENT_H
#define _UAPI_DPERF_EVENT_H

#include <linux/types.h>

/*
 * Every event starts with a 64-bit head: its type in bits 0-7, a small
 * argument in bits 8-15, and above that the low 48 bits of CLOCK_MONOTONIC in
 * nanoseconds.
 */
#define DPERF_HEAD(type, arg, time)	((__u64)(time) << 16 | (__u64)(arg) << 8 | (type))
#define DPERF_HEAD_TYPE(head)		((__u8)(head))
#define DPERF_HEAD_ARG(head)		((__u8)((head) >> 8))

enum dperf_event_type {		/* layout	argument */
	DPERF_EV_GAP = 1,	/* bare: events after this one were dropped */
	DPERF_EV_TASK,		/* task		DPERF_TASK_* */
	DPERF_EV_QUEUE,		/* queue	disk */
	DPERF_EV_SPLIT,		/* pair: the front, the remainder */
	DPERF_EV_GETRQ,		/* pair: the bio */
	DPERF_EV_ISSUE,		/* issue	disk */
	DPERF_EV_UNISSUED,	/* issue	disk; it ends without being issued */
	DPERF_EV_MEMBER,	/* pair: the request about to be named, a further bio of it */
	DPERF_EV_REQUEUE,	/* pair: the request	DPERF_QUIESCED */
	DPERF_EV_COMPLETE,	/* pair: the request, its error	enum dperf_extent */
	DPERF_EV_STACK_QUEUE,	/* stack	disk */
	DPERF_EV_STACK_REMAP,	/* stack	the disk that it came from */
	DPERF_EV_STACK_END,	/* pair: a bio that no request ends, its error */
	DPERF_EV_SUBMIT_ENTER,	/* pair: pid	disk */
	DPERF_EV_SUBMIT_INNER,	/* bare: one submit routine calls another */
	DPERF_EV_SUBMIT_EXIT,	/* bare		1 if the batch is handed over */
	DPERF_EV_DONE,		/* pair: the request that its driver has finished */
	DPERF_EV_ENTER,		/* pair: pid, number	enum dperf_context | DPERF_CONTEXT_HARD */
	DPERF_EV_EXIT,		/* exit		enum dperf_context */
	DPERF_EV_RAISE,		/* bare		softirq | DPERF_CONTEXT_HARD if no handler ran */
	DPERF_EV_WORK,		/* pair: the work item queued, pid	enum dperf_queuer */
	DPERF_EV_SWITCH,	/* pair: previous pid, next pid	enum dperf_switch */
	DPERF_EV_WAKE,		/* pair: pid, DPERF_WAKE_*	enum dperf_waker */
	DPERF_EV_ATA_COMMAND,	/* pair: the request	enum dperf_protocol */
	DPERF_EV_ATA_SERVE,	/* pair: the request */
	DPERF_EV_COPY_BEGIN,	/* pair: the request */
	DPERF_EV_COPY_END,	/* pair: 0, the number of sectors after the first */
	DPERF_EV_COPY_SECTOR,	/* never stored: it has a cost, and no stamp */
	DPERF_EV_HANDLER,	/* handler */
	DPERF_EV_THROTTLE,	/* queue	disk; a cgroup's limit looks at the bio */
	DPERF_EV_THROTTLE_END,	/* pair: the bio	1 if it was held back until now */
	DPERF_EV_TIMEOUT,	/* pair: the request */
	DPERF_EV_RESET,		/* pair: 1 as it begins, 0 as it ends	disk */
	DPERF_EV_POLL_ENTER,	/* never stored: the cost of entering DPERF_CONTEXT_POLL */
	DPERF_EV_POLL,		/* poll		disk */
	DPERF_EV_OLD_REQUEST,	/* old_request	disk */
	DPERF_EV_SCHEDULE,	/* pair: a driver has called schedule(), to sleep */
	DPERF_EV_FREED,		/* bare: a request is freed, so the upper layers' callbacks are over */
	/*
	 * Never stored. Their costs are the kernel's way into a context (before) and out of
	 * it (after), as the code that it interrupts sees them. In enum dperf_context's order.
	 */
	DPERF_EV_IRQ_WAY,
	DPERF_EV_TIMER_WAY,
	DPERF_EV_IPI_WAY,
	DPERF_EV_SOFTIRQ_WAY,
	DPERF_EV_LATE = 45,	/* bare: it took a later event to announce a context */
	DPERF_EV_BRIEF_QUEUE,	/* pair: the bio, DPERF_BRIEF_*	disk */
	DPERF_EV_BRIEF_GETRQ,	/* bare: for the bio of this CPU's last BRIEF_QUEUE */
	DPERF_EV_DMA = 48,	/* pair: the driver maps a scatterlist */
	DPERF_EV_PIO,		/* pair: it starts to walk one with the CPU */
	DPERF_EV_BOUNCE,	/* pair: swiotlb takes a segment */
	DPERF_EV_FUNCTION_ENTER,	/* pair: the function, DPERF_FUNCTION_*	the interrupt level */
	DPERF_EV_FUNCTION_TAIL,		/* the same, for one that returns with its caller */
	DPERF_EV_FUNCTION_ROUTINE,	/* the same, for one that lasts as long as its context */
	DPERF_EV_FUNCTION_EXIT,		/* pair: the function, DPERF_FUNCTION_* but for the border */
	DPERF_EV_IRQ_ENABLE,	/* never stored: what those cost more with interrupts on */
	DPERF_EV_NAME,		/* name		DPERF_NAME_GOES_ON */
	DPERF_EV_FILE,		/* file		DPERF_FILE_* */
	DPERF_EV_CGROUP,	/* key: that of this CPU's next bios and calls	1 if it was just named */
	DPERF_EV_DATA,		/* key: the next bio's file, or 0	enum dperf_data */
	DPERF_EV_DIRTY,		/* call: who dirties which file	1 if it was clean until now */
	DPERF_EV_CALL_ENTER,	/* call		enum dperf_call | DPERF_CALL_DSYNC */
	DPERF_EV_CALL_EXIT,	/* pair: pid, bytes	enum dperf_exit */
	DPERF_EV_ASYNC_END,	/* pair: the io_uring or aio request, bytes	1 if on a traced disk */
	DPERF_EV_DIRTY_PAUSE,	/* pair: pid; it has dirtied too much, and may have to sleep */
	DPERF_EV_NESTED_ENTER,	/* never stored: what ENTER costs more within another context */
	DPERF_EV_NESTED_EXIT,	/* never stored: the same for EXIT */
	DPERF_EV_DROP,		/* never stored: the cost of a context that is never announced */
	DPERF_EV_RENEW,		/* never stored: what a context costs more after a long idle */
	DPERF_EV_CALL_ANNOUNCE,	/* announce	enum dperf_call | DPERF_CALL_ASLEEP */
	DPERF_EV_ASYNC_ISSUE,	/* pair: pid, the io_uring or aio request that it now works on */
	DPERF_EV_THREAD_START,	/* pair: a pid of the traced command, the thread's former pid or 0 */
	DPERF_EV_HOLD,		/* pair: pid; it has to sleep in submit_bio()	enum dperf_hold */
	DPERF_EV_INSERT,	/* pair: the first bio of a request that leaves its plug	the same */
	DPERF_EV_WRITEBACK,	/* call: a worker, its work item, and the file that it writes back */
	DPERF_EV_PUNT,		/* pair: a bio, and the worker that leaves it to another */
	DPERF_EV_SYSCALL,	/* pair: pid	enum dperf_step */
	DPERF_EV_WORK_STEP,	/* pair: pid, the work item	enum dperf_step */
	DPERF_EV_COUNT
};

/* The module's types are below this, in every version. The tool's own start here. */
#define DPERF_EV_LIMIT 128

/* Functions are numbered from 1, in the order in which a capture meets them. */
#define DPERF_MAX_FUNCTIONS 8192

enum dperf_layer {
	DPERF_LAYER_SYSCALL,
	DPERF_LAYER_FILESYSTEM,
	DPERF_LAYER_STACK,
	DPERF_LAYER_BLOCK,
	DPERF_LAYER_IOSCHED,
	DPERF_LAYER_DRIVER,
	DPERF_LAYER_COMPLETION,
	DPERF_LAYER_WAKEUP,
	DPERF_LAYER_COUNT
};

#define DPERF_FUNCTION_IRQS_ON		(1U << 0)
#define DPERF_FUNCTION_OURS		(1U << 1)	/* it is called for a file on a traced disk */
#define DPERF_FUNCTION_BORDER		(1U << 2)	/* it enters the layer in the next three bits */
#define DPERF_FUNCTION_MARK(layer)	(DPERF_FUNCTION_BORDER | (layer) << 3)
#define DPERF_FUNCTION_LAYER(bits)	((bits) >> 3 & 7)
#define DPERF_FUNCTION_PID_SHIFT	8

enum dperf_step {
	DPERF_STEP_BEGINS,
	DPERF_STEP_ENDS,
	DPERF_STEP_QUEUED,
};

/* In a requeue's or an error's argument: the queue is stopped, as it is in a reset. */
#define DPERF_QUIESCED (1U << 7)

#define DPERF_WAKE_IDLE		(1U << 0)	/* it waited for work or a message */
#define DPERF_WAKE_BLOCKED	(1U << 1)	/* it waited for one thing, uninterruptibly */
#define DPERF_WAKE_DRIVER	(1U << 2)	/* it is, or may be, a driver's thread */

enum dperf_switch {		/* what the previous task does */
	DPERF_SWITCH_PREEMPTED,
	DPERF_SWITCH_SLEEPS,
	DPERF_SWITCH_EXITS,
};

/* What a probe costs, on either side of the instant that it stamps. */
struct dperf_cost {
	__u32 before_ns;
	__u32 after_ns;
};

struct dperf_ev_bare {
	__u64 head;
};

struct dperf_ev_pair {
	__u64 head;
	__u32 a;
	__u32 b;
};

#define DPERF_TASK_KERNEL	(1U << 0)
#define DPERF_TASK_WORKER	(1U << 1)	/* of a workqueue */
#define DPERF_TASK_DRIVER	(1U << 2)	/* finishes requests; a worker, in this item */

/* Comes before the first event on this CPU that needs the task's name. */
struct dperf_ev_task {
	__u64 head;
	__u32 pid;
	__u32 tgid;
	char comm[16];
};

#define DPERF_BIO_FLUSH		(1U << 0)	/* asks for a cache flush, before or after */
#define DPERF_BIO_WRITEBACK	(1U << 1)	/* the kernel is cleaning the page cache */
#define DPERF_BIO_CLONE		(1U << 2)	/* of a cloned request, so it needs no other */
#define DPERF_BIO_QUEUED	(1U << 3)	/* with THROTTLE: it has had its QUEUE already */

struct dperf_ev_queue {
	__u64 head;
	__u32 bio;
	__u32 pid;
	__u32 work;		/* the work item that submits it, or 0 */
	__u8 flags;		/* DPERF_BIO_* */
	__u8 exact_op;		/* enum dperf_exact_op */
	__u16 partition;
};

/* A process's plain read or write needs only these bits: the pid, the partition, and which it is. */
#define DPERF_BRIEF_PID_BITS	22
#define DPERF_BRIEF_WRITE_BIT	30

enum dperf_op {
	DPERF_OP_READ,
	DPERF_OP_WRITE,
	DPERF_OP_FLUSH,
	DPERF_OP_DISCARD,
	DPERF_OP_PASSTHROUGH,
	DPERF_OP_OTHER,
};

enum dperf_exact_op {
	DPERF_EXACT_UNKNOWN,
	DPERF_EXACT_READ,
	DPERF_EXACT_WRITE,
	DPERF_EXACT_FLUSH,
	DPERF_EXACT_DISCARD,
	DPERF_EXACT_PASSTHROUGH,
	DPERF_EXACT_SECURE_ERASE,
	DPERF_EXACT_WRITE_ZEROES,
	DPERF_EXACT_ZONE_APPEND,
	DPERF_EXACT_ZONE_OPEN,
	DPERF_EXACT_ZONE_CLOSE,
	DPERF_EXACT_ZONE_FINISH,
	DPERF_EXACT_ZONE_RESET,
	DPERF_EXACT_ZONE_RESET_ALL,
	DPERF_EXACT_COUNT
};

#define DPERF_RQ_POLLED		(1U << 0)
#define DPERF_RQ_SYNC		(1U << 1)
#define DPERF_RQ_META		(1U << 2)
#define DPERF_RQ_FUA		(1U << 3)
#define DPERF_RQ_AHEAD		(1U << 4)
/* With neither of these, it is issued from its submitter's plug, or at once. */
#define DPERF_RQ_SCHEDULED	(1U << 5)	/* it comes from an I/O scheduler */
#define DPERF_RQ_DISPATCHED	(1U << 6)	/* or else from a list in which it had to wait */

enum dperf_hold {
	DPERF_HOLD_NONE,
	DPERF_HOLD_TAG,
	DPERF_HOLD_WBT,
	DPERF_HOLD_IO_MAX,
	DPERF_HOLD_IO_COST,
	DPERF_HOLD_IO_LATENCY,
	DPERF_HOLD_PLUG,
	DPERF_HOLD_SCHEDULER,
	DPERF_HOLD_FREEZE,
	DPERF_HOLD_RESUME,
	DPERF_HOLD_COUNT
};

struct dperf_ev_issue {
	__u64 head;
	__u32 rq;
	__u32 bio;		/* the first, or 0 */
	__u64 sector;
	__u32 bytes;
	__u16 op;		/* enum dperf_op */
	__u16 flags;		/* DPERF_RQ_* */
	/* Format 1 ends here. */
	__u16 queue;		/* the hardware queue's number, plus 1 */
	__u16 segments;		/* physical ones; known if the queue is */
	__u32 exact_op;		/* enum dperf_exact_op */
};

/* One that a driver had held for over a second when the capture began. */
struct dperf_ev_old_request {
	struct dperf_ev_issue issue;
	__u64 age_ns;
};

enum dperf_extent {
	DPERF_EXTENT_FINAL,
	DPERF_EXTENT_PART,	/* some bytes are left */
	DPERF_EXTENT_DATA,	/* all bytes, but it may yet wait for a flush */
};

/* A bio on a disk that has no requests: dm, md, a multipath head, a RAM disk. */
struct dperf_ev_stack {
	struct dperf_ev_queue queue;
	__u64 sector;		/* on the disk that the argument names */
	__u32 bytes;
	__u16 op;		/* enum dperf_op */
	__u16 pad;
};

enum dperf_context {		/* its number */
	DPERF_CONTEXT_SUBMIT,
	DPERF_CONTEXT_IRQ,	/* the interrupt line */
	DPERF_CONTEXT_TIMER,
	DPERF_CONTEXT_IPI,
	DPERF_CONTEXT_SOFTIRQ,	/* the vector */
	DPERF_CONTEXT_WORK,	/* the work item's id */
	DPERF_CONTEXT_POLL,	/* the disk; DPERF_EV_POLL ends it */
};

#define DPERF_CONTEXT_HARD	(1U << 7)	/* it runs in a hard interrupt */
#define DPERF_SOFTIRQ_HI	0
#define DPERF_SOFTIRQ_NET_RX	3
#define DPERF_SOFTIRQ_BLOCK	4
#define DPERF_SOFTIRQ_TASKLET	6

struct dperf_ev_exit {
	__u64 head;
	__u32 source;		/* the handler's id if it claimed the interrupt, or 0 */
	__u32 thread;		/* the handler's thread, if it is to be woken */
	__u32 foreign;		/* requests of other disks that it served */
	__u32 pad;
};

/* Comes before the exit of a handler's first interrupt in each second, on each CPU. */
struct dperf_ev_handler {
	__u64 head;
	__u32 id;
	__u32 irq;
	char name[32];		/* as in /proc/interrupts */
};

/* Calls of the poll routine that find nothing are too many to store, so they are added up. */
struct dperf_ev_poll {
	__u64 head;
	__u16 queue;		/* the hardware queue's number */
	__u16 empty;		/* such calls since this CPU's last event of this type */
	__u16 found;		/* what the call that returns now has found */
	__u16 returns;		/* 0 if none does, and only the empty ones are told */
	__u64 empty_ns;		/* their time */
	__u64 since_empty_ns;	/* how long ago the last of them returned */
};

enum dperf_queuer {
	DPERF_QUEUER_DRIVER,	/* the innermost context, on a driver's behalf */
	DPERF_QUEUER_PROCESS,	/* a process, which may be having its I/O submitted */
};

enum dperf_protocol {
	DPERF_PROTOCOL_UNKNOWN,
	DPERF_PROTOCOL_NODATA,
	DPERF_PROTOCOL_PIO,
	DPERF_PROTOCOL_DMA,
	DPERF_PROTOCOL_NCQ,
};

/* Known only while calls are followed. */
enum dperf_waker {
	DPERF_WAKER_OTHER,
	DPERF_WAKER_JOURNAL,	/* jbd2's thread, or btrfs's for transactions */
	DPERF_WAKER_WORKER,	/* a work item that the end of a request has led to */
	DPERF_WAKER_TASK,	/* any other task, outside an interrupt */
};

#define DPERF_NAME_GOES_ON	(1U << 0)	/* the next one is more of this component */

/* A path's components, the last first, come just before the file or cgroup that it names. */
struct dperf_ev_name {
	__u64 head;
	char text[32];
};

#define DPERF_FILE_DEVICE	(1U << 0)	/* it is the block device itself */
#define DPERF_FILE_NAMELESS	(1U << 1)	/* no path could be had, whatever came before */

struct dperf_ev_file {
	__u64 head;
	__u64 key;		/* never 0 */
	__u64 inode;
	__u32 device;		/* its file system's, or itself, as stat(2) gives it */
	__u32 disk;
};

struct dperf_ev_key {
	__u64 head;
	__u64 key;
};

enum dperf_data {
	DPERF_DATA_NONE,
	DPERF_DATA_CACHED,	/* a file's pages in the page cache */
	DPERF_DATA_DIRECT,	/* somebody's buffer, so only the call knows the file */
	DPERF_DATA_META,
	DPERF_DATA_JOURNAL,
	DPERF_DATA_SWAP,
	DPERF_DATA_COUNT
};

enum dperf_call {
	DPERF_CALL_NONE,
	DPERF_CALL_READ,
	DPERF_CALL_PREAD64,
	DPERF_CALL_READV,
	DPERF_CALL_PREADV,
	DPERF_CALL_PREADV2,
	DPERF_CALL_WRITE,
	DPERF_CALL_PWRITE64,
	DPERF_CALL_WRITEV,
	DPERF_CALL_PWRITEV,
	DPERF_CALL_PWRITEV2,
	DPERF_CALL_FSYNC,
	DPERF_CALL_FDATASYNC,
	DPERF_CALL_SYNC_FILE_RANGE,
	DPERF_CALL_SYNCFS,
	DPERF_CALL_SYNC,
	DPERF_CALL_MSYNC,
	DPERF_CALL_URING_READ,
	DPERF_CALL_URING_WRITE,
	DPERF_CALL_URING_FSYNC,
	DPERF_CALL_AIO_READ,
	DPERF_CALL_AIO_WRITE,
	DPERF_CALL_AIO_FSYNC,
	DPERF_CALL_FAULT,
	DPERF_CALL_SWAP_FAULT,
	DPERF_CALL_SENDFILE,
	DPERF_CALL_SPLICE,
	DPERF_CALL_COPY_FILE_RANGE,
	DPERF_CALL_NAMED,	/* any other; its announcement has the name */
	DPERF_CALL_COUNT
};

enum dperf_exit {
	DPERF_EXIT_VOID,	/* it was no call after all */
	DPERF_EXIT_RESULT,
	DPERF_EXIT_GOES_ON,	/* it has its result, and task work is still to do */
	DPERF_EXIT_RETURN,	/* to user space, with no result */
};

#define DPERF_CALL_DSYNC	(1U << 7)	/* the file was opened with O_DSYNC or O_SYNC */

struct dperf_ev_call {
	__u64 head;
	__u32 pid;
	__u32 request;		/* of io_uring or aio, or 0 */
	__u64 file;		/* its key, or 0 if that is not known */
};

#define DPERF_CALL_ASLEEP	(1U << 7)	/* it has slept for all its age, and is being woken */

/* A call that has begun earlier. It counts only if it turns out to need a traced disk. */
struct dperf_ev_announce {
	__u64 head;
	__u32 pid;
	__u32 request;		/* of io_uring, or 0 */
	__u64 age_ns;
	char name[24];		/* of DPERF_CALL_NAMED */
};

#endif /* _UAPI_DPERF_EVENT_H */
