// SPDX-License-Identifier: GPL-2.0-only
/* The figures of the five-thread test. */
#include "analysis/collector.h"
#include "analysis/stats/estimate.h"
#include "system/error.h"

/* With more than this much of the remainder unattributed, raw-disk time is too low to score. */
#define SCORE_MAX_UNATTRIBUTED 0.1

#define MAX_WAITING	(1U << 15)
/* Request sizes count as one if they lie within an eighth of a power of two. */
#define LEVEL_SHIFT	(HISTOGRAM_STEP_BITS - 3)

static enum direction direction_of(enum op op)
{
	return op == OP_READ ? DIRECTION_READ : DIRECTION_WRITE;
}

static int observe_size(struct collector *c, const struct request *request)
{
	__auto_type sizes = &c->windows[request->window].sizes[direction_of(request->op)];
	u32 level = histogram_index(request->bytes) >> LEVEL_SHIFT;
	struct observation *found = NULL;

	array_for_each(seen, sizes)
		if (seen->level == level)
			found = seen;
	found = found ?: array_add(sizes);
	if (!found)
		return -ENOMEM;
	found->repeat = request->window;
	found->level = level;
	found->count++;
	found->bytes += request->bytes;
	found->ns += driver_cost_own_ns(&request->cost);
	return 0;
}

static int wait_for_call(struct collector *c, const struct request *request)
{
	if (c->waiting.count == MAX_WAITING) {
		c->waiting.count /= 2;
		memcpy(c->waiting.at, c->waiting.at + c->waiting.count,
		       c->waiting.count * sizeof(*request));
	}
	if (!array_reserve(&c->waiting, c->waiting.count + 1))
		return -ENOMEM;
	c->waiting.at[c->waiting.count++] = *request;
	return 0;
}

/* A thread's requests come before the call that tells whose they are. */
static int give_to_thread(struct collector *c, const struct io *call)
{
	struct tally *phase;
	size_t kept = 0;
	int err;

	if (call->thread >= c->meta->setup.run.records.count)
		return 0;
	phase = collector_part_tally(c, call->thread * DIRECTION_COUNT + direction_of(call->op));
	err = phase ? tally_add(phase, call) : -ENOMEM;
	if (!call->requests)
		return err;
	array_for_each(request, &c->waiting) {
		if (request->call == call->id) {
			const struct io io = io_of_request(request, &c->meta->setup);

			err = err ?: tally_add(phase, &io);
		} else if (request->window >= call->window) {
			c->waiting.at[kept++] = *request;
		}
	}
	c->waiting.count = kept;
	return err;
}

static int run_take(struct collector *c, const struct io *io)
{
	if (io->kind != IO_REQUEST)
		return io->kind == IO_CALL ? give_to_thread(c, io) : 0;
	return (io_moves_data(io) ? observe_size(c, io->request) : 0) ?:
	       io->request->call ? wait_for_call(c, io->request) : 0;
}

static int phase_finish(struct phase_result *phase, struct collector *c, size_t thread,
			enum direction direction)
{
	__autofree double *times = calloc(c->meta->windows.count + 1, sizeof(*times));
	size_t count = 0;

	if (!times)
		return error_nomem();
	array_for_each(window, &c->meta->windows) {
		if (thread >= window->threads.count)
			continue;
		if (direction == DIRECTION_READ)
			times[count++] = window->threads.at[thread].read_ns;
		else if (!c->meta->setup.run.read_only)
			times[count++] = window->threads.at[thread].write_ns;
	}
	phase->ns = estimate_median(times, count);
	phase->min_ns = count ? times[0] : NAN;
	phase->max_ns = count ? times[count - 1] : NAN;
	return collector_part(c, thread * DIRECTION_COUNT + direction, &phase->breakdown, false);
}

static int threads_finish(struct collector *c, struct run_result *run)
{
	const struct run_setup *setup = &c->meta->setup.run;
	int err = 0;

	for (size_t i = 0; !err && i < setup->records.count; i++) {
		struct thread_result *thread = array_add(&run->threads);

		if (!thread)
			return -ENOMEM;
		thread->records = setup->records.at[i];
		for (int direction = 0; !err && direction < DIRECTION_COUNT; direction++)
			err = phase_finish(&thread->phases[direction], c, i, direction);
	}
	return err;
}

static int split_compare(const void *left, const void *right)
{
	const struct time_split *a = left, *b = right;

	if (a->elapsed_ns != b->elapsed_ns)
		return a->elapsed_ns < b->elapsed_ns ? -1 : 1;
	return (a->raw_disk_ns > b->raw_disk_ns) - (a->raw_disk_ns < b->raw_disk_ns);
}

