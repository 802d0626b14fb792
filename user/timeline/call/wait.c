// SPDX-License-Identifier: GPL-2.0-only
/* What others' requests were for, and their share in the calls that waited for them. */
#include "timeline/call/wait.h"

static bool is_journals(const struct request *request)
{
	return request->origin.owner.data == DPERF_DATA_JOURNAL ||
	       (request->origin.kind != ORIGIN_PROCESS &&
		!strncmp(request->origin.process.comm, "jbd2/", 5));
}

void wait_note_end(struct timeline *tl, const struct request *request)
{
	const struct owner *owner = &request->origin.owner;

	if (request->disk == NO_DISK)
		return;
	tl->call.last_start = request->start;
	tl->call.last_end = tl->now;
	/* A flush ends the request that has waited for it, and that one says more. */
	if (request->op == OP_FLUSH)
		return;
	tl->call.last_subject = (struct call_subject) {
		owner->file_key, owner->data, request->op, request->disk
	};
	if (is_journals(request))
		tl->call.last_end_for = WAIT_JOURNAL;
	else if (request->op == OP_READ)
		tl->call.last_end_for = WAIT_READ;
	else if (request->origin.owner.data == DPERF_DATA_CACHED ||
		 request->origin.owner.data == DPERF_DATA_META)
		tl->call.last_end_for = WAIT_WRITEBACK;
	else
		tl->call.last_end_for = WAIT_OTHER;
}

/* They are kept in the order in which the disk finished them: a write may end after a flush. */
void wait_note_record(struct timeline *tl, const struct request *request)
{
	struct commit commit = {
		request->end, request->stage_ns[STAGE_DEVICE], request->op == OP_FLUSH
	};
	struct commit *commits = tl->call.commits;
	u64 at = tl->call.nr_commits;
	size_t count;

	if (!commit.is_flush && !is_journals(request))
		return;
	for (const struct segment *each = request_segments(request, &count); count--; each++) {
		if (each->stage == STAGE_DEVICE)
			commit.end = each->end;
	}
	for (tl->call.nr_commits++; at && tl->call.nr_commits - at < RECENT_COMMITS &&
				    commits[(at - 1) % RECENT_COMMITS].end > commit.end; at--)
		commits[at % RECENT_COMMITS] = commits[(at - 1) % RECENT_COMMITS];
	commits[at % RECENT_COMMITS] = commit;
}

/* The latest come first, so that time in which several were in the disk counts once. */
static void add_commits(const struct timeline *tl, struct call *call, const struct sleep *sleep)
{
	u64 until = sleep->end;

	for (u64 i = tl->call.nr_commits; i-- && tl->call.nr_commits - i <= RECENT_COMMITS;) {
		const struct commit *commit = &tl->call.commits[i % RECENT_COMMITS];
		u64 from = max(time_since(commit->device_ns, commit->end), sleep->start);

		if (commit->end <= sleep->start)
			break;
		if (commit->end > sleep->end)
			continue;
		call->journal_requests++;
		call->flushes += commit->is_flush;
		call->requests_device_ns += commit->end - from;
		call->journal_device_ns += time_since(from, min(commit->end, until));
		until = min(until, from);
	}
}

void waits_total(const struct timeline *tl, struct call *call, const struct sleep *sleeps,
		 size_t count)
{
	const struct segment *segments = call->segments;
	size_t first = 0, end = call->nr_segments;

	call->wait_ns[WAIT_OTHER] = call->stage_ns[STAGE_INDIRECT] + call->stage_ns[STAGE_BLOCKED];
	for (size_t n = 0; n < count; n++) {
		const struct sleep *sleep = &sleeps[n];
		u64 ns = 0;

		while (first < end && segments[first].end <= sleep->start)
			first++;
		for (size_t i = first; i < end && segments[i].start < sleep->end; i++) {
			const struct segment *each = &segments[i];

			if (each->stage == STAGE_INDIRECT || each->stage == STAGE_BLOCKED)
				ns += time_overlap(each->start, each->end,
						   sleep->start, sleep->end);
		}
		ns = min(ns, call->wait_ns[WAIT_OTHER]);
		call->wait_ns[WAIT_OTHER] -= ns;
		call->wait_ns[sleep->reason] += ns;
		/* A wait for a commit that the call submitted itself is among its stages. */
		if (sleep->reason == WAIT_JOURNAL && ns > (sleep->end - sleep->start) / 2)
			add_commits(tl, call, sleep);
	}
}
