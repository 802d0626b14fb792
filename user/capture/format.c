// SPDX-License-Identifier: GPL-2.0-only
#include <xxhash.h>
/* The same sums, with the widest vectors that this CPU has. */
#if defined(__x86_64__) && __has_include("xxh_x86dispatch.h")
#include <xxh_x86dispatch.h>
#endif

#include "capture/format.h"

#define BARE	sizeof(struct dperf_ev_bare)
#define PAIR	sizeof(struct dperf_ev_pair)

const u8 event_bytes[256] = {
	[DPERF_EV_GAP]		= BARE,
	[DPERF_EV_TASK]		= sizeof(struct dperf_ev_task),
	[DPERF_EV_QUEUE]	= sizeof(struct dperf_ev_queue),
	[DPERF_EV_SPLIT]	= PAIR,
	[DPERF_EV_GETRQ]	= PAIR,
	[DPERF_EV_ISSUE]	= sizeof(struct dperf_ev_issue),
	[DPERF_EV_UNISSUED]	= sizeof(struct dperf_ev_issue),
	[DPERF_EV_MEMBER]	= PAIR,
	[DPERF_EV_REQUEUE]	= PAIR,
	[DPERF_EV_COMPLETE]	= PAIR,
	[DPERF_EV_STACK_QUEUE]	= sizeof(struct dperf_ev_stack),
	[DPERF_EV_STACK_REMAP]	= sizeof(struct dperf_ev_stack),
	[DPERF_EV_STACK_END]	= PAIR,
	[DPERF_EV_SUBMIT_ENTER]	= PAIR,
	[DPERF_EV_SUBMIT_INNER]	= BARE,
	[DPERF_EV_SUBMIT_EXIT]	= BARE,
	[DPERF_EV_DONE]		= PAIR,
	[DPERF_EV_ENTER]	= PAIR,
	[DPERF_EV_EXIT]		= sizeof(struct dperf_ev_exit),
	[DPERF_EV_RAISE]	= BARE,
	[DPERF_EV_WORK]		= PAIR,
	[DPERF_EV_SWITCH]	= PAIR,
	[DPERF_EV_WAKE]		= PAIR,
	[DPERF_EV_ATA_COMMAND]	= PAIR,
	[DPERF_EV_ATA_SERVE]	= PAIR,
	[DPERF_EV_COPY_BEGIN]	= PAIR,
	[DPERF_EV_COPY_END]	= PAIR,
	[DPERF_EV_HANDLER]	= sizeof(struct dperf_ev_handler),
	[DPERF_EV_THROTTLE]	= sizeof(struct dperf_ev_queue),
	[DPERF_EV_THROTTLE_END]	= PAIR,
	[DPERF_EV_TIMEOUT]	= PAIR,
	[DPERF_EV_RESET]	= PAIR,
	[DPERF_EV_POLL]		= sizeof(struct dperf_ev_poll),
	[DPERF_EV_OLD_REQUEST]	= sizeof(struct dperf_ev_old_request),
	[DPERF_EV_SCHEDULE]	= PAIR,
	[DPERF_EV_FREED]	= BARE,
	[DPERF_EV_LATE]		= BARE,
	[DPERF_EV_BRIEF_QUEUE]	= PAIR,
	[DPERF_EV_BRIEF_GETRQ]	= BARE,
	[DPERF_EV_DMA]		= PAIR,
	[DPERF_EV_PIO]		= PAIR,
	[DPERF_EV_BOUNCE]	= PAIR,
	[DPERF_EV_FUNCTION_ENTER] = PAIR,
	[DPERF_EV_FUNCTION_TAIL] = PAIR,
	[DPERF_EV_FUNCTION_ROUTINE] = PAIR,
	[DPERF_EV_FUNCTION_EXIT] = PAIR,
	[DPERF_EV_NAME]		= sizeof(struct dperf_ev_name),
	[DPERF_EV_FILE]		= sizeof(struct dperf_ev_file),
	[DPERF_EV_CGROUP]	= sizeof(struct dperf_ev_key),
	[DPERF_EV_DATA]		= sizeof(struct dperf_ev_key),
	[DPERF_EV_DIRTY]	= sizeof(struct dperf_ev_call),
	[DPERF_EV_CALL_ENTER]	= sizeof(struct dperf_ev_call),
	[DPERF_EV_CALL_EXIT]	= PAIR,
	[DPERF_EV_ASYNC_END]	= PAIR,
	[DPERF_EV_DIRTY_PAUSE]	= PAIR,
	[DPERF_EV_CALL_ANNOUNCE] = sizeof(struct dperf_ev_announce),
	[DPERF_EV_ASYNC_ISSUE]	= PAIR,
	[DPERF_EV_THREAD_START]	= PAIR,
	[DPERF_EV_HOLD]		= PAIR,
	[DPERF_EV_INSERT]	= PAIR,
	[DPERF_EV_WRITEBACK]	= sizeof(struct dperf_ev_call),
	[DPERF_EV_PUNT]		= PAIR,
	[DPERF_EV_SYSCALL]	= PAIR,
	[DPERF_EV_WORK_STEP]	= PAIR,
	[EV_WINDOW_OPEN]	= PAIR,
	[EV_WINDOW_CLOSE]	= PAIR,
	[EV_THREAD]		= PAIR,
	[EV_CALL_BEGIN]		= BARE,
	[EV_CALL_END]		= sizeof(struct ev_call),
	[EV_CALL_ASYNC]		= sizeof(struct ev_async),
	[EV_COUNTER]		= PAIR,
	[EV_SAMPLE]		= sizeof(struct ev_sample),
	[EV_PAUSE]		= PAIR,
	[EV_SLICE]		= sizeof(struct ev_slice),
};

void event_sizes_of_format_1(struct event_sizes *sizes)
{
	static const u8 modules[] = {
		0, 8, 32, 24, 16, 16, 32, 32, 16, 16, 16, 40, 40, 16,
		16, 8, 8, 16, 16, 24, 8, 16, 16, 16, 16, 16, 16, 16,
	};
	static const u8 tools[] = { 16, 16, 16, 8, 16, 24 };

	*sizes = (struct event_sizes) {};
	memcpy(sizes->bytes, modules, sizeof(modules));
	memcpy(sizes->bytes + EV_WINDOW_OPEN, tools, sizeof(tools));
}

/* A CRC would cost as much per request as all the probes of light detail. */
u32 chunk_sum(const void *payload, size_t bytes)
{
	return XXH3_64bits(payload, bytes);
}

struct chunk_header chunk_header_make(enum chunk_type type, unsigned int stream,
				      const void *payload, size_t bytes)
{
	struct chunk_header header = {
		.type = type,
		.stream = stream,
		.bytes = bytes,
		.sum = chunk_sum(payload, bytes),
	};

	header.check = chunk_sum(&header, offsetof(struct chunk_header, check));
	return header;
}

bool chunk_header_is_sound(const struct chunk_header *header)
{
	return header->check == chunk_sum(header, offsetof(struct chunk_header, check));
}
