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

#define MAX_CELLS	4096
#define MIN_REQUESTS	20
#define MIN_RATIO	1.2

/* Of outliers that are made of the same requests, the one that comes first here is described. */
static const int compared[] = { DIM_QUEUE, DIM_IRQ, DIM_CPU };

struct latency_cell {
	u32 kind;			/* the disk, the operation and the size class */
	u32 at[ARRAY_SIZE(compared)];	/* each may be UNKNOWN */
	bool explained;
	struct histogram total;
	u64 stage_ns[REQUEST_STAGE_COUNT];
};

#define disk_of(cell) ((u8)(cell)->kind)

/* A cell that finds no room is left out, since those that are compared must be whole. */
static int cell_find(struct latencies *latencies, const struct io *request,
		     struct latency_cell **cell)
{
	u32 kind = request->disk_index | request->op << 8 | io_size_class(request) << 16;
	u64 id = id_add(0, kind | (u64)request->cpu << 32) ^ request->queue ^ (u64)request->irq << 32;

	*cell = map_find(&latencies->cells, id);
	if (*cell || request->op == OP_PASSTHROUGH || latencies->cells.count == MAX_CELLS)
		return 0;
	*cell = map_add(&latencies->cells, id, 0);
	if (*cell)
		**cell = (struct latency_cell) { kind, { request->queue, request->irq, request->cpu } };
	return *cell ? 0 : -ENOMEM;
}

int latencies_add(struct latencies *latencies, const struct io *request, struct latency_cell **cell)
{
	const u32 at[] = { request->queue, request->irq, request->cpu };

	if ((!*cell || memcmp((*cell)->at, at, sizeof(at))) && cell_find(latencies, request, cell))
		return -ENOMEM;
	if (!*cell)
		return 0;
	stages_sum((*cell)->stage_ns, request->stage_ns);
	return histogram_add(&(*cell)->total, io_ns(request));
}

void latencies_free(struct latencies *latencies)
{
	array_for_each(cell, &latencies->cells)
		histogram_free(&(*cell)->total);
	map_free(&latencies->cells);
}

/* Adds up the cells of each kind and each value of the dimension @at, which goes to at[0]. */
static int project(struct latencies *to, const struct latencies *latencies, size_t at)
{
	array_for_each(each, &latencies->cells) {
		const struct latency_cell *from = *each;
		u64 id = from->kind | (u64)from->at[at] << 32;
		struct latency_cell *cell;

		if (from->at[at] == UNKNOWN)
			continue;
		cell = map_get(&to->cells, id);
		if (!cell || histogram_merge(&cell->total, &from->total))
			return -ENOMEM;
		cell->kind = from->kind;
		cell->at[0] = from->at[at];
		stages_sum(cell->stage_ns, from->stage_ns);
	}
	return 0;
}

static bool are_peers(const struct latency_cell *a, const struct latency_cell *b)
{
	return a != b && a->kind == b->kind && min(a->total.count, b->total.count) >= MIN_REQUESTS;
}

enum verdict { NO_PEERS, AS_FAST, SLOWER };

/* It is slower if three in four of its requests take longer than three in four of a peer's. */
static enum verdict judge(const struct latencies *table, const struct latency_cell *cell,
			  double *scratch, struct outlier *found)
{
	double *medians = scratch, *quartiles = scratch + table->cells.count;
	double stage_ns[REQUEST_STAGE_COUNT] = {}, most = -INFINITY;
	size_t peers = 0;

	array_for_each(other, &table->cells) {
		if (!are_peers(cell, *other))
			continue;
		medians[peers] = histogram_percentile(&(*other)->total, 0.5);
		quartiles[peers++] = histogram_percentile(&(*other)->total, 0.75);
		for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
			stage_ns[stage] += quotient((*other)->stage_ns[stage], (*other)->total.count);
	}
	if (!peers)
		return NO_PEERS;
	found->p50_ns = histogram_percentile(&cell->total, 0.5);
	found->peers_p50_ns = estimate_median(medians, peers);
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
		double more = quotient(cell->stage_ns[stage], cell->total.count) -
			      stage_ns[stage] / peers;

		found->stage = more > most ? stage : found->stage;
		most = fmax(most, more);
	}
	return found->p50_ns >= MIN_RATIO * found->peers_p50_ns &&
	       histogram_percentile(&cell->total, 0.25) > estimate_median(quartiles, peers) ?
	       SLOWER : AS_FAST;
}

/* Whether most of the requests that can be compared are slower, of @first's disk and value. */
static bool is_outlier(const struct latencies *table, struct latency_cell *const *first,
		       double *scratch, struct outlier *outlier)
{
	u64 requests[SLOWER + 1] = {}, most = 0;

	array_for_each(cell, &table->cells) {
		u64 count = (*cell)->total.count;
		struct outlier found = {};
		enum verdict verdict;

		if (disk_of(*cell) != disk_of(*first) || (*cell)->at[0] != (*first)->at[0])
			continue;
		if (cell < first)
			return false;	/* this disk and value have had their turn */
		verdict = judge(table, *cell, scratch, &found);
		requests[verdict] += count;
		if (verdict == SLOWER && count > most) {
			most = count;
			*outlier = found;
		}
	}
	outlier->value = (*first)->at[0];
	outlier->requests = requests[NO_PEERS] + requests[AS_FAST] + requests[SLOWER];
	return requests[SLOWER] > requests[AS_FAST];
}

/* A slow queue makes its CPUs and its line look slow too. That is said once. */
static void describe(struct outlier *outlier, struct latencies *latencies, size_t at, u8 disk)
{
	u64 explained = 0;

	array_for_each(cell, &latencies->cells) {
		if (disk_of(*cell) != disk || (*cell)->at[at] != outlier->value)
			continue;
		explained += (*cell)->explained ? (*cell)->total.count : 0;
		(*cell)->explained = true;
	}
	if (explained <= outlier->requests / 2)
		snprintf(outlier->sentence, sizeof(outlier->sentence),
			 "%s %llu of %s is slower than its peers: a request takes %s against %s, and the extra time is spent %s.",
			 outlier->dimension->title, (unsigned long long)outlier->value,
			 outlier->disk->name, units_time(outlier->p50_ns).text,
			 units_time(outlier->peers_p50_ns).text,
			 stage_table[outlier->stage].phrase);
}

int outliers_find(struct outliers *outliers, struct latencies *latencies, const struct setup *setup)
{
	__autofree double *scratch = calloc(2 * latencies->cells.count + 1, sizeof(*scratch));

	if (!scratch)
		return error_nomem();
	for (size_t at = 0; at < ARRAY_SIZE(compared); at++) {
		__cleanup(latencies_free) struct latencies table = {};

		if (project(&table, latencies, at))
			return -ENOMEM;
		array_for_each(cell, &table.cells) {
			struct outlier outlier = {};

			if (!is_outlier(&table, cell, scratch, &outlier))
				continue;
			outlier.dimension = &dimensions[compared[at]];
			outlier.disk = &setup->environment.disks.at[disk_of(*cell)];
			describe(&outlier, latencies, at, disk_of(*cell));
			if (!array_add(outliers))
				return -ENOMEM;
			outliers->at[outliers->count - 1] = outlier;
		}
	}
	return 0;
}
