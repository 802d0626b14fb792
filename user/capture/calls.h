/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A workload thread's stamps. They go through a ring like the module's, but
 * none is ever dropped: a thread whose ring is full waits, between two calls.
 */
#ifndef DPERF_CAPTURE_CALLS_H
#define DPERF_CAPTURE_CALLS_H

#include "capture/format.h"
#include "capture/meta.h"
#include "capture/ring.h"

#define CALL_LOG_BYTES (1U << 20)

struct call_log {
	u64 head, limit;
	struct ring ring;
	struct dperf_ring_page page;
	u64 words[CALL_LOG_BYTES / sizeof(u64)];
};

struct call_log *call_log_new(void);
void call_log_wait(struct call_log *log);
void call_log_pair(struct call_log *log, const struct dperf_ev_pair *pair);
void call_log_slice(struct call_log *log, const struct ev_slice *slice);
void call_log_mark(struct call_log *log, enum user_event_type type, u32 value, u64 time);

static inline void call_log_reserve(struct call_log *log)
{
	if (__builtin_expect(log->head >= log->limit, 0))
		call_log_wait(log);
}

static inline void call_log_put(struct call_log *log, u64 word)
{
	*(u64 *)((u8 *)log->words + log->head % CALL_LOG_BYTES) = word;
	log->head += sizeof(word);
}

static inline void call_log_publish(struct call_log *log)
{
	/* Pairs with the acquire load in ring_drain(). */
	__atomic_store_n(&log->page.head, log->head, __ATOMIC_RELEASE);
}

/* Put these two closely around one system call. Each returns its stamp. */
static inline u64 call_begin(struct call_log *log)
{
	u64 now;

	call_log_reserve(log);
	now = clock_now();
	call_log_put(log, DPERF_HEAD(EV_CALL_BEGIN, 0, now));
	call_log_publish(log);
	return now;
}

static inline u64 call_end(struct call_log *log, enum op op, u32 bytes)
{
	u64 now = clock_now();

	call_log_put(log, DPERF_HEAD(EV_CALL_END, op, now));
	call_log_put(log, bytes);
	call_log_publish(log);
	return now;
}

/* One of several transfers in flight, submitted at @start and reaped at @end. It has no stages. */
static inline void call_async(struct call_log *log, enum op op, u32 bytes, u64 start, u64 end)
{
	call_log_reserve(log);
	call_log_put(log, DPERF_HEAD(EV_CALL_ASYNC, op, end));
	call_log_put(log, bytes);
	call_log_put(log, end - start);
	call_log_publish(log);
}

#endif /* DPERF_CAPTURE_CALLS_H */
