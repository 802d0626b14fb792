// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/watch.h"
#include "system/error.h"

#define MIN_LIKES	8
/* One that is younger will be printed soon enough when it ends. */
#define HANGING_NS	(200 * NSEC_PER_MSEC)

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

static int stall_consider(struct monitor *monitor, const struct io *io, const struct tally *likes)
{
	const struct histogram *ended = &likes->request.total;
	const struct incident stall = {
		.kind = INCIDENT_STALL, .disk = io->disk_index, .start = io->start, .end = io->end,
		.requests = 1,
	};
	enum stage longest = 0;

	if (io_ns(io) < INCIDENT_STALL_NS || !io->staged || ended->count < MIN_LIKES)
		return 0;
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		if (io->stage_ns[stage] > io->stage_ns[longest])
			longest = stage;
	return incidents_add_stall(&monitor->incidents, &stall, longest, io_ns(io),
				   histogram_percentile(ended, 0.5));
}

static int monitor_add(void *context, const struct io *io)
{
	struct monitor *monitor = context;
	struct group *total;
	struct series *series;
	struct cause cause;

	if (census_add(&monitor->census, io))
		return -ENOMEM;
	if (!selection_has(&monitor->selection, io))
		return 0;
	if (grouping_takes(&monitor->wanted_total.by, io) &&
	    (!groups_add(&monitor->wanted_total, io) || !groups_add(&monitor->wanted_interval, io)))
		return -ENOMEM;
	total = groups_add(&monitor->total, io);
	if (!total || !groups_add(&monitor->interval, io))
		return -ENOMEM;
	if (io->kind == IO_ACTIVITY)
		return 0;
	series = (struct series *)total->private;
	buckets_add(&series->latency, io_ns(io));
	/* Where a boundary was not seen, the raw-disk time is unknown, not short. */
	if (io->staged && !io->stage_ns[STAGE_UNATTRIBUTED] && !io_hides_device(io))
		buckets_add(&series->raw_disk, io->stage_ns[STAGE_DEVICE]);
	if (stall_consider(monitor, io, &total->tally))
		return -ENOMEM;
	if (!monitor->slow || io_ns(io) <= monitor->slower_than_ns)
		return 0;
	cause_find(&cause, io, &total->tally, (struct queueing){}, monitor->setup->detail);
	return monitor->slow(monitor->context, io, &cause);
}

static int monitor_add_activity(void *context, const struct activity *activity)
{
	struct monitor *monitor = context;
	int err = 0;

	for (size_t i = 0; !err && activity->interrupts_task && i < activity->nr_served; i++) {
		struct io io = io_of_activity(activity, i, monitor->setup);

		err = monitor_add(monitor, &io);
	}
	return err;
}

static int monitor_add_incident(void *context, const struct incident *incident)
{
	struct monitor *monitor = context;

	if (!selection_overlaps(&monitor->selection, monitor->setup, incident->disk,
				incident->start, incident->end))
		return 0;
	return incidents_add(&monitor->incidents, incident, STAGE_RECOVERY);
}

void monitor_look_begin(struct monitor *monitor)
{
	unfinished_begin(&monitor->incidents);
	monitor->in_flight.count = 0;
}

static int serial_compare(const void *left, const void *right)
{
	return (*(const u64 *)left > *(const u64 *)right) - (*(const u64 *)left < *(const u64 *)right);
}

int monitor_look(void *context, const struct unfinished *unfinished)
{
	struct monitor *monitor = context;
	u64 age_ns = time_since(unfinished->start, unfinished->now), *serial;
	bool is_hung;

	if (!selection_overlaps(&monitor->selection, monitor->setup, unfinished->disk,
				unfinished->start, unfinished->now))
		return 0;
	if (unfinished_add(&monitor->incidents, unfinished, &monitor->total, monitor->setup,
			   &is_hung))
		return -ENOMEM;
	if (!monitor->hanging || age_ns <= max(monitor->slower_than_ns, HANGING_NS))
		return 0;
	serial = array_add(&monitor->in_flight);
	if (!serial)
		return -ENOMEM;
	*serial = unfinished->serial;
	if (monitor->announced.count && bsearch(serial, monitor->announced.at,
						monitor->announced.count, sizeof(u64), serial_compare))
		return 0;
	return monitor->hanging(monitor->context, unfinished);
}

int monitor_look_end(struct monitor *monitor)
{
	typeof(monitor->announced) older = monitor->announced;

	monitor->announced = monitor->in_flight;
	monitor->in_flight = older;
	if (monitor->announced.count)
		qsort(monitor->announced.at, monitor->announced.count, sizeof(u64), serial_compare);
	return unfinished_end(&monitor->incidents);
}

void monitor_reported(struct monitor *monitor)
{
	array_for_each(row, &monitor->incidents.list)
		row->is_new = false;
}

