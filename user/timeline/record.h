/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the timeline makes of the events. docs/reference/stages.md defines the stages.
 * All times are nanoseconds on CLOCK_MONOTONIC. A record, and all that it
 * points to, lasts only as long as the callback that is given it.
 */
#ifndef DPERF_TIMELINE_RECORD_H
#define DPERF_TIMELINE_RECORD_H

#include "capture/meta.h"
#include "system/disk_mask.h"
#include "timeline/cost.h"
#include "timeline/function_tree.h"
#include "timeline/hold.h"

/*
 * A record's segments follow each other without a gap from its start to its
 * end. None has STAGE_PROBE: that time is spread within them.
 */
struct segment {
	u64 start, end;
	u64 probe_ns;
	u64 rank;		/* the timeline's own */
	enum stage stage;
};

#define NO_WINDOW	UINT32_MAX
#define UNKNOWN		UINT32_MAX
#define UNKNOWN_NS	UINT64_MAX

/* What enum op lumps together, where the capture tells. */
enum exact_op {
	EXACT_UNKNOWN = DPERF_EXACT_UNKNOWN,
	EXACT_READ = DPERF_EXACT_READ,
	EXACT_WRITE = DPERF_EXACT_WRITE,
	EXACT_FLUSH = DPERF_EXACT_FLUSH,
	EXACT_DISCARD = DPERF_EXACT_DISCARD,
	EXACT_PASSTHROUGH = DPERF_EXACT_PASSTHROUGH,
	EXACT_SECURE_ERASE = DPERF_EXACT_SECURE_ERASE,
	EXACT_WRITE_ZEROES = DPERF_EXACT_WRITE_ZEROES,
	EXACT_ZONE_APPEND = DPERF_EXACT_ZONE_APPEND,
	EXACT_ZONE_OPEN = DPERF_EXACT_ZONE_OPEN,
	EXACT_ZONE_CLOSE = DPERF_EXACT_ZONE_CLOSE,
	EXACT_ZONE_FINISH = DPERF_EXACT_ZONE_FINISH,
	EXACT_ZONE_RESET = DPERF_EXACT_ZONE_RESET,
	EXACT_ZONE_RESET_ALL = DPERF_EXACT_ZONE_RESET_ALL,
	EXACT_COUNT
};

/* NULL for EXACT_UNKNOWN. */
extern const char *const exact_op_names[EXACT_COUNT];

/* The others' bytes are a range of the disk, and no throughput. */
static inline bool op_moves_data(enum op op)
{
	return op == OP_READ || op == OP_WRITE || op == OP_PASSTHROUGH;
}

enum origin_kind {
	ORIGIN_PROCESS,
	ORIGIN_TOOL,		/* our own workload */
	ORIGIN_CAPTURE,		/* our own writes to the capture file */
	ORIGIN_WRITEBACK,
	ORIGIN_KERNEL,		/* any other kernel thread: the journal, a resync */
	ORIGIN_UNKNOWN,		/* no bio tells: passthrough, and flushes */
	ORIGIN_COUNT
};

extern const char *const origin_names[ORIGIN_COUNT];

/* The name ends in a NUL, but may hold any other bytes. The idle task has pid 0. */
struct process {
	u32 pid, tid;
	char comm[16];
};

/* What I/O is for. All but the cgroup needs --calls, and what is not known is 0 or NULL. */
struct owner {
	const char *file, *cgroup, *call_name;
	struct process cause;	/* on whose behalf it is done */
	u32 call;		/* that it is, or is done for: a number for each name, or 0 */
	enum dperf_data data;
	u64 file_key, cgroup_key;	/* the timeline's own */
};

struct origin {
	enum origin_kind kind;
	struct process process;
	struct owner owner;
};

/* One that the driver was given. */
struct request {
	u64 id;			/* from 1 up, in order of issue */
	u64 call;		/* the id of the call that made it, or 0 */
	u32 window;		/* in which it started, or NO_WINDOW */
	u8 disk;		/* an index into the setup's disks */
	enum op op;
	enum exact_op exact_op;
	u16 flags;		/* DPERF_RQ_* */
	u64 sector;		/* relative to the partition, if that is what was chosen */
	u32 bytes;
	struct origin origin;	/* of its first bio, at the top of any stack */
	int error;		/* the first, as a positive errno value, or 0 */
	u32 merges, splits, requeues, timeouts;
	u32 depth;		/* requests with the driver at its issue, itself included */
	u16 queue_cpu, issue_cpu, end_cpu;
	enum dperf_protocol protocol;
	bool copy_timed;	/* libata has shown whether the CPU copied, and for how long */
	/* Each of these four may be UNKNOWN. */
	u32 queue;		/* the hardware queue's number */
	u32 irq;		/* the line whose interrupt finished it */
	u32 phys_segments;
	u32 batch;		/* requests that were handed over together, itself included */
	bool overdue;		/* the sink has had it as such, and the horizon has passed it */

