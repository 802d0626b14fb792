// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts each request when it ends, with the time since its first bio was queued. On a bio-based
 * disk each bio counts. Counters are per CPU, and each is changed by one operation that an
 * interrupt cannot split, so nothing here turns interrupts off.
 */
#include "bio_id.h"
#include "block.h"
#include "clock.h"
#include "counting.h"

static struct dperf_bucket_finder finder __read_mostly;

void dperf_count_init(void)
{
	dperf_bucket_finder_init(&finder);
}

static __always_inline void add_latency(struct dperf_op_counts __percpu *counts, u64 ns)
{
	this_cpu_add(counts->ns, ns);
	this_cpu_inc(counts->buckets[dperf_bucket_of(&finder, ns)]);
}

static __always_inline struct dperf_counted *first_in_bucket(const struct request_queue *queue)
{
	return rcu_dereference_raw(*dperf_counted_bucket(queue));
}

/* Any client's. */
static const struct dperf_disk *disk_of(const struct request_queue *queue)
{
	dperf_for_each_in_bucket(counted, dperf_counted_bucket(queue)) {
		if (counted->disk.queue == queue)
			return &counted->disk;
	}
	return NULL;
}

/* What the driver is given without a bio having been queued for it. */
static bool is_made_below(blk_opf_t opf)
{
	return op_of(opf) == DPERF_OP_FLUSH || op_of(opf) == DPERF_OP_PASSTHROUGH;
}

static bool partition_covers(const struct dperf_disk *disk, blk_opf_t opf, sector_t sector)
{
	return !is_made_below(opf) && sector - disk->first_sector < disk->sectors;
}

/* As in a capture, a disk has what none of the client's partitions has. Else each has its flushes. */
bool dperf_count_covers(const struct dperf_counted *counted, blk_opf_t opf, sector_t sector)
{
	const struct dperf_disk *disk = &counted->disk;
	bool has_whole_disk = false;

	dperf_for_each_in_bucket(other, dperf_counted_bucket(disk->queue)) {
		if (other->disk.queue != disk->queue || other->client != counted->client)
			continue;
		if (!other->disk.is_partition)
			has_whole_disk = true;
		else if (partition_covers(&other->disk, opf, sector))
			return other == counted;
	}
	return !disk->is_partition || (!has_whole_disk && op_of(opf) == DPERF_OP_FLUSH);
}

/* What one event adds to the counters of a queue. */
struct outcome {
	struct dperf_start what;	/* a time of 0 is not known */
	u32 new_bytes;
	bool has_ended, has_failed, is_requeued;
	blk_status_t status;
};

static void count(const struct request_queue *queue, const struct outcome *outcome)
{
	const struct dperf_start *what = &outcome->what;
	u64 ns = what->time ? dperf_start_age_ns(what->time) : 0;

	dperf_for_each_in_bucket(counted, dperf_counted_bucket(queue)) {
		struct dperf_op_counts __percpu *counts = &counted->counts->ops[op_of(what->opf)];

		if (counted->disk.queue != queue ||
		    !dperf_count_covers(counted, what->opf, what->sector))
			continue;
		this_cpu_add(counts->bytes, outcome->new_bytes);
		if (outcome->has_failed)
			this_cpu_inc(counts->errors);
		if (outcome->is_requeued)
			this_cpu_inc(counts->requeues);
		if (!outcome->has_ended)
			continue;
		if (what->time)
			add_latency(counts, ns);
		else
			this_cpu_inc(counts->untimed);
		if (ns > counted->slow_ns)
			dperf_notice_slow(counted, what, ns, outcome->status);
	}
}

static void count_bio(const struct request_queue *queue, const struct dperf_start *start,
		      blk_status_t status)
{
	struct outcome outcome = { *start, start->bytes, true, status, .status = status };

	if (!start->bytes && start->opf & REQ_PREFLUSH)
		outcome.what.opf = REQ_OP_FLUSH;
	count(queue, &outcome);
}

static __always_inline void describe_bio(struct dperf_start *start, const struct bio *bio,
					 const struct request_queue *queue, u64 time)
{
	start->queue = queue;
	start->time = time;
	start->sector = bio->bi_iter.bi_sector;
	start->bytes = bio->bi_iter.bi_size;
	start->opf = bio->bi_opf;
	start->tid = current->pid;
	start->flags = 0;
}

