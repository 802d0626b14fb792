// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/holds.h"
#include "analysis/io.h"
#include "system/error.h"
#include "system/text.h"

const char *const io_kind_names[IO_KIND_COUNT] = { "call", "request", "bio", "activity" };

/* What the records have in common. */
#define TIMED(record)	.window = (record)->window, .op = (record)->op, .bytes = (record)->bytes, \
			.start = (record)->start, .end = (record)->end
#define ON_DISK(record, setup)	.disk_index = (record)->disk, \
				.disk = &(setup)->environment.disks.at[(record)->disk]

static int take_call(void *context, const struct call *call)
{
	struct io_consumer *consumer = context;
	struct io io = {
		IO_CALL, .call = call, .id = call->id, TIMED(call),
		.origin = call->origin,
		.staged = call->staged,
		.segments = call->segments,
		.nr_segments = call->staged ? call->nr_segments : 0,
		.holds = call->holds,
		.thread = call->thread,
		.requests = call->requests,
		.last_request = call->last_request,
	};

	memcpy(io.stage_ns, call->stage_ns, sizeof(call->stage_ns));
	memcpy(io.wait_ns, call->wait_ns, sizeof(call->wait_ns));
	if (call->disk != NO_DISK) {
		io.disk_index = call->disk;
		io.disk = &consumer->setup->environment.disks.at[call->disk];
	}
	return consumer->take(context, &io);
}

/* Leaves the fields alone that no request has. */
static inline void describe_request(struct io *io, const struct request *request,
			     const struct setup *setup)
{
	io->kind = IO_REQUEST;
	io->request = request;
	io->id = request->id;
	io->window = request->window;
	io->op = request->op;
	io->exact_op = request->exact_op;
	io->bytes = request->bytes;
	io->origin = request->origin;
	io->start = request->start;
	io->end = request->end;
	io->staged = true;
	memcpy(io->stage_ns, request->stage_ns, sizeof(request->stage_ns));
	io->holds = request->holds;
	io->disk = &setup->environment.disks.at[request->disk];
	io->disk_index = request->disk;
	io->sector = request->sector;
	io->error = request->error;
	io->requeues = request->requeues;
	io->depth = request->depth;
	io->queue = request->queue;
	io->irq = request->irq;
	io->cpu = request->issue_cpu;
}

struct io io_of_request(const struct request *request, const struct setup *setup)
{
	struct io io = {};

	describe_request(&io, request, setup);
	return io;
}

static int take_request(void *context, const struct request *request)
{
	struct io_consumer *consumer = context;

	describe_request(&consumer->request, request, consumer->setup);
	return consumer->take(context, &consumer->request);
}

static int take_bio(void *context, const struct stacked_bio *bio)
{
	struct io_consumer *consumer = context;

	return consumer->take(context, &(struct io) {
		IO_BIO, .bio = bio, TIMED(bio), ON_DISK(bio, consumer->setup),
		.origin = bio->origin, .sector = bio->sector, .error = bio->error,
		.exact_op = bio->exact_op,
	});
}

struct timeline_sink io_sink(struct io_consumer *consumer)
{
	return (struct timeline_sink) {
		.call = take_call,
		.request = take_request,
		.stacked_bio = take_bio,
		.context = consumer,
	};
}

struct io io_of_unfinished(const struct unfinished *unfinished, const struct setup *setup)
{
	return (struct io) {
		IO_BIO, .id = unfinished->id, ON_DISK(unfinished, setup),
		.window = unfinished->window, .op = unfinished->op,
		.exact_op = unfinished->exact_op,
		.bytes = unfinished->bytes, .sector = unfinished->sector,
		.origin = unfinished->origin, .start = unfinished->start, .end = unfinished->now,
	};
}

struct io io_of_activity(const struct activity *activity, size_t served, const struct setup *setup)
{
	const struct served *request = &activity->served[served];

	return (struct io) {
		IO_ACTIVITY, .activity = activity, .id = request->request, ON_DISK(request, setup),
		.window = request->window, .op = request->op,
		.start = activity->start, .end = activity->end,
	};
}

static int segment_compare_starts(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static int segment_compare_lengths(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;
	u64 a_ns = a->end - a->start, b_ns = b->end - b->start;

	return (a_ns < b_ns) - (a_ns > b_ns) ?: segment_compare_starts(a, b);
}

int io_keep(struct io *kept, const struct io *io, size_t max_segments)
{
	size_t all = 0;
	const struct segment *from = max_segments ? io_segments(io, &all) : NULL;
	struct segment *segments = all ? malloc(all * sizeof(*segments)) : NULL;

	io_free(kept);
	if (all && !segments)
		return error_nomem();
	if (all)
		memcpy(segments, from, all * sizeof(*segments));
	if (all > max_segments) {
		qsort(segments, all, sizeof(*segments), segment_compare_lengths);
		qsort(segments, max_segments, sizeof(*segments), segment_compare_starts);
	}
	*kept = *io;
	kept->request = NULL;
	kept->segments = segments;
	kept->nr_segments = min(all, max_segments);
	kept->segments_left_out = all - kept->nr_segments;
	kept->origin.owner.file = NULL;
	kept->origin.owner.cgroup = NULL;
	kept->origin.owner.call_name = NULL;
	kept->holds = io->holds ? holds_copy(io->holds) : NULL;
	if (io->holds && !kept->holds)
		return -ENOMEM;
	return text_keep((char **)&kept->origin.owner.file, io->origin.owner.file) ?:
	       text_keep((char **)&kept->origin.owner.call_name, io->origin.owner.call_name) ?:
	       text_keep((char **)&kept->origin.owner.cgroup, io->origin.owner.cgroup);
}

void io_free(struct io *kept)
{
	free((void *)kept->segments);
	free((void *)kept->holds);
	free((void *)kept->origin.owner.file);
	free((void *)kept->origin.owner.cgroup);
	free((void *)kept->origin.owner.call_name);
	*kept = (struct io){};
}
