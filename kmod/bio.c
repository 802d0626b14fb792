// SPDX-License-Identifier: GPL-2.0-only
/* The block layer's events about bios, up to the moment at which they have a request. */
#include <linux/page-flags.h>
#include <linux/workqueue.h>

#include "bio_id.h"
#include "block.h"
#include "counting.h"
#include "fast.h"
#include "kprobe.h"
#include "owner.h"
#include "probes.h"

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

static __always_inline void describe_bio(struct dperf_ev_queue *event, u64 head, struct bio *bio,
					 u8 bio_flags)
{
	event->head = head;
	event->bio = dperf_id(bio);
	event->pid = current->pid;
	event->work = 0;
	event->flags = bio_flags | (op_is_flush(bio->bi_opf) ? DPERF_BIO_FLUSH : 0);
	event->exact_op = exact_op_of(bio->bi_opf);
	/* A cloned bio may have no device. */
	event->partition = bio_flags & DPERF_BIO_CLONE ? 0 : dperf_bio_partno(bio);
	if (unlikely(current->flags & PF_KTHREAD))
		describe_helper(event, bio);
}

static __always_inline u64 stamp_submitter(struct dperf_cpu *cpu, struct bio *bio)
{
	u64 now = dperf_stamp(cpu);

	cpu->brief_bio = NULL;
	dperf_context_name(cpu, current, now);
	dperf_trace_sched(current);
	dperf_cgroup_note(cpu, bio, now);
	if (unlikely(dperf_filter.calls))
		dperf_file_of_bio(cpu, bio, now);
	return now;
}

static __always_inline void write_bio(u8 type, const struct dperf_disk *disk, struct bio *bio,
				      u8 bio_flags)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 head = DPERF_HEAD(type, disk->index, stamp_submitter(cpu, bio));
	struct dperf_ev_queue *event = dperf_ring_reserve(&cpu->ring);

	describe_bio(event, head, bio, bio_flags);
	dperf_ring_commit(&cpu->ring, event, sizeof(*event));
	dperf_cpu_put(flags);
}

static noinline void write_queue(const struct dperf_disk *disk, struct bio *bio)
{
	write_bio(DPERF_EV_QUEUE, disk, bio, 0);
}

static noinline void write_stack(u8 type, const struct dperf_disk *disk, struct bio *bio,
				 sector_t sector, u8 bio_flags)
{
	unsigned long flags;
	struct dperf_cpu *cpu = dperf_cpu_get(flags);
	u64 head = DPERF_HEAD(type, disk->index, stamp_submitter(cpu, bio));
	struct dperf_ev_stack *event = dperf_ring_reserve(&cpu->ring);

	describe_bio(&event->queue, head, bio, bio_flags);
	event->sector = sector;
	event->bytes = bio->bi_iter.bi_size;
	event->op = op_of(bio->bi_opf);
	event->pad = 0;
	dperf_ring_commit(&cpu->ring, event, sizeof(*event));
	dperf_cpu_put(flags);
}

static_assert(PID_MAX_LIMIT <= BIT(DPERF_BRIEF_PID_BITS));

static __always_inline bool is_plain(const struct bio *bio)
{
	BUILD_BUG_ON((__force u32)REQ_OP_READ != 0 || (__force u32)REQ_OP_WRITE != 1);
	return !(bio->bi_opf & ((REQ_OP_MASK & ~(__force blk_opf_t)1) | REQ_PREFLUSH | REQ_FUA));
}

/* A process that has been seen lately reads or writes. */
static __always_inline bool try_queue(struct dperf_cpu *cpu, const struct dperf_disk *disk,
				      struct bio *bio)
{
	u64 now;

	if (unlikely(current->flags & PF_KTHREAD) ||
	    (dperf_filter.full && unlikely(dperf_filter.calls || !dperf_traces_sched(current))))
		return false;
	if (!dperf_try_stamp(cpu, sizeof(struct dperf_ev_pair), &now) ||
	    !dperf_context_has_named(cpu, current, now) ||
	    !dperf_cgroup_is_noted(cpu, bio, now))
		return false;
	dperf_write_fast(cpu, struct dperf_ev_pair, DPERF_DISK_HEAD(DPERF_EV_BRIEF_QUEUE, disk, now),
			 dperf_id(bio),
			 current->pid | dperf_bio_partno(bio) << DPERF_BRIEF_PID_BITS |
			 (__force u32)bio->bi_opf << DPERF_BRIEF_WRITE_BIT);
	cpu->brief_bio = bio;
	return true;
}

static __always_inline void stamp_queue(struct bio *bio)
{
	const struct dperf_disk *disk = dperf_disk_find(dperf_bio_queue(bio));

	if (!disk)
		return;
	if (unlikely(disk->bio_based))
		write_stack(DPERF_EV_STACK_QUEUE, disk, bio, bio->bi_iter.bi_sector, 0);
	else if (unlikely(!is_plain(bio)) || !dperf_try(try_queue, disk, bio))
		write_queue(disk, bio);
}

static noinline void count_and_stamp_queue(struct bio *bio)
{
	dperf_count_queue(bio);
	stamp_queue(bio);
}

