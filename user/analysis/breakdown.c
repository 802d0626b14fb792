// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/breakdown.h"
#include "system/error.h"

const char *const protocol_names[PROTOCOL_COUNT] = { "unknown", "nodata", "pio", "dma", "ncq" };

bool stage_is_measured(enum stage stage, enum detail detail)
{
	enum stage_owner owner = stage_table[stage].owner;

	if (detail != DETAIL_LIGHT)
		return detail == DETAIL_FULL;
	return owner == OWNER_BLOCK_LAYER || owner == OWNER_UNKNOWN || owner == OWNER_DPERF;
}

static int stages_add(struct stage_tally *tally, u64 total, const u64 *stage_ns, int nr_stages)
{
	int err = histogram_add(&tally->total, total);

	for (int i = 0; !err && i < nr_stages; i++)
		err = histogram_add(&tally->stages[i], stage_ns[i]);
	return err;
}

int tally_add_request(struct tally *tally, const struct request *request)
{
	struct request_counts *counts = &tally->counts;

	counts->requests++;
	counts->bytes += request->bytes;
	counts->merges += request->merges;
	counts->splits += request->splits;
	counts->flushes += request->op == OP_FLUSH;
	counts->requeues += request->requeues;
	counts->errors += !!request->error;
	counts->polled += !!(request->flags & DPERF_RQ_POLLED);
	counts->protocols[request->protocol < PROTOCOL_COUNT ? request->protocol : 0]++;
	driver_cost_add(&tally->cost, &request->cost);
	tally->depth_sum += request->depth;
	tally->depth_max = max(tally->depth_max, request->depth);
	return stages_add(&tally->request, time_since(request->start, request->end),
			  request->stage_ns, REQUEST_STAGE_COUNT);
}

int tally_add_call(struct tally *tally, const struct call *call)
{
	u64 total = time_since(call->start, call->end);

	if (!call->staged)
		return histogram_add(&tally->call.unstaged, total);
	return stages_add(&tally->call, total, call->stage_ns, STAGE_COUNT);
}

int tally_add_bio(struct tally *tally, const struct stacked_bio *bio)
{
	tally->counts.requests++;
	tally->counts.bytes += bio->bytes;
	tally->counts.flushes += bio->op == OP_FLUSH;
	tally->counts.errors += !!bio->error;
	return histogram_add(&tally->request.unstaged, time_since(bio->start, bio->end));
}

/* In a full list a newcomer replaces the lowest, as in the table of processes. */
static int victims_add(struct victims *victims, const struct process *process, u64 ns)
{
	struct victim *least = victims->list.at;

	array_for_each(victim, &victims->list) {
		if (victim->process.pid == process->pid &&
		    !strcmp(victim->process.comm, process->comm)) {
			victim->irq_ns += ns;
			victim->standing += ns;
			return 0;
		}
		if (victim->standing < least->standing)
			least = victim;
	}
	if (victims->list.count < TALLY_MAX_VICTIMS) {
		least = array_add(&victims->list);
		if (!least)
			return -ENOMEM;
	}
	victims->others_ns += least->irq_ns;
	*least = (struct victim) { *process, ns, least->standing + ns };
	return 0;
}

int tally_add_interruption(struct tally *tally, const struct activity *activity)
{
	if (!activity->interrupts_task)
		return 0;
	return victims_add(&tally->interrupted, &activity->process,
			   activity->cpu_ns / (activity->nr_served + activity->nr_others));
}

static int victims_merge(struct victims *into, const struct victims *from)
{
	into->others_ns += from->others_ns;
	array_for_each(victim, &from->list) {
		int err = victims_add(into, &victim->process, victim->irq_ns);

		if (err)
			return err;
	}
	return 0;
}

static int stages_merge(struct stage_tally *into, const struct stage_tally *from)
{
	int err = histogram_merge(&into->total, &from->total) ?:
		  histogram_merge(&into->unstaged, &from->unstaged);

	for (int i = 0; !err && i < STAGE_COUNT; i++)
		err = histogram_merge(&into->stages[i], &from->stages[i]);
	return err;
}

