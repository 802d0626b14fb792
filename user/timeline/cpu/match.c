// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the interrupt that signalled a request, which is where the disk's time ends.
 *
 * A handler that calls a request done is that interrupt. From deferred work the way leads
 * back through whoever asked for it. If a run has finished as many requests as it had
 * interrupts, they are matched in order. If not, any of them that came while a request was
 * in flight may have been its own, and the time between those is unattributed.
 */
#include "timeline/cpu/deferral.h"

void match_finish(struct timeline *tl, struct context *ctx, struct inflight_rq *rq)
{
	bool is_signal = context_is_interrupt(ctx) || ctx->record.kind == ACTIVITY_POLL;
	struct service *service, moved;

	service = context_serve(tl, ctx, rq, is_signal ? rq->record.issue : tl->now);
	ctx->finishes++;
	if (!service)
		return;
	if (context_is_interrupt(ctx)) {
		inflight_in_disk(tl, rq, rq->handed_over, ctx->record.start);
		if (ctx->slices.count)
			inflight_wait(tl, rq, ctx->record.start, tl->now, STAGE_COMPLETE);
		if (ctx->record.kind == ACTIVITY_IRQ)
			rq->record.irq = ctx->record.number;
	} else if (is_signal) {
		/* The call may have been interrupted before it looked at the queue. */
		service->starts = true;
	} else if (!service->finished && (ctx->deferral || rq->state != RQ_ISSUED)) {
		service->finished = tl->now;
		moved = *service;
		*service = ctx->served.at[ctx->unmatched];
		ctx->served.at[ctx->unmatched++] = moved;
	}
}

/* One run of deferred work, as it ends. */
struct run {
	struct timeline *tl;
	struct deferral *deferral;
	struct context *ctx;
	u64 first_issue, last_finish;	/* of the requests that it has finished */
	bool learning;			/* no handler that asked for it is known as a disk's */
	bool mixed;			/* and there are several, of which any may be foreign */
	bool in_order;
	u64 first_late;			/* of the candidates that had asked for the next run; or 0 */
};

/* Any device can raise a softirq. Who asks for a work item or a thread is the driver. */
static bool must_know_handler(const struct deferral *deferral, const struct pending_irq *irq)
{
	return deferral->kind == DEFERRAL_SOFTIRQ && irq_handler_of(irq);
}

static bool is_foreign(const struct deferral *deferral, const struct pending_irq *irq)
{
	return must_know_handler(deferral, irq) && !handler_is_known(irq_handler_of(irq));
}

static bool is_in_time(const struct run *run, const struct pending_irq *irq)
{
	return irq->time && irq->time <= run->last_finish && irq->asked >= run->first_issue;
}

/* Takes interrupts that came to @from before @before, until there are @limit candidates. */
static void collect(const struct run *run, struct deferral *from, u64 before, size_t limit)
{
	struct timeline *tl = run->tl;
	struct pending_irq *irq, *next;

	for (irq = TAILQ_FIRST(&from->irqs.list);
	     irq && irq->queued < before && tl->cpu.candidates.count < limit; irq = next) {
		next = TAILQ_NEXT(irq, link);
		if (!is_in_time(run, irq) || (is_foreign(from, irq) && !run->learning) ||
		    !ensure(tl, array_reserve(&tl->cpu.candidates, tl->cpu.candidates.count + 1)))
			continue;
		if (from != run->deferral && from->running)
			irq_extend(irq, from->running);
		tl->cpu.candidates.at[tl->cpu.candidates.count++] = irq_dequeue(&from->irqs, irq);
	}
}

static bool is_learning(const struct run *run)
{
	const struct deferral *deferral = run->deferral;
	const struct pending_irq *irq;

	TAILQ_FOREACH(irq, &deferral->irqs.list, link) {
		if (is_in_time(run, irq) && !is_foreign(deferral, irq))
			return false;
	}
	return !deferral->last || is_foreign(deferral, deferral->last);
}

