/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Objects that are found by a 64-bit id, and never move. All zeroes is an empty map, and
 * array_for_each() walks pointers to its objects, in the order in which they were added.
 *
 * An id may be a hash of a longer key, which is then not compared: among a million keys, the
 * chance that any two share an id is one in thirty million.
 */
#ifndef DPERF_ANALYSIS_STATS_MAP_H
#define DPERF_ANALYSIS_STATS_MAP_H

#include "system/array.h"
#include "timeline/table.h"

#define MAP(type) struct { type **at; size_t count, room; struct table table; }

static inline u64 id_add(u64 id, u64 word)
{
	__uint128_t product = (__uint128_t)(id ^ word ^ 0x243f6a8885a308d3) * 0x9e3779b97f4a7c15;

	return product ^ product >> 64;
}

/* @text may be NULL, which counts as empty. */
u64 id_add_text(u64 id, const char *text);

#define map_find(map, id) ((typeof(*(map)->at))table_get(&(map)->table, id))

/* Adds zeroes under a new id, with @extra_bytes more at their end. NULL, with the error set. */
#define map_add(map, id, extra_bytes) ({							\
	typeof(*(map)->at) _object = !array_reserve(map, (map)->count + 1) ? NULL :		\
		map_allocate(&(map)->table, id, sizeof(*_object) + (extra_bytes));		\
												\
	if (_object)										\
		(map)->at[(map)->count++] = _object;						\
	_object;										\
})

#define map_get(map, id) (map_find(map, id) ?: map_add(map, id, 0))

void *map_allocate(struct table *table, u64 id, size_t bytes);

/* Frees the object at @place, which the last one takes. Its id is its member of that name. */
#define map_remove(map, place)						\
	do {								\
		free(table_take(&(map)->table, (*(place))->id));	\
		*(place) = (map)->at[(map)->count - 1];			\
		(map)->count--;						\
	} while (0)

/* Frees the objects too. The map can be used again. */
#define map_free(map)					\
	do {						\
		table_free_with_values(&(map)->table);	\
		array_free(map);			\
	} while (0)

#endif /* DPERF_ANALYSIS_STATS_MAP_H */
