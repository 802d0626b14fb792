// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the requests that a span served.
 *
 * Most say so themselves, by issuing or finishing them. A span that leaves the
 * rest to another (a tasklet, a work item, a handler's thread) waits as that
 * one's cause, and the two then share what either knows. An interrupt that
 * names no request, as in the middle of a PIO transfer, goes to the oldest
 * request of the disks whose requests that handler has finished before. Until
 * it has finished one, it is kept as unclaimed.
 */
#include "timeline/state.h"

#define MAX_GENERATIONS	8
#define MAX_UNCLAIMED	1024

#define for_each_cause(cause, span) \
	for (struct span *cause = (span)->work.causes; cause; cause = cause->next_cause)

struct source {
	u64 disks;
};

struct span *span_new(struct timeline *tl, enum activity_kind kind)
{
	struct span *span = TAILQ_FIRST(&tl->spare_spans);

	if (span)
		TAILQ_REMOVE(&tl->spare_spans, span, link);
	else
		span = calloc(1, sizeof(*span));
	if (!ensure(tl, span))
		return NULL;

	memset(span, 0, offsetof(struct span, work.pieces));
	span->work.pieces.count = 0;
	span->work.serial = ++tl->serials;
	span->record.kind = kind;
	span->record.start = tl->now;
	TAILQ_INSERT_TAIL(&tl->all_spans, span, link);
	return span;
}

static void release(struct timeline *tl, struct span *span)
{
	array_for_each(flight, &span->work.served)
		flight_put(tl, *flight);
	span->work.served.count = 0;
	if (span->slot)
		*span->slot = NULL;
	TAILQ_REMOVE(&tl->all_spans, span, link);
	TAILQ_INSERT_HEAD(&tl->spare_spans, span, link);
}

static void release_with_causes(struct timeline *tl, struct span *span)
{
	while (span->work.causes) {
		struct span *cause = span->work.causes;

		span->work.causes = cause->next_cause;
		release_with_causes(tl, cause);
	}
	release(tl, span);
}

static bool serves(const struct span *span, const struct flight *flight)
{
	if (flight->last_span == span->work.serial)
		return true;
	/* It can have been in another span since, but not in any that began before this one. */
	if (flight->newest_span < span->work.serial)
		return false;
	array_for_each(served, &span->work.served) {
		if (*served == flight)
			return true;
	}
	return false;
}

void span_serve(struct timeline *tl, struct span *span, struct flight *flight)
{
	if (serves(span, flight) ||
	    !ensure(tl, array_reserve(&span->work.served, span->work.served.count + 1)))
		return;
	span->work.served.at[span->work.served.count++] = flight;
	flight->refs++;
	flight->last_span = span->work.serial;
	flight->newest_span = max(flight->newest_span, span->work.serial);
}

static bool is_alive_in(const struct flight *flight, const struct span *span)
{
	return !flight->dead && flight->record.issue <= span->record.end &&
	       (!flight->ended || flight->record.end >= span->record.start);
}

static void share(struct timeline *tl, const struct span *from, struct span *to)
{
	array_for_each(flight, &from->work.served) {
		if (is_alive_in(*flight, to))
			span_serve(tl, to, *flight);
	}
}

/* What a cause knows, its effect goes on with. Returns whether any of them names a request. */
static bool inherit(struct timeline *tl, struct span *span)
{
	bool known = span->work.served.count;

	for_each_cause(cause, span) {
		known |= inherit(tl, cause);
		share(tl, cause, span);
		span->after_interrupt |= cause->after_interrupt;
		span->source = span->source ?: cause->source;
	}
	span->after_interrupt |= span->record.kind == ACTIVITY_IRQ ||
				 span->record.kind == ACTIVITY_TIMER ||
				 span->record.kind == ACTIVITY_IRQ_THREAD;
	return known;
}

/* A cause that knows nothing was for whatever its effect did. */
static void charge_with_causes(struct timeline *tl, struct span *span)
{
	for_each_cause(cause, span) {
		if (!cause->work.served.count && !cause->work.foreign) {
			share(tl, span, cause);
			cause->work.foreign = span->work.foreign;
			cause->disks |= span->disks;
		}
		charge_with_causes(tl, cause);
	}
	span_charge(tl, span);
}

static void conclude(struct timeline *tl, struct span *span)
{
	charge_with_causes(tl, span);
	release_with_causes(tl, span);
}

/* The earlier interrupts of a first request came before anyone knew whose they were. */
static void claim(struct timeline *tl, u32 source, struct flight *flight)
{
	size_t kept = 0;

	array_for_each(each, &tl->unclaimed) {
		struct span *span = *each;

		if (span->source == source && is_alive_in(flight, span)) {
			span_serve(tl, span, flight);
			conclude(tl, span);
		} else {
			tl->unclaimed.at[kept++] = span;
		}
	}
	tl->unclaimed.count = kept;
}

static void learn(struct timeline *tl, const struct span *span)
{
	struct source *source = table_get_or_add(&tl->sources, span->source, sizeof(*source));

	if (!ensure(tl, source))
		return;
	array_for_each(each, &span->work.served) {
		struct flight *flight = *each;

		if (!(source->disks & 1ULL << flight->source)) {
			source->disks |= 1ULL << flight->source;
			claim(tl, span->source, flight);
		}
	}
}

static void set_aside(struct timeline *tl, struct span *span)
{
	if (tl->unclaimed.count == MAX_UNCLAIMED) {
		for (size_t i = 0; i < MAX_UNCLAIMED / 2; i++)
			release_with_causes(tl, tl->unclaimed.at[i]);
		tl->unclaimed.count = MAX_UNCLAIMED / 2;
		memmove(tl->unclaimed.at, tl->unclaimed.at + MAX_UNCLAIMED / 2,
			MAX_UNCLAIMED / 2 * sizeof(*tl->unclaimed.at));
	}
	append(tl, &tl->unclaimed, span);
}

static void serve_oldest(struct timeline *tl, struct span *span)
{
	struct flight *flight;

	TAILQ_FOREACH(flight, &tl->driver_flights, driver_link) {
		if (span->disks & 1ULL << flight->source && !flight->done) {
			span_serve(tl, span, flight);
			return;
		}
	}
}

/* It is over, and so are all its causes. */
static void settle(struct timeline *tl, struct span *span)
{
	struct span *deferred = span->deferred;
	const struct source *source;
	bool known;

	if (deferred) {
		span->next_cause = deferred->work.causes;
		deferred->work.causes = span;
		deferred->generation = max(deferred->generation, span->generation + 1);
		if (!--deferred->open_causes && deferred->over)
			settle(tl, deferred);
		return;
	}

	known = inherit(tl, span);
	if (span->work.served.count) {
		if (span->source)
			learn(tl, span);
	} else if (!known && !span->work.foreign && span->record.kind != ACTIVITY_SUBMIT) {
		source = span->source ? table_get(&tl->sources, span->source) : NULL;
		if (span->source && !source && tl->with_drivers) {
			set_aside(tl, span);
			return;
		}
		span->disks |= source ? source->disks : 0;
		if (span->disks && span->started)
			serve_oldest(tl, span);
	}
	conclude(tl, span);
}

void span_end(struct timeline *tl, struct span *span)
{
	span->over = true;
	span->record.end = tl->now;
	if (span->slot)
		*span->slot = NULL;
	span->slot = NULL;
	if (!span->open_causes)
		settle(tl, span);
}

/* @cause leaves the rest to the span in @slot, which is made if there is none. */
void span_defer(struct timeline *tl, struct span *cause, struct span **slot,
		enum activity_kind kind)
{
	if (cause->deferred || cause->generation >= MAX_GENERATIONS || *slot == cause)
		return;
	if (!*slot) {
		*slot = span_new(tl, kind);
		if (!*slot)
			return;
		(*slot)->slot = slot;
	}
	cause->deferred = *slot;
	cause->deferred->open_causes++;
	cause->deferred->generation = max(cause->deferred->generation, cause->generation + 1);
}

/* What it has done so far becomes a span of its own, which ends now. */
void span_cut(struct timeline *tl, struct span *span)
{
	struct span *past = span->open_causes ? NULL : span_new(tl, span->record.kind);
	struct span_work blank;

	if (!past)
		return;
	blank = past->work;
	past->work = span->work;
	span->work = blank;
	past->record = span->record;
	past->disks = span->disks;
	past->started = true;
	past->deferred = span->deferred;
	past->generation = span->generation;
	span->deferred = NULL;
	span->record.start = tl->now;
	span_end(tl, past);
}

void spans_expire(struct timeline *tl, u64 time, u64 *horizon)
{
	struct span *span = TAILQ_FIRST(&tl->all_spans);

	while (span) {
		if (!span->started && !span->over && (time == UINT64_MAX || span->record.start < time)) {
			/* This can take any others off the list. */
			span_end(tl, span);
			span = TAILQ_FIRST(&tl->all_spans);
			continue;
		}
		if (span->record.kind == ACTIVITY_SUBMIT && !span->over)
			*horizon = min(*horizon, span->record.start);
		span = TAILQ_NEXT(span, link);
	}
}

void spans_drop(struct timeline *tl)
{
	while (!TAILQ_EMPTY(&tl->all_spans))
		release(tl, TAILQ_FIRST(&tl->all_spans));
	tl->unclaimed.count = 0;
}

void spans_free(struct timeline *tl)
{
	struct span *span;

	while ((span = TAILQ_FIRST(&tl->spare_spans))) {
		TAILQ_REMOVE(&tl->spare_spans, span, link);
		array_free(&span->work.pieces);
		array_free(&span->work.served);
		free(span);
	}
	table_free_with_values(&tl->sources);
	array_free(&tl->unclaimed);
}
