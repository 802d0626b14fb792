// SPDX-License-Identifier: GPL-2.0-only
#include "capture/calls.h"
#include "system/error.h"

/* The most that follows one call_log_reserve(). */
#define RESERVED_BYTES sizeof(struct ev_slice)

struct call_log *call_log_new(void)
{
	struct call_log *log = malloc(sizeof(*log));

	if (!log) {
		error_nomem();
		return NULL;
	}
	/* Touch every page now, so that none faults in between two stamps. */
	explicit_bzero(log, sizeof(*log));
	log->ring = (struct ring) { &log->page, (u8 *)log->words, sizeof(log->words) };
	return log;
}

void call_log_wait(struct call_log *log)
{
	const struct timespec pause = { .tv_nsec = NSEC_PER_MSEC };

	for (;;) {
		/* Pairs with the release store in ring_drain(). */
		u64 tail = __atomic_load_n(&log->page.tail, __ATOMIC_ACQUIRE);

		log->limit = tail + CALL_LOG_BYTES - RESERVED_BYTES;
		if (log->head < log->limit)
			return;
		nanosleep(&pause, NULL);
	}
}

void call_log_pair(struct call_log *log, const struct dperf_ev_pair *pair)
{
	call_log_reserve(log);
	call_log_put(log, pair->head);
	call_log_put(log, (u64)pair->b << 32 | pair->a);
	call_log_publish(log);
}

void call_log_slice(struct call_log *log, const struct ev_slice *slice)
{
	call_log_reserve(log);
	call_log_put(log, slice->head);
	call_log_put(log, slice->transfers);
	call_log_put(log, slice->bytes);
	call_log_put(log, slice->cpu_ns);
	call_log_put(log, (u64)slice->renewals << 32 | slice->drops);
	call_log_publish(log);
}

void call_log_mark(struct call_log *log, enum user_event_type type, u32 value, u64 time)
{
	call_log_pair(log, &(struct dperf_ev_pair) { DPERF_HEAD(type, 0, time), value, 0 });
}
