// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/cause.h"

#define MAX_UNCLAIMED	1024
/* A handler that has claimed so many interrupts while its disks were idle has other work. */
#define IDLE_INTERRUPTS	2

/* Its interrupts count only where they lead to a request. */
static bool is_shared(const struct irq_handler *handler)
{
	return handler->receives_packets || handler->idle_interrupts >= IDLE_INTERRUPTS;
}

static bool forget_idle_interrupts(void *handler, void *context)
{
	((struct irq_handler *)handler)->idle_interrupts = 0;
	return false;
}

void handlers_note_unknown_request(struct timeline *tl)
{
	if (tl->has_idle_interrupts)
		table_sweep(&tl->handlers, forget_idle_interrupts, NULL);
	tl->has_idle_interrupts = false;
}

struct cause *cause_new(struct timeline *tl, u64 time, struct open_activity *first, u16 cpu)
{
	struct cause *cause = pool_get(&tl->spare_causes, sizeof(*cause));

	if (!ensure(tl, cause))
		return NULL;
	*cause = (struct cause) { .time = time, .asked = tl->now, .cpu = cpu };
	if (first) {
		cause->steps[cause->nr_steps++] = first;
		first->refs++;
	}
	return cause;
}

struct cause *cause_copy(struct timeline *tl, const struct cause *cause)
{
	struct cause *copy = cause_new(tl, 0, NULL, 0);

	if (!copy)
		return NULL;
	*copy = *cause;
	for (unsigned int i = 0; i < copy->nr_steps; i++)
		copy->steps[i]->refs++;
	return copy;
}

void cause_add_step(struct cause *cause, struct open_activity *act)
{
	if (!cause->nr_steps || cause->nr_steps == CAUSE_STEPS ||
	    cause->steps[cause->nr_steps - 1] == act)
		return;
	cause->steps[cause->nr_steps++] = act;
	act->refs++;
}

void cause_drop_steps(struct timeline *tl, struct cause *cause)
{
	for (unsigned int i = 0; i < cause->nr_steps; i++)
		activity_put(tl, cause->steps[i]);
	cause->nr_steps = 0;
}

void cause_free(struct timeline *tl, struct cause *cause)
{
	if (!cause)
		return;
	cause_drop_steps(tl, cause);
	pool_put(&tl->spare_causes, cause, free);
}

/* A loop device's thread is woken by another disk's completion, and that is the other's cost. */
static unsigned int own_steps(const struct cause *cause)
{
	for (unsigned int i = 0; cause->indirect && i < cause->nr_steps; i++) {
		if (cause->steps[i]->foreign)
			return 0;
	}
	return cause->nr_steps;
}

void cause_serve(struct timeline *tl, const struct cause *cause, struct inflight_rq *rq, u64 until)
{
	u64 from = max(cause->time ?: rq->signal, rq->record.issue);
	unsigned int steps = own_steps(cause);

	for (unsigned int i = 0; i < steps; i++) {
		const struct open_activity *step = cause->steps[i];

		activity_serve(tl, cause->steps[i], (struct service) { rq, from, false });
		if (step->record.end && step->record.end < until)
			rq->probe_ns[STAGE_COMPLETE] += probe_between(tl, DPERF_EV_EXIT,
								      DPERF_EV_ENTER);
	}
	if (cause->time)
		inflight_wait(tl, rq, cause->time, until, STAGE_COMPLETE);
}

void cause_finish(struct timeline *tl, const struct cause *cause, struct inflight_rq *rq)
{
	cause_serve(tl, cause, rq, tl->now);
	if (own_steps(cause) && cause->steps[0]->record.kind == ACTIVITY_IRQ)
		rq->record.irq = cause->steps[0]->record.number;
}

struct irq_handler *handler_get(struct timeline *tl, u32 id)
{
	struct irq_handler *handler = table_get_or_add(&tl->handlers, id, sizeof(*handler));

	return ensure(tl, handler) ? handler : NULL;
}

void handler_on_name(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct irq_handler *handler = handler_get(tl, event->body->handler.id);

	if (handler)
		memcpy(handler->name, event->body->handler.name, sizeof(handler->name) - 1);
}

static u64 cause_end(const struct timeline *tl, const struct cause *cause)
{
	return cause->steps[cause->nr_steps - 1]->record.end ?: tl->now;
}

