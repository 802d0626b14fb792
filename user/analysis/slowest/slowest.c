// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which are the slowest is known only at the end of a capture, and what they
 * waited behind came before them. So one replay ranks them, and a second finds
 * their circumstances.
 */
#include "analysis/slowest/culprit.h"
#include "analysis/slowest/slowest.h"
#include "analysis/stats/map.h"
#include "system/error.h"

#define MAX_BLOCKERS	5
#define MAX_ACTIVITIES	12
#define MIN_SUSPECTS	8U
#define RECENT_REQUESTS	4096

struct search {
	struct io_consumer consumer;
	const struct selection *selection;
	struct slowest *slowest;
	size_t count;
	struct candidates ranked[IO_KIND_COUNT], suspects[IO_KIND_COUNT];
	MAP(struct tally) peers;
	struct io recent[RECENT_REQUESTS];	/* by id: a call comes after its requests */
};

/* Its peers have its disk and operation, and a size between the same powers of two. */
static struct tally *peers_of(struct search *search, const struct io *io)
{
	u64 id = (io->disk ? io->disk_index : NO_DISK) << 16 | io->op << 8 |
		 (io->bytes ? __builtin_clz(io->bytes) : 32);

	return map_get(&search->peers, id);
}

/* A copy without anything that lasts only as long as the callback. */
static struct io figures_of(const struct io *io)
{
	struct io copy = *io;

	copy.request = NULL;
	copy.segments = NULL;
	copy.nr_segments = 0;
	copy.holds = NULL;
	copy.origin.owner.file = NULL;
	copy.origin.owner.cgroup = NULL;
	copy.origin.owner.call_name = NULL;
	return copy;
}

static int rank(void *context, const struct io *io)
{
	struct search *search = context;
	const struct io *request = io->kind == IO_REQUEST ? io : NULL;
	struct tally *peers;

	if (request && (setup_has_workload(search->consumer.setup) || search->consumer.setup->calls))
		search->recent[io->id % RECENT_REQUESTS] = figures_of(io);
	if (!selection_has(search->selection, io))
		return 0;
	if (io->last_request &&
	    search->recent[io->last_request % RECENT_REQUESTS].id == io->last_request)
		request = &search->recent[io->last_request % RECENT_REQUESTS];
	peers = peers_of(search, io);
	if (!peers || tally_add(peers, io))
		return -ENOMEM;
	return candidates_offer(&search->ranked[io->kind], io_ns(io), io, request, peers) ?:
	       !io->staged ? 0 : candidates_offer(&search->suspects[io->kind], io_own_ns(io), io,
						  request, peers);
}

static enum io_kind kind_to_explain(const struct search *search)
{
	bool calls_have_stages = stage_is_measured(STAGE_KERNEL, search->consumer.setup);
	bool has_calls = search->ranked[IO_CALL].count;

	array_for_each(point, &search->consumer.setup->sweep.points)
		if (point->depth > 1)
			calls_have_stages = false;
	if (has_calls && (calls_have_stages || !search->ranked[IO_REQUEST].count))
		return IO_CALL;
	if (!search->ranked[IO_REQUEST].count && search->ranked[IO_BIO].count)
		return IO_BIO;
	return IO_REQUEST;
}

static int io_compare_slowness(const void *left, const void *right)
{
	const struct io *a = &((const struct candidate *)left)->io;
	const struct io *b = &((const struct candidate *)right)->io;

	if (io_ns(a) != io_ns(b))
		return io_ns(a) > io_ns(b) ? -1 : 1;
	return (a->start > b->start) - (a->start < b->start);
}

static int slow_add(struct slowest *slowest, const struct candidate *candidate, size_t culprit,
		    bool with_nearby)
{
	struct slow *slow = array_add(&slowest->list);

	if (!slow || !shortlist_init(&slow->ahead, MAX_BLOCKERS) ||
	    !shortlist_init(&slow->served_by, MAX_ACTIVITIES) ||
	    io_keep(&slow->io, &candidate->io, SIZE_MAX) ||
	    io_keep(&slow->request, &candidate->request, 0))
		return -ENOMEM;
	slow->io.segments_left_out = candidate->io.segments_left_out;
	slow->culprit = culprit;
	slow->has_request = slow->request.id;
	return with_nearby ? nearby_open(&slow->nearby, &slow->io) : 0;
}