static noinline void note_bio(const struct bio *bio, const struct request_queue *queue)
{
	const struct dperf_disk *disk = disk_of(queue);
	struct dperf_start *start = disk ? dperf_start_claim(bio) : NULL, untimed;

	if (start) {
		describe_bio(start, bio, queue, dperf_start_clock());
	} else if (disk && disk->bio_based) {
		/* The table is full. At its end this bio will no longer have its size. */
		describe_bio(&untimed, bio, queue, 0);
		count_bio(queue, &untimed, BLK_STS_OK);
	}
}

void dperf_count_queue(struct bio *bio)
{
	const struct request_queue *queue = dperf_bio_queue(bio);
	const struct dperf_counted *counted = first_in_bucket(queue);
	struct dperf_start *start;

	if (!counted)
		return;
	start = dperf_start_home(bio);
	if (likely(READ_ONCE(counted->sole_queue) == queue && !cmpxchg(&start->key, NULL, bio)))
		describe_bio(start, bio, queue, dperf_clock_cycles());
	else
		note_bio(bio, queue);
}

/* The front begins when its parent did. dm passes the parent itself, which has its start. */
void dperf_count_split(const struct bio *front)
{
	const struct dperf_disk *disk = disk_of(dperf_bio_queue(front));
	const struct dperf_start *parent;
	struct dperf_start *start;

	if (!disk || !front->bi_private || (disk->bio_based && dperf_start_find(front)))
		return;
	parent = dperf_start_find(dperf_queued_remainder(front));
	start = parent ? dperf_start_claim(front) : NULL;
	if (start) {
		describe_bio(start, front, NULL, parent->time);
		start->tid = parent->tid;
	}
}

/* dm-multipath hands a path a cloned request, whose bios are never queued. */
void dperf_count_clone(const struct request *rq)
{
	if (rq->bio)
		note_bio(rq->bio, rq->q);
}

static void describe_request(struct dperf_start *start, const struct request *rq)
{
	start->sector = blk_rq_pos(rq);
	start->bytes = blk_rq_bytes(rq);
	start->opf = rq->cmd_flags;
}

struct dperf_start *dperf_count_start_of(const struct request *rq)
{
	const void *key = is_made_below(rq->cmd_flags) ? (const void *)rq : READ_ONCE(rq->bio);

	return key ? dperf_start_find(key) : NULL;
}

void dperf_count_issue(const struct request *rq)
{
	struct dperf_start *start;

	if (!disk_of(rq->q))
		return;
	dperf_count_end_reset(rq->q);
	if (!is_made_below(rq->cmd_flags) || dperf_start_find(rq))
		return;
	start = dperf_start_claim(rq);
	if (start) {
		describe_request(start, rq);
		start->queue = rq->q;
		start->time = dperf_start_clock();
		start->tid = 0;
		start->flags = 0;
	}
}

void dperf_count_requeue(struct request *rq)
{
	struct outcome outcome = { .is_requeued = true };
	struct dperf_start *start;

	if (!disk_of(rq->q) || !blk_mq_request_started(rq))
		return;
	start = dperf_count_start_of(rq);
	if (start)
		start->flags &= ~DPERF_START_TIMED_OUT;
	describe_request(&outcome.what, rq);
	count(rq->q, &outcome);
	dperf_count_return(rq);
}

/* The key of the start of a bio that is ending. Its own comes first: see dperf_queued_bio(). */
static const void *key_of(const struct bio *bio)
{
	const void *queued = dperf_queued_bio(bio);

	return queued == bio || !queued || dperf_start_find(bio) ? bio : queued;
}

/*
 * Takes one start out of the table, and into its request's. A stack that passed the bio down as
 * it was has no event of its own for the end.
 */
static void take_start(struct dperf_start *into, const void *key, const struct request *rq,
		       blk_status_t status)
{
	struct dperf_start *start = dperf_start_find(key);

	if (!start)
		return;
	if (start->queue && start->queue != rq->q)
		count_bio(start->queue, start, status);
	if (!into->time || start->time < into->time) {
		into->time = start->time;
		into->tid = start->tid;
	}
	into->flags |= start->flags;
	into->bytes = max(into->bytes, start->bytes);
	dperf_start_release(start);
}

/* The first bio that goes on keeps what is known of the request. */
static void end_part(struct outcome *outcome, const struct request *rq)
{
	struct dperf_start *what = &outcome->what, *heir;
	const struct bio *bio = rq->bio;

	for (u32 left = outcome->new_bytes; bio->bi_next && bio->bi_iter.bi_size <= left;
	     bio = bio->bi_next) {
		left -= bio->bi_iter.bi_size;
		take_start(what, key_of(bio), rq, outcome->status);
	}
	heir = is_made_below(what->opf) ? dperf_start_find(rq) : dperf_start_find(key_of(bio));
	if (!heir)
		return;
	what->flags |= heir->flags;
	heir->flags = what->flags | (outcome->status ? DPERF_START_FAILED : 0);
	if (what->time && what->time < heir->time)
		heir->time = what->time;
}