int monitor_init(struct monitor *monitor, const struct setup *setup, const struct filter *filter)
{
	*monitor = (struct monitor) {
		{ setup, .take = monitor_add }, setup,
		.interval = { .by = BY_TWO(DIM_DISK, DIM_OP) },
		.total = { BY_TWO(DIM_DISK, DIM_OP), .private_bytes = sizeof(struct series) },
		.wanted_interval = { filter->by, .limit = GROUP_ROWS_MAX },
		.wanted_total = { filter->by, .limit = GROUP_ROWS_MAX },
		.census.filter = filter,
	};
	return selection_make_live(&monitor->selection, filter, setup);
}

struct timeline_sink monitor_sink(struct monitor *monitor)
{
	struct timeline_sink sink = io_sink(&monitor->consumer);

	sink.activity = monitor_add_activity;
	sink.incident = monitor_add_incident;
	return sink;
}

static void layers_sum(double *sums, const struct latency *latency)
{
	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		sums[layer] = NAN;
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
		enum stage_owner owner = stage_table[stage].owner;
		double *sum = &sums[owner == OWNER_BLOCK_LAYER ? LAYER_QUEUE :
				    owner == OWNER_DRIVER ? LAYER_DRIVER :
				    owner == OWNER_DISK ? LAYER_DEVICE : LAYER_OTHER];

		if (!isnan(latency->shares[stage]))
			*sum = latency->shares[stage] + (isnan(*sum) ? 0 : *sum);
	}
}

static int disk_read(struct reading *reading, const struct groups *groups, unsigned int disk,
		     struct scope scope)
{
	struct disk_reading *line = array_add(&reading->disks);
	double seconds = (double)reading->elapsed_ns / NSEC_PER_SEC;
	__cleanup(tally_free) struct tally all = {};
	int err = line ? 0 : -ENOMEM;

	for (enum op op = 0; !err && op < OP_COUNT; op++) {
		const struct key key[] = { NUMBERED_KEY(disk, NULL), NUMBERED_KEY(op, NULL) };
		const struct group *series = groups_find(groups, key);

		if (!series)
			continue;
		line->ops[op] = series->tally.counts;
		err = tally_merge(&all, &series->tally);
	}
	if (err)
		return err;
	err = breakdown_make(&line->breakdown, &all, scope);
	line->disk = &reading->setup->environment.disks.at[disk];
	line->oldest_ns = reading->incidents->disks[disk].oldest_ns;
	line->iops = quotient(all.counts.requests, seconds);
	line->bytes_per_s = quotient(all.counts.data_bytes, seconds);
	layers_sum(line->layer_shares, &line->breakdown.request);
	reading->requests += all.request.total.count;
	return err;
}

static int disks_read(const struct monitor *monitor, struct reading *reading)
{
	const struct groups *groups = reading->is_total ? &monitor->total : &monitor->interval;
	const struct scope scope = { monitor->setup, monitor->selection.has_activities };
	const struct disk_set *disks = &monitor->setup->environment.disks;
	int err = 0;

	reading->setup = monitor->setup;
	reading->incidents = &monitor->incidents;
	reading->epoch = monitor->epoch;
	for (u8 i = 0; !err && i < disks->count; i++)
		if (selection_allows(&monitor->selection, &dimensions[DIM_DISK],
				     &(struct io) { .disk = &disks->at[i], .disk_index = i }))
			err = disk_read(reading, groups, i, scope);
	return err ?: group_list_make(&reading->groups, reading->is_total ?
				      &monitor->wanted_total : &monitor->wanted_interval, scope);
}

int monitor_read_interval(struct monitor *monitor, u64 now, const struct losses *losses,
			  struct reading *reading)
{
	const struct losses *before = &monitor->losses;
	u64 lost_requests;
	int err;

	*reading = (struct reading) {
		.start_ns = monitor->interval_start - monitor->epoch,
		.elapsed_ns = now - monitor->interval_start,
		.losses = {
			losses->unmatched_requests - before->unmatched_requests,
			losses->lost_events - before->lost_events,
			losses->missed_probes - before->missed_probes,
			time_since(before->lost_requests, losses->lost_requests), losses->knows_lost,
		},
	};
	/* Requests that the kernel has counted may still turn up, but a counter must not fall. */
	lost_requests = max(before->lost_requests, losses->lost_requests);
	monitor->losses = *losses;
	monitor->losses.lost_requests = lost_requests;
	monitor->interval_start = now;

	err = disks_read(monitor, reading);
	groups_free(&monitor->interval);
	groups_free(&monitor->wanted_interval);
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
	groups_free(&monitor->interval);
	groups_free(&monitor->total);
	groups_free(&monitor->wanted_interval);
	groups_free(&monitor->wanted_total);
	incidents_free(&monitor->incidents);
	array_free(&monitor->announced);
	array_free(&monitor->in_flight);
	census_free(&monitor->census);
}

void reading_free(struct reading *reading)
{
	array_for_each(line, &reading->disks)
		breakdown_free(&line->breakdown);
	array_free(&reading->disks);
	group_list_free(&reading->groups);
}