static void collect_candidates(struct run *run, bool goes_on)
{
	struct deferral *deferral = run->deferral, *other = deferral;
	typeof(run->tl->cpu.candidates) *candidates = &run->tl->cpu.candidates;
	const struct disk_state *disk = &run->tl->disks[run->ctx->served.at[0].rq->event_disk];
	bool runs_again = deferral->asked && deferral->kind != DEFERRAL_THREAD && !goes_on;
	size_t wanted = run->ctx->unmatched, own;

	if (deferral->last && !is_in_time(run, deferral->last))
		deferral_set_last(run->tl, deferral, NULL);
	run->learning = is_learning(run);
	candidates->count = 0;
	collect(run, deferral, runs_again ? deferral->asked : UINT64_MAX,
		goes_on && !run->learning ? wanted : SIZE_MAX);
	own = candidates->count;
	/* An interrupt that has asked for the next run may have been in time for this one. */
	collect(run, deferral, UINT64_MAX, run->learning && !own ? SIZE_MAX : wanted);
	run->first_late = own < candidates->count ? candidates->at[own]->earliest : 0;
	run->in_order = own == candidates->count || (!own && !deferral->last);
	/* Who asked for this run may still be running, and hold the interrupts of further requests. */
	for (int i = 0; i < MAX_CHAIN && (other = deferral_find(run->tl, other->asked_by)) &&
			other->running && !other->running->finishes; i++)
		collect(run, other, UINT64_MAX, wanted);
	/* As mmc's submit routine does, this run may have come before the work that was due. */
	other = deferral_find(run->tl, disk->finisher);
	if (other && other != deferral && other->asked)
		collect(run, other, UINT64_MAX, wanted);

	array_for_each(irq, candidates)
		run->mixed |= run->learning && irq_handler_of(*irq) != irq_handler_of(*candidates->at);
	run->in_order &= candidates->count == wanted && !run->mixed &&
			 !(deferral->last && deferral->last->earliest < deferral->last->time);
	/* The last run's interrupt may have signalled requests that only this one has found. */
	if (!run->in_order && deferral->last &&
	    ensure(run->tl, array_reserve(candidates, candidates->count + 1))) {
		memmove(candidates->at + 1, candidates->at, candidates->count++ * sizeof(void *));
		candidates->at[0] = deferral->last;
		run->mixed |= run->learning;
		deferral->last->used = true;
		deferral->last = NULL;
	}
}

static bool can_be_for(const struct run *run, const struct pending_irq *irq,
		       const struct service *service)
{
	const struct irq_handler *handler = irq_handler_of(irq);

	if (irq->asked < service->rq->attempt_start || irq->time > service->finished ||
	    (irq->used && irq->blocked))
		return false;
	return !must_know_handler(run->deferral, irq) || !handler_is_known(handler) ||
	       disk_mask_has(&handler->disks, service->rq->event_disk);
}

/* The disk had @rq until @first at least, and from @last on the host knew that it was done. */
static void end_device_time(const struct run *run, struct inflight_rq *rq,
			    const struct pending_irq *first, u64 last, u64 finished)
{
	const struct deferral *deferral = run->deferral;
	u64 since = rq->handed_over;

	/* A thread that starts a request and then blocks on it has the others wait their turn. */
	if (first->blocked && deferral->kind == DEFERRAL_THREAD && deferral->starts_requests) {
		inflight_wait(run->tl, rq, 0, min(deferral->last_finish, first->time), STAGE_QUEUE);
		since = max(since, deferral->slept);
	}
	inflight_in_disk(run->tl, rq, since, first->earliest);
	/* Code that starts the disk may have done so again in this run. */
	if (deferral->starts_requests || deferral->kind == DEFERRAL_SUBMIT)
		finished = min(finished, run->ctx->record.start);
	inflight_wait(run->tl, rq, last, finished, STAGE_COMPLETE);
	rq->signalled = last;
}

/* Returns the interrupt that @service's request pays for, if it has any. */
static struct pending_irq *match_request(const struct run *run, struct service *service)
{
	struct pending_irq *first = NULL, *last = NULL, *own = NULL;
	struct inflight_rq *rq = service->rq;
	u64 known;

	array_for_each(each, &run->tl->cpu.candidates) {
		if (!can_be_for(run, *each, service))
			continue;
		first = first ?: *each;
		last = *each;
		own = own ?: last->used ? NULL : last;
		if (own && run->in_order) {
			first = own;
			break;
		}
	}
	if (!first)
		return NULL;
	own = own ?: last;
	own->used = true;
	/* An interrupt without a tracepoint leaves no sign if its softirq is raised already. */
	known = !run->in_order && last->length && last->chain[0]->record.number == UNKNOWN ?
		service->finished : last->time;
	end_device_time(run, rq, first, known, service->finished);
	service->from = min(service->from, max(known, rq->record.issue));
	irq_serve(run->tl, own, rq, run->mixed ? UINT64_MAX : known);
	if (!run->mixed && own->length && !own->chain[0]->foreign)
		handler_learn(run->tl, irq_handler_of(own), rq, own->packet);
	return own;
}

