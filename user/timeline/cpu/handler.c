// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/cpu/handler.h"

#define MAX_QUEUED	2048
/* A handler that has claimed so many interrupts while its disks were idle has other work. */
#define IDLE_INTERRUPTS	2

/* A shared handler's interrupts count only where they lead to a request. */
static bool is_shared(const struct irq_handler *handler)
{
	return handler->receives_packets || handler->fired_idle >= IDLE_INTERRUPTS;
}

struct pending_irq *irq_new(struct timeline *tl, u64 time, struct context *first, u16 cpu)
{
	struct pending_irq *irq = pool_get(&tl->cpu.spare_irqs, sizeof(*irq));

	if (!ensure(tl, irq))
		return NULL;
	*irq = (struct pending_irq) {
		.time = time, .earliest = time, .asked = tl->now, .cpu = cpu,
		.length = !!first, .chain = { first },
	};
	if (first)
		first->refs++;
	return irq;
}

struct pending_irq *irq_copy(struct timeline *tl, const struct pending_irq *irq)
{
	struct pending_irq *copy = irq ? irq_new(tl, 0, NULL, 0) : NULL;

	if (!copy)
		return NULL;
	*copy = *irq;
	copy->used = false;
	for (unsigned int i = 0; i < copy->length; i++)
		copy->chain[i]->refs++;
	return copy;
}

void irq_extend(struct pending_irq *irq, struct context *ctx)
{
	if (!irq || !irq->length || irq->length == MAX_CHAIN || irq->chain[irq->length - 1] == ctx)
		return;
	irq->chain[irq->length++] = ctx;
	ctx->refs++;
}

void irq_drop_chain(struct timeline *tl, struct pending_irq *irq)
{
	for (unsigned int i = 0; i < irq->length; i++)
		context_put(tl, irq->chain[i]);
	irq->length = 0;
}

void irq_free(struct timeline *tl, struct pending_irq *irq)
{
	if (!irq)
		return;
	irq_drop_chain(tl, irq);
	pool_put(&tl->cpu.spare_irqs, irq, free);
}

struct pending_irq *irq_dequeue(struct irq_queue *queue, struct pending_irq *irq)
{
	if (irq) {
		TAILQ_REMOVE(&queue->list, irq, link);
		queue->count--;
	}
	return irq;
}

void irq_enqueue(struct timeline *tl, struct irq_queue *queue, struct pending_irq *irq)
{
	if (!irq)
		return;
	if (!queue->count)
		TAILQ_INIT(&queue->list);
	else if (queue->count == MAX_QUEUED)
		irq_free(tl, irq_dequeue(queue, TAILQ_FIRST(&queue->list)));
	irq->queued = tl->now;
	TAILQ_INSERT_TAIL(&queue->list, irq, link);
	queue->count++;
}

void irq_queue_drop(struct timeline *tl, struct irq_queue *queue, u64 time)
{
	while (queue->count && TAILQ_FIRST(&queue->list)->asked <= time)
		irq_free(tl, irq_dequeue(queue, TAILQ_FIRST(&queue->list)));
}

bool irq_may_be_foreign(const struct pending_irq *irq)
{
	const struct irq_handler *handler = irq_handler_of(irq);

	return handler && !context_named_requests(irq->chain[0]) &&
	       (!handler_is_known(handler) || is_shared(handler));
}

void irq_serve(struct timeline *tl, const struct pending_irq *irq, struct inflight_rq *rq, u64 from)
{
	/* A loop device's thread is woken by another disk's completion, which is that disk's cost. */
	for (unsigned int i = 0; irq->indirect && i < irq->length; i++) {
		if (irq->chain[i]->foreign)
			return;
	}
	for (unsigned int i = 0; i < irq->length; i++) {
		context_serve(tl, irq->chain[i], rq, max(from, rq->record.issue));
		if (irq->chain[i]->record.end)
			rq->map.probes.ns[STAGE_COMPLETE] +=
				probe_between(&tl->cpus[irq->chain[i]->record.cpu], DPERF_EV_EXIT,
					      DPERF_EV_ENTER);
	}
	if (irq->length && irq->chain[0]->record.kind == ACTIVITY_IRQ)
		rq->record.irq = irq->chain[0]->record.number;
}

