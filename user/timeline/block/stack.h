/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bios on disks that have no requests. A stack may pass a bio down from any
 * thread, as a clone or as it is, but always says which of its sectors that is
 * for. So the sector finds the bio above, and with it the process that asked.
 */
#ifndef DPERF_TIMELINE_BLOCK_STACK_H
#define DPERF_TIMELINE_BLOCK_STACK_H

#include "timeline/call/call.h"

/* The bio on a stack that another was made for. It may be over by the time that matters. */
struct stack_ref {
	u64 serial;
	u32 key;
};

/* What a bio hands down to the bios and requests that are made of it. */
struct lineage {
	u64 start;
	u32 window;
	u16 cpu;
	struct origin origin;
	struct call_ref call;
	struct stack_ref above;
	u64 throttled_at, throttle_ns;	/* several waits are put together */
};

struct stacked {
	TAILQ_ENTRY(stacked) link, bucket_link, flush_link;
	struct stacked_bio record;
	struct lineage lineage;
	struct stack_ref self;
	u8 event_disk;
	u64 sector;		/* on the whole disk */
	bool flushes;
	bool own_io;		/* the stack above made it for itself */
	bool told_overdue;
	u64 remapped_bytes;
	u64 first_below, last_below;
	u64 own_io_at_start, own_io_at_last;	/* readings of its disk's clock */
};

/* @like has the key, the disks, what it does, where, since when, and its lineage. */
void stack_add(struct timeline *tl, const struct stacked *like);
void stack_end(struct timeline *tl, u32 key, int error);
struct stacked *stack_find(const struct timeline *tl, const struct stack_ref *ref);
struct stacked *stack_find_parent(struct timeline *tl, const struct event *remap);
void stack_note_start(const struct timeline *tl, const struct stack_ref *ref);
void stack_note_end(struct timeline *tl, const struct stack_ref *ref, bool passed, int error);
/* I/O that belongs to no bio above it begins (1) or ends (-1) on @member. */
void stacks_note_own_io(struct timeline *tl, u8 member, int change);
void stacks_drop(struct timeline *tl);

#endif /* DPERF_TIMELINE_BLOCK_STACK_H */