/* The request that @ctx has helped to finish, and that was not done when @irq came. */
static struct inflight_rq *find_finished(const struct context *ctx, const struct pending_irq *irq)
{
	array_for_each(service, &ctx->served) {
		struct inflight_rq *rq = service->rq;

		if (!inflight_is_pending(rq) && irq->asked >= rq->attempt_start &&
		    irq->time <= rq->state_since)
			return rq;
	}
	return NULL;
}

/* @irq is one more than the run's requests needed. It may be what really signalled @rq. */
static void charge_surplus(const struct run *run, struct pending_irq *irq, struct inflight_rq *rq)
{
	if (irq_may_be_foreign(irq)) {
		/* The pass also did what another device had raised it for, which has its share. */
		run->ctx->foreign += run->deferral->kind == DEFERRAL_SOFTIRQ;
	} else if (rq) {
		irq_serve(run->tl, irq, rq, UINT64_MAX);
		inflight_wait(run->tl, rq, rq->signalled ?: irq->time, irq->time, STAGE_UNATTRIBUTED);
	}
	irq_give_to_disk(run->tl, irq, run->ctx->served.at[0].rq->event_disk);
}

static void match_run(struct run *run, bool goes_on)
{
	struct timeline *tl = run->tl;
	struct context *ctx = run->ctx;
	struct pending_irq *last = NULL;
	u64 previous = 0;

	run->first_issue = UINT64_MAX;
	run->last_finish = ctx->served.at[ctx->unmatched - 1].finished;
	for (size_t i = 0; i < ctx->unmatched; i++)
		run->first_issue = min(run->first_issue, ctx->served.at[i].rq->attempt_start);
	collect_candidates(run, goes_on);

	for (size_t i = 0; i < ctx->unmatched; previous = ctx->served.at[i++].finished) {
		struct service *service = &ctx->served.at[i];
		struct inflight_rq *rq = service->rq;
		struct pending_irq *irq = match_request(run, service);

		if (irq) {
			last = irq;
		} else {
			service->starts = true;
			service->from = min(service->from, max(previous, rq->record.issue));
		}
		/* On a loopback device no interrupt comes before the packet. */
		if (!irq && context_receives_packets(ctx))
			inflight_in_disk(tl, rq, rq->handed_over, ctx->record.start);
		if (!disk_is_recovering(&tl->disks[rq->event_disk])) {
			disk_mask_set(&run->deferral->disks, rq->event_disk);
			tl->disks[rq->event_disk].finisher = run->deferral->key;
		}
	}
	/* What is left for the next run may have been signalled before the last interrupt. */
	if (last && !run->in_order)
		last->earliest = min(last->earliest, goes_on ? tl->cpu.candidates.at[0]->earliest :
							       run->first_late ?: last->time);
	array_for_each(each, &tl->cpu.candidates) {
		if (!(*each)->used)
			charge_surplus(run, *each, find_finished(ctx, *each));
		else if (*each != last)
			irq_free(tl, *each);
	}
	deferral_set_last(tl, run->deferral, last);
}

/* The request that a run of the driver's own was at work on, apart from any that it finished. */
static struct inflight_rq *find_request(const struct run *run, bool one_at_a_time)
{
	const struct context *ctx = run->ctx;
	struct inflight_rq *rq;

	/* Softirqs, and the work items that run in them, are shared with other devices. */
	if (ctx->record.kind != ACTIVITY_SUBMIT && (ctx->record.kind != ACTIVITY_WORKER || ctx->depth))
		return NULL;
	rq = context_first_pending(ctx) ?: inflight_find_pending(run->tl, &run->deferral->held);
	if (rq)
		return rq;
	rq = inflight_oldest(run->tl, &run->deferral->disks, run->tl->now);
	return rq && (one_at_a_time || run->tl->disks[rq->event_disk].depth == 1) ? rq : NULL;
}

