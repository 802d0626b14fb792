// SPDX-License-Identifier: GPL-2.0-only
/*
 * Only requests of one disk, operation and size class are compared, so a queue
 * is not called slow for having been given the large writes. They are compared
 * by their quartiles, which one stall does not move.
 */
#include <stdio.h>

#include "analysis/outlier.h"
#include "analysis/stats/estimate.h"
#include "system/error.h"

#define MAX_ROWS	4096
#define MIN_REQUESTS	20
#define MIN_RATIO	1.2

/* A row's key: the kind of request, then each dimension that has peers, by rank. */
enum { AT_DISK, AT_OP, AT_SIZE, AT_PEERS };

/* Of a row's tally, only the totals are used. This is its private part. */
struct stage_sums {
	u64 ns[REQUEST_STAGE_COUNT];
	bool explained;
};

#define totals_of(group)	(&(group)->tally.request.unstaged)
#define sums_of(group)		((struct stage_sums *)(group)->private)

static void latencies_init(struct groups *latencies)
{
	latencies->private_bytes = sizeof(struct stage_sums);
	latencies->by = (struct grouping) {
		AT_PEERS, { &dimensions[DIM_DISK], &dimensions[DIM_OP], &dimensions[DIM_SIZE] }
	};
	for (unsigned int rank = 1; rank < GROUPING_MAX; rank++)
		for (const struct dimension *dimension = dimensions; dimension->name; dimension++)
			if (dimension->peer_rank == rank)
				latencies->by.at[latencies->by.count++] = dimension;
}

/* Rows that find no room are left out: what a row is compared with must be whole. */
int latencies_add(struct groups *latencies, const struct io *request)
{
	struct key key[GROUPING_MAX];
	struct group *row;

	if (!latencies->by.count)
		latencies_init(latencies);
	row = groups_find_for(latencies, request, key);
	if (!row && latencies->rows.count == MAX_ROWS)
		return 0;
	row = row ?: groups_get(latencies, key);
	if (!row)
		return -ENOMEM;
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		sums_of(row)->ns[stage] += request->stage_ns[stage];
	return histogram_add(totals_of(row), io_ns(request));
}

/* Adds up the rows that differ only in the peers' dimensions other than the one @at. */
static int project(struct groups *to, const struct groups *latencies, unsigned int at)
{
	to->by.count = AT_PEERS + 1;
	to->private_bytes = sizeof(struct stage_sums);
	array_for_each(from, &latencies->rows) {
		const struct key *key = (*from)->key;
		struct group *row;

		if (!key[at].known || key[AT_OP].number == OP_PASSTHROUGH)
			continue;
		row = groups_get(to, (struct key[]) {
			key[AT_DISK], key[AT_OP], key[AT_SIZE], key[at]
		});
		if (!row || histogram_merge(totals_of(row), totals_of(*from)))
			return -ENOMEM;
		for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
			sums_of(row)->ns[stage] += sums_of(*from)->ns[stage];
	}
	return 0;
}

static bool are_peers(const struct group *a, const struct group *b)
{
	for (int i = 0; i < AT_PEERS; i++)
		if (key_compare(&a->key[i], &b->key[i]))
			return false;
	return a != b && totals_of(a)->count >= MIN_REQUESTS && totals_of(b)->count >= MIN_REQUESTS;
}

enum verdict { NO_PEERS, AS_FAST, SLOWER };

/* It is slower if three in four of its requests take longer than three in four of a peer's. */
static enum verdict judge(const struct groups *table, const struct group *row, double *scratch,
			  struct outlier *found)
{
	double *medians = scratch, *quartiles = scratch + table->rows.count;
	double stage_ns[REQUEST_STAGE_COUNT] = {}, most = -INFINITY;
	size_t peers = 0;