int tally_merge(struct tally *into, const struct tally *from)
{
	into->counts.requests += from->counts.requests;
	into->counts.bytes += from->counts.bytes;
	into->counts.merges += from->counts.merges;
	into->counts.splits += from->counts.splits;
	into->counts.flushes += from->counts.flushes;
	into->counts.requeues += from->counts.requeues;
	into->counts.errors += from->counts.errors;
	into->counts.polled += from->counts.polled;
	for (int i = 0; i < PROTOCOL_COUNT; i++)
		into->counts.protocols[i] += from->counts.protocols[i];
	driver_cost_add(&into->cost, &from->cost);
	into->depth_sum += from->depth_sum;
	into->depth_max = max(into->depth_max, from->depth_max);
	return stages_merge(&into->request, &from->request) ?:
	       stages_merge(&into->call, &from->call) ?:
	       victims_merge(&into->interrupted, &from->interrupted);
}

static void stages_free(struct stage_tally *tally)
{
	histogram_free(&tally->total);
	histogram_free(&tally->unstaged);
	for (int i = 0; i < STAGE_COUNT; i++)
		histogram_free(&tally->stages[i]);
}

void tally_free(struct tally *tally)
{
	stages_free(&tally->request);
	stages_free(&tally->call);
	array_free(&tally->interrupted.list);
	memset(tally, 0, sizeof(*tally));
}

static void latency_make(struct latency *latency, const struct stage_tally *tally,
			 enum detail detail)
{
	static const struct histogram nothing;

	latency->staged = tally->total.count;
	latency->total = histogram_summary(latency->staged ? &tally->total : &tally->unstaged);
	latency->left_out = latency->staged ? tally->unstaged.count : 0;
	for (int i = 0; i < STAGE_COUNT; i++) {
		bool measured = tally->stages[i].count && stage_is_measured(i, detail);

		latency->stages[i] = histogram_summary(measured ? &tally->stages[i] : &nothing);
		latency->shares[i] = quotient(latency->stages[i].mean_ns, latency->total.mean_ns);
	}
}

static int victim_compare(const void *left, const void *right)
{
	const struct victim *a = left, *b = right;

	if (a->irq_ns != b->irq_ns)
		return a->irq_ns < b->irq_ns ? 1 : -1;
	if (a->process.pid != b->process.pid)
		return a->process.pid < b->process.pid ? -1 : 1;
	return strcmp(a->process.comm, b->process.comm);
}

int breakdown_make(struct breakdown *breakdown, const struct tally *tally, enum detail detail)
{
	u64 requests = tally->request.total.count;
	u64 costed = detail == DETAIL_FULL ? requests : 0;
	bool knows_protocol = tally->counts.protocols[DPERF_PROTOCOL_UNKNOWN] < requests;
	int err;

	*breakdown = (struct breakdown) {
		.traced = detail != DETAIL_NONE,
		.driver = {
			.cpu_ns = quotient(tally->cost.cpu_ns, costed),
			.irq_ns = quotient(tally->cost.irq_ns, costed),
			.copy_ns = knows_protocol ? quotient(tally->cost.copy_ns, costed) : NAN,
			.after_completion_ns = quotient(tally->cost.after_completion_ns, costed),
			.probe_ns = quotient(tally->cost.probe_ns, costed),
			.interrupts = quotient(tally->cost.interrupts, costed),
			.total_cpu_ns = costed ? (double)tally->cost.cpu_ns : NAN,
		},
		.counts = tally->counts,
		.mean_bytes = quotient(tally->counts.bytes, tally->counts.requests),
		.depth_at_issue = quotient(tally->depth_sum, requests),
		.max_depth = requests ? (double)tally->depth_max : NAN,
		.knows_interrupted = costed,
	};
	latency_make(&breakdown->request, &tally->request, detail);
	latency_make(&breakdown->call, &tally->call, detail);
	err = victims_merge(&breakdown->interrupted, &tally->interrupted);
	if (breakdown->interrupted.list.count)
		qsort(breakdown->interrupted.list.at, breakdown->interrupted.list.count,
		      sizeof(struct victim), victim_compare);
	return err;
}

void breakdown_free(struct breakdown *breakdown)
{
	array_free(&breakdown->interrupted.list);
}
