/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash table from 64-bit ids to pointers. All zeroes is an empty one. */
#ifndef DPERF_TIMELINE_TABLE_H
#define DPERF_TIMELINE_TABLE_H

#include "system/base.h"

struct table {
	struct table_slot {
		u64 key;
		void *value;	/* NULL in a free slot */
	} *slots;
	size_t size, count;
};

static inline size_t table_home(const struct table *table, u64 key)
{
	return (key * 0x9e3779b97f4a7c15ULL >> 32) & (table->size - 1);
}

/* The key's slot, or the free one where it would go. The table has slots. */
static inline struct table_slot *table_slot(const struct table *table, u64 key)
{
	size_t at = table_home(table, key);

	while (table->slots[at].key != key && table->slots[at].value)
		at = (at + 1) & (table->size - 1);
	return &table->slots[at];
}

static inline void *table_get(const struct table *table, u64 key)
{
	return table->size ? table_slot(table, key)->value : NULL;
}

bool table_add(struct table *table, u64 key, void *value);

/* Replaces any value that the key had. False if memory ran out. */
static inline bool table_put(struct table *table, u64 key, void *value)
{
	struct table_slot *slot = table->size ? table_slot(table, key) : NULL;

	if (!slot || !slot->value)
		return table_add(table, key, value);
	slot->value = value;
	return true;
}

/* The key's value, which is @size new bytes of zeroes if it had none. NULL if memory ran out. */
void *table_get_or_add(struct table *table, u64 key, size_t size);
/* Removes the key, and returns what it had. */
void *table_take(struct table *table, u64 key);
/* Removes each value for which @drop says so. It may be asked twice about one that it keeps. */
void table_sweep(struct table *table, bool (*drop)(void *value, void *context), void *context);
void table_free(struct table *table);
void table_free_with_values(struct table *table);

#endif /* DPERF_TIMELINE_TABLE_H */
