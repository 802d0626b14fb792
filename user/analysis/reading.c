// SPDX-License-Identifier: GPL-2.0-only
/* What the monitor has to say: of an interval, or since the start. */
#include "analysis/watch.h"
#include "system/error.h"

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

/* The counts of a breakdown become those of all requests. */
static void counts_put(struct disk_reading *line, const struct monitor *monitor)
{
	struct breakdown *breakdown = &line->breakdown;

	breakdown->requests = line->all.requests;
	breakdown->bytes = line->all.bytes;
	breakdown->data_bytes = line->all.data_bytes;
	breakdown->mean_bytes = quotient(line->all.bytes, line->all.requests);
	breakdown->flushes = line->ops[OP_FLUSH].requests;
	breakdown->errors = line->all.errors;
	breakdown->requeues = line->disk->bio_based ? NAN : line->all.requeues;
	breakdown->timeouts = line->disk->bio_based || !monitor->sees_timeouts ? NAN :
										 line->all.timeouts;
}

/* Stamps give a finer percentile than the counters' buckets, but only if none is missing. */
static void latency_put(struct disk_reading *line, const struct reading *reading)
{
	const struct buckets *counted = &line->all.latency;
	const struct summary *stamped = &line->breakdown.request.total;
	bool is_whole = reading->duty >= 1 && !reading->losses.lost_events && stamped->count;

	if (is_whole || !reading->uses_counters) {
		line->mean_ns = stamped->mean_ns;
		line->p99_ns = stamped->p99_ns;
	} else {
		line->mean_ns = quotient(counted->sum_ns, counted->count);
		line->p99_ns = buckets_percentile(counted, 0.99);
	}
}

static int disk_read(const struct monitor *monitor, struct reading *reading, unsigned int disk,
		     struct scope scope)
{
	const struct groups *groups = reading->is_total ? &monitor->total : &monitor->interval;
	const struct watched_disk *watched = &monitor->disks[disk];
	struct disk_reading *line = array_add(&reading->disks);
	double seconds = (double)reading->elapsed_ns / NSEC_PER_SEC;
	__cleanup(tally_free) struct tally stamped = {};

	if (!line)
		return -ENOMEM;
	line->disk = &reading->setup->environment.disks.at[disk];
	for (enum op op = 0; op < OP_COUNT; op++) {
		const struct key key[] = { NUMBERED_KEY(disk, NULL), NUMBERED_KEY(op, NULL) };
		const struct group *series = groups_find(groups, key);

		if (series && tally_merge(&stamped, &series->tally))
			return -ENOMEM;
		line->ops[op] = reading->is_total ? watched->total[op] : watched->interval[op];
		op_counts_merge(&line->all, &line->ops[op]);
	}
	if (breakdown_make(&line->breakdown, &stamped, scope))
		return -ENOMEM;
	counts_put(line, monitor);
	latency_put(line, reading);
	line->resets = isnan(line->breakdown.timeouts) ? NAN :
		       reading->is_total ? watched->total_resets : watched->interval_resets;
	line->oldest_ns = reading->incidents->disks[disk].oldest_ns;
	line->iops = quotient(line->all.requests, seconds);
	line->bytes_per_s = quotient(line->all.data_bytes, seconds);
	layers_sum(line->layer_shares, &line->breakdown.request);
	reading->requests += stamped.request.total.count;
	/* One that is gone is shown for as long as it has something to show. */
	if (watched->state != DISK_COUNTED && !reading->is_total && !line->all.requests) {
		breakdown_free(&line->breakdown);
		reading->disks.count--;
	}
	return 0;
}

static int disks_read(const struct monitor *monitor, struct reading *reading)
{
	const struct scope scope = { monitor->setup, monitor->selection.has_activities };
	const struct disk_set *disks = &monitor->setup->environment.disks;
	int err = 0;

	reading->setup = monitor->setup;
	reading->incidents = &monitor->incidents;
	reading->epoch = monitor->epoch;
	reading->uses_counters = monitor->uses_counters;
	for (unsigned int i = 0; !err && i < disks->count; i++)
		if (monitor->disks[i].has_figures &&
		    selection_has_disk(&monitor->selection, monitor->setup, i))
			err = disk_read(monitor, reading, i, scope);
	return err ?: group_list_make(&reading->groups, reading->is_total ?
				      &monitor->wanted_total : &monitor->wanted_interval, scope);
}

static double duty_of(const struct monitor *monitor, u64 stamped_before, u64 elapsed_ns)
{
	if (!monitor->has_gaps)
		return 1;
	return fmin(quotient(monitor->stamped_ns - stamped_before, elapsed_ns), 1);
}

static void interval_add_to_total(struct watched_disk *watched)
{
	for (enum op op = 0; op < OP_COUNT; op++)
		op_counts_merge(&watched->total[op], &watched->interval[op]);
	memset(watched->interval, 0, sizeof(watched->interval));
	watched->total_resets += watched->interval_resets;
	watched->interval_resets = 0;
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
			time_since(before->lost_requests, losses->lost_requests),
			losses->knows_lost,
		},
	};
	/* Requests that the kernel has counted may still turn up, but a counter must not fall. */
	lost_requests = max(before->lost_requests, losses->lost_requests);
	monitor->losses = *losses;
	monitor->losses.lost_requests = lost_requests;
	monitor->interval_start = now;
	reading->duty = duty_of(monitor, monitor->stamped_before, reading->elapsed_ns);
	monitor->duty = reading->duty;
	monitor->stamped_before = monitor->stamped_ns;

	err = monitor_fold(monitor) ?: disks_read(monitor, reading);
	for (unsigned int i = 0; i < monitor->setup->environment.disks.count; i++)
		interval_add_to_total(&monitor->disks[i]);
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
	reading->duty = duty_of(monitor, 0, reading->elapsed_ns);
	return disks_read(monitor, reading);
}

void reading_free(struct reading *reading)
{
	array_for_each(line, &reading->disks)
		breakdown_free(&line->breakdown);
	array_free(&reading->disks);
	group_list_free(&reading->groups);
}
