/* SPDX-License-Identifier: GPL-2.0-only */
/* A call, a request or a stack's bio, in the one form in which they are explained and drawn. */
#ifndef DPERF_ANALYSIS_SLOWEST_SPAN_H
#define DPERF_ANALYSIS_SLOWEST_SPAN_H

#include "timeline/record.h"

enum span_kind { SPAN_CALL, SPAN_REQUEST, SPAN_BIO, SPAN_KIND_COUNT };

extern const char *const span_kind_names[SPAN_KIND_COUNT];

struct span {
	enum span_kind kind;
	u64 id;			/* 0 for a bio */
	enum op op;
	u32 bytes;
	struct origin origin;	/* a call's has no name */
	u64 start, end;

	bool staged;
	u64 stage_ns[STAGE_COUNT];
	const struct segment *segments;
	size_t nr_segments, segments_left_out;

	/* A call's. */
	u32 thread, requests;
	u64 last_request;

	/* A request's, and all but the last line a bio's. */
	const struct disk *disk;
	u64 sector;
	int error;
	u32 requeues, depth;
};

/* These borrow the record's segments. */
struct span span_of_call(const struct call *call, const struct setup *setup);
struct span span_of_request(const struct request *request, const struct setup *setup);
struct span span_of_bio(const struct stacked_bio *bio, const struct setup *setup);

/*
 * Copies @span, with its longest @max_segments, over @kept, which is all zeroes
 * or was kept before. Only such a copy is freed.
 */
int span_keep(struct span *kept, const struct span *span, size_t max_segments);
void span_free(struct span *kept);

static inline u64 span_ns(const struct span *span)
{
	return span->end - span->start;
}

#endif /* DPERF_ANALYSIS_SLOWEST_SPAN_H */
