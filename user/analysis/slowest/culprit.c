// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/slowest/culprit.h"
#include "system/error.h"

#define STUCK_RATIO	4
#define MAX_SEGMENTS	512

u64 io_own_ns(const struct io *io)
{
	return time_since(io_queueing_ns(io) + io->stage_ns[STAGE_WAKE] +
			  io->stage_ns[STAGE_RUNNABLE], io_ns(io));
}

int candidates_offer(struct candidates *list, u64 weight, const struct io *io,
		     const struct io *request, const struct tally *peers)
{
	struct candidate *place = shortlist_offer(list, weight);

	if (!place)
		return 0;
	place->peers = peers;
	return io_keep(&place->io, io, MAX_SEGMENTS) ?:
	       io_keep(&place->request, request ?: &(struct io) {}, 0);
}

void candidates_free(struct candidates *list)
{
	array_for_each(candidate, list) {
		io_free(&candidate->io);
		io_free(&candidate->request);
	}
	shortlist_free(list);
}

bool io_is_stuck(const struct io *io, double usual_ns)
{
	return io_own_ns(io) > STUCK_RATIO * usual_ns;
}

/* Queueing comes first in a life, and being served last. */
bool io_holds_up(const struct io *io, const struct io *victim)
{
	u64 from = max(io->start + io_queueing_ns(io), victim->start);
	u64 waited = min(time_since(from, min(io->end, victim->end)), io_queueing_ns(victim));

	if (io->disk && victim->disk && strcmp(io->disk->whole, victim->disk->whole))
		return false;
	return waited > io_ns(victim) / 2 && !io_is_same(io, victim);
}

/* A call may have waited for another call, or else for some other task's request. */
const struct candidate *culprit_find(const struct candidates *suspects, const struct io *victim)
{
	const struct candidate *worst = NULL;

	for (size_t kind = victim->kind; !worst && kind <= IO_REQUEST; kind++) {
		array_for_each(suspect, &suspects[kind]) {
			const struct tally *peers = suspect->peers;
			const struct stage_tally *all = kind == IO_CALL ? &peers->call :
									  &peers->request;

			if (io_holds_up(&suspect->io, victim) &&
			    io_is_stuck(&suspect->io, histogram_percentile(&all->total, 0.5)) &&
			    (!worst || io_own_ns(&suspect->io) > io_own_ns(&worst->io)))
				worst = suspect;
		}
	}
	/* Among calls, a request is known by the call that made it. */
	array_for_each(call, &suspects[IO_CALL])
		if (worst && victim->kind == IO_CALL && call->request.id == worst->request.id &&
		    worst->io.kind == IO_REQUEST && worst->io.origin.kind == ORIGIN_TOOL &&
		    !io_is_same(&call->io, victim))
			return call;
	return worst;
}
