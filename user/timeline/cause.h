/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An interrupt whose request is not known yet, because its handler named none or
 * left the rest to deferred work. A cause carries the handler's run, and each run
 * that passed it on, to the request that it turns out to have been for.
 */
#ifndef DPERF_TIMELINE_CAUSE_H
#define DPERF_TIMELINE_CAUSE_H

#include "timeline/activity.h"

#define CAUSE_STEPS 4

struct cause {
	TAILQ_ENTRY(cause) link;
	u64 time;		/* when the host learnt of the disk's news; 0 for an IPI */
	u64 asked;		/* when the first step left the rest to another */
	u64 queued;		/* when it came to the deferral where it waits */
	u16 cpu;
	bool indirect;		/* by a wake-up or a packet, so it may be another disk's */
	bool packet;		/* by a packet */
	bool blocked;		/* it woke a thread that was waiting for just this */
	unsigned int nr_steps;	/* 0 if the time is all that concerns us */
	struct open_activity *steps[CAUSE_STEPS];
};

event_handler handler_on_name;
struct irq_handler *handler_get(struct timeline *tl, u32 id);
/* @id serves the disk of @rq, which is also given the interrupts that came before it was known. */
void handler_learn(struct timeline *tl, u32 id, struct inflight_rq *rq, bool by_packet);

/* A request ends that was not known to be in flight, so the disks were not idle after all. */
void handlers_note_unknown_request(struct timeline *tl);

static inline u32 cause_handler(const struct cause *cause)
{
	return cause->nr_steps ? cause->steps[0]->handler : 0;
}

static inline bool cause_handler_is_known(const struct timeline *tl, const struct cause *cause)
{
	const struct irq_handler *handler = table_get(&tl->handlers, cause_handler(cause));

	return handler && !disk_mask_is_empty(&handler->disks);
}

bool cause_may_be_strangers(const struct timeline *tl, const struct cause *cause);

/* @first may be NULL. */
struct cause *cause_new(struct timeline *tl, u64 time, struct open_activity *first, u16 cpu);
struct cause *cause_copy(struct timeline *tl, const struct cause *cause);
void cause_add_step(struct cause *cause, struct open_activity *act);
void cause_drop_steps(struct timeline *tl, struct cause *cause);
/* @cause may be NULL. */
void cause_free(struct timeline *tl, struct cause *cause);

/* Its steps served @rq, which from its time until @until waited for the host. */
void cause_serve(struct timeline *tl, const struct cause *cause, struct inflight_rq *rq, u64 until);
/* The same, and it is the interrupt that finished @rq. */
void cause_finish(struct timeline *tl, const struct cause *cause, struct inflight_rq *rq);
/* It finished nothing. Each of these frees it, or keeps it until its handler is known. */
void cause_give_to_oldest(struct timeline *tl, struct cause *cause, bool late);
void cause_give_to_disk(struct timeline *tl, struct cause *cause, u8 disk);
void causes_drop(struct timeline *tl);

#endif /* DPERF_TIMELINE_CAUSE_H */
