// SPDX-License-Identifier: GPL-2.0-only
/*
 * The block layer's events about requests. Merges, plugs and the scheduler need no
 * probe: a request names its bios when it is issued, and that tells all that they did.
 */
#include "bio_id.h"
#include "block.h"
#include "counting.h"
#include "fast.h"
#include "probes.h"

static __always_inline u16 flags_of(blk_opf_t opf)
{
	u16 flags = (opf & REQ_SYNC ? DPERF_RQ_SYNC : 0) | (opf & REQ_META ? DPERF_RQ_META : 0);

	if (unlikely(opf & (REQ_POLLED | REQ_FUA | REQ_RAHEAD)))
		flags |= (opf & REQ_POLLED ? DPERF_RQ_POLLED : 0) |
			 (opf & REQ_FUA ? DPERF_RQ_FUA : 0) | (opf & REQ_RAHEAD ? DPERF_RQ_AHEAD : 0);
	return flags;
}

/* No tracepoint tells of a request that found no room in the device, and left its plug for a list. */
static __always_inline u16 source_of(const struct request *rq)
{
	if (rq->internal_tag >= 0)
		return DPERF_RQ_SCHEDULED;
	return current->plug || current->bio_list ? 0 : DPERF_RQ_DISPATCHED;
}

static noinline void write_members(struct dperf_cpu *cpu, const struct request *rq, u64 now)
{
	for (const struct bio *bio = rq->bio->bi_next; bio; bio = bio->bi_next)
		dperf_write_pair(cpu, DPERF_EV_MEMBER, 0, now, dperf_id(rq), dperf_bio_id(bio));
}

static __always_inline void describe_request(struct dperf_ev_issue *event, u64 head,
					     const struct request *rq)
{
	blk_opf_t opf = rq->cmd_flags;

	event->head = head;
	event->rq = dperf_id(rq);
	event->sector = blk_rq_pos(rq);
	event->bytes = blk_rq_bytes(rq);
	event->op = op_of(opf);
	event->flags = flags_of(opf) | source_of(rq);
	event->segments = rq->nr_phys_segments;
	event->exact_op = exact_op_of(opf);
}

/* All but its bio. It may lack a hardware queue, or be losing it on another CPU. */
static __always_inline void describe_any_request(struct dperf_ev_issue *event, u64 head,
						 const struct request *rq)
{
	const struct blk_mq_hw_ctx *hctx = READ_ONCE(rq->mq_hctx);

	describe_request(event, head, rq);
	event->queue = hctx ? hctx->queue_num + 1 : 0;
}

static __always_inline void write_request(struct dperf_cpu *cpu, u8 type, u8 index,
					  const struct request *rq, u64 now)
{
	struct dperf_ev_issue *event;

	if (rq->bio && unlikely(rq->bio->bi_next))
		write_members(cpu, rq, now);
	event = dperf_ring_reserve(&cpu->ring);
	describe_any_request(event, DPERF_HEAD(type, index, now), rq);
	event->bio = rq->bio ? dperf_bio_id(rq->bio) : 0;
	dperf_ring_commit(&cpu->ring, event, sizeof(*event));
}

/* Without statistics a request has no start time. */
static u64 age_of(const struct request *rq)
{
	return rq->start_time_ns ? ktime_get_ns() - rq->start_time_ns :
				   jiffies_to_nsecs(max(dperf_ticks_since_issue(rq), 0L));
}

static bool write_if_old(struct request *rq, void *data)
{
	const struct dperf_disk *disk = data;
	s64 age = age_of(rq);
	struct dperf_cpu *cpu;
	unsigned long flags;
	u64 head;

	if (rq->q != disk->queue || age < NSEC_PER_SEC)
		return true;
	cpu = dperf_cpu_get(flags);
	head = DPERF_HEAD(DPERF_EV_OLD_REQUEST, disk->index, dperf_stamp(cpu));
	if (blk_mq_rq_state(rq) == MQ_RQ_IN_FLIGHT) {
		struct dperf_ev_old_request *event = dperf_ring_reserve(&cpu->ring);

		describe_any_request(&event->issue, head, rq);
		event->issue.bio = 0;
		event->age_ns = age;
		dperf_ring_commit(&cpu->ring, event, sizeof(*event));
	}
	dperf_cpu_put(flags);
	return true;
}

void dperf_block_write_old_requests(void)
{
	dperf_for_each_disk(disk) {
		/* The count keeps the tag set. If it cannot be had, no request is in flight. */
		if (disk->bio_based || !dperf_disk_is_shown(disk) ||
		    !percpu_ref_tryget(&disk->queue->q_usage_counter))
			continue;
		blk_mq_tagset_busy_iter(disk->queue->tag_set, write_if_old, disk);
		percpu_ref_put(&disk->queue->q_usage_counter);
	}
}

static __always_inline u8 quiesced(const struct request *rq)
{
	return blk_queue_quiesced(rq->q) ? DPERF_QUIESCED : 0;
}

static __always_inline unsigned int hctx_bit(const struct request *rq)
{
	return rq->mq_hctx->queue_num % DPERF_HCTX_BITS;
}

static __always_inline bool is_first_issue(const struct dperf_disk *disk, const struct request *rq)
{
	return dperf_filter.full && !test_bit(hctx_bit(rq), disk->issued);
}

static noinline void write_issue(struct dperf_disk *disk, const struct request *rq)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);

	write_request(cpu, DPERF_EV_ISSUE, disk->index, rq, dperf_stamp(cpu));
	if (is_first_issue(disk, rq) && !test_and_set_bit(hctx_bit(rq), disk->issued))
		atomic_inc(&dperf_filter.learning);
	dperf_cpu_put(flags);
}