void dperf_on_block_bio_queue(void *data, struct bio *bio)
{
	if (!dperf_is_counting())
		stamp_queue(bio);
	else if (dperf_is_paused())
		dperf_count_queue(bio);
	else
		count_and_stamp_queue(bio);
}

/* A stack passes a bio down. Moving from a partition to its own disk is not that. */
void dperf_on_block_bio_remap(void *data, struct bio *bio, dev_t dev, sector_t from)
{
	const struct dperf_disk *disk = dperf_disk_find_stack(dev);

	if (disk)
		write_stack(DPERF_EV_STACK_REMAP, disk, bio, from, 0);
}

/* No request ends this bio: it is a stack's, or it has failed before it had one. */
void dperf_on_block_bio_complete(void *data, struct request_queue *queue, struct bio *bio)
{
	if (dperf_disk_find(queue))
		dperf_write_event(DPERF_EV_STACK_END, 0, dperf_id(bio),
				  -blk_status_to_errno(bio->bi_status));
	if (dperf_is_counting())
		dperf_count_bio_end(queue, bio);
}

/* The front of a split is chained to the remainder. On dm it is not, and the id matches none. */
void dperf_on_block_split(void *data, struct bio *bio, unsigned int sector)
{
	if (dperf_is_counting())
		dperf_count_split(bio);
	if (dperf_disk_find(dperf_bio_queue(bio)))
		dperf_write_event(DPERF_EV_SPLIT, 0, dperf_id(bio),
				  dperf_id(dperf_queued_remainder(bio)));
}

static __always_inline bool try_getrq(struct dperf_cpu *cpu, const struct bio *bio)
{
	u64 now;

	if (unlikely(cpu->brief_bio != bio) ||
	    !dperf_try_stamp(cpu, sizeof(struct dperf_ev_bare), &now))
		return false;
	dperf_write_fast(cpu, struct dperf_ev_bare, DPERF_HEAD(DPERF_EV_BRIEF_GETRQ, 0, now));
	return true;
}

void dperf_on_block_getrq(void *data, struct bio *bio)
{
	if (dperf_disk_find(dperf_bio_queue(bio)) && !dperf_try(try_getrq, bio))
		dperf_write_event(DPERF_EV_GETRQ, 0, dperf_bio_id(bio), 0);
}

/* dm-multipath hands a path a cloned request, whose bios are never queued. */
void dperf_on_block_rq_remap(void *data, struct request *rq, dev_t dev, sector_t from)
{
	const struct dperf_disk *disk = dperf_disk_find(rq->q);

	if (dperf_is_counting())
		dperf_count_clone(rq);
	if (!disk || !rq->bio)
		return;
	dperf_for_each_disk(above) {
		if (above->dev == dev) {
			write_stack(DPERF_EV_STACK_REMAP, above, rq->bio, from, DPERF_BIO_CLONE);
			break;
		}
	}
	write_bio(DPERF_EV_QUEUE, disk, rq->bio, DPERF_BIO_CLONE);
}

/* Returns whether the bio is a traced disk's. */
static bool write_throttle(struct bio *bio)
{
	const struct dperf_disk *disk = dperf_disk_find(dperf_bio_queue(bio));

	if (disk)
		write_bio(DPERF_EV_THROTTLE, disk, bio,
			  bio_flagged(bio, BIO_TRACE_COMPLETION) ? DPERF_BIO_QUEUED : 0);
	return disk;
}

/* Neither routine is called until a cgroup has a limit on some disk. */
static int throttle_enter(struct kretprobe_instance *instance, struct bio *bio)
{
	u64 *data = (u64 *)instance->data;

	data[0] = dperf_id(bio);
	data[1] = current->nvcsw;
	return !write_throttle(bio);
}

static int on_io_max(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return throttle_enter(instance, (void *)regs_get_kernel_argument(regs, 0));
}

/* io.max keeps a bio that is over the limit, and its next event is the end of that wait. */
static int on_io_max_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	if (!(u8)regs_return_value(regs))
		dperf_write_event(DPERF_EV_THROTTLE_END, 0, *(u64 *)instance->data, 0);
	return 0;
}

static int on_io_cost(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return throttle_enter(instance, (void *)regs_get_kernel_argument(regs, 1));
}

/* io.cost puts the task to sleep instead. */
static int on_io_cost_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const u64 *data = (u64 *)instance->data;

	dperf_write_event(DPERF_EV_THROTTLE_END, current->nvcsw != data[1], data[0], 0);
	return 0;
}

/* A timer calls it again for each cgroup on the way to the root. */
static int on_io_max_keeps(struct kprobe *probe, struct pt_regs *regs)
{
	if (in_task())
		write_throttle((void *)regs_get_kernel_argument(regs, 0));
	return 0;
}

void dperf_throttle_attach(void)
{
	/* In older kernels every bio goes through io.max, so only the keeping of one is probed. */
	if (dperf_kretprobe_add(AT_SYMBOL("__blk_throtl_bio"), on_io_max, on_io_max_return))
		dperf_kprobe_add(AT_SYMBOL("throtl_add_bio_tg"), on_io_max_keeps);
	dperf_kretprobe_add(AT_SYMBOL("ioc_rqos_throttle"), on_io_cost, on_io_cost_return);
}