/* Its number in the list, from 1; or 0. */
static size_t slow_find(const struct slowest *slowest, const struct io *io)
{
	array_for_each(slow, &slowest->list)
		if (io_is_same(&slow->io, io))
			return slow - slowest->list.at + 1;
	return 0;
}

static int slowest_choose(struct slowest *slowest, struct search *search, bool with_nearby)
{
	int err = 0;

	slowest->kind = kind_to_explain(search);
	slowest->candidates = search->ranked[slowest->kind].ranking.offered;
	shortlist_sort(&search->ranked[slowest->kind], io_compare_slowness);
	array_for_each(next, &search->ranked[slowest->kind]) {
		const struct candidate *culprit = culprit_find(search->suspects, &next->io);

		if (!err && culprit && !slow_find(slowest, &culprit->io) &&
		    slowest->list.count < search->count)
			err = slow_add(slowest, culprit, 0, with_nearby);
		if (!err && culprit && slow_find(slowest, &culprit->io))
			slowest->list.at[slow_find(slowest, &culprit->io) - 1].is_culprit = true;
		if (!err && !slow_find(slowest, &next->io) && slowest->list.count < search->count)
			err = slow_add(slowest, next,
				       culprit ? slow_find(slowest, &culprit->io) : 0, with_nearby);
	}
	return err;
}

/* Ids are in the order of issue, and the partitions of a disk share its queue. */
static void blocker_consider(struct slow *slow, const struct io *other, u64 issue)
{
	const struct io *own = &slow->request;
	u64 overlap = time_overlap(issue, other->end, own->start, own->end);
	struct blocker *place;

	if (other->id >= own->id || !overlap || strcmp(other->disk->whole, own->disk->whole))
		return;
	slow->behind_ns = max(slow->behind_ns, min(other->end, own->end) - own->start);
	place = shortlist_offer(&slow->ahead, overlap);
	if (place)
		*place = (struct blocker){ figures_of(other), overlap };
}

static bool slow_involves(const struct slow *slow, const struct io *io)
{
	if (io->kind == slow->io.kind)
		return io_is_same(io, &slow->io);
	return io->kind == IO_REQUEST && io->id == slow->request.id;
}

static bool slow_is_near(const struct slow *slow, const struct io *io)
{
	const struct nearby *nearby = &slow->nearby;

	return (io->start < slow->io.end && io->end > slow->io.start) ||
	       (io->start < slow->request.end && io->end > slow->request.start) ||
	       (io->start < nearby->to && io->end > nearby->from);
}

static int surround_io(void *context, const struct io *io)
{
	struct search *search = context;

	array_for_each(slow, &search->slowest->list) {
		if (!slow_is_near(slow, io))
			continue;
		if (io->kind == IO_REQUEST)
			blocker_consider(slow, io, io->request->issue);
		if (io->kind == IO_REQUEST && slow->has_request &&
		    io_holds_up(&slow->request, io)) {
			slow->victims++;
			slow->victim_ns = max(slow->victim_ns, io_queueing_ns(io));
		}
		if (io->kind == IO_CALL && io->origin.owner.call && slow->io.kind == IO_REQUEST &&
		    io_holds_up(&slow->io, io) && io_ns(io) > io_ns(&slow->held_call) &&
		    io_keep(&slow->held_call, io, 0))
			return -ENOMEM;
		if (nearby_add_io(&slow->nearby, io, slow_involves(slow, io)))
			return -ENOMEM;
	}
	return 0;
}

static bool activity_served(const struct activity *activity, u64 request)
{
	for (size_t i = 0; i < activity->nr_served; i++)
		if (activity->served[i].request == request)
			return true;
	return false;
}

