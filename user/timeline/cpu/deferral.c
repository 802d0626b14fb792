// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/cpu/deferral.h"

#define MAX_TO_START 4096

struct deferral *deferral_get(struct timeline *tl, enum deferral_kind kind, u32 key)
{
	struct deferral *deferral = table_get_or_add(&tl->cpu.deferrals, key, sizeof(*deferral));

	if (!ensure(tl, deferral))
		return NULL;
	deferral->kind = kind;
	deferral->key = key;
	deferral->used = tl->now;
	return deferral;
}

struct deferral *deferral_of(struct timeline *tl, struct context *ctx)
{
	if (ctx->record.kind == ACTIVITY_SUBMIT)
		ctx->deferral = deferral_key(DEFERRAL_SUBMIT, ctx->record.process.tid);
	else if (ctx->record.kind != ACTIVITY_SOFTIRQ)
		return deferral_find(tl, ctx->deferral);
	return deferral_get(tl, ctx->deferral >> 28, ctx->deferral);
}

void deferral_set_last(struct timeline *tl, struct deferral *deferral, struct pending_irq *irq)
{
	if (deferral->last != irq)
		irq_free(tl, deferral->last);
	deferral->last = irq;
}

/* To queue a work item of the BH kind is also to raise the softirq that runs it. */
static bool repeats_last_ask(const struct timeline *tl, const struct context *ctx,
			     const struct deferral *to)
{
	const struct deferral *last = deferral_find(tl, ctx->deferred_to);
	u8 vector = to->key;

	return to->kind == DEFERRAL_SOFTIRQ && last && last->kind == DEFERRAL_WORK && last->asked &&
	       (vector == DPERF_SOFTIRQ_HI || vector == DPERF_SOFTIRQ_TASKLET);
}

/*
 * Deferred work that asks for more passes its oldest interrupt on. If it also finishes requests
 * itself, it needs its interrupts for those, and passes on one that stands for any of them.
 */
static struct pending_irq *pass_on(struct timeline *tl, struct context *ctx,
				   const struct deferral *to)
{
	struct deferral *own = deferral_find(tl, ctx->deferral);
	struct pending_irq *oldest = own ? TAILQ_FIRST(&own->irqs.list) : NULL, *irq;

	if (oldest && ctx->finishes) {
		irq = irq_copy(tl, TAILQ_LAST(&own->irqs.list, irq_list));
		if (irq)
			irq->earliest = oldest->earliest;
	} else {
		if (oldest && !repeats_last_ask(tl, ctx, to))
			deferral_set_last(tl, own, irq_dequeue(&own->irqs, oldest));
		irq = irq_copy(tl, own ? own->last : NULL);
	}
	irq_extend(irq, ctx);
	return irq;
}

/* The interrupt on whose behalf @ctx asks for @to. */
static struct pending_irq *irq_behind(struct timeline *tl, struct context *ctx,
				      const struct deferral *to, bool wakes)
{
	bool packet = context_receives_packets(ctx);
	struct pending_irq *irq;

	/* A timer that wakes a task or queues work only ends a delay. */
	if (ctx->record.kind == ACTIVITY_TIMER && to->kind != DEFERRAL_SOFTIRQ)
		return NULL;
	if (context_is_interrupt(ctx) || ctx->record.kind == ACTIVITY_IPI)
		irq = irq_new(tl, context_is_interrupt(ctx) ? ctx->record.start : 0, ctx,
			      ctx->record.cpu);
	else
		irq = pass_on(tl, ctx, to);
	if (!irq && ctx->record.kind == ACTIVITY_SOFTIRQ)
		irq = irq_new(tl, ctx->record.start, packet ? ctx : NULL, ctx->record.cpu);
	if (!irq)
		return NULL;
	irq->packet |= packet;
	irq->indirect |= wakes || packet;
	if (wakes && (ctx->finishes || ctx->completions))
		irq_drop_chain(tl, irq);
	return irq;
}

/* The disk has not had @rq so far, whatever the submit routine goes on to do. */
static void take_over(struct timeline *tl, struct context *ctx, struct inflight_rq *rq)
{
	inflight_wait(tl, rq, 0, tl->now, STAGE_QUEUE);
	context_serve_to_start(tl, ctx, rq, tl->now);
	rq->taken_over = tl->now;
	rq->handed_over = 0;
}