/* A request of one bio. */
static __always_inline bool try_issue(struct dperf_cpu *cpu, const struct dperf_disk *disk,
				      const struct request *rq)
{
	struct dperf_ev_issue *event;
	u64 now;

	if (!dperf_try_stamp(cpu, sizeof(*event), &now))
		return false;
	event = dperf_ring_reserve(&cpu->ring);
	describe_request(event, DPERF_DISK_HEAD(DPERF_EV_ISSUE, disk, now), rq);
	event->bio = dperf_bio_id(rq->bio);
	event->queue = rq->mq_hctx->queue_num + 1;
	dperf_ring_advance(&cpu->ring, event + 1);
	return true;
}

static __always_inline void stamp_issue(const struct request *rq)
{
	struct dperf_disk *disk = dperf_disk_find(rq->q);

	if (!disk)
		return;
	if (unlikely(!rq->bio || rq->bio->bi_next || is_first_issue(disk, rq)) ||
	    !dperf_try(try_issue, disk, rq))
		write_issue(disk, rq);
}

static noinline void count_and_stamp_issue(const struct request *rq)
{
	dperf_count_issue(rq);
	stamp_issue(rq);
}

void dperf_on_block_rq_issue(void *data, struct request *rq)
{
	if (unlikely(dperf_count_needs_issue(rq)))
		count_and_stamp_issue(rq);
	else
		stamp_issue(rq);
}

void dperf_on_block_rq_requeue(void *data, struct request *rq)
{
	struct dperf_frame *frame;
	struct dperf_cpu *cpu;
	unsigned long flags;

	if (dperf_is_counting())
		dperf_count_requeue(rq);
	if (!dperf_disk_find(rq->q))
		return;
	cpu = dperf_cpu_get(flags);
	dperf_write_event(DPERF_EV_REQUEUE, quiesced(rq), dperf_id(rq), 0);
	frame = dperf_context_top(cpu);
	if (frame)
		frame->flags |= DPERF_FRAME_FINISHED;
	dperf_cpu_put(flags);
}

static noinline void write_unissued(struct dperf_cpu *cpu, const struct dperf_disk *disk,
				    const struct request *rq, u64 now)
{
	write_request(cpu, DPERF_EV_UNISSUED, disk->index, rq, now);
}

static noinline void end_learning(struct dperf_disk *disk, unsigned int bit)
{
	if (test_bit(bit, disk->issued) && !test_and_set_bit(bit, disk->finished))
		atomic_dec(&dperf_filter.learning);
}

static noinline void write_complete(struct dperf_disk *disk, struct request *rq,
				    blk_status_t status, unsigned int bytes)
{
	u32 error = unlikely(status) ? -blk_status_to_errno(status) : 0;
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 now = dperf_stamp(cpu);

	if (unlikely(!blk_mq_request_started(rq))) {
		write_unissued(cpu, disk, rq, now);
	} else if (dperf_filter.full) {
		dperf_context_finish(cpu, now, DPERF_FRAME_FINISHED,
				     !error && !(rq->cmd_flags & REQ_POLLED));
		if (unlikely(dperf_filter_is_learning()))
			end_learning(disk, hctx_bit(rq));
	}
	dperf_write_pair(cpu, DPERF_EV_COMPLETE,
			 dperf_extent_of(rq, bytes) | (error ? quiesced(rq) : 0), now,
			 dperf_id(rq), error);
	dperf_cpu_put(flags);
}

/* A request has succeeded, and is over. */
static __always_inline bool try_complete(struct dperf_cpu *cpu, const struct request *rq)
{
	struct dperf_frame *frame;

	if (!dperf_filter.full)
		return dperf_try_pair(cpu, DPERF_EV_COMPLETE, DPERF_EXTENT_FINAL, dperf_id(rq), 0);
	if (unlikely(dperf_filter_is_learning()) || !dperf_try_finishing_frame(cpu, &frame) ||
	    !dperf_try_pair(cpu, DPERF_EV_COMPLETE, DPERF_EXTENT_FINAL, dperf_id(rq), 0))
		return false;
	frame->flags |= DPERF_FRAME_OURS | DPERF_FRAME_FINISHED;
	return true;
}

/* Only now does it show that the timer or softirq is ours. */
static noinline void retry_complete(struct dperf_disk *disk, struct request *rq)
{
	if (!dperf_context_try_announce() || !dperf_try(try_complete, rq))
		write_complete(disk, rq, BLK_STS_OK, blk_rq_bytes(rq));
}

static __always_inline void stamp_complete(struct request *rq, blk_status_t error,
					   unsigned int bytes)
{
	struct dperf_disk *disk = dperf_disk_find(rq->q);

	if (!disk) {
		if (dperf_filter.full)
			dperf_context_count_foreign(rq);
	} else if (unlikely(error || bytes < blk_rq_bytes(rq) || rq->rq_flags & RQF_FLUSH_SEQ ||
			    !blk_mq_request_started(rq))) {
		write_complete(disk, rq, error, bytes);
	} else if (!dperf_try(try_complete, rq)) {
		retry_complete(disk, rq);
	}
}

/* In this order, counting is no part of the request's time. */
static noinline void stamp_and_count_complete(struct request *rq, blk_status_t error,
					      unsigned int bytes)
{
	stamp_complete(rq, error, bytes);
	dperf_count_complete(rq, error, bytes);
}

void dperf_on_block_rq_complete(void *data, struct request *rq, blk_status_t error,
				unsigned int bytes)
{
	if (!dperf_is_counting())
		stamp_complete(rq, error, bytes);
	else if (dperf_is_paused())
		dperf_count_complete(rq, error, bytes);
	else
		stamp_and_count_complete(rq, error, bytes);
}
