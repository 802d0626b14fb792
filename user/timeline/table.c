// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/table.h"

static bool grow(struct table *table)
{
	struct table bigger = { .size = table->size ? 2 * table->size : 64, .count = table->count };

	bigger.slots = calloc(bigger.size, sizeof(*bigger.slots));
	if (!bigger.slots)
		return false;
	for (size_t i = 0; i < table->size; i++) {
		if (table->slots[i].value)
			*table_slot(&bigger, table->slots[i].key) = table->slots[i];
	}
	free(table->slots);
	*table = bigger;
	return true;
}

/* The key is not in the table. */
bool table_add(struct table *table, u64 key, void *value)
{
	if (2 * table->count >= table->size && !grow(table))
		return false;
	*table_slot(table, key) = (struct table_slot) { key, value };
	table->count++;
	return true;
}

void *table_get_or_add(struct table *table, u64 key, size_t size)
{
	void *value = table_get(table, key);

	if (value)
		return value;
	value = calloc(1, size);
	if (value && table_add(table, key, value))
		return value;
	free(value);
	return NULL;
}

/* Later slots move up into the hole if that is on their way from home, so no search ends early. */
static void remove_at(struct table *table, size_t hole)
{
	size_t mask = table->size - 1;

	for (size_t at = (hole + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
		if (((at - table_home(table, table->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			table->slots[hole] = table->slots[at];
			hole = at;
		}
	}
	table->slots[hole].value = NULL;
	table->count--;
}

void *table_take(struct table *table, u64 key)
{
	struct table_slot *slot = table->size ? table_slot(table, key) : NULL;
	void *value = slot ? slot->value : NULL;

	if (value)
		remove_at(table, slot - table->slots);
	return value;
}

void table_sweep(struct table *table, bool (*drop)(void *value, void *context), void *context)
{
	for (size_t at = 0; at < table->size && table->count; at++) {
		while (table->slots[at].value && drop(table->slots[at].value, context))
			remove_at(table, at);
	}
}

void table_free(struct table *table)
{
	free(table->slots);
	*table = (struct table) {};
}

void table_free_with_values(struct table *table)
{
	for (size_t at = 0; at < table->size; at++)
		free(table->slots[at].value);
	table_free(table);
}
