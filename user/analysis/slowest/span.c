// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/slowest/span.h"
#include "system/error.h"

const char *const span_kind_names[SPAN_KIND_COUNT] = { "call", "request", "bio" };

struct span span_of_call(const struct call *call, const struct setup *setup)
{
	struct span span = {
		.kind = SPAN_CALL,
		.id = call->id,
		.op = call->op,
		.bytes = call->bytes,
		.origin = { ORIGIN_TOOL, { .pid = setup->probe.pid, .tid = call->tid } },
		.start = call->start,
		.end = call->end,
		.staged = call->staged,
		.segments = call->segments,
		.nr_segments = call->staged ? call->nr_segments : 0,
		.thread = call->thread,
		.requests = call->requests,
		.last_request = call->last_request,
	};

	memcpy(span.stage_ns, call->stage_ns, sizeof(call->stage_ns));
	return span;
}

struct span span_of_request(const struct request *request, const struct setup *setup)
{
	struct span span = {
		.kind = SPAN_REQUEST,
		.id = request->id,
		.op = request->op,
		.bytes = request->bytes,
		.origin = request->origin,
		.start = request->start,
		.end = request->end,
		.staged = true,
		.segments = request->segments,
		.nr_segments = request->nr_segments,
		.disk = &setup->environment.disks.at[request->disk],
		.sector = request->sector,
		.error = request->error,
		.requeues = request->requeues,
		.depth = request->depth,
	};

	memcpy(span.stage_ns, request->stage_ns, sizeof(request->stage_ns));
	return span;
}

struct span span_of_bio(const struct stacked_bio *bio, const struct setup *setup)
{
	return (struct span) {
		.kind = SPAN_BIO,
		.op = bio->op,
		.bytes = bio->bytes,
		.origin = bio->origin,
		.start = bio->start,
		.end = bio->end,
		.disk = &setup->environment.disks.at[bio->disk],
		.sector = bio->sector,
		.error = bio->error,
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

int span_keep(struct span *kept, const struct span *span, size_t max_segments)
{
	size_t count = span->nr_segments;
	struct segment *segments = NULL;

	if (count) {
		segments = calloc(count, sizeof(*segments));
		if (!segments)
			return error_nomem();
		memcpy(segments, span->segments, count * sizeof(*segments));
	}
	if (count > max_segments) {
		qsort(segments, count, sizeof(*segments), segment_compare_lengths);
		count = max_segments;
		qsort(segments, count, sizeof(*segments), segment_compare_starts);
	}
	span_free(kept);
	*kept = *span;
	kept->segments = segments;
	kept->nr_segments = count;
	kept->segments_left_out = span->nr_segments - count;
	return 0;
}

void span_free(struct span *kept)
{
	free((void *)kept->segments);
	*kept = (struct span){};
}
