// SPDX-License-Identifier: GPL-2.0-only
#undef NDEBUG
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

#include "capture/file.h"
#include "support/script.h"
#include "system/error.h"

/* Small, and no multiple of most events' size, so that they straddle chunks. */
#define CHUNK_BYTES 88

static void must(int err)
{
	if (err)
		fprintf(stderr, "# %s\n", error_last()->text);
	assert(!err);
}

void script_init(struct script *script, enum detail detail)
{
	*script = (struct script) {
		.setup = {
			.command = COMMAND_TRACE,
			.version = "test",
			.detail = detail,
			.environment.disks = {
				.count = 2,
				.at = {
					{ .name = "sda", .whole = "sda", .sector_bytes = 512 },
					{ .name = "sdb", .whole = "sdb", .sector_bytes = 512 },
				},
			},
			.probe = {
				.cpus = SCRIPT_CPUS,
				.pid = SCRIPT_TOOL_PID,
				.recorder_tid = SCRIPT_RECORDER,
			},
			.run.slope = NAN,
		},
	};
	script_pair(script, STREAM_CONTROL, 0, EV_WINDOW_OPEN, 0, 0, 0);
}

static void forget_records(struct script *script)
{
	array_free(&script->requests);
	array_free(&script->calls);
	array_free(&script->stacked);
	array_free(&script->activities);
	array_free(&script->wakeups);
	array_free(&script->handlers);
	array_free(&script->incidents);
	array_free(&script->unfinished);
	array_free(&script->overdue);
	script->horizon = 0;
}

void script_free(struct script *script)
{
	forget_records(script);
	array_free(&script->events);
}

union event_body *script_event(struct script *script, unsigned int stream, u64 time, u8 type,
			       u8 arg)
{
	struct scripted *event = array_add(&script->events);

	assert(event);
	event->time = SCRIPT_EPOCH + time;
	event->order = script->events.count;
	event->stream = stream;
	event->body.head = DPERF_HEAD(type, arg, event->time);
	return &event->body;
}

void script_pair(struct script *script, unsigned int stream, u64 time, u8 type, u8 arg, u32 a,
		 u32 b)
{
	union event_body *body = script_event(script, stream, time, type, arg);

	body->pair.a = a;
	body->pair.b = b;
}

void script_queue(struct script *script, unsigned int cpu, u64 time, u32 bio, u32 pid, u16 flags)
{
	struct dperf_ev_queue *queue = &script_event(script, cpu, time, DPERF_EV_QUEUE, 0)->queue;

	queue->bio = bio;
	queue->pid = pid;
	queue->flags = flags;
}

void script_issue(struct script *script, unsigned int cpu, u64 time, u8 type, u32 rq, u32 bio,
		  enum op op)
{
	struct dperf_ev_issue *issue = &script_event(script, cpu, time, type, 0)->issue;

	issue->rq = rq;
	issue->bio = bio;
	issue->op = op;
	issue->sector = 8ULL * rq;
	issue->bytes = type == DPERF_EV_ISSUE && op != OP_FLUSH ? 4096 : 0;
}

void script_irq_enter(struct script *script, unsigned int cpu, u64 time, u32 pid)
{
	script_pair(script, cpu, time, DPERF_EV_ENTER, DPERF_CONTEXT_IRQ | DPERF_CONTEXT_HARD, pid,
		    14);
}

void script_irq_exit(struct script *script, unsigned int cpu, u64 time, u32 source)
{
	script_event(script, cpu, time, DPERF_EV_EXIT, DPERF_CONTEXT_IRQ)->exit.source = source;
}

void script_submit(struct script *script, unsigned int cpu, u64 time, u32 id, u32 pid)
{
	script_queue(script, cpu, time, id, pid, 0);
	script_pair(script, cpu, time + 10, DPERF_EV_GETRQ, 0, id, 0);
	script_pair(script, cpu, time + 30, DPERF_EV_SUBMIT_ENTER, 0, pid, 0);
	script_issue(script, cpu, time + 40, DPERF_EV_ISSUE, id, id, OP_READ);
	script_event(script, cpu, time + 80, DPERF_EV_SUBMIT_EXIT, 1);
}