	u64 start, getrq, issue, end;
	u64 stage_ns[REQUEST_STAGE_COUNT];	/* they add up to end - start */
	/* Where such a stage begins, if the request has time in it, and in one piece. Else 0. */
	u64 device_start, unattributed_start;
	const struct segment *(*segments)(const struct request *request, size_t *count);

	const struct holds *holds;	/* NULL if nothing held it */
	struct driver_cost cost;	/* its share; DETAIL_FULL only */
	const struct function_tree *functions;	/* the same by function; empty unless asked for */
};

/* Few consumers need a request's segments, so they ask for them. */
static inline const struct segment *request_segments(const struct request *request, size_t *count)
{
	return request->segments(request, count);
}

/* What the stages `indirect` and `blocked` were spent waiting for. */
enum wait {
	WAIT_OTHER,
	WAIT_TURN,		/* an io_uring or aio request that is not being issued yet */
	/* From here on, they are waits for the disk. */
	WAIT_JOURNAL,
	WAIT_WRITEBACK,
	WAIT_THROTTLE,
	WAIT_READ,
	WAIT_LOCK,
	WAIT_COUNT
};

/* One of our own workload or, with --calls, of any program. It comes after its requests. */
struct call {
	u64 id;			/* from 1 up */
	u32 window;
	u32 thread;		/* the workload's index, or another program's thread id */
	u32 tid;
	struct origin origin;
	u8 disk;		/* that its file is on, or NO_DISK */
	enum op op;
	u32 bytes;
	u64 start, end;
	/* False without the module, for one of several in flight, and across lost events. */
	bool staged;
	u64 stage_ns[STAGE_COUNT];
	const struct segment *segments;
	size_t nr_segments;
	/* DETAIL_FULL: its time on a CPU, less probes and, if it is staged, the driver's part. */
	u64 cpu_ns;
	u32 requests;		/* its own, that it waited for */
	u64 last_request;	/* the id of the last of those, or 0 */
	u8 last_disk;		/* that request's */

	bool needed_disk;	/* that is why it counts, so the cache did not serve it */
	const struct holds *holds;	/* or NULL */
	u64 wait_ns[WAIT_COUNT];
	u32 journal_requests;	/* that others made for a commit that it waited for */
	u64 in_disk_ns;		/* in which any of its own was, even while another was queued */
	u64 journal_device_ns;	/* in which any of those was in the disk */
	u32 own_journal_requests;
	u32 flushes;		/* these two are of both kinds of request */
	u64 requests_device_ns;
};

enum program_part {
	PROGRAM_RUNNING,
	PROGRAM_DISK,
	PROGRAM_RUNNABLE,
	PROGRAM_EACH_OTHER,	/* asleep until another of its threads or processes woke it */
	PROGRAM_ASLEEP,		/* for any other reason */
	PROGRAM_PART_COUNT
};

/* The traced command's time, summed over its threads and those of its descendants. */
struct program {
	u64 threads;
	u64 ns[PROGRAM_PART_COUNT];
	const char *asleep_in;	/* the call with most of PROGRAM_ASLEEP, or NULL */
	u64 asleep_in_ns;
};

/* A bio on a disk that has no requests, or a request that dm-multipath clones for a path. */
struct stacked_bio {
	u32 window;
	u8 disk;
	enum op op;
	enum exact_op exact_op;
	bool overdue;
	u64 sector;
	u32 bytes;
	struct origin origin;
	int error;
	u64 start, end;
	/*
	 * If anything was seen below it: the time before the first of that and after
	 * the last, unless it was throttled or the members did the stack's own I/O.
	 */
	bool has_members;
	u64 own_ns;
};

