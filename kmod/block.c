// SPDX-License-Identifier: GPL-2.0-only
/*
 * The block layer's events. Merges, plugs and the scheduler need no probe: a
 * request names its bios when it is issued, and that tells all that they did.
 */
#include <linux/page-flags.h>
#include <linux/workqueue.h>

#include "context.h"
#include "disk.h"
#include "probes.h"

static __always_inline u16 op_of(blk_opf_t opf)
{
	switch (opf & REQ_OP_MASK) {
	case REQ_OP_READ:
		return DPERF_OP_READ;
	case REQ_OP_WRITE:
		return DPERF_OP_WRITE;
	case REQ_OP_FLUSH:
		return DPERF_OP_FLUSH;
	case REQ_OP_DISCARD:
		return DPERF_OP_DISCARD;
	case REQ_OP_DRV_IN:
	case REQ_OP_DRV_OUT:
		return DPERF_OP_PASSTHROUGH;
	default:
		return DPERF_OP_OTHER;
	}
}

/* Adds what it takes to see through a kernel thread, which submits on behalf of others. */
static noinline void describe_helper(struct dperf_ev_queue *event, struct bio *bio)
{
	const struct work_struct *work = current_work();

	if (work)
		event->work = dperf_id(work);
	if (bio_op(bio) == REQ_OP_WRITE && bio_has_data(bio) &&
	    folio_test_writeback(page_folio(bio_page(bio))))
		event->flags |= DPERF_BIO_WRITEBACK;
}

static __always_inline void describe_bio(struct dperf_ev_queue *event, u64 head, struct bio *bio)
{
	event->head = head;
	event->bio = dperf_id(bio);
	event->pid = current->pid;
	event->work = 0;
	event->flags = op_is_flush(bio->bi_opf) ? DPERF_BIO_FLUSH : 0;
	event->partition = bio->bi_bdev ? bdev_partno(bio->bi_bdev) : 0;
	if (unlikely(current->flags & PF_KTHREAD))
		describe_helper(event, bio);
}

static __always_inline u64 stamp_submitter(struct dperf_cpu *cpu)
{
	u64 now = dperf_stamp(cpu);

	dperf_context_name(cpu, current, now);
	if (dperf_filter.full)
		dperf_trace_sched(current);
	return now;
}

static noinline void write_queue(const struct dperf_disk *disk, struct bio *bio)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 head = DPERF_HEAD(DPERF_EV_QUEUE, disk->index, stamp_submitter(cpu));
	struct dperf_ev_queue *event = dperf_ring_reserve(&cpu->ring);

	describe_bio(event, head, bio);
	dperf_ring_commit(&cpu->ring, event, sizeof(*event));
	dperf_cpu_put(flags);
}

static noinline void write_stack(u8 type, const struct dperf_disk *disk, struct bio *bio,
				 sector_t sector)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 head = DPERF_HEAD(type, disk->index, stamp_submitter(cpu));
	struct dperf_ev_stack *event = dperf_ring_reserve(&cpu->ring);

	describe_bio(&event->queue, head, bio);
	event->sector = sector;
	event->bytes = bio->bi_iter.bi_size;
	event->op = op_of(bio->bi_opf);
	event->pad = 0;
	dperf_ring_commit(&cpu->ring, event, sizeof(*event));
	dperf_cpu_put(flags);
}

static noinline void write_pair(u8 type, const void *object, u32 value)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 now = dperf_stamp(cpu);

	dperf_write_pair(cpu, type, 0, now, dperf_id(object), value);
	dperf_cpu_put(flags);
}

void dperf_on_block_bio_queue(void *data, struct bio *bio)
{
	const struct dperf_disk *disk = dperf_disk_find(bio->bi_bdev->bd_queue);

	if (!disk)
		return;
	if (unlikely(disk->bio_based))
		write_stack(DPERF_EV_STACK_QUEUE, disk, bio, bio->bi_iter.bi_sector);
	else
		write_queue(disk, bio);
}

/* A stack passes a bio down. Moving from a partition to its own disk is not that. */
void dperf_on_block_bio_remap(void *data, struct bio *bio, dev_t dev, sector_t from)
{
	dperf_for_each_shown(disk) {
		if (disk->dev == dev && disk->bio_based) {
			write_stack(DPERF_EV_STACK_REMAP, disk, bio, from);
			return;
		}
	}
}

void dperf_on_block_bio_complete(void *data, struct request_queue *queue, struct bio *bio)
{
	const struct dperf_disk *disk = dperf_disk_find(queue);

	if (disk && disk->bio_based)
		write_pair(DPERF_EV_STACK_END, bio, -blk_status_to_errno(bio->bi_status));
}

