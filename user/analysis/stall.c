// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/result.h"
#include "system/error.h"

/* Which requests stalled is known only at the end, so this many of the slowest are kept. */
#define SLOWEST_KEPT	2048
/* With fewer likes, a request is held against all others, and given more room. */
#define MIN_LIKES	8
#define UNLIKE_RATIO	10
/* They are set apart if they are at most the first share of requests, with the second of time. */
#define FEW_REQUESTS	0.2
#define MUCH_TIME	0.1
/* With fewer of the requests split than this, they do not speak for the others. */
#define ENOUGH_SPLIT	0.1

struct slow_request {
	struct request_sums own;
	u64 start, end;
	const struct tally *likes;
	double usual_ns;
	u8 disk;
};

/* Stalled requests of one disk that overlap. */
struct cluster {
	const struct slow_request *longest;
	u64 start, end, requests;
	u64 stuck_ns;		/* the longest time that one spent in a stage that is no queue */
	enum stage stage;
};

static bool is_split(const u64 *stage_ns)
{
	return stage_ns[STAGE_UNATTRIBUTED] <= stage_ns[STAGE_DEVICE] / 10 &&
	       !stage_ns[STAGE_RECOVERY];
}

static inline void sums_add(struct request_sums *sums, u64 total_ns, const u64 *stage_ns,
			    int sign)
{
	sums->requests += sign;
	sums->total_ns += sign * (s64)total_ns;
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		sums->stage_ns[stage] += sign * (s64)stage_ns[stage];
}

static void finder_count(struct stall_finder *finder, u64 total_ns, const u64 *stage_ns, int sign)
{
	sums_add(is_split(stage_ns) ? &finder->split : &finder->unsplit, total_ns, stage_ns, sign);
}

static struct request_sums finder_all(const struct stall_finder *finder)
{
	struct request_sums all = finder->split;

	sums_add(&all, finder->unsplit.total_ns, finder->unsplit.stage_ns, 1);
	all.requests = finder->split.requests + finder->unsplit.requests;
	return all;
}

static int compare_slowness(const void *left, const void *right)
{
	const struct slow_request *a = left, *b = right;

	return (a->own.total_ns < b->own.total_ns) - (a->own.total_ns > b->own.total_ns);
}

int stall_finder_add(struct stall_finder *finder, const struct io *request,
		     const struct tally *likes)
{
	struct slow_request *slow;

	finder_count(finder, io_ns(request), request->stage_ns, 1);
	if (io_ns(request) <= finder->floor_ns)
		return 0;
	if (finder->slowest.count == 2 * SLOWEST_KEPT) {
		qsort(finder->slowest.at, finder->slowest.count, sizeof(*slow), compare_slowness);
		finder->slowest.count = SLOWEST_KEPT;
		finder->floor_ns = finder->slowest.at[SLOWEST_KEPT].own.total_ns;
	}
	slow = array_add(&finder->slowest);
	if (!slow)
		return -ENOMEM;
	*slow = (struct slow_request) {
		.start = request->start, .end = request->end, .likes = likes,
		.disk = request->disk_index,
	};
	sums_add(&slow->own, io_ns(request), request->stage_ns, 1);
	return 0;
}

static int compare_places(const void *left, const void *right)
{
	const struct slow_request *a = left, *b = right;

	return a->disk - b->disk ?: (a->start > b->start) - (a->start < b->start);
}

/* Leaves only those that stalled, by disk and start. */
static void keep_stalled(struct stall_finder *finder, double median_ns)
{
	const struct histogram *latest = NULL;
	double usual_ns = 0;
	size_t kept = 0;

	array_for_each(slow, &finder->slowest) {
		const struct histogram *likes = &slow->likes->request.total;

		if (likes->count >= MIN_LIKES && slow->own.total_ns <= STALL_RATIO * likes->min)
			continue;
		if (likes != latest)
			usual_ns = likes->count < MIN_LIKES ? UNLIKE_RATIO * median_ns :
							      histogram_percentile(likes, 0.5);
		latest = likes;
		slow->usual_ns = usual_ns;
		if (slow->own.total_ns > STALL_RATIO * slow->usual_ns)
			finder->slowest.at[kept++] = *slow;
	}
	finder->slowest.count = kept;
	if (kept)
		qsort(finder->slowest.at, kept, sizeof(*finder->slowest.at), compare_places);
}