	array_for_each(other, &table->rows) {
		if (!are_peers(row, *other))
			continue;
		medians[peers] = histogram_percentile(totals_of(*other), 0.5);
		quartiles[peers++] = histogram_percentile(totals_of(*other), 0.75);
		for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
			stage_ns[stage] += quotient(sums_of(*other)->ns[stage],
						    totals_of(*other)->count);
	}
	if (!peers)
		return NO_PEERS;
	found->p50_ns = histogram_percentile(totals_of(row), 0.5);
	found->peers_p50_ns = estimate_median(medians, peers);
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
		double more = quotient(sums_of(row)->ns[stage], totals_of(row)->count) -
			      stage_ns[stage] / peers;

		found->stage = more > most ? stage : found->stage;
		most = fmax(most, more);
	}
	return found->p50_ns >= MIN_RATIO * found->peers_p50_ns &&
	       histogram_percentile(totals_of(row), 0.25) > estimate_median(quartiles, peers) ?
	       SLOWER : AS_FAST;
}

static bool is_of(const struct group *row, unsigned int at, const struct key *disk, u64 value)
{
	return row->key[AT_DISK].number == disk->number && row->key[at].known &&
	       row->key[at].number == value;
}

/* Whether most of the requests that can be compared are slower, of @first's disk and value. */
static bool is_outlier(const struct groups *table, struct group *const *first, double *scratch,
		       struct outlier *outlier)
{
	u64 requests[SLOWER + 1] = {}, most = 0, value = (*first)->key[AT_PEERS].number;

	array_for_each(row, &table->rows) {
		u64 count = totals_of(*row)->count;
		struct outlier found = {};
		enum verdict verdict;

		if (!is_of(*row, AT_PEERS, (*first)->key, value))
			continue;
		if (row < first)
			return false;	/* it has had its turn */
		verdict = judge(table, *row, scratch, &found);
		requests[verdict] += count;
		if (verdict == SLOWER && count > most) {
			most = count;
			*outlier = found;
		}
	}
	outlier->value = value;
	outlier->requests = requests[NO_PEERS] + requests[AS_FAST] + requests[SLOWER];
	return requests[SLOWER] > requests[AS_FAST];
}

/* A slow queue makes its CPUs and its line look slow too. That is said once. */
static void describe(struct outlier *outlier, struct groups *latencies, unsigned int at,
		     const struct key *disk)
{
	u64 explained = 0;

	array_for_each(row, &latencies->rows) {
		if (!is_of(*row, at, disk, outlier->value))
			continue;
		explained += sums_of(*row)->explained ? totals_of(*row)->count : 0;
		sums_of(*row)->explained = true;
	}
	if (explained <= outlier->requests / 2)
		snprintf(outlier->sentence, sizeof(outlier->sentence),
			 "%s %llu of %s is slower than its peers: a request takes %s against %s, and the extra time is spent %s.",
			 outlier->dimension->title, (unsigned long long)outlier->value,
			 outlier->disk->name, units_time(outlier->p50_ns).text,
			 units_time(outlier->peers_p50_ns).text,
			 stage_table[outlier->stage].phrase);
}

int outliers_find(struct outliers *outliers, struct groups *latencies, const struct setup *setup)
{
	__autofree double *scratch = calloc(2 * latencies->rows.count + 1, sizeof(*scratch));

	if (!scratch)
		return error_nomem();
	for (unsigned int at = AT_PEERS; at < latencies->by.count; at++) {
		__cleanup(groups_free) struct groups table = {};

		if (project(&table, latencies, at))
			return -ENOMEM;
		array_for_each(row, &table.rows) {
			struct outlier outlier = {};

			if (!is_outlier(&table, row, scratch, &outlier))
				continue;
			outlier.dimension = latencies->by.at[at];
			outlier.disk = &setup->environment.disks.at[(*row)->key[AT_DISK].number];
			describe(&outlier, latencies, at, (*row)->key);
			if (!array_add(outliers))
				return -ENOMEM;
			outliers->at[outliers->count - 1] = outlier;
		}
	}
	return 0;
}