static void leave_requests(struct timeline *tl, const struct context *submit,
			   struct deferral *deferral)
{
	array_for_each(service, &submit->served) {
		struct inflight_rq *rq = service->rq;

		if (rq->state != RQ_ISSUED || rq->left_to_worker ||
		    deferral->to_start.count == MAX_TO_START)
			continue;
		rq->left_to_worker = true;
		/* A thread looks for more before it sleeps. */
		if (deferral->kind == DEFERRAL_THREAD && deferral->running)
			take_over(tl, deferral->running, rq);
		else
			append(tl, &deferral->to_start, rq->self);
		deferral->starts_requests = true;
		tl->disks[rq->event_disk].starter = deferral->key;
	}
}

struct pending_irq *deferral_ask(struct timeline *tl, struct deferral *deferral, struct context *by,
				 bool wakes)
{
	struct deferral *from = by ? deferral_find(tl, by->deferral) : NULL;
	struct pending_irq *irq = NULL;

	/* Queueing a work item that is pending leaves no event. So a worker had just taken it. */
	if (!wakes && deferral->asked && deferral->kind == DEFERRAL_WORK)
		deferral->asked_again = tl->now;
	/* A work item that is woken goes on with the same run. */
	if (!wakes || deferral->kind == DEFERRAL_THREAD)
		deferral->asked = deferral->asked ?: tl->now;
	if (!by)
		return NULL;
	if (from == deferral) {
		deferral->has_backlog = true;
		return NULL;
	}
	if (by->record.kind == ACTIVITY_SUBMIT) {
		leave_requests(tl, by, deferral);
	} else {
		irq = irq_behind(tl, by, deferral, wakes);
		irq_enqueue(tl, &deferral->irqs, irq);
		deferral->asked_by = by->deferral;
		if (from)
			from->deferred_to = deferral->key;
	}
	by->deferred_to = deferral->key;
	return irq;
}

void deferral_wake_handler_thread(struct timeline *tl, struct context *hard, u32 tid)
{
	struct deferral *thread = deferral_get(tl, DEFERRAL_THREAD,
					       deferral_key(DEFERRAL_THREAD, tid));

	if (!thread)
		return;
	task_get(tl, tid)->role = TASK_IRQ_THREAD;
	tl->idle->role = TASK_OTHER;
	thread->handler = hard->handler;
	thread->line = hard->record.number;
	deferral_ask(tl, thread, hard, false);
}

void deferral_on_raise(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	u8 vector = event->arg & ~DPERF_CONTEXT_HARD;
	struct context *unseen = NULL;
	struct deferral *softirq;

	/* A request that was called done needs no other tie to its softirq. */
	if (vector == DPERF_SOFTIRQ_BLOCK && cpu->top && cpu->top->finishes)
		return;
	softirq = deferral_get(tl, DEFERRAL_SOFTIRQ, softirq_key(cpu->id, vector));
	if (!softirq)
		return;
	/* All that is known of an interrupt without a tracepoint is this instant. */
	if (event->arg & DPERF_CONTEXT_HARD)
		unseen = context_push(tl, cpu, DPERF_CONTEXT_IRQ, ACTIVITY_IRQ);
	if (unseen)
		unseen->record.number = UNKNOWN;
	deferral_ask(tl, softirq, cpu->top, false);
	if (!unseen)
		return;
	if (unseen->outer && unseen->outer->slices.count)
		unseen->outer->slices.at[unseen->outer->slices.count - 1].unsure_end = true;
	context_pop(tl, cpu);
	if (cpu->top)
		cpu->top->open.unsure_start = true;
}

void deferral_on_work(struct timeline *tl, struct cpu *cpu, const struct event *event)
{
	const struct task *task = task_make_current(tl, cpu, event->body->pair.b);
	u32 id = event->body->pair.a;
	struct deferral *deferral;
	struct work *work;

	if (event->arg == DPERF_QUEUER_PROCESS) {
		work = table_get_or_add(&tl->works, id, sizeof(*work));
		if (ensure(tl, work))
			*work = (struct work) { task->process, task_origin_kind(tl, task), tl->now };
		return;
	}
	free(table_take(&tl->works, id));
	deferral = deferral_get(tl, DEFERRAL_WORK, id);
	/* After a completion it is the upper layers that queue work, unless it is known as ours. */
	if (deferral &&
	    (!cpu->top || !cpu->top->completions || !disk_mask_is_empty(&deferral->disks)))
		deferral_ask(tl, deferral, cpu->top, false);
}

