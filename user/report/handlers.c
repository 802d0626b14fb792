// SPDX-License-Identifier: GPL-2.0-only
/* The table of interrupt handlers. */
#include "report/json.h"
#include "report/section.h"
#include "system/text.h"

#define BRIEF_HANDLERS 8

static struct quantity time_or_blank(double ns)
{
	return isnan(ns) ? (struct quantity) {} : units_time(ns);
}

static bool is_among_busiest(const struct handlers *handlers, const struct handler *handler)
{
	size_t busier = 0;

	array_for_each(other, handlers)
		busier += other->duration.count > handler->duration.count ||
			  (other->duration.count == handler->duration.count && other < handler);
	return busier < BRIEF_HANDLERS;
}

static void times_print(struct text_table *table, const struct summary *times)
{
	table_more(table, units_time(times->p50_ns).text, units_time(times->p99_ns).text,
		   units_time(times->max_ns).text);
}

static void part_print(struct text_table *table, const char *name, const struct summary *times)
{
	table_add(table, name, "", "");
	times_print(table, times);
}

int section_handlers(FILE *out, const struct result *result, bool wanted, bool verbose)
{
	const struct handlers *handlers = &result->handlers;
	struct text_table *table;
	int err;

	for (unsigned int i = 0; i < result->groups.by.count; i++)
		wanted |= !strcmp(result->groups.by.at[i]->name, "irq");
	if (!wanted || !handlers->count)
		return 0;
	table = table_new("lrrrRrRrR");
	table_add(table, "Handler", "irq", "count", "median", "p99", "max", "requests",
		  "thread delay", "p99");
	array_for_each(handler, handlers) {
		if (!verbose && !is_among_busiest(handlers, handler))
			continue;
		table_row(table);
		table_cell(table, "  %s", handler->name ?: "(no name)");
		table_cell(table, isnan(handler->irq) ? "n/a" : "%.0f", handler->irq);
		table_more(table, units_count(handler->duration.count).text);
		times_print(table, &handler->duration);
		table_more(table, units_number(handler->requests_per_interrupt).text,
			   time_or_blank(handler->thread_delay.p50_ns).text,
			   verbose ? time_or_blank(handler->thread_delay.p99_ns).text : "");
		if (handler->thread.count) {
			part_print(table, "    hard handler", &handler->hard);
			part_print(table, "    thread", &handler->thread);
		}
	}
	fputc('\n', out);
	err = table_print(table, out);
	if (!verbose && handlers->count > BRIEF_HANDLERS)
		text_line(out, "  and %zu more, which --verbose lists",
			  handlers->count - BRIEF_HANDLERS);
	return err;
}

void json_put_handlers(struct json_object *to, const struct result *result)
{
	struct json_object *array;

	if (result->setup->detail != DETAIL_FULL) {
		json_put_null(to, "handlers");
		return;
	}
	array = json_put_array(to, "handlers");
	array_for_each(handler, &result->handlers) {
		to = json_put_object(array, NULL);
		json_put_number(to, "irq", handler->irq);
		json_put_text(to, "name", handler->name);
		json_put_summary(to, "duration", &handler->duration);
		json_put_summary(to, "hard", &handler->hard);
		json_put_summary(to, "thread", &handler->thread);
		json_put_summary(to, "hard_duration", &handler->hard);
		json_put_summary(to, "thread_duration", &handler->thread_duration);
		json_put_summary(to, "thread_delay", &handler->thread_delay);
		json_put_number(to, "requests_per_interrupt", handler->requests_per_interrupt);
	}
}