enum activity_kind {
	ACTIVITY_SUBMIT,
	ACTIVITY_IRQ,
	ACTIVITY_TIMER,
	ACTIVITY_IRQ_THREAD,
	ACTIVITY_IPI,
	ACTIVITY_SOFTIRQ,
	ACTIVITY_WORKER,
	ACTIVITY_POLL,
	ACTIVITY_COUNT
};

extern const char *const activity_names[ACTIVITY_COUNT];

/* One run of a driver's code. It comes before the requests that it served. */
struct activity {
	enum activity_kind kind;
	u32 number;		/* the interrupt line, which may be UNKNOWN, or softirq vector */
	u16 cpu;
	u64 start, end;
	u64 cpu_ns;		/* less nested activities and probes */
	/* The task that it ran in or, if it interrupts, that lost this time. */
	struct process process;
	bool interrupts_task;	/* a hard or soft interrupt, on a CPU that was not idle */
	const struct served {
		u64 request;
		u32 window;
		u8 disk;
		enum op op;
	} *served;		/* at least one */
	size_t nr_served;
	size_t nr_others;	/* requests beyond these that share its cost */
};

/* One call of a disk's interrupt handler, or one run of that handler's thread. */
struct handler_call {
	u32 irq;
	const char *name;	/* as in /proc/interrupts, or NULL */
	u32 window;
	u8 disk;
	u16 cpu;
	bool thread;
	u64 start, cpu_ns;
	u32 requests;		/* that the interrupt served, also through the thread; else 0 */
	u64 delay_ns;		/* from the handler's exit until its thread ran, or UNKNOWN_NS */
};

/* The timeline finds the first two, and the analysis the others. */
enum incident_kind {
	INCIDENT_TIMEOUT,	/* from the attempt's issue; those that overlap on a disk are one */
	INCIDENT_RESET,		/* or other error handling that stops the disk */
	INCIDENT_STALL,
	INCIDENT_UNFINISHED,
	INCIDENT_COUNT
};

extern const char *const incident_names[INCIDENT_COUNT];

/* It comes when it ends. */
struct incident {
	enum incident_kind kind;
	u8 disk;
	u32 window;
	u64 start, end;
	u32 requests;		/* that timed out, or that waited for the reset */
	bool ongoing;		/* the capture ended first */
};

/* A request, or a bio that has none yet, which is still in flight. */
struct unfinished {
	u64 id;			/* the request's, or 0 if no driver was seen to get it */
	u64 serial;		/* the same for as long as it stays a bio, or a request */
	u32 window;
	u8 disk;
	bool stacked;		/* on a stack, whose members may show a part of it too */
	enum op op;
	enum exact_op exact_op;
	u16 flags;		/* DPERF_RQ_* */
	u64 sector;		/* this and its bytes are 0 until they are known */
	u32 bytes;
	struct origin origin;
	u16 queue_cpu, issue_cpu;
	u64 start, getrq, issue;	/* the last two may be 0 */
	u64 now;
	enum stage stage;	/* the last that is known */
	u64 stage_since;
	enum dperf_hold held_by;	/* if it has no request yet */
	u32 timeouts;
};

/* A task that a request's completion woke. It comes when the task runs. */
struct wakeup {
	u64 request;
	struct process process;
	u16 cpu;
	u64 woken, running;
};

/* One slice of a trial: see workload/trial.h. */
struct trial_slice {
	u32 window;		/* that the trial follows */
	bool stamped;
	u64 transfers, bytes;
	s64 cpu_ns;		/* of all CPUs, as the kernel tells it */
	u64 stamping_ns;	/* what its events cost beyond paused probes, by the calibration */
};

/* With --layers: CPU time that was spent for the traced disks, up to @end. */
struct layer_time {
	u32 window;
	u64 end;
	const struct function_tree *tree;	/* below a node for each layer; NULL if events were lost */
	double share;				/* of the tree that counts */
};

struct timeline_counts {
	u64 requests;		/* that the driver was given, in a window or not */
	u64 bytes;
	u64 unmatched;		/* left out: some of their events were lost */
	u64 cut;		/* left out: in flight when the capture started or stopped */
	u64 gaps;		/* times that a ring was full */
	u64 submit_unseen;	/* in full detail, issued by no call that a probe saw */
	u64 lost;		/* completed by the kernel's own count, and missing here */
	u64 in_pauses;		/* completed while the probes were paused, by that count */
	bool lost_known;	/* the capture has the kernel's counts, and iostats was on */
};

#endif /* DPERF_TIMELINE_RECORD_H */
