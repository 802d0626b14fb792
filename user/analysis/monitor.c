// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/monitor.h"
#include "system/error.h"

#define DECADE(ns) (ns), (ns) * 5 / 2, (ns) * 5

const u64 monitor_bounds_ns[MONITOR_BOUNDS] = {
	DECADE(10 * NSEC_PER_USEC), DECADE(100 * NSEC_PER_USEC), DECADE(NSEC_PER_MSEC),
	DECADE(10 * NSEC_PER_MSEC), DECADE(100 * NSEC_PER_MSEC), DECADE(NSEC_PER_SEC),
	10 * NSEC_PER_SEC,
};

static void buckets_add(struct buckets *buckets, u64 ns)
{
	for (int i = 0; i < MONITOR_BOUNDS; i++)
		buckets->up_to[i] += ns <= monitor_bounds_ns[i];
	buckets->count++;
	buckets->sum_ns += ns;
}

static int monitor_judge(struct monitor *monitor, struct series *series, struct span span)
{
	struct cause cause;

	peers_add(&series->peers, &span);
	if (span_ns(&span) <= monitor->slower_than_ns)
		return 0;
	cause_find(&cause, &span, &series->peers, (struct company){}, monitor->setup->detail);
	return monitor->slow(monitor->context, &span, &cause);
}

static int monitor_add_request(void *context, const struct request *request)
{
	struct monitor *monitor = context;
	struct series *series = &monitor->series[request->disk][request->op];
	int err = tally_add_request(&series->interval, request);

	buckets_add(&series->latency, request->end - request->start);
	/* Where a boundary was not seen, the raw-disk time is unknown, not short. */
	if (!request->stage_ns[STAGE_UNATTRIBUTED])
		buckets_add(&series->raw_disk, request->stage_ns[STAGE_DEVICE]);
	if (err || !monitor->slow)
		return err;
	return monitor_judge(monitor, series, span_of_request(request, monitor->setup));
}

static int monitor_add_bio(void *context, const struct stacked_bio *bio)
{
	struct monitor *monitor = context;
	struct series *series = &monitor->series[bio->disk][bio->op];
	int err = tally_add_bio(&series->interval, bio);

	buckets_add(&series->latency, bio->end - bio->start);
	if (err || !monitor->slow)
		return err;
	return monitor_judge(monitor, series, span_of_bio(bio, monitor->setup));
}

static int monitor_add_activity(void *context, const struct activity *activity)
{
	struct monitor *monitor = context;
	int err = 0;

	for (size_t i = 0; !err && i < activity->nr_served; i++) {
		const struct served *served = &activity->served[i];

		err = tally_add_interruption(&monitor->series[served->disk][served->op].interval,
					     activity);
	}
	return err;
}

int monitor_init(struct monitor *monitor, const struct setup *setup)
{
	*monitor = (struct monitor) {
		.setup = setup,
		.series = calloc(setup->environment.disks.count, sizeof(*monitor->series)),
	};
	return monitor->series ? 0 : error_nomem();
}

void monitor_follow_slow(struct monitor *monitor, u64 ns, slow_handler handler, void *context)
{
	monitor->slower_than_ns = ns;
	monitor->slow = handler;
	monitor->context = context;
}

struct timeline_sink monitor_sink(struct monitor *monitor)
{
	return (struct timeline_sink) {
		.request = monitor_add_request,
		.stacked_bio = monitor_add_bio,
		.activity = monitor_add_activity,
		.context = monitor,
	};
}

void monitor_start(struct monitor *monitor, u64 now)
{
	monitor->epoch = now;
	monitor->interval_start = now;
}

static enum group group_of(enum stage stage)
{
	if (stage == STAGE_BLOCK || stage == STAGE_QUEUE)
		return GROUP_QUEUE;
	if (stage_is_drivers(stage))
		return GROUP_DRIVER;
	return stage == STAGE_DEVICE ? GROUP_DEVICE : GROUP_OTHER;
}

static void groups_sum(double *sums, const struct latency *latency)
{
	for (enum group group = 0; group < GROUP_COUNT; group++)
		sums[group] = NAN;
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
		double *sum = &sums[group_of(stage)];

		if (!isnan(latency->shares[stage]))
			*sum = latency->shares[stage] + (isnan(*sum) ? 0 : *sum);
	}
}

static int disk_read(struct reading *reading, const struct disk *disk, const struct series *series)
{
	struct disk_reading *line = array_add(&reading->disks);
	double seconds = (double)reading->elapsed_ns / NSEC_PER_SEC;
	struct tally all = {};
	int err = 0;

	if (!line)
		return -ENOMEM;
	for (enum op op = 0; !err && op < OP_COUNT; op++) {
		const struct tally *tally = reading->is_total ? &series[op].total :
								&series[op].interval;

		line->ops[op] = tally->counts;
		err = tally_merge(&all, tally);
	}
	err = err ?: breakdown_make(&line->breakdown, &all, reading->setup->detail);
	line->disk = disk;
	line->iops = quotient(all.counts.requests, seconds);
	line->bytes_per_s = quotient(all.counts.bytes, seconds);
	groups_sum(line->group_shares, &line->breakdown.request);
	reading->requests += all.request.total.count;
	tally_free(&all);
	return err;
}

static int disks_read(const struct monitor *monitor, struct reading *reading)
{
	const struct disk_set *disks = &monitor->setup->environment.disks;
	int err = 0;

	reading->setup = monitor->setup;
	for (unsigned int i = 0; !err && i < disks->count; i++)
		err = disk_read(reading, &disks->at[i], monitor->series[i]);
	return err;
}

int monitor_read_interval(struct monitor *monitor, u64 now, const struct losses *losses,
			  struct reading *reading)
{
	const struct losses *before = &monitor->losses;
	int err;

	*reading = (struct reading) {
		.start_ns = monitor->interval_start - monitor->epoch,
		.elapsed_ns = now - monitor->interval_start,
		.losses = {
			losses->unmatched_requests - before->unmatched_requests,
			losses->lost_events - before->lost_events,
			losses->missed_probes - before->missed_probes,
		},
	};
	monitor->losses = *losses;
	monitor->interval_start = now;

	err = disks_read(monitor, reading);
	for (unsigned int i = 0; i < monitor->setup->environment.disks.count; i++) {
		for (enum op op = 0; op < OP_COUNT; op++) {
			struct series *series = &monitor->series[i][op];

			err = err ?: tally_merge(&series->total, &series->interval);
			tally_free(&series->interval);
		}
	}
	return err;
}

int monitor_read_total(const struct monitor *monitor, struct reading *reading)
{
	*reading = (struct reading) {
		.is_total = true,
		.elapsed_ns = monitor->interval_start - monitor->epoch,
		.losses = monitor->losses,
	};
	return disks_read(monitor, reading);
}

void monitor_free(struct monitor *monitor)
{
	if (!monitor->series)
		return;
	for (unsigned int i = 0; i < monitor->setup->environment.disks.count; i++) {
		for (enum op op = 0; op < OP_COUNT; op++) {
			tally_free(&monitor->series[i][op].interval);
			tally_free(&monitor->series[i][op].total);
		}
	}
	free(monitor->series);
}

void reading_free(struct reading *reading)
{
	array_for_each(line, &reading->disks)
		breakdown_free(&line->breakdown);
	array_free(&reading->disks);
}
