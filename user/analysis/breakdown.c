// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/breakdown.h"
#include "system/error.h"

#define VICTIMS_COUNTED	4096
#define VICTIMS_SHOWN	64

const char *const protocol_names[PROTOCOL_COUNT] = { "unknown", "nodata", "pio", "dma", "ncq" };

bool driver_is_measured(const struct setup *setup)
{
	return setup->detail == DETAIL_FULL && !(setup->probe.hooks & DPERF_LACKS_SPLIT);
}

bool stage_is_measured(enum stage stage, const struct setup *setup)
{
	enum stage_owner owner = stage_table[stage].owner;

	if (stage == STAGE_SUBMIT || stage == STAGE_DEVICE)
		return driver_is_measured(setup);
	if ((stage == STAGE_THROTTLE || stage == STAGE_POLL || stage == STAGE_RECOVERY) &&
	    !(setup->probe.hooks & DPERF_HOOK_KPROBES))
		return false;
	if (setup->detail != DETAIL_LIGHT)
		return setup->detail == DETAIL_FULL;
	return owner != OWNER_DRIVER && owner != OWNER_DISK && owner != OWNER_CALLER;
}

static int victim_compare(const void *left, const void *right)
{
	const struct victim *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->irq_ns != b->irq_ns)
		return a->irq_ns < b->irq_ns ? 1 : -1;
	if (a->process.pid != b->process.pid)
		return a->process.pid < b->process.pid ? -1 : 1;
	return strcmp(a->process.comm, b->process.comm);
}

/* Keeps those that lost most, and sorts them. */
static void victims_cut(struct victim_table *victims, size_t kept)
{
	if (victims->list.count)
		qsort(victims->list.at, victims->list.count, sizeof(void *), victim_compare);
	while (victims->list.count > kept) {
		victims->others_ns += victims->list.at[kept]->irq_ns;
		map_remove(&victims->list, &victims->list.at[kept]);
	}
}

static int victims_add(struct victim_table *victims, const struct process *process, u64 ns)
{
	u64 id = id_add_text(process->pid, process->comm);
	struct victim *victim = map_find(&victims->list, id);

	if (!victim && victims->list.count == VICTIMS_COUNTED)
		victims_cut(victims, VICTIMS_COUNTED / 2);
	victim = victim ?: map_add(&victims->list, id, 0);
	if (!victim)
		return -ENOMEM;
	*victim = (struct victim) { *process, id, victim->irq_ns + ns };
	return 0;
}

/* Most stages of most requests are zero, and those are not worth adding one by one. */
static inline int stages_add(struct stage_tally *tally, const struct io *io, int nr_stages)
{
	if (!io->staged)
		return histogram_add(&tally->unstaged, io_ns(io));
	if (unlikely(io->holds) && hold_tally_add(&tally->holds, io->holds))
		return -ENOMEM;
	tally->hide_device += io_hides_device(io);
#pragma GCC unroll 32
	for (int i = 0; i < nr_stages; i++)
		if (io->stage_ns[i] && histogram_add(&tally->stages[i], io->stage_ns[i]))
			return -ENOMEM;
	return histogram_add(&tally->total, io_ns(io));
}

struct histogram stage_histogram(const struct stage_tally *tally, enum stage stage)
{
	return histogram_padded(&tally->stages[stage],
				tally->total.count - (stage == STAGE_DEVICE ? tally->hide_device : 0));
}

