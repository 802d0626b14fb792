/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The control interface of dperf.ko. It is private: module and tool ship
 * together, and each refuses the other unless DPERF_ABI is the same.
 *
 * A capture goes like this:
 *
 *  1. Open /dev/dperf.
 *  2. Send DPERF_CMD_START with that descriptor and one for each disk.
 *  3. Map one ring per CPU from /dev/dperf, and drain them now and then.
 *  4. Send DPERF_CMD_STOP, drain once more, and ask for DPERF_CMD_STATS.
 *  5. Unmap and close. That alone ends a capture too, so a killed tool leaves
 *     nothing behind. The module cannot be unloaded until then.
 *
 * Every command but INFO needs CAP_SYS_ADMIN in the initial user namespace.
 * Every refusal carries an extack text.
 *
 * DPERF_CMD_INFO
 *	reply:   ABI, VERSION, TIME, HOOKS with what the kernel lacks, and OWNER if a capture is open
 *
 * DPERF_CMD_START
 *	request: ABI, FD, RING_BYTES, FLAGS, DISK once or more, and maybe FILE_SYSTEMS and FILES
 *	reply:   CPUS, HOOKS, COSTS, PAUSED_COSTS, and PID: the calling process's
 *
 *	Events name a disk by its position in the request. Where two share a
 *	queue, as partitions do, the first one's position stands for both. The
 *	disks' descriptors can be closed afterwards: a capture does not keep a
 *	disk from being removed, nor its driver from being unloaded.
 *
 * DPERF_CMD_ENROL
 *	request: FD
 *	reply:   PID, the calling thread's id as events give it
 *
 *	From now on everything that keeps this thread from running is recorded.
 *
 * DPERF_CMD_PAUSE, DPERF_CMD_RESUME
 *	request: FD
 *
 *	In between nothing is stamped. Each only sets a flag: every hook stays
 *	where it is, and no other CPU is interrupted or waited for.
 *
 * DPERF_CMD_CPU_TIME
 *	request: FD
 *	reply:   CPU_TIME
 *
 * DPERF_CMD_STOP
 *	request: FD
 *
 * DPERF_CMD_STATS
 *	request: FD
 *	reply:   LOST, MISSED, PID as for ENROL, and HOOKS: those that have fired
 *		 each time that this or STOP was asked for
 *
 * DPERF_CMD_NAME
 *	request: FD, and FUNCTION, ROUTINE or ADDRESS
 *	reply:   NAME, as "name", "name [module]" or ""; none if there is no such number yet
 *
 * Counting needs no capture, and any number of descriptors can count at once, until
 * they are closed. counts.h has the types.
 *
 * DPERF_CMD_COUNT
 *	request: ABI, FD, FLAGS, DISK, SLOW_NS, and an INDEX that is free on this FD
 *	reply:   HOOKS, which lacks DPERF_HOOK_KPROBES if time-outs cannot be counted
 *
 * DPERF_CMD_UNCOUNT, DPERF_CMD_COUNTS
 *	request: FD, INDEX
 *	reply:   for the latter COUNTS, from zero at DPERF_CMD_COUNT
 *
 * DPERF_CMD_NOTICES
 *	request: FD
 *	reply:   up to DPERF_NOTICES_PER_REPLY NOTICES, each only once and in no order, and
 *		 LOST: all so far that have found no room
 *
 * DPERF_CMD_BUSY
 *	request: FD
 *	reply:   BUSY: whether a request is in flight, or one has ended since the last time
 *
 * The ring of CPU n, for n below CPUS, is at offset n * (page size +
 * RING_BYTES): one page that starts with struct dperf_ring_page, then the
 * data. A CPU that can never come online has no ring, and mmap fails with
 * ENXIO. One that is not present at the start has DPERF_ABSENT_RING_BYTES at
 * most, and mapping any other length fails with ERANGE. Head and tail count bytes
 * and never wrap; the data does, at any multiple of eight bytes, also in the
 * middle of an event.
 *
 * The module writes an event, then stores head with release semantics. The
 * reader loads head with acquire semantics, copies what lies before it, then
 * stores tail with release semantics, which the module's acquire load pairs
 * with. The module reads nothing else from the mapping, and a nonsensical tail
 * costs the reader its events and no more.
 */
