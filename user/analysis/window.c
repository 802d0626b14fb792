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

static inline int cover_stage(struct window_tally *window, enum stage stage, u64 start, u64 ns)
{
	if (!ns)
		return 0;
	if (stage == STAGE_DEVICE)
		return cover(&window->device, window, start, start + ns) ?:
		       window->has_doubt ? cover(&window->not_hosts, window, start, start + ns) : 0;
	return stage == STAGE_UNATTRIBUTED || stage == STAGE_RECOVERY ?
	       cover_doubt(window, stage, start, start + ns) : 0;
}

/* The segments are needed only if one of these stages is in several pieces. */
static int cover_stages(struct window_tally *window, const struct request *request)
{
	const u64 *ns = request->stage_ns;
	const struct segment *segment;
	size_t count;
	int err = 0;

	if ((!ns[STAGE_DEVICE] || request->device_start) && !ns[STAGE_RECOVERY] &&
	    (!ns[STAGE_UNATTRIBUTED] || request->unattributed_start))
		return cover_stage(window, STAGE_DEVICE, request->device_start, ns[STAGE_DEVICE]) ?:
		       cover_stage(window, STAGE_UNATTRIBUTED, request->unattributed_start,
				   ns[STAGE_UNATTRIBUTED]);
	for (segment = request_segments(request, &count); !err && count--; segment++)
		err = cover_stage(window, segment->stage, segment->start,
				  time_since(segment->start + segment->probe_ns, segment->end));
	return err;
}

int window_cover_request(struct window_tally *window, const struct request *request)
{
	window->issued_ns += time_overlap(request->issue, request->end,
					  window->start, window->end);
	return cover(&window->outstanding, window, request->start, request->end) ?:
	       cover(&window->issued, window, request->issue, request->end) ?:
	       cover_stages(window, request);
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