void handler_learn(struct timeline *tl, u32 id, struct inflight_rq *rq, bool by_packet)
{
	struct irq_handler *handler = id ? handler_get(tl, id) : NULL;
	size_t kept = 0;

	if (!handler || disk_mask_has(&handler->disks, rq->event_disk))
		return;
	disk_mask_set(&handler->disks, rq->event_disk);
	handler->receives_packets |= by_packet;
	array_for_each(each, &tl->unclaimed) {
		struct cause *cause = *each;

		if (cause_handler(cause) != id || cause->asked < rq->record.issue) {
			tl->unclaimed.at[kept++] = cause;
			continue;
		}
		if (!is_shared(handler) || cause->indirect)
			cause_serve(tl, cause, rq, cause_end(tl, cause));
		cause_free(tl, cause);
	}
	tl->unclaimed.count = kept;
}

static void keep_unclaimed(struct timeline *tl, struct cause *cause)
{
	if (tl->unclaimed.count == MAX_UNCLAIMED) {
		for (size_t i = 0; i < MAX_UNCLAIMED / 2; i++)
			cause_free(tl, tl->unclaimed.at[i]);
		tl->unclaimed.count = MAX_UNCLAIMED / 2;
		memmove(tl->unclaimed.at, tl->unclaimed.at + MAX_UNCLAIMED / 2,
			MAX_UNCLAIMED / 2 * sizeof(*tl->unclaimed.at));
	}
	if (ensure(tl, array_reserve(&tl->unclaimed, tl->unclaimed.count + 1)))
		tl->unclaimed.at[tl->unclaimed.count++] = cause;
	else
		cause_free(tl, cause);
}

/* Whether a step has served requests, whose records would then wait for the cause. */
static bool holds_requests(const struct cause *cause)
{
	for (unsigned int i = 0; i < cause->nr_steps; i++) {
		if (cause->steps[i]->served.count)
			return true;
	}
	return false;
}

bool cause_may_be_strangers(const struct timeline *tl, const struct cause *cause)
{
	const struct irq_handler *handler = table_get(&tl->handlers, cause_handler(cause));

	return cause_handler(cause) && !activity_named_requests(cause->steps[0]) &&
	       (!handler || disk_mask_is_empty(&handler->disks) || is_shared(handler));
}

void cause_give_to_disk(struct timeline *tl, struct cause *cause, u8 disk)
{
	const struct irq_handler *handler = table_get(&tl->handlers, cause_handler(cause));

	if (!cause_handler(cause) ||
	    (handler && disk_mask_has(&handler->disks, disk) && !is_shared(handler))) {
		for (unsigned int i = 0; i < cause->nr_steps; i++)
			cause->steps[i]->disk = disk;
	}
	cause_free(tl, cause);
}

/* A @late one came while the driver was still at work, and may be for what that just finished. */
void cause_give_to_oldest(struct timeline *tl, struct cause *cause, bool late)
{
	struct irq_handler *handler = cause_handler(cause) ? handler_get(tl, cause_handler(cause)) :
							     NULL;
	struct inflight_rq *rq;
	u8 disk;

	if (!handler || activity_named_requests(cause->steps[0])) {
		cause_free(tl, cause);
		return;
	}
	handler->barren = true;
	disk = disk_mask_next(&handler->disks, 0);
	rq = inflight_oldest(tl, &handler->disks, cause->asked);
	if (disk == NO_DISK && tl->with_drivers.count && !holds_requests(cause)) {
		keep_unclaimed(tl, cause);
	} else if (rq && !is_shared(handler)) {
		cause_serve(tl, cause, rq, cause_end(tl, cause));
		cause_free(tl, cause);
	} else {
		/* In a reset the driver talks to the disk with commands of its own. */
		if (!late && !rq && !is_shared(handler) &&
		    (disk == NO_DISK || !disk_is_recovering(&tl->disks[disk]))) {
			handler->idle_interrupts++;
			tl->has_idle_interrupts = true;
		}
		cause_give_to_disk(tl, cause, disk);
	}
}

void causes_drop(struct timeline *tl)
{
	array_for_each(cause, &tl->unclaimed)
		cause_free(tl, *cause);
	array_free(&tl->unclaimed);
	pool_free(&tl->spare_causes, free);
}