/* A work item that runs can be queued again, and that does leave an event. */
static bool is_due(const struct deferral *deferral)
{
	return deferral && (deferral->asked || (deferral->running &&
						(deferral->kind == DEFERRAL_SOFTIRQ ||
						 deferral->kind == DEFERRAL_THREAD)));
}

struct deferral *deferral_find_due(const struct timeline *tl, u32 key, u16 cpu)
{
	struct deferral *deferral = deferral_find(tl, key), *here;

	if (deferral && deferral->kind == DEFERRAL_SOFTIRQ) {
		here = deferral_find(tl, softirq_key(cpu, key));
		if (is_due(here))
			return here;
	}
	return is_due(deferral) ? deferral : NULL;
}

void deferral_end_interrupt(struct timeline *tl, struct context *ctx)
{
	struct deferral *due;
	struct pending_irq *irq;

	for (size_t i = 0; i < ctx->served.count; i++)
		handler_learn(tl, ctx->handler, ctx->served.at[i].rq, false);
	if (ctx->deferred_to)
		ctx->handler->deferred_to = ctx->deferred_to;
	if (ctx->deferred_to || context_named_requests(ctx))
		return;
	due = deferral_find_due(tl, ctx->handler->deferred_to, ctx->record.cpu);
	irq = irq_new(tl, ctx->record.start, ctx, ctx->record.cpu);
	if (due)
		irq_enqueue(tl, &due->irqs, irq);
	else if (irq)
		irq_give_to_oldest(tl, irq, false);
}

void deferral_end_submit(struct timeline *tl, struct context *ctx)
{
	struct deferral *starter = deferral_find(tl, tl->disks[ctx->disk].starter);

	if (is_due(starter) && !ctx->deferred_to)
		leave_requests(tl, ctx, starter);
}

void deferral_begin_run(struct timeline *tl, struct context *ctx)
{
	struct deferral *deferral = deferral_find(tl, ctx->deferral);

	if (!deferral)
		return;
	deferral->running = ctx;
	deferral->used = tl->now;
	if (ctx->continues)
		return;
	ctx->asked = deferral->asked;
	deferral->asked = deferral->asked_again;
	deferral->asked_again = 0;
	deferral->has_backlog = false;
	if (ctx->record.kind == ACTIVITY_IRQ_THREAD) {
		ctx->handler = deferral->handler;
		ctx->record.number = deferral->line;
	}
	array_for_each(ref, &deferral->to_start) {
		struct inflight_rq *rq = inflight_find_pending(tl, ref);

		if (rq)
			take_over(tl, ctx, rq);
	}
	deferral->to_start.count = 0;
}

static void drop_irqs(struct timeline *tl, struct deferral *deferral, u64 time)
{
	irq_queue_drop(tl, &deferral->irqs, time);
	if (deferral->last && deferral->last->asked <= time)
		deferral_set_last(tl, deferral, NULL);
	if (deferral->asked <= time)
		deferral->asked = deferral->asked_again = 0;
}

static bool destroy(void *value, void *tl)
{
	struct deferral *deferral = value;

	drop_irqs(tl, deferral, UINT64_MAX);
	array_free(&deferral->to_start);
	free(deferral);
	return true;
}

void deferral_forget(struct timeline *tl, u32 key)
{
	struct deferral *deferral = table_take(&tl->cpu.deferrals, key);

	if (deferral)
		destroy(deferral, tl);
}

struct expiry {
	struct timeline *tl;
	u64 time;
};

static bool expire(void *value, void *context)
{
	const struct expiry *expiry = context;
	struct deferral *deferral = value;

	drop_irqs(expiry->tl, deferral, expiry->time);
	return deferral->used <= expiry->time && !deferral->running && !deferral->held.serial &&
	       deferral->kind != DEFERRAL_THREAD && destroy(deferral, expiry->tl);
}

void deferrals_expire(struct timeline *tl, u64 time)
{
	table_sweep(&tl->cpu.deferrals, expire, &(struct expiry) { tl, time });
}

static bool reset(void *value, void *tl)
{
	struct deferral *deferral = value;

	drop_irqs(tl, deferral, UINT64_MAX);
	deferral->running = NULL;
	deferral->to_start.count = 0;
	return false;
}

void deferrals_reset(struct timeline *tl)
{
	table_sweep(&tl->cpu.deferrals, reset, tl);
	handlers_drop_unclaimed(tl);
}

void deferrals_free(struct timeline *tl)
{
	table_sweep(&tl->cpu.deferrals, destroy, tl);
	table_free(&tl->cpu.deferrals);
}