static int surround_activity(void *context, const struct activity *activity)
{
	struct search *search = context;

	array_for_each(slow, &search->slowest->list) {
		bool served = activity_served(activity, slow->request.id);
		struct activity *place;

		nearby_add_activity(&slow->nearby, activity, served);
		if (!served)
			continue;
		place = shortlist_offer(&slow->served_by, activity->end - activity->start);
		if (place) {
			*place = *activity;
			place->served = NULL;
		}
	}
	return 0;
}

static int surround_wakeup(void *context, const struct wakeup *wakeup)
{
	struct search *search = context;

	array_for_each(slow, &search->slowest->list) {
		bool issuer = wakeup->process.tid == slow->io.origin.process.tid;

		if (wakeup->request == slow->request.id &&
		    (issuer || (!slow->has_wakeup && slow->io.kind != IO_CALL))) {
			slow->has_wakeup = true;
			slow->wakeup = *wakeup;
		}
	}
	return 0;
}

static int blocker_compare(const void *left, const void *right)
{
	const struct blocker *a = left, *b = right;

	if (a->overlap_ns != b->overlap_ns)
		return a->overlap_ns > b->overlap_ns ? -1 : 1;
	return a->io.id < b->io.id ? -1 : 1;
}

static int slowest_explain(struct slowest *slowest, struct search *search,
			   const struct capture *capture, typeof(timeline_replay) *replay)
{
	struct timeline_sink sink = io_sink(&search->consumer);
	int err;

	search->consumer.take = surround_io;
	sink.activity = surround_activity;
	sink.wakeup = surround_wakeup;
	err = replay(capture, &sink, NULL);
	if (err)
		return err;
	array_for_each(slow, &slowest->list) {
		shortlist_sort(&slow->ahead, blocker_compare);
		shortlist_sort(&slow->served_by, activity_compare_starts);
		nearby_close(&slow->nearby);
		cause_find(&slow->cause, &slow->io, peers_of(search, &slow->io),
			   (struct queueing){ slow->ahead.ranking.offered, slow->behind_ns,
					      slow->culprit },
			   slowest->setup);
		/* To be waited for is nothing to remark on, unless it was stuck. */
		if (!io_is_stuck(&slow->io, slow->cause.usual_ns) && !slow->is_culprit)
			slow->victims = slow->victim_ns = 0;
	}
	return 0;
}

struct io_consumer *slowest_begin(struct slowest *slowest, const struct setup *setup,
				  const struct selection *selection, size_t count)
{
	struct search *search = calloc(1, sizeof(*search));

	*slowest = (struct slowest) { setup, search, .epoch = selection->epoch };
	if (!search) {
		error_nomem();
		return NULL;
	}
	search->consumer = (struct io_consumer) { setup, .take = rank };
	search->selection = selection;
	search->slowest = slowest;
	search->count = count;
	for (enum io_kind kind = 0; kind < IO_KIND_COUNT; kind++)
		if (!shortlist_init(&search->ranked[kind], count) ||
		    !shortlist_init(&search->suspects[kind], max(count, MIN_SUSPECTS)))
			return NULL;
	return &search->consumer;
}

int slowest_finish(struct slowest *slowest, const struct capture *capture, bool with_nearby,
		   typeof(timeline_replay) *replay)
{
	return slowest_choose(slowest, slowest->search, with_nearby) ?:
	       slowest->list.count ? slowest_explain(slowest, slowest->search, capture, replay) : 0;
}

void slowest_free(struct slowest *slowest)
{
	struct search *search = slowest->search;

	if (search) {
		for (enum io_kind kind = 0; kind < IO_KIND_COUNT; kind++) {
			candidates_free(&search->ranked[kind]);
			candidates_free(&search->suspects[kind]);
		}
		array_for_each(peers, &search->peers)
			tally_free(*peers);
		map_free(&search->peers);
		free(search);
	}
	array_for_each(slow, &slowest->list) {
		io_free(&slow->io);
		io_free(&slow->request);
		io_free(&slow->held_call);
		shortlist_free(&slow->ahead);
		shortlist_free(&slow->served_by);
		nearby_free(&slow->nearby);
	}
	array_free(&slowest->list);
}