/* Returns the cluster that begins with the request *@next, and moves that past it. */
static struct cluster cluster_take(const struct stall_finder *finder, size_t *next)
{
	const struct slow_request *first = &finder->slowest.at[*next], *slow = first;
	struct cluster cluster = { .longest = first, .start = first->start, .end = first->end };

	for (; *next < finder->slowest.count; ++*next, slow++) {
		if (slow->disk != first->disk || slow->start > cluster.end)
			break;
		cluster.requests++;
		cluster.end = max(cluster.end, slow->end);
		if (slow->own.total_ns > cluster.longest->own.total_ns)
			cluster.longest = slow;
		for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
			if (stage_is_queueing(stage) ||
			    slow->own.stage_ns[stage] <= cluster.stuck_ns)
				continue;
			cluster.stuck_ns = slow->own.stage_ns[stage];
			cluster.stage = stage;
		}
	}
	/* If none was stuck for long, it is the queue itself that stood still. */
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		if (cluster.longest->own.stage_ns[stage] > 2 * cluster.stuck_ns &&
		    cluster.longest->own.stage_ns[stage] >
		    cluster.longest->own.stage_ns[cluster.stage])
			cluster.stage = stage;
	return cluster;
}

static void usual_make(struct usual *usual, const struct stall_finder *finder,
		       const struct latency *latency)
{
	const struct request_sums all = finder_all(finder), *sums;

	usual->is_split = latency->measured[STAGE_DEVICE] &&
			  finder->split.requests > ENOUGH_SPLIT * all.requests;
	sums = usual->is_split ? &finder->split : &all;
	usual->requests = sums->requests;
	usual->share = quotient(sums->requests, all.requests);
	usual->total_ns = quotient(sums->total_ns, sums->requests);
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
		bool known = latency->measured[stage] && (usual->is_split || stage != STAGE_DEVICE);

		usual->stage_ns[stage] = quotient(sums->stage_ns[stage], known * sums->requests);
	}
}

static u64 service_ns(const struct request_sums *sums)
{
	return sums->total_ns - sums->stage_ns[STAGE_BLOCK] - sums->stage_ns[STAGE_QUEUE];
}

int stall_finder_finish(struct stall_finder *finder, struct result *result)
{
	struct request_sums all = finder_all(finder), stalled = {};
	struct stall stall = {};

	keep_stalled(finder, result->all.request.total.p50_ns);
	for (size_t next = 0; next < finder->slowest.count;) {
		struct cluster cluster = cluster_take(finder, &next);
		const struct incident incident = {
			.kind = INCIDENT_STALL, .disk = cluster.longest->disk,
			.start = cluster.start, .end = cluster.end, .requests = cluster.requests,
		};

		if (incidents_add_stall(&result->incidents, &incident, cluster.stage,
					cluster.longest->own.total_ns, cluster.longest->usual_ns))
			return -ENOMEM;
		if (cluster.longest->own.total_ns > stall.max_ns)
			stall = (struct stall) { .max_ns = cluster.longest->own.total_ns,
						 .start = cluster.start, .stage = cluster.stage };
	}
	array_for_each(slow, &finder->slowest)
		sums_add(&stalled, slow->own.total_ns, slow->own.stage_ns, 1);
	stall.requests = stalled.requests;
	stall.share = quotient(stalled.total_ns, all.total_ns);
	if (stalled.requests <= FEW_REQUESTS * all.requests &&
	    fmax(stall.share, quotient(service_ns(&stalled), service_ns(&all))) >= MUCH_TIME) {
		result->stall = stall;
		array_for_each(slow, &finder->slowest)
			finder_count(finder, slow->own.total_ns, slow->own.stage_ns, -1);
	}
	usual_make(&result->usual, finder, &result->all.request);
	return 0;
}
