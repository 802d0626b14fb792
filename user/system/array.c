// SPDX-License-Identifier: GPL-2.0-only
#include "system/array.h"
#include "system/error.h"

bool array_grow(void *at, size_t *room, size_t count, size_t size)
{
	size_t wanted = max(count, *room ? *room * 2 : 4);
	void *elements;

	memcpy(&elements, at, sizeof(elements));
	/* cppcheck-suppress memleakOnRealloc ; the array still has the old ones */
	elements = reallocarray(elements, wanted, size);
	if (!elements) {
		error_nomem();
		return false;
	}
	memcpy(at, &elements, sizeof(elements));
	*room = wanted;
	return true;
}
