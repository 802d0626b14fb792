/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The counters on which watch rests. They do not depend on the capture: they count between its
 * slices, while it is started anew, and while another process has it. Any number of clients
 * can count at once, each on its own descriptor and with its own counters.
 *
 * counting.c is their control, count.c the probes, count_recovery.c adds time-outs and resets,
 * and notice.c keeps what a client is to be told in detail.
 */
#ifndef _DPERF_COUNTING_H
#define _DPERF_COUNTING_H

#include "disk.h"
#include "start.h"
#include "uapi/counts.h"

#define DPERF_COUNTED_SHIFT 10

struct dperf_client {
	struct dperf_counted *disks[DPERF_MAX_DISKS];
	pid_t tgid;
	u64 activity;			/* when it last asked */
	raw_spinlock_t lock;		/* of the notices */
	unsigned int nr_notices;
	u64 shortest_ns;		/* of the slow requests in a list that is full; else 0 */
	u64 __percpu *unlisted;
	struct dperf_notice notices[DPERF_MAX_NOTICES];
};

/* One client's counters for one disk. */
struct dperf_counted {
	struct dperf_counted __rcu *next;	/* in its bucket */
	/* Its queue, if it is a whole disk and the bucket has no other: the case of the fast paths. */
	const struct request_queue *sole_queue;
	struct dperf_disk_counts __percpu *counts;
	u64 slow_ns;			/* a request that takes longer gets a notice */
	u64 quick_cycles;		/* the fast path is for those that take fewer */
	u64 reset_since;		/* 0 unless it is in a reset */
	struct dperf_client *client;
	struct dperf_shared_kprobe *on_timeout, *on_reset;
	struct dperf_disk disk;		/* whose index is the client's */
};

extern struct dperf_counting {
	bool on;
	atomic_t open_resets;		/* that the next issue on their disk ends */
	struct dperf_counted __rcu *buckets[1 << DPERF_COUNTED_SHIFT];
} dperf_counting;

struct dperf_count_config {
	struct dperf_disk_name name;
	u32 index, flags;
	u64 slow_ns;
};

/* counting.c. @file is an open /dev/dperf. */
int dperf_counting_add(struct file *file, const struct dperf_count_config *config, u32 *hooks,
		       struct netlink_ext_ack *extack);
int dperf_counting_remove(struct file *file, u32 index, struct netlink_ext_ack *extack);
int dperf_counting_read(struct file *file, u32 index, struct dperf_disk_counts *sum,
			struct netlink_ext_ack *extack);
/* Whether a request is in flight, or one has ended since the last call. */
bool dperf_counting_is_busy(struct file *file);
void dperf_counting_close(struct file *file);

/* count.c. The block layer's probes call these while dperf_is_counting(). */
void dperf_count_init(void);
void dperf_count_queue(struct bio *bio);
void dperf_count_split(const struct bio *front);
void dperf_count_clone(const struct request *rq);
void dperf_count_issue(const struct request *rq);
void dperf_count_requeue(struct request *rq);
void dperf_count_complete(struct request *rq, blk_status_t status, unsigned int bytes);
void dperf_count_bio_end(const struct request_queue *queue, const struct bio *bio);
/* Whether the disk takes what begins at @sector of its queue. */
bool dperf_count_covers(const struct dperf_counted *counted, blk_opf_t opf, sector_t sector);
struct dperf_start *dperf_count_start_of(const struct request *rq);

/* count_recovery.c. Attaching returns whether time-outs will be counted. */
bool dperf_count_recovery_attach(struct dperf_counted *counted);
void dperf_count_recovery_detach(struct dperf_counted *counted);
/* The driver has given a request back or has failed it; it has been given one. */
void dperf_count_return(const struct request *rq);
void dperf_count_end_reset(const struct request_queue *queue);

/* notice.c */
void dperf_notice_slow(struct dperf_counted *counted, const struct dperf_start *what, u64 ns,
		       blk_status_t status);
void dperf_notice_trouble(struct dperf_counted *counted, enum dperf_notice_kind kind, u64 ns);
/* Moves up to DPERF_NOTICES_PER_REPLY to @to, and returns how many. @unlisted is a total. */
unsigned int dperf_notices_take(struct file *file, struct dperf_notice *to, u64 *unlisted);

static __always_inline bool dperf_is_counting(void)
{
	return READ_ONCE(dperf_counting.on);
}

/* A read or a write has had its start since it was queued. */
static __always_inline bool dperf_count_needs_issue(const struct request *rq)
{
	return dperf_is_counting() &&
	       ((req_op(rq) != REQ_OP_READ && req_op(rq) != REQ_OP_WRITE) ||
		atomic_read(&dperf_counting.open_resets));
}

static __always_inline struct dperf_counted __rcu **dperf_counted_bucket(const void *queue)
{
	return &dperf_counting.buckets[hash_ptr(queue, DPERF_COUNTED_SHIFT)];
}

/* Probes run within a grace period of their own kind, which removal waits for. */
#define dperf_for_each_in_bucket(counted, bucket)					\
	for (struct dperf_counted *counted = rcu_dereference_raw(*(bucket)); counted;	\
	     counted = rcu_dereference_raw(counted->next))

#endif /* _DPERF_COUNTING_H */
