// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/result.h"
#include "system/error.h"

/* Which requests stalled is known only at the end, so this many of the slowest are kept. */
#define SLOWEST_KEPT	2048
/* With fewer peers, a request is held against all others, and given more room. */
#define MIN_PEERS	8
#define PEERLESS_RATIO	10
/* They are set apart if they are at most the first share of requests, with the second of time. */
#define FEW_REQUESTS	0.2
#define MUCH_TIME	0.1
/* With fewer of the requests split than this, they do not speak for the others. */
#define ENOUGH_SPLIT	0.1

struct slow_request {
	struct request_sums own;
	u64 start, end;
	const struct tally *peers;
	double usual_ns;
	u8 disk;
	bool is_command;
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

static inline void sums_add(struct request_sums *sums, u64 total_ns, const u64 *stage_ns)
{
	sums->requests++;
	sums->total_ns += total_ns;
	stages_sum(sums->stage_ns, stage_ns);
}

static struct request_sums sums_less(struct request_sums sums, const struct request_sums *part)
{
	sums.requests -= part->requests;
	sums.total_ns -= part->total_ns;
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		sums.stage_ns[stage] -= part->stage_ns[stage];
	return sums;
}

static int compare_slowness(const void *left, const void *right)
{
	const struct slow_request *a = left, *b = right;

	return (a->own.total_ns < b->own.total_ns) - (a->own.total_ns > b->own.total_ns);
}

int stall_finder_add(struct stall_finder *finder, const struct io *request,
		     const struct tally *peers)
{
	bool is_command = request->op == OP_PASSTHROUGH && !request->bytes;
	struct slow_request *slow;

	if (!is_split(request->stage_ns))
		sums_add(&finder->unsplit, io_ns(request), request->stage_ns);
	if (unlikely(is_command)) {
		sums_add(&finder->commands, io_ns(request), request->stage_ns);
		if (!is_split(request->stage_ns))
			sums_add(&finder->unsplit_commands, io_ns(request), request->stage_ns);
	}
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
		.start = request->start, .end = request->end, .peers = peers,
		.disk = request->disk_index, .is_command = is_command,
	};
	sums_add(&slow->own, io_ns(request), request->stage_ns);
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
		const struct histogram *peers = &slow->peers->request.total;

		if (peers->count >= MIN_PEERS && slow->own.total_ns <= STALL_RATIO * peers->min)
			continue;
		if (peers != latest)
			usual_ns = peers->count < MIN_PEERS ? PEERLESS_RATIO * median_ns :
							      histogram_percentile(peers, 0.5);
		latest = peers;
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

static void usual_make(struct usual *usual, const struct request_sums *all,
		       const struct request_sums *unsplit, const struct latency *latency)
{
	const struct request_sums split = sums_less(*all, unsplit), *sums;

	usual->is_split = latency->measured[STAGE_DEVICE] &&
			  split.requests > ENOUGH_SPLIT * all->requests;
	sums = usual->is_split ? &split : all;
	usual->requests = sums->requests;
	usual->share = quotient(sums->requests, all->requests);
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

int stall_finder_finish(struct stall_finder *finder, const struct tally *tally, struct result *result)
{
	struct request_sums all = { tally->request.total.count, tally->request.total.sum };
	struct request_sums stalled = {}, stalled_unsplit = {};
	struct stall stall = {};

	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		all.stage_ns[stage] = tally->request.stages[stage].sum;
	/* Commands say nothing of how long a transfer takes, unless they are all that there is. */
	if (finder->commands.requests < all.requests) {
		result->usual.commands = finder->commands.requests;
		result->usual.command_ns = quotient(finder->commands.total_ns, finder->commands.requests);
		all = sums_less(all, &finder->commands);
		finder->unsplit = sums_less(finder->unsplit, &finder->unsplit_commands);
	}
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
	array_for_each(slow, &finder->slowest) {
		if (slow->is_command && result->usual.commands)
			continue;
		sums_add(&stalled, slow->own.total_ns, slow->own.stage_ns);
		if (!is_split(slow->own.stage_ns))
			sums_add(&stalled_unsplit, slow->own.total_ns, slow->own.stage_ns);
	}
	stall.requests = stalled.requests;
	stall.share = quotient(stalled.total_ns, all.total_ns);
	if (stalled.requests <= FEW_REQUESTS * all.requests &&
	    fmax(stall.share, quotient(service_ns(&stalled), service_ns(&all))) >= MUCH_TIME) {
		result->stall = stall;
		all = sums_less(all, &stalled);
		finder->unsplit = sums_less(finder->unsplit, &stalled_unsplit);
	}
	usual_make(&result->usual, &all, &finder->unsplit, &result->all.request);
	return 0;
}