int tally_add(struct tally *tally, const struct io *io)
{
	struct request_counts *counts = &tally->counts;
	const struct request *request = io->request;

	if (io->kind == IO_CALL) {
		if (io->call)
			call_counts_add(&tally->calls, io->call);
		return stages_add(&tally->call, io, STAGE_COUNT);
	}
	if (io->kind == IO_ACTIVITY)
		return victims_add(&tally->interrupted, &io->activity->process,
				   activity_share_ns(io->activity));
	counts->requests++;
	counts->bytes += io->bytes;
	counts->data_bytes += io_data_bytes(io);
	counts->flushes += io->op == OP_FLUSH;
	counts->errors += !!io->error;
	if (io->kind == IO_BIO)
		return stages_add(&tally->request, io, 0) ?:
		       io->bio->has_members ? histogram_add(&tally->own, io->bio->own_ns) : 0;
	counts->merges += request->merges;
	counts->splits += request->splits;
	counts->requeues += request->requeues;
	counts->timeouts += request->timeouts;
	if (request->phys_segments != UNKNOWN && io_data_bytes(io)) {
		counts->with_segments++;
		counts->segments += request->phys_segments;
	}
	if (request->batch && request->batch != UNKNOWN) {
		counts->with_batch++;
		tally->batches += 1.0 / request->batch;
	}
	counts->polled += !!(request->flags & DPERF_RQ_POLLED);
	counts->copies_timed += request->copy_timed;
	counts->protocols[request->protocol < PROTOCOL_COUNT ? request->protocol : 0]++;
	driver_cost_add(&tally->cost, &request->cost);
	tally->depth_sum += request->depth;
	tally->depth_max = max(tally->depth_max, request->depth);
	return stages_add(&tally->request, io, REQUEST_STAGE_COUNT);
}

static int victims_merge(struct victim_table *into, const struct victim_table *from)
{
	into->others_ns += from->others_ns;
	array_for_each(victim, &from->list)
		if (victims_add(into, &(*victim)->process, (*victim)->irq_ns))
			return -ENOMEM;
	return 0;
}

static int stages_merge(struct stage_tally *into, const struct stage_tally *from)
{
	int err = histogram_merge(&into->total, &from->total) ?:
		  histogram_merge(&into->unstaged, &from->unstaged) ?:
		  hold_tally_merge(&into->holds, from->holds);

	into->hide_device += from->hide_device;
	for (int i = 0; !err && from->total.count && i < STAGE_COUNT; i++)
		err = from->stages[i].count ? histogram_merge(&into->stages[i], &from->stages[i]) : 0;
	return err;
}

void counts_add(struct request_counts *into, const struct request_counts *from)
{
	for (size_t i = 0; i < sizeof(*into) / sizeof(u64); i++)
		((u64 *)into)[i] += ((const u64 *)from)[i];
}

int tally_merge(struct tally *into, const struct tally *from)
{
	counts_add(&into->counts, &from->counts);
	for (size_t i = 0; i < sizeof(into->calls) / sizeof(u64); i++)
		((u64 *)&into->calls)[i] += ((const u64 *)&from->calls)[i];
	driver_cost_add(&into->cost, &from->cost);
	into->batches += from->batches;
	into->depth_sum += from->depth_sum;
	into->depth_max = max(into->depth_max, from->depth_max);
	return stages_merge(&into->request, &from->request) ?:
	       stages_merge(&into->call, &from->call) ?: histogram_merge(&into->own, &from->own) ?:
	       victims_merge(&into->interrupted, &from->interrupted);
}

static void stages_free(struct stage_tally *tally)
{
	for (int i = 0; i < STAGE_COUNT; i++)
		if (tally->stages[i].count)
			histogram_free(&tally->stages[i]);
	histogram_free(&tally->total);
	histogram_free(&tally->unstaged);
	hold_tally_free(tally->holds);
}

void tally_free(struct tally *tally)
{
	stages_free(&tally->request);
	stages_free(&tally->call);
	histogram_free(&tally->own);
	map_free(&tally->interrupted.list);
	memset(tally, 0, sizeof(*tally));
}

static int latency_make(struct latency *latency, const struct stage_tally *tally,
			int nr_stages, const struct setup *setup)
{
	struct histogram stage;

	latency->staged = tally->total.count;
	latency->total = histogram_summary(latency->staged ? &tally->total : &tally->unstaged);
	latency->left_out = latency->staged ? tally->unstaged.count : 0;
	for (int i = 0; i < STAGE_COUNT; i++) {
		latency->measured[i] = latency->staged && i < nr_stages &&
				       stage_is_measured(i, setup);
		stage = latency->measured[i] ? stage_histogram(tally, i) : (struct histogram) {};
		latency->stages[i] = histogram_summary(&stage);
		latency->shares[i] = latency->stages[i].count ?
			quotient(latency->stages[i].sum_ns, latency->total.sum_ns) : NAN;
	}
	return hold_list_make(&latency->holds, tally->holds, tally->total.count, tally->total.sum,
			      setup);
}