/* Returns whether it counts as a request. */
static bool end_request(struct outcome *outcome, struct request *rq)
{
	struct dperf_start *what = &outcome->what;

	/* A driver that has ended all of a request's bytes may end the request once more. */
	if (is_made_below(what->opf)) {
		take_start(what, rq, rq, outcome->status);
		return what->time || outcome->status;
	}
	for (const struct bio *bio = rq->bio; bio; bio = bio->bi_next)
		take_start(what, key_of(bio), rq, outcome->status);
	/* The empty write behind an fsync never reaches the driver. The flush that it causes does. */
	return rq->bio && (what->bytes || req_op(rq) != REQ_OP_WRITE);
}

static noinline void count_any_complete(struct request *rq, blk_status_t status, unsigned int bytes)
{
	struct outcome outcome = { .new_bytes = min(bytes, blk_rq_bytes(rq)), .status = status };
	enum dperf_extent extent = dperf_extent_of(rq, bytes);

	if (!disk_of(rq->q))
		return;
	describe_request(&outcome.what, rq);
	if (extent == DPERF_EXTENT_PART) {
		end_part(&outcome, rq);
	} else if (extent == DPERF_EXTENT_FINAL) {
		outcome.has_ended = end_request(&outcome, rq);
		if (!outcome.has_ended)
			return;
	}
	/* After its data, a request in a flush sequence ends once more, with the same error. */
	outcome.has_failed = status && extent != DPERF_EXTENT_DATA &&
			     !(outcome.what.flags & DPERF_START_FAILED);
	count(rq->q, &outcome);
	if (status)
		dperf_count_return(rq);
}

/* A read or a write of one bio has succeeded, in good time. */
static __always_inline bool try_count_complete(const struct dperf_counted *counted,
					       const struct request *rq, unsigned int bytes)
{
	const struct bio *bio = rq->bio;
	struct dperf_start *start = dperf_start_home(bio);
	unsigned long op = (__force u32)req_op(rq);
	struct dperf_op_counts __percpu *counts;
	u64 cycles;

	BUILD_BUG_ON((__force u32)REQ_OP_READ != DPERF_OP_READ ||
		     (__force u32)REQ_OP_WRITE != DPERF_OP_WRITE);
	if (unlikely(READ_ONCE(counted->sole_queue) != rq->q || op > DPERF_OP_WRITE || !bio ||
		     bio->bi_next || !bytes || bytes != blk_rq_bytes(rq) ||
		     rq->rq_flags & RQF_FLUSH_SEQ || READ_ONCE(start->key) != bio ||
		     start->queue != rq->q))
		return false;
	cycles = dperf_clock_cycles() - start->time;
	if (unlikely(cycles >= counted->quick_cycles))
		return false;
	dperf_start_release(start);
	counts = &counted->counts->ops[op];
	this_cpu_add(counts->bytes, bytes);
	add_latency(counts, cycles * dperf_starts.mult >> 32);
	return true;
}

void dperf_count_complete(struct request *rq, blk_status_t status, unsigned int bytes)
{
	const struct dperf_counted *counted = first_in_bucket(rq->q);

	if (counted && (unlikely(status) || !try_count_complete(counted, rq, bytes)))
		count_any_complete(rq, status, bytes);
}

/* No request ends this bio: it is a stack's, or it has failed before it had one. */
void dperf_count_bio_end(const struct request_queue *queue, const struct bio *bio)
{
	const struct dperf_disk *disk = disk_of(queue);
	blk_status_t status = bio->bi_status;
	struct dperf_start *start;

	/* NVMe multipath fires this by hand for its head, just before the path's request ends. */
	if (!disk || dperf_bio_queue(bio) != queue)
		return;
	start = dperf_start_find(bio);
	/* A submitter that would not wait is told to try again, and nothing has been done. */
	if (start && start->queue && status != BLK_STS_AGAIN) {
		if (start->queue != queue)
			count_bio(start->queue, start, status);
		if (disk->bio_based || status)
			count_bio(queue, start, status);
	} else if (!start && status && status != BLK_STS_AGAIN) {
		count(queue, &(struct outcome) {
			.what = { .sector = bio->bi_iter.bi_sector, .opf = bio->bi_opf },
			.has_failed = true,
		});
	}
	if (start)
		dperf_start_release(start);
}
