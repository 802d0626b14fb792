// SPDX-License-Identifier: GPL-2.0-only
#include <xxhash.h>

#include "analysis/stats/map.h"
#include "system/error.h"

u64 id_add_text(u64 id, const char *text)
{
	return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, id);
}

void *map_allocate(struct table *table, u64 id, size_t bytes)
{
	void *object = table_get_or_add(table, id, bytes);

	if (!object)
		error_nomem();
	return object;
}
