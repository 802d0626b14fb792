/* SPDX-License-Identifier: GPL-2.0-only */
/* Objects that are over, kept with their arrays for the next of their kind. */
#ifndef DPERF_TIMELINE_POOL_H
#define DPERF_TIMELINE_POOL_H

#include "system/array.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif

struct pool {
	ARRAY(void *) spare;
};

/* A spare object as it was left, or else @size bytes of zeroes. NULL if memory ran out. */
static inline void *pool_get(struct pool *pool, size_t size)
{
	return pool->spare.count ? pool->spare.at[--pool->spare.count] : calloc(1, size);
}

/* For objects of this size the C library is faster than what compilers write in its place. */
static inline void pool_clear(void *object, size_t bytes)
{
	__asm__("" : "+r"(bytes));
	memset(object, 0, bytes);
}

/* Under ASan nothing is kept, so that it sees any use of an object that is over. */
static inline void pool_put(struct pool *pool, void *object, void (*destroy)(void *object))
{
#ifndef __SANITIZE_ADDRESS__
	if (array_reserve(&pool->spare, pool->spare.count + 1)) {
		pool->spare.at[pool->spare.count++] = object;
		return;
	}
#endif
	destroy(object);
}

static inline void pool_free(struct pool *pool, void (*destroy)(void *object))
{
	array_for_each(object, &pool->spare)
		destroy(*object);
	array_free(&pool->spare);
}

#endif /* DPERF_TIMELINE_POOL_H */
