// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/handlers.h"
#include "system/error.h"
#include "system/text.h"

#define MAX_HANDLERS 4096

struct handler_tally {
	u32 irq;
	char *name;
	struct histogram unthreaded;	/* the interrupts after which no thread ran */
	struct histogram duration, hard, thread;	/* the others, until the end */
	struct histogram thread_duration, thread_delay;
	u64 requests;
	/* The latest interrupt, to which its thread may yet add. */
	bool is_open;
	u64 hard_ns, thread_ns;
};

static inline int interrupt_close(struct handler_tally *tally)
{
	if (!tally->thread_ns)
		return tally->is_open ? histogram_add(&tally->unthreaded, tally->hard_ns) : 0;
	return histogram_add(&tally->duration, tally->hard_ns + tally->thread_ns) ?:
	       histogram_add(&tally->hard, tally->hard_ns) ?:
	       histogram_add(&tally->thread, tally->thread_ns);
}

int handler_table_add(struct handler_table *table, const struct handler_call *call)
{
	struct handler_tally *tally;
	u64 id = call->irq;
	int err;

	/* Handlers that share a line are numbered in the upper half of the id. */
	while ((tally = map_find(&table->all, id)) && strcmp(tally->name ?: "", call->name ?: ""))
		id += 1ULL << 32;
	if (!tally && table->all.count == MAX_HANDLERS)
		return 0;
	if (!tally) {
		tally = map_add(&table->all, id, 0);
		if (!tally || text_keep(&tally->name, call->name))
			return -ENOMEM;
		tally->irq = call->irq;
	}
	if (call->thread) {
		err = histogram_add(&tally->thread_duration, call->cpu_ns) ?:
		      call->delay_ns == UNKNOWN_NS ? 0 :
		      histogram_add(&tally->thread_delay, call->delay_ns);
		tally->thread_ns += call->cpu_ns;
	} else {
		err = interrupt_close(tally);
		tally->hard_ns = call->cpu_ns;
		tally->thread_ns = 0;
	}
	tally->is_open = true;
	tally->requests += call->requests;
	return err;
}

static int tally_compare(const void *left, const void *right)
{
	const struct handler_tally *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->irq > b->irq) - (a->irq < b->irq) ?: strcmp(a->name ?: "", b->name ?: "");
}

int handler_table_finish(struct handler_table *table, struct handlers *handlers)
{
	if (table->all.count)
		qsort(table->all.at, table->all.count, sizeof(*table->all.at), tally_compare);
	array_for_each(each, &table->all) {
		struct handler *handler = array_add(handlers);
		struct handler_tally *tally = *each;
		struct histogram thread;

		if (!handler || interrupt_close(tally) ||
		    histogram_merge(&tally->duration, &tally->unthreaded) ||
		    histogram_merge(&tally->hard, &tally->unthreaded))
			return -ENOMEM;
		thread = histogram_padded(&tally->thread,
					  tally->thread_duration.count ? tally->duration.count : 0);
		*handler = (struct handler) {
			.irq = tally->irq != UNKNOWN ? (double)tally->irq : NAN,
			.name = tally->name,
			.duration = histogram_summary(&tally->duration),
			.hard = histogram_summary(&tally->hard),
			.thread = histogram_summary(&thread),
			.thread_duration = histogram_summary(&tally->thread_duration),
			.thread_delay = histogram_summary(&tally->thread_delay),
			.requests_per_interrupt = quotient(tally->requests, tally->duration.count),
		};
		tally->name = NULL;
	}
	return 0;
}

void handler_table_free(struct handler_table *table)
{
	array_for_each(tally, &table->all) {
		free((*tally)->name);
		histogram_free(&(*tally)->unthreaded);
		histogram_free(&(*tally)->duration);
		histogram_free(&(*tally)->hard);
		histogram_free(&(*tally)->thread);
		histogram_free(&(*tally)->thread_duration);
		histogram_free(&(*tally)->thread_delay);
	}
	map_free(&table->all);
}

void handlers_free(struct handlers *handlers)
{
	array_for_each(handler, handlers)
		free(handler->name);
	array_free(handlers);
}