/* An interrupt in the middle of @rq's transfer. */
static void serve_step(struct timeline *tl, const struct pending_irq *irq, struct inflight_rq *rq)
{
	irq_serve(tl, irq, rq, irq->time);
	inflight_wait(tl, rq, irq->time, irq->chain[irq->length - 1]->record.start, STAGE_COMPLETE);
}

struct irq_handler *handler_get(struct timeline *tl, u32 id)
{
	struct irq_handler *handler = table_get(&tl->cpu.handlers, id) ?:
				      table_get_or_add(&tl->cpu.handlers, id, sizeof(*handler));

	return ensure(tl, handler) ? handler : NULL;
}

void handler_on_name(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	struct irq_handler *handler = handler_get(tl, event->body->handler.id);

	if (handler)
		memcpy(handler->name, event->body->handler.name, sizeof(handler->name) - 1);
}

void handler_learn(struct timeline *tl, struct irq_handler *handler, struct inflight_rq *rq,
		   bool by_packet)
{
	if (!handler || disk_mask_has(&handler->disks, rq->event_disk))
		return;
	disk_mask_set(&handler->disks, rq->event_disk);
	handler->receives_packets |= by_packet;
	while (handler->unclaimed.count) {
		struct pending_irq *irq = irq_dequeue(&handler->unclaimed,
						      TAILQ_FIRST(&handler->unclaimed.list));

		if (irq->asked >= rq->record.issue && (!is_shared(handler) || irq->indirect))
			serve_step(tl, irq, rq);
		irq_free(tl, irq);
	}
}

void irq_give_to_disk(struct timeline *tl, struct pending_irq *irq, u8 disk)
{
	const struct irq_handler *handler = irq_handler_of(irq);

	if (!handler || (disk_mask_has(&handler->disks, disk) && !is_shared(handler))) {
		for (unsigned int i = 0; i < irq->length; i++)
			irq->chain[i]->disk = disk;
	}
	irq_free(tl, irq);
}

/* One that comes @after_finish, while the driver is still at work, may be for what it finished. */
void irq_give_to_oldest(struct timeline *tl, struct pending_irq *irq, bool after_finish)
{
	struct irq_handler *handler = irq_handler_of(irq);
	struct inflight_rq *rq;
	u8 disk;

	if (!handler || context_named_requests(irq->chain[0])) {
		irq_free(tl, irq);
		return;
	}
	disk = disk_mask_next(&handler->disks, 0);
	rq = inflight_oldest(tl, &handler->disks, irq->asked);
	/* While it waits, so would the records of any requests that its chain has served. */
	if (disk == NO_DISK && tl->block.busy.count && !irq->chain[irq->length - 1]->served.count) {
		irq_enqueue(tl, &handler->unclaimed, irq);
	} else if (rq && !is_shared(handler)) {
		serve_step(tl, irq, rq);
		irq_free(tl, irq);
	} else {
		/* In a reset the driver talks to the disk with commands of its own. */
		if (!after_finish && !rq && !is_shared(handler) &&
		    (disk == NO_DISK || !disk_is_recovering(&tl->disks[disk]))) {
			handler->fired_idle++;
			tl->cpu.any_fired_idle = true;
		}
		irq_give_to_disk(tl, irq, disk);
	}
}

static bool forget_fired_idle(void *handler, void *context)
{
	((struct irq_handler *)handler)->fired_idle = 0;
	return false;
}

void handlers_note_unknown_request(struct timeline *tl)
{
	if (tl->cpu.any_fired_idle)
		table_sweep(&tl->cpu.handlers, forget_fired_idle, NULL);
	tl->cpu.any_fired_idle = false;
}

static bool drop_unclaimed(void *handler, void *tl)
{
	irq_queue_drop(tl, &((struct irq_handler *)handler)->unclaimed, UINT64_MAX);
	return false;
}

void handlers_drop_unclaimed(struct timeline *tl)
{
	table_sweep(&tl->cpu.handlers, drop_unclaimed, tl);
}