/* No request has taken @irq, and no later run will. */
static void settle(const struct run *run, struct pending_irq *irq)
{
	struct timeline *tl = run->tl;
	struct context *ctx = run->ctx;
	struct deferral *due = deferral_find_due(tl, run->deferral->deferred_to, ctx->record.cpu);
	struct inflight_rq *rq = find_request(run, irq->blocked), *finished = find_finished(ctx, irq);

	if (!ctx->finishes)
		irq_extend(irq, ctx);
	/* Only a thread's interrupts are all for the same driver. */
	if (due && due != run->deferral && !ctx->finishes &&
	    (ctx->type == CONTEXT_THREAD || !irq_may_be_foreign(irq))) {
		ctx->deferred_to = due->key;
		irq_enqueue(tl, &due->irqs, irq);
	} else if (!irq->time) {
		/* An IPI has brought requests here that were called done on another CPU. */
		for (size_t i = 0; i < ctx->served.count; i++)
			irq_serve(tl, irq, ctx->served.at[i].rq, ctx->served.at[i].from);
		irq_free(tl, irq);
	} else if (finished || irq->asked <= run->last_finish) {
		charge_surplus(run, irq, finished);
	} else if (rq && irq->time >= rq->attempt_start) {
		/* It was a step in that request's transfer, as each phase of a USB command is. */
		end_device_time(run, rq, irq, irq->time, tl->now);
		rq->handed_over = 0;
		irq_serve(tl, irq, rq, irq->time);
		context_serve_to_start(tl, ctx, rq, irq->time);
		irq_free(tl, irq);
	} else if (ctx->foreign || ctx->served_unknown ||
		   (run->deferral->kind == DEFERRAL_SOFTIRQ &&
		    disk_mask_is_empty(&run->deferral->disks) &&
		    handler_is_known(irq_handler_of(irq)))) {
		irq_free(tl, irq);
	} else {
		irq_give_to_oldest(tl, irq, ctx->finishes);
	}
}

static bool is_for_next_run(const struct run *run, const struct pending_irq *irq, enum run_end end)
{
	const struct deferral *deferral = run->deferral;

	/* A wake-up from another CPU can be stamped before the switch that it overtakes. */
	if (end == RUN_SLEEPS && irq->cpu != run->ctx->open.cpu &&
	    irq->queued > run->ctx->record.start && !find_finished(run->ctx, irq))
		return true;
	return deferral->asked && (deferral->has_backlog || irq->queued >= deferral->asked);
}

void deferral_end_run(struct timeline *tl, struct context *ctx, enum run_end end)
{
	struct run run = { tl, ctx->unmatched ? deferral_of(tl, ctx) : deferral_find(tl, ctx->deferral),
			   ctx };
	struct deferral *deferral = run.deferral;
	struct pending_irq *irq, *next;
	struct inflight_rq *rq;
	u64 stop = ctx->scheduled >= ctx->open.start ? ctx->scheduled : ctx->record.end;

	if (!deferral)
		return;
	if (ctx->unmatched)
		match_run(&run, end == RUN_GOES_ON || deferral->has_backlog);
	deferral->running = NULL;
	deferral->used = tl->now;
	if (end == RUN_GOES_ON)
		return;
	if (deferral->kind == DEFERRAL_THREAD)
		deferral->asked = 0;
	for (irq = TAILQ_FIRST(&deferral->irqs.list); irq; irq = next) {
		next = TAILQ_NEXT(irq, link);
		if (!is_for_next_run(&run, irq, end))
			settle(&run, irq_dequeue(&deferral->irqs, irq));
	}
	if (!deferral->asked)
		deferral_set_last(tl, deferral, NULL);

	if (!context_named_requests(ctx) && !ctx->deferred_to) {
		/* Unless it goes on after a nap, it was asked for and found nothing left to do. */
		rq = ctx->continues || ctx->type == CONTEXT_THREAD ? find_request(&run, false) : NULL;
		if (rq)
			context_serve_to_start(tl, ctx, rq, rq->attempt_start);
		else if (ctx->record.kind == ACTIVITY_WORKER && !ctx->depth)
			ctx->disk = disk_mask_next(&deferral->disks, 0);
	}
	/* A submit routine's return is submit.c's: it may only be adding to a batch. */
	array_for_each(service, &ctx->served) {
		if (service->starts && (end == RUN_SLEEPS || ctx->record.kind != ACTIVITY_SUBMIT))
			inflight_hand_over(tl, service->rq, stop);
	}
	rq = end == RUN_SLEEPS ? context_first_pending(ctx) : NULL;
	deferral->held = rq ? rq->self : (struct rq_ref) {};
	deferral->slept = stop;
	deferral->last_finish = run.last_finish ?: deferral->last_finish;
}
