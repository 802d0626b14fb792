/* SPDX-License-Identifier: GPL-2.0-only */
/* A typed array that grows. All zeroes is an empty one. */
#ifndef DPERF_SYSTEM_ARRAY_H
#define DPERF_SYSTEM_ARRAY_H

#include <string.h>

#include "system/base.h"

#define ARRAY(type) struct { type *at; size_t count, room; }

bool __cold array_grow(void *at, size_t *room, size_t count, size_t size);

/* Makes room for @n elements in all. False, with the error set, if memory ran out. */
#define array_reserve(a, n) \
	(likely((n) <= (a)->room) || array_grow(&(a)->at, &(a)->room, (n), sizeof(*(a)->at)))

/* Appends a zeroed element and returns it, or NULL if memory ran out. */
#define array_add(a)								\
	((typeof((a)->at))(array_reserve(a, (a)->count + 1) ?			\
			   memset(&(a)->at[(a)->count++], 0, sizeof(*(a)->at)) : NULL))

/* Unlike typeof((a)->at), this is never itself const. */
#define array_cursor_t(a) typeof(typeof(*(a)->at) *)

#define array_for_each(item, a) \
	for (array_cursor_t(a) item = (a)->at; item && item < (a)->at + (a)->count; item++)

#define array_free(a)				\
	do {					\
		free((a)->at);			\
		memset((a), 0, sizeof(*(a)));	\
	} while (0)

#endif /* DPERF_SYSTEM_ARRAY_H */
