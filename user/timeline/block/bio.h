/* SPDX-License-Identifier: GPL-2.0-only */
/* A bio, from its submission until a request names it. */
#ifndef DPERF_TIMELINE_BLOCK_BIO_H
#define DPERF_TIMELINE_BLOCK_BIO_H

#include "timeline/block/hold.h"
#include "timeline/block/stack.h"

struct bio {
	struct lineage lineage;
	u64 serial;		/* 0 once it is over; it stays, since its id will soon be back */
	u64 getrq;
	u64 held_since;		/* while something holds it, or a cgroup's limit looks at it */
	u32 tid, previous;	/* the task that queued it, and that task's bio before it */
	u32 splits;
	u8 event_disk, partition;
	u8 held_by;		/* enum dperf_hold */
	enum exact_op exact_op;
	bool told_overdue;
	bool throttled_first;	/* a cgroup's limit has seen it, and it is not queued yet */
	bool cut;		/* submitted before the capture began */
	bool remapped;		/* a stack has passed it down, and it is not queued yet */
	bool passed;		/* it is the stack's own bio, not a clone */
	u8 flush_disk;		/* the disk on which it waits for a flush, or NO_DISK */
	bool is_held;		/* or was. Unless it is, the rest is not cleared */
	struct held_spans spans;
};

event_handler bio_on_queue, bio_on_split, bio_on_getrq, bio_on_member;
event_handler bio_on_stack_queue, bio_on_remap, bio_on_end, bio_on_throttle, bio_on_throttle_end;
/* A request on a disk that clones its requests is followed as a bio on a stack is. */
event_handler bio_on_cloned_request;
u8 disk_at(const struct timeline *tl, unsigned int event_disk, u64 sector);
u8 bio_disk(const struct timeline *tl, const struct bio *bio);
/* Forgets those that are over, or that a stack sent to a disk that is not traced. */
void bios_expire(struct timeline *tl);
void bios_drop(struct timeline *tl);

static inline struct bio *bio_find(const struct timeline *tl, u32 key)
{
	struct bio *bio = table_get(&tl->block.bios, key);

	return bio && bio->serial ? bio : NULL;
}

/* Whatever happens next to a bio that is held, that wait is over. */
static inline void bio_end_hold(const struct timeline *tl, struct bio *bio)
{
	if (unlikely(bio->held_since))
		hold_end(tl, bio);
}

static inline void bio_stop_waiting(struct timeline *tl, struct bio *bio)
{
	if (unlikely(bio->flush_disk != NO_DISK))
		tl->disks[bio->flush_disk].flush_waiters--;
	bio->flush_disk = NO_DISK;
}

static inline void bio_release(struct timeline *tl, struct bio *bio)
{
	bio_stop_waiting(tl, bio);
	bio->serial = 0;
}

#endif /* DPERF_TIMELINE_BLOCK_BIO_H */
