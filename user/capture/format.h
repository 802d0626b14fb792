/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of a capture file. docs/reference/capture-format.md is its manual. */
#ifndef DPERF_CAPTURE_FORMAT_H
#define DPERF_CAPTURE_FORMAT_H

#include "capture/meta.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "captures are little-endian, and dperf does not swap bytes"
#endif

#define FORMAT_MAGIC		"\211dperf\r\n"
#define FORMAT_VERSION		3

#define FORMAT_MAX_EVENTS_BYTES	(64U << 10)
#define FORMAT_MAX_TEXT_BYTES	(16U << 20)

/* A stream is a CPU's number, or one of these. */
#define STREAM_MAX_CPUS		8192
#define STREAM_CONTROL		STREAM_MAX_CPUS
#define STREAM_THREAD(index)	(STREAM_CONTROL + 1 + (index))
#define STREAM_SAMPLES		STREAM_THREAD(META_MAX_THREADS)
#define STREAM_COUNT		(STREAM_SAMPLES + 1)

/* Whether the tool makes I/O of its own, rather than only watch that of others. */
static inline bool setup_has_workload(const struct setup *setup)
{
	return setup->command == COMMAND_RUN || setup->command == COMMAND_SWEEP;
}

struct file_header {
	char magic[8];
	u32 version;
	u32 pad;
};

enum chunk_type {
	CHUNK_SETUP = 1,	/* JSON; the first chunk. From format 3 on, its stream is the format */
	CHUNK_EVENTS,		/* the next bytes of one stream */
	CHUNK_ROUND,		/* struct round */
	CHUNK_WINDOW,		/* JSON */
	CHUNK_OUTCOME,		/* JSON; the last chunk */
	CHUNK_SIZES,		/* struct event_sizes; follows the setup, from format 2 on */
	CHUNK_FUNCTION,		/* a function's name; its id stands in place of the stream */
};

struct chunk_header {
	u16 type;
	u16 stream;
	u32 bytes;
	u32 sum;		/* of the payload */
	u32 check;		/* of the three words above */
};

/* Follows the chunks of one visit to every ring. */
struct round {
	u64 start_ns;		/* whatever was published before this is in the file */
	u64 end_ns;		/* by now each ring had room again */
};

/* The tool's own events, which have the same head as the module's. */
enum user_event_type {		/* layout	argument */
	EV_WINDOW_OPEN = DPERF_EV_LIMIT,	/* pair: index */
	EV_WINDOW_CLOSE,	/* pair: index */
	EV_THREAD,		/* pair: the id of the thread that now writes this stream */
	EV_CALL_BEGIN,		/* bare */
	EV_CALL_END,		/* call		enum op */
	EV_CALL_ASYNC,		/* async	enum op */
	EV_COUNTER,		/* pair: requests completed, modulo 2^32; in flight	disk */
	EV_SAMPLE,		/* sample	SAMPLE_* */
	EV_PAUSE,		/* pair: 1 as the probes pause, 0 as they resume */
	EV_SLICE,		/* slice	1 if it was stamped */
};

struct ev_call {
	u64 head;
	u32 bytes;
	u32 pad;
};

struct ev_async {
	struct ev_call call;
	u64 duration_ns;
};

/* Ends a slice of a trial: see workload/trial.h. All of a trial lies within a pause. */
struct ev_slice {
	u64 head;
	u64 transfers, bytes;
	s64 cpu_ns;
	u32 drops, renewals;	/* see struct dperf_cpu_time */
};

#define SAMPLE_MAX_DEPTH	26
#define SAMPLE_MASKED		(1U << 0)	/* it fell due while interrupts were off */
#define SAMPLE_IN_CALLBACK	(1U << 1)	/* the block layer is completing a request */
#define SAMPLE_COST_ONLY	(1U << 2)	/* it struck a probe or an idle CPU */

/* A CPU's stack, from where the kernel called the driver. A deeper one loses its callees. */
struct ev_sample {
	u64 head;
	u16 cpu, depth;
	u16 functions[SAMPLE_MAX_DEPTH];
	/* Format 2 ends here. */
	u32 cost_ns;		/* of its NMI */
	u32 pad;
};

union event_body {
	u64 head;
	struct dperf_ev_pair pair;
	struct dperf_ev_task task;
	struct dperf_ev_queue queue;
	struct dperf_ev_issue issue;
	struct dperf_ev_stack stack;
	struct dperf_ev_exit exit;
	struct dperf_ev_handler handler;
	struct dperf_ev_poll poll;
	struct dperf_ev_old_request old_request;
	struct dperf_ev_name name;
	struct dperf_ev_file file;
	struct dperf_ev_key key;
	struct dperf_ev_call call_enter;
	struct dperf_ev_announce announce;
	struct ev_call call;
	struct ev_async async;
	struct ev_slice slice;
	struct ev_sample sample;
};

/* A head has 48 bits of the time, which is the one nearest to @near that ends in them. */
static inline u64 event_time(u64 head, u64 near)
{
	return near + ((s64)((head & ~0xffffULL) - (near << 16)) >> 16);
}

/* By type; 0 for one that this version does not know. */
extern const u8 event_bytes[256];

/* The same as a capture states it. Each is a multiple of 8. */
struct event_sizes {
	u8 bytes[256];
};

/* Format 1 states none. */
void event_sizes_of_format_1(struct event_sizes *sizes);

struct chunk_header chunk_header_make(enum chunk_type type, unsigned int stream,
				      const void *payload, size_t bytes);
bool chunk_header_is_sound(const struct chunk_header *header);
u32 chunk_sum(const void *payload, size_t bytes);

#endif /* DPERF_CAPTURE_FORMAT_H */