/* The front of a split is chained to the remainder. On dm it is not, and the id matches none. */
void dperf_on_block_split(void *data, struct bio *bio, unsigned int sector)
{
	if (dperf_disk_find(bio->bi_bdev->bd_queue))
		write_pair(DPERF_EV_SPLIT, bio, dperf_id(bio->bi_private));
}

void dperf_on_block_getrq(void *data, struct bio *bio)
{
	if (dperf_disk_find(bio->bi_bdev->bd_queue))
		write_pair(DPERF_EV_GETRQ, bio, 0);
}

/* dm-multipath hands a path a cloned request, whose bios are never queued. */
void dperf_on_block_rq_remap(void *data, struct request *rq, dev_t dev, sector_t from)
{
	const struct dperf_disk *disk = dperf_disk_find(rq->q);

	if (disk && rq->bio)
		write_queue(disk, rq->bio);
}

static __always_inline u16 flags_of(blk_opf_t opf)
{
	return (opf & REQ_POLLED ? DPERF_RQ_POLLED : 0) | (opf & REQ_SYNC ? DPERF_RQ_SYNC : 0) |
	       (opf & REQ_META ? DPERF_RQ_META : 0) | (opf & REQ_FUA ? DPERF_RQ_FUA : 0) |
	       (opf & REQ_RAHEAD ? DPERF_RQ_AHEAD : 0);
}

static noinline void write_members(struct dperf_cpu *cpu, const struct request *rq, u64 now)
{
	for (const struct bio *bio = rq->bio->bi_next; bio; bio = bio->bi_next)
		dperf_write_pair(cpu, DPERF_EV_MEMBER, 0, now, dperf_id(rq), dperf_id(bio));
}

static __always_inline void write_request(struct dperf_cpu *cpu, u8 type, u8 index,
					  const struct request *rq, u64 now)
{
	const struct bio *bio = rq->bio;

	if (bio && unlikely(bio->bi_next))
		write_members(cpu, rq, now);
	dperf_write(cpu, struct dperf_ev_issue, DPERF_HEAD(type, index, now), dperf_id(rq),
		    bio ? dperf_id(bio) : 0, blk_rq_pos(rq), blk_rq_bytes(rq),
		    op_of(rq->cmd_flags), flags_of(rq->cmd_flags));
}

static __always_inline unsigned int hctx_bit(const struct request *rq)
{
	return rq->mq_hctx->queue_num % DPERF_HCTX_BITS;
}

static noinline void write_issue(struct dperf_disk *disk, const struct request *rq)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);

	write_request(cpu, DPERF_EV_ISSUE, disk->index, rq, dperf_stamp(cpu));
	if (dperf_filter.full && unlikely(!test_bit(hctx_bit(rq), disk->issued)) &&
	    !test_and_set_bit(hctx_bit(rq), disk->issued))
		atomic_inc(&dperf_filter.learning);
	dperf_cpu_put(flags);
}

void dperf_on_block_rq_issue(void *data, struct request *rq)
{
	struct dperf_disk *disk = dperf_disk_find(rq->q);

	if (disk)
		write_issue(disk, rq);
}

void dperf_on_block_rq_requeue(void *data, struct request *rq)
{
	struct dperf_frame *frame;
	struct dperf_cpu *cpu;
	unsigned long flags;

	if (!dperf_disk_find(rq->q))
		return;
	cpu = dperf_cpu_get(flags);
	write_pair(DPERF_EV_REQUEUE, rq, 0);
	frame = dperf_context_top(cpu);
	if (frame)
		frame->flags |= DPERF_FRAME_FINISHED;
	dperf_cpu_put(flags);
}

/* In a flush sequence the data completes first, and the request once more at the very end. */
static __always_inline enum dperf_extent extent_of(const struct request *rq, unsigned int bytes)
{
	if (unlikely(rq->bio && bytes < blk_rq_bytes(rq)))
		return DPERF_EXTENT_PART;
	if (unlikely(rq->rq_flags & RQF_FLUSH_SEQ) && req_op(rq) != REQ_OP_FLUSH)
		return DPERF_EXTENT_DATA;
	return DPERF_EXTENT_FINAL;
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
		dperf_context_finish(cpu, now, DPERF_FRAME_FINISHED);
		if (unlikely(dperf_filter_is_learning()))
			end_learning(disk, hctx_bit(rq));
	}
	dperf_write_pair(cpu, DPERF_EV_COMPLETE, extent_of(rq, bytes), now, dperf_id(rq), error);
	dperf_cpu_put(flags);
}

void dperf_on_block_rq_complete(void *data, struct request *rq, blk_status_t error,
				unsigned int bytes)
{
	struct dperf_disk *disk = dperf_disk_find(rq->q);

	if (disk)
		write_complete(disk, rq, error, bytes);
	else if (dperf_filter.full)
		dperf_context_count_foreign(rq);
}