static int by_time(const void *first, const void *second)
{
	const struct scripted *a = first, *b = second;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void save_stream(int fd, const struct scripted *from, const struct scripted *to,
			unsigned int stream)
{
	ARRAY(u8) bytes = {};

	for (const struct scripted *event = from; event < to; event++) {
		size_t size = event_bytes[DPERF_HEAD_TYPE(event->body.head)] ?: sizeof(u64);

		if (event->stream != stream)
			continue;
		must(!array_reserve(&bytes, bytes.count + size));
		memcpy(bytes.at + bytes.count, &event->body, size);
		bytes.count += size;
	}
	for (size_t at = 0; at < bytes.count; at += CHUNK_BYTES)
		must(file_write_chunk(fd, CHUNK_EVENTS, stream, bytes.at + at,
				      min(bytes.count - at, (size_t)CHUNK_BYTES)));
	array_free(&bytes);
}

/* Later CPUs come first, so that the order in the file is no help. */
static void save_round(int fd, const struct scripted *from, const struct scripted *to, u64 time)
{
	struct round round = { time, time };

	for (unsigned int cpu = SCRIPT_CPUS + 1; cpu--;)
		save_stream(fd, from, to, cpu);
	for (unsigned int stream = STREAM_CONTROL; stream < STREAM_THREAD(8); stream++)
		save_stream(fd, from, to, stream);
	must(file_write_chunk(fd, CHUNK_ROUND, 0, &round, sizeof(round)));
}

int script_save(struct script *script, u64 round_ns)
{
	struct window window = { .start_ns = SCRIPT_EPOCH, .soaked_ns = -1, .disk_read_bytes = -1 };
	const struct scripted *from = script->events.at, *end = from + script->events.count;
	int fd = memfd_create("capture", MFD_CLOEXEC);

	qsort(script->events.at, script->events.count, sizeof(*from), by_time);
	must(file_write_start(fd, &script->setup));
	while (from < end) {
		const struct scripted *to = from;

		window.end_ns = from->time + round_ns - (from->time - SCRIPT_EPOCH) % round_ns;
		while (to < end && to->time < window.end_ns)
			to++;
		save_round(fd, from, to, window.end_ns);
		from = to;
	}
	must(file_write_text(fd, CHUNK_WINDOW, window_encode(&window)));
	must(file_write_text(fd, CHUNK_OUTCOME, outcome_encode(&(struct outcome) {})));
	return fd;
}

static void check_cut(u64 start, u64 end, const struct segment *segments, size_t count,
		      const u64 *stage_ns, size_t stages)
{
	u64 at = start, sums[STAGE_COUNT] = {};

	for (size_t i = 0; i < count; at = segments[i++].end) {
		assert(segments[i].start == at && segments[i].end > at);
		assert(segments[i].probe_ns <= segments[i].end - at && segments[i].stage < stages);
		sums[segments[i].stage] += segments[i].end - at - segments[i].probe_ns;
		sums[STAGE_PROBE] += segments[i].probe_ns;
	}
	assert(at == end);
	assert(!memcmp(sums, stage_ns, stages * sizeof(*sums)));
}

#define keep(context, array, record)						\
	({									\
		__auto_type kept = array_add(&((struct script *)context)->array);	\
										\
		assert(kept);							\
		*kept = *(record);						\
		0;								\
	})

static int on_request(void *script, const struct request *request)
{
	const struct script *self = script;
	size_t count;
	const struct segment *segments = request_segments(request, &count);

	assert(request->start >= self->horizon || (self->wants_overdue && request->overdue));
	check_cut(request->start, request->end, segments, count, request->stage_ns,
		  REQUEST_STAGE_COUNT);
	return keep(script, requests, request);
}

static int on_call(void *script, const struct call *call)
{
	if (call->staged)
		check_cut(call->start, call->end, call->segments, call->nr_segments, call->stage_ns,
			  STAGE_COUNT);
	return keep(script, calls, call);
}

static int on_stacked_bio(void *script, const struct stacked_bio *bio)
{
	return keep(script, stacked, bio);
}

static int on_activity(void *script, const struct activity *activity)
{
	return keep(script, activities, activity);
}

static int on_wakeup(void *script, const struct wakeup *wakeup)
{
	return keep(script, wakeups, wakeup);
}

static int on_handler(void *script, const struct handler_call *call)
{
	struct script *self = script;

	snprintf(self->handler_name, sizeof(self->handler_name), "%s", call->name ?: "");
	return keep(script, handlers, call);
}

static int on_incident(void *script, const struct incident *incident)
{
	return keep(script, incidents, incident);
}

static int on_unfinished(void *script, const struct unfinished *record)
{
	return keep(script, unfinished, record);
}

static int on_overdue(void *script, const struct unfinished *unfinished)
{
	return keep(script, overdue, unfinished);
}

static int on_horizon(void *script, u64 time)
{
	((struct script *)script)->horizon = time;
	return 0;
}

static struct timeline_sink sink_of(struct script *script)
{
	return (struct timeline_sink) {
		.context = script,
		.request = on_request,
		.call = on_call,
		.stacked_bio = on_stacked_bio,
		.activity = on_activity,
		.wakeup = on_wakeup,
		.horizon = on_horizon,
		.handler = on_handler,
		.incident = on_incident,
		.unfinished = on_unfinished,
		.overdue = script->wants_overdue ? on_overdue : NULL,
	};
}

void script_play(struct script *script, u64 round_ns)
{
	const struct timeline_sink sink = sink_of(script);
	int fd __autoclose = script_save(script, round_ns);
	struct capture *capture;

	forget_records(script);
	must(capture_open_fd(&capture, fd));
	must(timeline_replay(capture, &sink, &script->counts));
	capture_close(capture);
}

void script_play_live(struct script *script, u64 round_ns)
{
	const struct timeline_sink sink = sink_of(script);
	struct timeline *timeline = timeline_new(&script->setup, &sink);
	const struct event_sink input = timeline_input(timeline);
	struct merge *merge = merge_new(&input, -1, event_bytes);
	u64 now = SCRIPT_EPOCH + round_ns;

	forget_records(script);
	qsort(script->events.at, script->events.count, sizeof(*script->events.at), by_time);
	array_for_each(event, &script->events) {
		for (; now <= event->time; now += round_ns)
			must(merge_round(merge, &(struct round) { now, now }));
		must(merge_add(merge, event->stream, &event->body,
			       event_bytes[DPERF_HEAD_TYPE(event->body.head)]));
	}
	must(merge_round(merge, &(struct round) { now, now }));
	must(merge_flush(merge, UINT64_MAX) ?: timeline_finish(timeline));
	script->counts = *timeline_counts(timeline);
	merge_free(merge);
	timeline_free(timeline);
}
