// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/handlers.h"
#include "system/error.h"
#include "system/text.h"

#define MAX_HANDLERS 4096

/* The private part of a row. */
struct handler_tally {
	struct histogram duration, hard, thread, delay;
	u64 requests;
	bool is_open;		/* the latest interrupt, to which its thread may yet add */
	u64 open_ns;
};

static int interrupt_close(struct handler_tally *tally)
{
	int err = tally->is_open ? histogram_add(&tally->duration, tally->open_ns) : 0;

	tally->is_open = false;
	tally->open_ns = 0;
	return err;
}

int handler_table_add(struct groups *table, const struct handler_call *call)
{
	const struct key key = KEY(call->irq, call->name);
	struct handler_tally *tally;
	struct group *row;
	int err;

	table->by.count = 1;
	table->private_bytes = sizeof(*tally);
	if (table->rows.count == MAX_HANDLERS && !groups_find(table, &key))
		return 0;
	row = groups_get(table, &key);
	if (!row)
		return -ENOMEM;
	tally = (struct handler_tally *)row->private;
	if (call->thread)
		err = histogram_add(&tally->thread, call->cpu_ns) ?:
		      call->delay_ns == UNKNOWN_NS ? 0 :
		      histogram_add(&tally->delay, call->delay_ns);
	else
		err = interrupt_close(tally) ?: histogram_add(&tally->hard, call->cpu_ns);
	tally->is_open = true;
	tally->open_ns += call->cpu_ns;
	tally->requests += call->requests;
	return err;
}

static int row_compare(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	return key_compare(a->key, b->key);
}

int handler_table_finish(struct groups *table, struct handlers *handlers)
{
	if (table->rows.count)
		qsort(table->rows.at, table->rows.count, sizeof(*table->rows.at), row_compare);
	array_for_each(row, &table->rows) {
		struct handler_tally *tally = (struct handler_tally *)(*row)->private;
		struct handler *handler = array_add(handlers);
		const struct key *key = (*row)->key;

		if (!handler || interrupt_close(tally))
			return -ENOMEM;
		*handler = (struct handler) {
			.irq = key->number != UNKNOWN ? (double)key->number : NAN,
			.duration = histogram_summary(&tally->duration),
			.hard_duration = histogram_summary(&tally->hard),
			.thread_duration = histogram_summary(&tally->thread),
			.thread_delay = histogram_summary(&tally->delay),
			.requests_per_interrupt = quotient(tally->requests, tally->duration.count),
		};
		if (text_keep(&handler->name, key->text))
			return -ENOMEM;
	}
	return 0;
}

void handler_table_free(struct groups *table)
{
	array_for_each(row, &table->rows) {
		struct handler_tally *tally = (struct handler_tally *)(*row)->private;

		histogram_free(&tally->duration);
		histogram_free(&tally->hard);
		histogram_free(&tally->thread);
		histogram_free(&tally->delay);
	}
	groups_free(table);
}

void handlers_free(struct handlers *handlers)
{
	array_for_each(handler, handlers)
		free(handler->name);
	array_free(handlers);
}