int breakdown_make(struct breakdown *breakdown, const struct tally *tally, struct scope scope)
{
	const struct request_counts *counts = &tally->counts;
	enum detail detail = scope.setup->detail;
	u64 requests = tally->request.total.count;
	u64 costed = driver_is_measured(scope.setup) ? requests : 0;
	double traced = detail != DETAIL_NONE ? 1 : NAN;
	/* A bio is seen before anything could merge, split or requeue it. */
	double queued = counts->requests && !requests ? NAN : traced;
	struct victim_table worst = {};
	int err;

	*breakdown = (struct breakdown) {
		.traced = detail != DETAIL_NONE,
		.driver = {
			.mapping_ns = NAN,
			.registers = { NAN, NAN },
			.bounces = quotient(tally->cost.bounces, costed),
			.own_ns = quotient(driver_cost_own_ns(&tally->cost), costed),
			.cpu_ns = quotient(tally->cost.cpu_ns, costed),
			.irq_ns = quotient(tally->cost.irq_ns, costed),
			.poll_ns = stage_is_measured(STAGE_POLL, scope.setup) ?
				   quotient(tally->cost.poll_ns, costed) : NAN,
			.copy_ns = counts->copies_timed ? quotient(tally->cost.copy_ns, costed) : NAN,
			.after_completion_ns = quotient(tally->cost.after_completion_ns, costed),
			.probe_ns = quotient(tally->cost.probe_ns, costed),
			.interrupts = quotient(tally->cost.interrupts, costed),
			.total_cpu_ns = costed ? (double)tally->cost.cpu_ns : NAN,
			.total_own_ns = costed ? (double)driver_cost_own_ns(&tally->cost) : NAN,
		},
		.calls = call_means_make(&tally->calls, tally_calls(tally), scope.setup->calls),
		.counts = *counts,
		.requests = traced * counts->requests,	.merges = queued * counts->merges,
		.bytes = traced * counts->bytes,	.splits = queued * counts->splits,
		.flushes = traced * counts->flushes,	.requeues = queued * counts->requeues,
		.errors = traced * counts->errors,	.polled = queued * counts->polled,
		.data_bytes = traced * counts->data_bytes,
		.timeouts = stage_is_measured(STAGE_RECOVERY, scope.setup) ?
			    queued * counts->timeouts : NAN,
		.segments = quotient(counts->segments, counts->with_segments),
		.requests_per_submit = quotient(counts->with_batch, tally->batches),
		.mean_bytes = quotient(counts->bytes, counts->requests),
		.own = histogram_summary(&tally->own),
		.depth_at_issue = quotient(tally->depth_sum, requests),
		.max_depth = requests ? (double)tally->depth_max : NAN,
		.knows_interrupted = costed && scope.has_activities,
	};
	driver_means_bound(&breakdown->driver, scope.disturbance);
	err = latency_make(&breakdown->request, &tally->request, REQUEST_STAGE_COUNT, scope.setup) ?:
	      latency_make(&breakdown->call, &tally->call, STAGE_COUNT, scope.setup) ?:
	      victims_merge(&worst, &tally->interrupted);
	victims_cut(&worst, VICTIMS_SHOWN);
	breakdown->interrupted.others_ns = worst.others_ns;
	if (!array_reserve(&breakdown->interrupted.list, worst.list.count))
		err = -ENOMEM;
	for (size_t i = 0; !err && i < worst.list.count; i++)
		breakdown->interrupted.list.at[breakdown->interrupted.list.count++] = *worst.list.at[i];
	map_free(&worst.list);
	return err;
}

void breakdown_free(struct breakdown *breakdown)
{
	array_free(&breakdown->interrupted.list);
	array_free(&breakdown->request.holds);
	array_free(&breakdown->call.holds);
}
