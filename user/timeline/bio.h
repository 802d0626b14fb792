/* SPDX-License-Identifier: GPL-2.0-only */
/* A bio, from its submission until a request names it. */
#ifndef DPERF_TIMELINE_BIO_H
#define DPERF_TIMELINE_BIO_H

#include "timeline/stack.h"

struct bio {
	struct bio *next_spare;
	struct lineage lineage;
	u64 getrq;
	u32 splits;
	bool cut;		/* submitted before the capture began */
	bool remapped;		/* a stack has passed it down, and it is not queued yet */
	bool passed;		/* it is the stack's own bio, not a clone */
	u8 flush_disk;		/* the disk on which it waits for a flush, or NO_DISK */
};

event_handler bio_on_queue, bio_on_split, bio_on_getrq, bio_on_member;
event_handler bio_on_stack_queue, bio_on_remap;
void bio_release(struct timeline *tl, struct bio *bio);
u8 disk_at(const struct timeline *tl, unsigned int event_disk, u64 sector);
/* Forgets those from before @time, and lowers @horizon to the start of the rest. */
void bios_expire(struct timeline *tl, u64 time, u64 *horizon);
void bios_free(struct timeline *tl);

#endif /* DPERF_TIMELINE_BIO_H */
