/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's small idioms, for user space. */
#ifndef DPERF_SYSTEM_BASE_H
#define DPERF_SYSTEM_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

#ifndef __printf
#define __printf(fmt, first)	__attribute__((__format__(__printf__, fmt, first)))
#endif
#define __cold			__attribute__((__cold__))
#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)
#define __cleanup(fn)		__attribute__((__cleanup__(fn)))

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(a)		(sizeof(a) / sizeof(*(a)))
#endif

#define min(a, b) ({ __auto_type _a = (a); __auto_type _b = (b); _a < _b ? _a : _b; })
#define max(a, b) ({ __auto_type _c = (a); __auto_type _d = (b); _c > _d ? _c : _d; })
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))

#define NSEC_PER_USEC		1000ULL
#define NSEC_PER_MSEC		1000000ULL
#define NSEC_PER_SEC		1000000000ULL

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define __autofree		__cleanup(free_pointer)
#define __autoclose		__cleanup(close_fd)

/* CLOCK_MONOTONIC: the time line of every stamp. */
static inline u64 clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* How much later @to is, or 0 if it is not. */
static inline u64 time_since(u64 from, u64 to)
{
	return to > from ? to - from : 0;
}

/* How long two stretches of time have in common. */
static inline u64 time_overlap(u64 start, u64 end, u64 other_start, u64 other_end)
{
	return time_since(max(start, other_start), min(end, other_end));
}

#endif /* DPERF_SYSTEM_BASE_H */
