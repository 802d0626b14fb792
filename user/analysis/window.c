// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/window.h"

static inline int cover(struct coverage *coverage, const struct window_tally *window, u64 start,
			u64 end)
{
	return coverage_add(coverage, max(start, window->start), min(end, window->end));
}

static int cover_doubt(struct window_tally *window, enum stage stage, u64 start, u64 end)
{
	int err = window->has_doubt ? 0 : coverage_copy(&window->not_hosts, &window->device);

	window->has_doubt = true;
	return err ?: cover(&window->not_hosts, window, start, end) ?:
	       stage == STAGE_RECOVERY ? cover(&window->recovery, window, start, end) : 0;
}

static int cover_segments(struct window_tally *window, const struct request *request)
{
	size_t count;
	const struct segment *segment = request_segments(request, &count);
	int err = 0;

	for (; !err && count--; segment++) {
		u64 start = segment->start, end = time_since(segment->probe_ns, segment->end);

		if (segment->stage == STAGE_DEVICE)
			err = cover(&window->device, window, start, end) ?:
			      window->has_doubt ? cover(&window->not_hosts, window, start, end) : 0;
		else if (segment->stage == STAGE_UNATTRIBUTED || segment->stage == STAGE_RECOVERY)
			err = cover_doubt(window, segment->stage, start, end);
	}
	return err;
}

int window_cover_request(struct window_tally *window, const struct request *request)
{
	const u64 *stage_ns = request->stage_ns;

	window->issued_ns += time_overlap(request->issue, request->end,
					  window->start, window->end);
	return cover(&window->outstanding, window, request->start, request->end) ?:
	       cover(&window->issued, window, request->issue, request->end) ?:
	       stage_ns[STAGE_DEVICE] | stage_ns[STAGE_UNATTRIBUTED] | stage_ns[STAGE_RECOVERY] ?
	       cover_segments(window, request) : 0;
}

int window_cover_bio(struct window_tally *window, const struct io *bio)
{
	return cover(&window->outstanding, window, bio->start, bio->end);
}

/* The time of a hang is not idle, and nobody knows whose it will turn out to be. */
int window_cover_hung(struct window_tally *window, const struct unfinished *hung)
{
	return cover(&window->outstanding, window, hung->start, hung->now) ?:
	       cover_doubt(window, hung->stage, hung->issue ?: hung->start, hung->now);
}

bool window_retire(struct window_tally *window, u64 time)
{
	struct coverage *const all[] = {
		&window->device, &window->not_hosts, &window->recovery, &window->issued,
		&window->outstanding,
	};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (time < window->end)
			coverage_retire(all[i], time);
		else
			coverage_close(all[i]);
	}
	return time >= window->end;
}
