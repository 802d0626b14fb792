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

static bool takes_kernels_counts(const struct monitor *monitor)
{
	/* They are by disk and operation, and cannot be filtered by anything else. */
	return monitor->has_gaps && monitor->selection.has_activities;
}

/* Turns the counts of what was stamped in an interval into those of all that happened. */
static void counts_complete(const struct monitor *monitor, struct io io,
			    struct request_counts *counts)
{
	const struct watched_disk *watched = &monitor->disks[io.disk_index];
	const struct request_counts *reported = &watched->reported[io.op];
	const struct op_count *until = &watched->until_read[io.op];
	const struct op_count *since = &watched->since_read[io.op];

	if (!takes_kernels_counts(monitor) || io.op == OP_PASSTHROUGH ||
	    !selection_allows(&monitor->selection, &dimensions[DIM_OP], &io))
		return;
	counts->requests = time_since(reported->requests, until->requests + since->requests);
	counts->bytes = time_since(reported->bytes, until->bytes + since->bytes);
	counts->data_bytes = op_moves_data(io.op) ? counts->bytes : 0;
}

static int disk_read(const struct monitor *monitor, struct reading *reading, unsigned int disk,
		     struct scope scope)
{
	const struct groups *groups = reading->is_total ? &monitor->total : &monitor->interval;
	struct disk_reading *line = array_add(&reading->disks);
	double seconds = (double)reading->elapsed_ns / NSEC_PER_SEC;
	__cleanup(tally_free) struct tally stamped = {};
	struct request_counts all = {};

	if (!line)
		return -ENOMEM;
	line->disk = &reading->setup->environment.disks.at[disk];
	for (enum op op = 0; op < OP_COUNT; op++) {
		const struct key key[] = { NUMBERED_KEY(disk, NULL), NUMBERED_KEY(op, NULL) };
		const struct group *series = groups_find(groups, key);

		if (series && tally_merge(&stamped, &series->tally))
			return -ENOMEM;
		if (series)
			line->ops[op] = series->tally.counts;
		if (reading->is_total)
			line->ops[op] = monitor->disks[disk].reported[op];
		else
			counts_complete(monitor, (struct io) { .op = op, .disk_index = disk },
					&line->ops[op]);
		counts_add(&all, &line->ops[op]);
	}
	if (breakdown_make(&line->breakdown, &stamped, scope))
		return -ENOMEM;
	line->breakdown.requests = all.requests;
	line->breakdown.bytes = all.bytes;
	line->breakdown.data_bytes = all.data_bytes;
	line->oldest_ns = reading->incidents->disks[disk].oldest_ns;
	line->iops = quotient(all.requests, seconds);
	line->bytes_per_s = quotient(all.data_bytes, seconds);
	layers_sum(line->layer_shares, &line->breakdown.request);
	reading->requests += stamped.request.total.count;
	/* One that is gone is shown for as long as it has something to show. */
	if (monitor->disks[disk].is_gone && !reading->is_total && !all.requests) {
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
	reading->counts_are_kernels = takes_kernels_counts(monitor);
	for (unsigned int i = 0; !err && i < disks->count; i++)
		if (selection_has_disk(&monitor->selection, monitor->setup, i))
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

	err = disks_read(monitor, reading);
	array_for_each(line, &reading->disks) {
		size_t place = line->disk - monitor->setup->environment.disks.at;

		for (enum op op = 0; op < OP_COUNT; op++)
			counts_add(&monitor->disks[place].reported[op], &line->ops[op]);
	}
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
