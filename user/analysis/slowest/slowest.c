// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which are the slowest is known only at the end of a capture, and what they
 * waited behind came before them. So the capture is replayed to rank, for calls
 * once more to find their requests, and a last time for the circumstances.
 */
#include "analysis/breakdown.h"
#include "analysis/slowest/slowest.h"
#include "system/error.h"

#define MAX_SEGMENTS	512
#define MAX_BLOCKERS	5
#define MAX_ACTIVITIES	12
#define SIZE_CLASSES	33

struct search {
	const struct setup *setup;
	const struct selection *selection;
	SHORTLIST(struct span) ranked[SPAN_KIND_COUNT];
	/* After the disks come the calls that have stages, then those that have none. */
	struct peers peers[DPERF_MAX_DISKS + 2][OP_COUNT][SIZE_CLASSES];
};

static struct peers *peers_of(struct search *search, const struct span *span)
{
	size_t group = span->disk ? span->disk - search->setup->environment.disks.at :
				    DPERF_MAX_DISKS + !span->staged;

	return &search->peers[group][span->op][span->bytes ? 32 - __builtin_clz(span->bytes) : 0];
}

static int rank(struct search *search, struct span span)
{
	struct span *place = shortlist_offer(&search->ranked[span.kind], span_ns(&span));

	peers_add(peers_of(search, &span), &span);
	return place ? span_keep(place, &span, MAX_SEGMENTS) : 0;
}

static int rank_call(void *context, const struct call *call)
{
	struct search *search = context;

	if (!selection_has_call(search->selection, call))
		return 0;
	return rank(search, span_of_call(call, search->setup));
}

static int rank_request(void *context, const struct request *request)
{
	struct search *search = context;

	if (!selection_has_request(search->selection, request))
		return 0;
	return rank(search, span_of_request(request, search->setup));
}

static int rank_bio(void *context, const struct stacked_bio *bio)
{
	struct search *search = context;

	if (!selection_has_bio(search->selection, bio))
		return 0;
	return rank(search, span_of_bio(bio, search->setup));
}

static enum span_kind kind_to_explain(const struct search *search)
{
	bool calls_have_stages = stage_is_measured(STAGE_KERNEL, search->setup->detail);
	bool has_calls = search->ranked[SPAN_CALL].count;

	array_for_each(point, &search->setup->sweep.points)
		if (point->depth > 1)
			calls_have_stages = false;
	if (has_calls && (calls_have_stages || !search->ranked[SPAN_REQUEST].count))
		return SPAN_CALL;
	if (!search->ranked[SPAN_REQUEST].count && search->ranked[SPAN_BIO].count)
		return SPAN_BIO;
	return SPAN_REQUEST;
}

static int span_compare_slowness(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (span_ns(a) != span_ns(b))
		return span_ns(a) > span_ns(b) ? -1 : 1;
	return (a->start > b->start) - (a->start < b->start);
}

static int slow_add(struct slowest *slowest, struct span *span, bool with_scene)
{
	struct slow *slow = array_add(&slowest->list);

	if (!slow || !shortlist_init(&slow->ahead, MAX_BLOCKERS) ||
	    !shortlist_init(&slow->served_by, MAX_ACTIVITIES))
		return -ENOMEM;
	slow->span = *span;
	*span = (struct span){};

	slow->has_request = slow->span.kind == SPAN_REQUEST;
	if (slow->has_request && span_keep(&slow->request, &slow->span, 0))
		return -ENOMEM;
	return with_scene ? scene_open(&slow->scene, &slow->span) : 0;
}

static int slowest_choose(struct slowest *slowest, struct search *search,
			  const struct capture *capture, size_t count, bool with_scenes)
{
	const struct timeline_sink sink = {
		.call = rank_call,
		.request = rank_request,
		.stacked_bio = rank_bio,
		.context = search,
	};
	int err;

	for (enum span_kind kind = 0; kind < SPAN_KIND_COUNT; kind++)
		if (!shortlist_init(&search->ranked[kind], count))
			return -ENOMEM;
	err = timeline_replay(capture, &sink, NULL);
	if (err)
		return err;

	slowest->kind = kind_to_explain(search);
	slowest->candidates = search->ranked[slowest->kind].ranking.offered;
	shortlist_sort(&search->ranked[slowest->kind], span_compare_slowness);
	array_for_each(span, &search->ranked[slowest->kind])
		err = err ?: slow_add(slowest, span, with_scenes);
	return err;
}

static int match_request(void *context, const struct request *request)
{
	struct slowest *slowest = context;

	array_for_each(slow, &slowest->list) {
		struct span span;

		if (slow->span.last_request != request->id)
			continue;
		span = span_of_request(request, slowest->setup);
		if (span_keep(&slow->request, &span, 0))
			return -ENOMEM;
		slow->has_request = true;
	}
	return 0;
}

