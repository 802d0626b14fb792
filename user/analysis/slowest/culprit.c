// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/slowest/culprit.h"
#include "system/error.h"

#define STUCK_RATIO 4

static u64 own_ns(const struct io *io)
{
	return time_since(io_queueing_ns(io), io_ns(io));
}

int suspects_init(struct suspects *suspects, size_t count)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(suspects->of); kind++)
		if (!shortlist_init(&suspects->of[kind], count))
			return -ENOMEM;
	return 0;
}

int suspects_offer(struct suspects *suspects, const struct io *io, const struct tally *peers,
		   size_t max_segments)
{
	struct suspect *place;

	if (!io->staged)
		return 0;
	place = shortlist_offer(&suspects->of[io->kind], own_ns(io));
	if (!place)
		return 0;
	place->peers = peers;
	return io_keep(&place->io, io, max_segments);
}

bool io_is_stuck(const struct io *io, double usual_ns)
{
	return own_ns(io) > STUCK_RATIO * usual_ns;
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
const struct io *suspects_blame(const struct suspects *suspects, const struct io *victim)
{
	const struct io *worst = NULL;

	for (size_t kind = victim->kind; !worst && kind < ARRAY_SIZE(suspects->of); kind++) {
		array_for_each(suspect, &suspects->of[kind]) {
			const struct tally *peers = suspect->peers;
			const struct stage_tally *all = kind == IO_CALL ? &peers->call :
									  &peers->request;

			if (io_holds_up(&suspect->io, victim) &&
			    io_is_stuck(&suspect->io, histogram_percentile(&all->total, 0.5)) &&
			    (!worst || own_ns(&suspect->io) > own_ns(worst)))
				worst = &suspect->io;
		}
	}
	return worst;
}

void suspects_free(struct suspects *suspects)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(suspects->of); kind++) {
		array_for_each(suspect, &suspects->of[kind])
			io_free(&suspect->io);
		shortlist_free(&suspects->of[kind]);
	}
}