#ifndef _UAPI_DPERF_H
#define _UAPI_DPERF_H

#include <linux/types.h>

#define DPERF_NAME		"dperf"
#define DPERF_ABI		3

#define DPERF_MAX_DISKS		250
#define DPERF_MAX_FILE_SYSTEMS	256
#define DPERF_MIN_RING_BYTES	(4U << 10)
#define DPERF_MAX_RING_BYTES	(1U << 30)
#define DPERF_ABSENT_RING_BYTES	(64U << 10)
#define DPERF_MAX_TOTAL_BYTES	(4ULL << 30)

enum dperf_cmd {
	DPERF_CMD_UNSPEC,
	DPERF_CMD_INFO,
	DPERF_CMD_START,
	DPERF_CMD_ENROL,
	DPERF_CMD_STOP,
	DPERF_CMD_STATS,
	DPERF_CMD_NAME,
	DPERF_CMD_PAUSE,
	DPERF_CMD_RESUME,
	DPERF_CMD_CPU_TIME,
	DPERF_CMD_COUNT,
	DPERF_CMD_UNCOUNT,
	DPERF_CMD_COUNTS,
	DPERF_CMD_NOTICES,
	DPERF_CMD_BUSY,
};

enum dperf_attr {
	DPERF_A_UNSPEC,
	DPERF_A_PAD,
	DPERF_A_ABI,		/* u32 */
	DPERF_A_VERSION,	/* string */
	DPERF_A_OWNER,		/* u32: the process that holds the capture */
	DPERF_A_FD,		/* u32: an open /dev/dperf */
	DPERF_A_RING_BYTES,	/* u32: per CPU, a power of two and whole pages */
	DPERF_A_FLAGS,		/* u32: DPERF_F_* */
	DPERF_A_DISK,		/* nested: enum dperf_disk_attr */
	DPERF_A_CPUS,		/* u32 */
	DPERF_A_HOOKS,		/* u32: DPERF_HOOK_* and DPERF_LACKS_* */
	DPERF_A_COSTS,		/* struct dperf_cost[DPERF_EV_COUNT] */
	DPERF_A_TIME,		/* u64: CLOCK_MONOTONIC, in nanoseconds */
	DPERF_A_PID,		/* u32 */
	DPERF_A_LOST,		/* u64: events that found their ring full */
	DPERF_A_MISSED,		/* u64: probes that could not run */
	DPERF_A_FUNCTION,	/* u32: its number in events */
	DPERF_A_ADDRESS,	/* u64: within a function */
	DPERF_A_NAME,		/* string */
	DPERF_A_FILE_SYSTEMS,	/* struct dperf_file_system[] */
	DPERF_A_INDEX,		/* u32: below DPERF_MAX_DISKS */
	DPERF_A_PAUSED_COSTS,	/* as COSTS, for probes that are attached and stamp nothing */
	DPERF_A_CPU_TIME,	/* struct dperf_cpu_time */
	DPERF_A_SLOW_NS,	/* u64: a request that takes longer gets a notice */
	DPERF_A_COUNTS,		/* struct dperf_disk_counts */
	DPERF_A_NOTICES,	/* struct dperf_notice[] */
	DPERF_A_BUSY,		/* u32 */
	DPERF_A_ROUTINE,	/* u32: counts through the disks' submit and poll routines, from 0 */
	DPERF_A_FILES,		/* u32[]: descriptors of files whose operations are borders */
	__DPERF_A_LAST
};

#define DPERF_A_MAX (__DPERF_A_LAST - 1)

enum dperf_disk_attr {
	DPERF_DISK_A_UNSPEC,
	DPERF_DISK_A_FD,	/* u32: an open block device */
	DPERF_DISK_A_HIDDEN,	/* string: trace this hidden path of that device instead */
	__DPERF_DISK_A_LAST
};

#define DPERF_DISK_A_MAX (__DPERF_DISK_A_LAST - 1)

