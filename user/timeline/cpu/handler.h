/* SPDX-License-Identifier: GPL-2.0-only */
/* Which disks an interrupt handler serves, and its interrupts whose request is not known yet. */
#ifndef DPERF_TIMELINE_CPU_HANDLER_H
#define DPERF_TIMELINE_CPU_HANDLER_H

#include "timeline/cpu/context.h"

#define MAX_CHAIN 4

/*
 * An interrupt that named no request, or left the rest to deferred work. A packet, an
 * IPI or a message from a process counts as one too.
 */
struct pending_irq {
	TAILQ_ENTRY(pending_irq) link;
	u64 time;		/* when the host learnt the disk's news; 0 for an IPI */
	u64 earliest;		/* the same, or else the time of an earlier one that it may stand for */
	u64 asked;		/* when its first context asked for more */
	u64 queued;		/* when it came to the deferral where it waits */
	u16 cpu;
	bool indirect;		/* it came by a wake-up or a packet, so it may be another disk's */
	bool packet;
	bool blocked;		/* it woke a task that was waiting for just this */
	bool used;		/* a request has been matched with it */
	/* The handler, and each context that passed it on. None if only its time concerns us. */
	unsigned int length;
	struct context *chain[MAX_CHAIN];
};

struct irq_queue {
	TAILQ_HEAD(irq_list, pending_irq) list;
	unsigned int count;
};

struct irq_handler {
	struct disk_mask disks;		/* whose requests it has finished, or set finishing */
	bool receives_packets;		/* it did so as a network card's */
	unsigned int fired_idle;	/* interrupts that it claimed with no request in flight */
	u32 deferred_to;		/* what it last asked for */
	struct irq_queue unclaimed;	/* its interrupts from before it was known as a disk's */
	char name[sizeof(((struct dperf_ev_handler *)0)->name)];
};

event_handler handler_on_name;
struct irq_handler *handler_get(struct timeline *tl, u32 id);
/* @handler, which may be NULL, serves the disk of @rq. */
void handler_learn(struct timeline *tl, struct irq_handler *handler, struct inflight_rq *rq,
		   bool by_packet);
/* A request ends that was not known to be in flight, so the disks were not idle after all. */
void handlers_note_unknown_request(struct timeline *tl);
void handlers_drop_unclaimed(struct timeline *tl);

static inline struct irq_handler *irq_handler_of(const struct pending_irq *irq)
{
	return irq->length ? irq->chain[0]->handler : NULL;
}

static inline bool handler_is_known(const struct irq_handler *handler)
{
	return handler && !disk_mask_is_empty(&handler->disks);
}

/* Wherever there is an @irq, it may be NULL, as may @first. */
struct pending_irq *irq_new(struct timeline *tl, u64 time, struct context *first, u16 cpu);
struct pending_irq *irq_copy(struct timeline *tl, const struct pending_irq *irq);
void irq_extend(struct pending_irq *irq, struct context *ctx);
void irq_drop_chain(struct timeline *tl, struct pending_irq *irq);
void irq_free(struct timeline *tl, struct pending_irq *irq);
void irq_enqueue(struct timeline *tl, struct irq_queue *queue, struct pending_irq *irq);
struct pending_irq *irq_dequeue(struct irq_queue *queue, struct pending_irq *irq);
/* Frees those that asked by @time. */
void irq_queue_drop(struct timeline *tl, struct irq_queue *queue, u64 time);

bool irq_may_be_foreign(const struct pending_irq *irq);
/* @rq pays for the chain, and waited through what that did after @from. */
void irq_serve(struct timeline *tl, const struct pending_irq *irq, struct inflight_rq *rq, u64 from);
/* It finished nothing. Each of these frees it, or keeps it until its handler is known. */
void irq_give_to_oldest(struct timeline *tl, struct pending_irq *irq, bool after_finish);
void irq_give_to_disk(struct timeline *tl, struct pending_irq *irq, u8 disk);

#endif /* DPERF_TIMELINE_CPU_HANDLER_H */