/* Ids are in the order of issue, and the partitions of a disk share its queue. */
static void blocker_consider(struct slow *slow, const struct span *other, u64 issue)
{
	const struct span *own = &slow->request;
	u64 overlap = time_since(max(issue, own->start), min(other->end, own->end));
	struct blocker *place;

	if (other->id >= own->id || !overlap || strcmp(other->disk->whole, own->disk->whole))
		return;
	slow->behind_ns = max(slow->behind_ns, min(other->end, own->end) - own->start);
	place = shortlist_offer(&slow->ahead, overlap);
	if (!place)
		return;
	*place = (struct blocker){ *other, overlap };
	place->span.segments = NULL;
	place->span.nr_segments = 0;
}

static bool slow_involves(const struct slow *slow, const struct span *span)
{
	if (span->kind == slow->span.kind)
		return span->id == slow->span.id && span->start == slow->span.start;
	return span->kind == SPAN_REQUEST && span->id == slow->request.id;
}

static int surround_span(struct slowest *slowest, struct span span)
{
	array_for_each(slow, &slowest->list)
		if (scene_add_span(&slow->scene, &span, slow_involves(slow, &span)))
			return -ENOMEM;
	return 0;
}

static int surround_request(void *context, const struct request *request)
{
	struct slowest *slowest = context;
	struct span span = span_of_request(request, slowest->setup);

	array_for_each(slow, &slowest->list)
		blocker_consider(slow, &span, request->issue);
	return surround_span(slowest, span);
}

static int surround_call(void *context, const struct call *call)
{
	struct slowest *slowest = context;

	return surround_span(slowest, span_of_call(call, slowest->setup));
}

static int surround_bio(void *context, const struct stacked_bio *bio)
{
	struct slowest *slowest = context;

	return surround_span(slowest, span_of_bio(bio, slowest->setup));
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
	struct slowest *slowest = context;

	array_for_each(slow, &slowest->list) {
		bool served = activity_served(activity, slow->request.id);
		struct activity *place;

		scene_add_activity(&slow->scene, activity, served);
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
	struct slowest *slowest = context;

	array_for_each(slow, &slowest->list) {
		bool issuer = wakeup->process.tid == slow->span.origin.process.tid;

		if (wakeup->request == slow->request.id &&
		    (issuer || (!slow->has_wakeup && slow->span.kind != SPAN_CALL))) {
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
	return a->span.id < b->span.id ? -1 : 1;
}

static int slowest_explain(struct slowest *slowest, struct search *search,
			   const struct capture *capture)
{
	const struct timeline_sink requests = { .request = match_request, .context = slowest };
	const struct timeline_sink surroundings = {
		.request = surround_request,
		.call = surround_call,
		.stacked_bio = surround_bio,
		.activity = surround_activity,
		.wakeup = surround_wakeup,
		.context = slowest,
	};
	int err = slowest->kind == SPAN_CALL ? timeline_replay(capture, &requests, NULL) : 0;

	err = err ?: timeline_replay(capture, &surroundings, NULL);
	if (err)
		return err;
	array_for_each(slow, &slowest->list) {
		shortlist_sort(&slow->ahead, blocker_compare);
		shortlist_sort(&slow->served_by, activity_compare_starts);
		scene_close(&slow->scene);
		cause_find(&slow->cause, &slow->span, peers_of(search, &slow->span),
			   (struct company){ slow->ahead.ranking.offered, slow->behind_ns },
			   slowest->setup->detail);
	}
	return 0;
}

int slowest_find(struct slowest *slowest, const struct capture *capture,
		 const struct selection *selection, size_t count, bool with_scenes)
{
	__autofree struct search *search = calloc(1, sizeof(*search));
	int err;

	*slowest = (struct slowest){ .setup = &capture->meta.setup, .epoch = selection->epoch };
	if (!search)
		return error_nomem();
	search->setup = slowest->setup;
	search->selection = selection;

	err = slowest_choose(slowest, search, capture, count, with_scenes);
	if (!err && slowest->list.count)
		err = slowest_explain(slowest, search, capture);

	for (enum span_kind kind = 0; kind < SPAN_KIND_COUNT; kind++) {
		array_for_each(span, &search->ranked[kind])
			span_free(span);
		shortlist_free(&search->ranked[kind]);
	}
	return err;
}

void slowest_free(struct slowest *slowest)
{
	array_for_each(slow, &slowest->list) {
		span_free(&slow->span);
		span_free(&slow->request);
		shortlist_free(&slow->ahead);
		shortlist_free(&slow->served_by);
		scene_free(&slow->scene);
	}
	array_free(&slowest->list);
}