#define DPERF_F_FULL		(1U << 0)	/* every hook, not block tracepoints alone */
#define DPERF_F_NO_KPROBES	(1U << 2)	/* ftrace is off, and attaching would break it */
#define DPERF_F_TRANSFERS	(1U << 3)	/* tell PIO from DMA where libata does not */
#define DPERF_F_FUNCTIONS	(1U << 4)	/* stamp every call that a driver makes */
#define DPERF_F_CALLS		(1U << 5)	/* time other programs' calls, and name files */
#define DPERF_F_CHILDREN	(1U << 6)	/* only the calls of the caller's descendants */
#define DPERF_F_NO_WRAPPER	(1U << 7)	/* stacks are wanted, and without one in them */
#define DPERF_F_LAYERS		(1U << 8)	/* stamp the borders between layers, in all tasks */
#define DPERF_F_SYSCALLS	(1U << 9)	/* with that, their system calls too */
#define DPERF_F_ALL		((1U << 10) - 1)

#define DPERF_HOOK_BLOCK	(1U << 0)
#define DPERF_HOOK_SUBMIT	(1U << 1)
#define DPERF_HOOK_IRQ		(1U << 2)
#define DPERF_HOOK_IPI		(1U << 3)
#define DPERF_HOOK_SCHED	(1U << 4)
#define DPERF_HOOK_ATA		(1U << 5)
#define DPERF_HOOK_SCSI		(1U << 6)
#define DPERF_HOOK_NVME		(1U << 7)
#define DPERF_HOOK_KPROBES	(1U << 8)	/* they fire: time-outs, resets and throttling */
#define DPERF_HOOK_SWIOTLB	(1U << 9)
#define DPERF_HOOK_CALLS	(1U << 10)
#define DPERF_HOOK_URING	(1U << 11)
#define DPERF_HOOK_AIO		(1U << 12)
#define DPERF_HOOK_FAULT	(1U << 13)
#define DPERF_HOOK_SLEEP	(1U << 14)
#define DPERF_HOOK_WRAPPER	(1U << 15)	/* the submit hook is the cheap one */
#define DPERF_HOOK_FREED	(1U << 16)	/* the end of the upper layers' callbacks is seen */
#define DPERF_HOOK_LAYERS	(1U << 17)
#define DPERF_HOOK_SYSCALLS	(1U << 18)
#define DPERF_HOOK_INSERT	(1U << 19)	/* a request is seen to leave its plug for a list */
#define DPERF_HOOK_WAITS	(1U << 20)	/* so are waits for a tag, wbt and io.latency, */
#define DPERF_HOOK_FREEZE	(1U << 21)	/* and those for a frozen or suspended queue */
#define DPERF_HOOK_URING_ISSUE	(1U << 22)	/* it is seen which task issues an io_uring request */

/* In the same word: what this kernel cannot give. Of aio that is known only with DPERF_F_CALLS. */
#define DPERF_LACKS_SPLIT		(1U << 23)	/* full detail began without a submit hook */
#define DPERF_LACKS_FUNCTION_TRACE	(1U << 24)
#define DPERF_LACKS_URING_CALLS		(1U << 25)
#define DPERF_LACKS_AIO_CALLS		(1U << 26)
#define DPERF_LACKS_PIO_COPIES		(1U << 27)
#define DPERF_LACKS_LATE_REMAPS		(1U << 28)
#define DPERF_LACKS_KPROBES		(1U << 29)
#define DPERF_LACKS_FTRACE		(1U << 30)
#define DPERF_LACKS_CGROUPS		(1U << 31)

/* One that has no single block device to be known by, such as btrfs. */
struct dperf_file_system {
	__u32 device;		/* as stat(2) gives it */
	__u32 disk;
};

/* Sums over all CPUs, of which only differences mean anything. */
struct dperf_cpu_time {
	__u64 busy_ns;		/* by the account of idle time; 0 unless the kernel is tickless */
	/* Work of the probes that leaves no event: DPERF_EV_DROP and DPERF_EV_RENEW. */
	__u32 drops, renewals;
};

/* Head and tail have different writers, so each has a cache line of its own. */
struct dperf_ring_page {
	__u64 head;
	__u64 pad[15];
	__u64 tail;
};

#endif /* _UAPI_DPERF_H */