/* The parts come from the repeat with the median total, so that they still add up to it. */
static int median_repeat(struct result *result)
{
	__autofree struct time_split *splits = calloc(result->repeats.count + 1, sizeof(*splits));
	const struct time_split *low, *high;
	struct run_result *run = &result->run;

	if (!splits)
		return error_nomem();
	array_for_each(repeat, &result->repeats)
		if (repeat->whole)
			splits[run->repeats++] = repeat->time;
	run->min_elapsed_ns = NAN;
	run->max_elapsed_ns = NAN;
	if (!run->repeats)
		return 0;
	qsort(splits, run->repeats, sizeof(*splits), split_compare);
	run->min_elapsed_ns = splits[0].elapsed_ns;
	run->max_elapsed_ns = splits[run->repeats - 1].elapsed_ns;
	low = &splits[(run->repeats - 1) / 2];
	high = &splits[run->repeats / 2];
	result->time = (struct time_split) {
		.elapsed_ns = (low->elapsed_ns + high->elapsed_ns) / 2,
		.raw_disk_ns = (low->raw_disk_ns + high->raw_disk_ns) / 2,
		.host_ns = (low->host_ns + high->host_ns) / 2,
		.unattributed_ns = (low->unattributed_ns + high->unattributed_ns) / 2,
		.recovery_ns = (low->recovery_ns + high->recovery_ns) / 2,
		.idle_ns = (low->idle_ns + high->idle_ns) / 2,
		.driver_cpu_ns = (low->driver_cpu_ns + high->driver_cpu_ns) / 2,
		.driver_own_ns = (low->driver_own_ns + high->driver_own_ns) / 2,
	};
	return 0;
}

/* What rules a score out, wherever the raw-disk time comes from. */
static const char *why_not_scorable(const struct result *result)
{
	const struct run_setup *setup = &result->setup->run;

	if (result_is_of_memory(result))
		return "memory was measured";
	if (setup->read_only)
		return "there was no write phase";
	if (!setup->standard)
		return "the workload was changed";
	if (filter_is_set(&result->filter))
		return "the report is filtered";
	return result->run.repeats ? NULL : "no repeat ended";
}

static const char *why_no_measured_score(const struct result *result)
{
	const struct summary *stages = result->all.request.stages;

	if (result->no_raw_disk)
		return result->no_raw_disk;
	if (result_lost(result) || result->lost_events)
		return "events were lost";
	if (stages[STAGE_UNATTRIBUTED].sum_ns + stages[STAGE_RECOVERY].sum_ns >
	    SCORE_MAX_UNATTRIBUTED * stages[STAGE_DEVICE].sum_ns)
		return "too much time is unattributed";
	return result->time.raw_disk_ns > 0 ? NULL : "the disk took no time";
}

static void score_finish(struct result *result)
{
	const char *unscorable = why_not_scorable(result);
	struct run_result *run = &result->run;
	double slope = result->setup->run.slope;
	double raw = result->time.elapsed_ns - slope * run->cpu_test_ns;

	run->slope_raw_disk_ns = raw > 0 ? raw : NAN;
	run->slope_misfits = !isnan(slope) && run->repeats && !(raw > 0);
	run->slope_score = unscorable ? NAN : quotient(SCORE_RAW_DISK_NS, raw);
	run->no_score = unscorable ?: why_no_measured_score(result);
	run->score = run->no_score ? NAN : SCORE_RAW_DISK_NS / result->time.raw_disk_ns;
	if (isnan(slope) || !result->no_raw_disk || result_is_of_memory(result) ||
	    filter_is_set(&result->filter))
		return;
	if (!(raw > 0)) {
		run->no_score = unscorable ?: "the slope does not fit this machine";
		return;
	}
	run->from_slope = true;
	run->score = run->slope_score;
	run->no_score = unscorable;
	result->no_raw_disk = NULL;
	result->time.raw_disk_ns = raw;
	result->time.host_ns = result->time.elapsed_ns - raw;
	result->time.unattributed_ns = result->time.idle_ns = NAN;
}

static int fit_direction(const struct collector *c, struct result *result, enum direction direction)
{
	const struct cost_fit heading = {
		.cost = COST_DRIVER,
		.series.op = direction == DIRECTION_READ ? OP_READ : OP_WRITE,
		.series.io = result->setup->run.io,
	};
	ARRAY(struct observation) all = {};
	int err = 0;

	for (size_t i = 0; !err && i < c->meta->windows.count; i++) {
		if (!array_reserve(&all, all.count + c->windows[i].sizes[direction].count))
			err = -ENOMEM;
		else
			array_for_each(seen, &c->windows[i].sizes[direction])
				all.at[all.count++] = *seen;
	}
	err = err ?: cost_fit_add(result, &heading, all.at, all.count);
	array_free(&all);
	return err;
}

static int run_finish(struct collector *c, struct result *result)
{
	struct run_result *run = &result->run;
	double asked = 0, fetched = 0;
	int err;

	for (size_t i = 0; i < c->meta->windows.count; i++) {
		repeat_finish(c, i);
		asked += c->meta->windows.at[i].read_bytes;
		fetched += collector_disk_read_bytes(c, i);
	}
	err = threads_finish(c, run) ?: median_repeat(result);
	if (err)
		return err;
	result->disk_read_share = result->setup->environment.disks.count ||
				  result_is_of_memory(result) ? quotient(fetched, asked) : NAN;
	run->cpu_test_ns = NAN;
	if (result->setup->run.cpu_test_ns)
		run->cpu_test_ns = result->setup->run.cpu_test_ns;
	run->cpu_performance = quotient(SCORE_CPU_TEST_NS, run->cpu_test_ns);
	score_finish(result);
	if (!run->no_score && result->disk_read_share < DISK_READ_SHARE_LIMIT) {
		run->no_score = "the reads came from memory";
		run->score = NAN;
		run->slope_score = NAN;
	}
	if (!driver_is_measured(result->setup))
		return 0;
	return fit_direction(c, result, DIRECTION_WRITE) ?:
	       fit_direction(c, result, DIRECTION_READ);
}

const struct analysis_ops run_analysis = {
	.take = run_take,
	.finish = run_finish,
	.conclude = conclude_breakdown,
};
