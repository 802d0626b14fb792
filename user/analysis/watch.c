// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/watch.h"
#include "system/error.h"

/* One that is younger will be printed soon enough when it ends. */
#define HANGING_NS	(200 * NSEC_PER_MSEC)

/* The private part of a row. */
struct row_buckets {
	struct buckets raw_disk;
	struct buckets latency;		/* only where the counters cannot be used */
};

static void stamped_count(struct op_counts *into, const struct row *row)
{
	const struct request_counts *counts = &row->tally.counts;

	op_counts_merge(into, &(struct op_counts) {
		counts->requests, counts->bytes, counts->data_bytes, counts->errors,
		counts->timeouts, counts->requeues, ((const struct row_buckets *)row->private)->latency,
	});
}

static int row_fold(void *context, const struct row *row)
{
	struct monitor *monitor = context;
	const struct io *io = &row->io;
	struct watched_disk *watched = &monitor->disks[io->disk_index];

	buckets_merge(&watched->raw_disk[io->op],
		      &((const struct row_buckets *)row->private)->raw_disk);
	if (!monitor->uses_counters)
		stamped_count(&watched->interval[io->op], row);
	if (grouping_takes(&monitor->wanted_total.by, io) &&
	    (!groups_add_tally(&monitor->wanted_total, io, &row->tally) ||
	     !groups_add_tally(&monitor->wanted_interval, io, &row->tally)))
		return -ENOMEM;
	return groups_add_tally(&monitor->total, io, &row->tally) &&
	       groups_add_tally(&monitor->interval, io, &row->tally) ? 0 : -ENOMEM;
}

int monitor_fold(struct monitor *monitor)
{
	return rows_fold(&monitor->rows);
}

static int stall_consider(struct monitor *monitor, const struct io *io, const struct tally *likes)
{
	const struct histogram *ended = &likes->request.total;
	const struct incident stall = {
		.kind = INCIDENT_STALL, .disk = io->disk_index, .start = io->start, .end = io->end,
		.requests = 1,
	};
	enum stage longest = 0;

	if (io_ns(io) < INCIDENT_STALL_NS || !io->staged || ended->count < MONITOR_MIN_LIKES)
		return 0;
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		if (io->stage_ns[stage] > io->stage_ns[longest])
			longest = stage;
	return incidents_add_stall(&monitor->incidents, &stall, longest, io_ns(io),
				   histogram_percentile(ended, 0.5));
}

/* Holds it against all so far of its disk and operation. */
static __attribute__((__noinline__)) int slow_consider(struct monitor *monitor, const struct io *io)
{
	const struct key key[] = { NUMBERED_KEY(io->disk_index, NULL), NUMBERED_KEY(io->op, NULL) };
	const struct group *likes = monitor_fold(monitor) ? NULL : groups_find(&monitor->total, key);
	struct cause cause;

	if (!likes || stall_consider(monitor, io, &likes->tally))
		return -ENOMEM;
	if (!monitor->slow || io_ns(io) <= monitor->slower_than_ns)
		return 0;
	cause_find(&cause, io, &likes->tally, (struct queueing){}, monitor->setup);
	return monitor->slow(monitor->context, io, &cause);
}

static int monitor_take(struct monitor *monitor, const struct io *io)
{
	struct row_buckets *buckets;
	struct row *row;

	if (monitor->seen.filter->count) {
		if (seen_values_add(&monitor->seen, io))
			return -ENOMEM;
		if (!selection_has(&monitor->selection, io))
			return 0;
	}
	row = rows_add(&monitor->rows, io, 0);
	if (!row)
		return -ENOMEM;
	if (io->kind == IO_ACTIVITY)
		return 0;
	buckets = (struct row_buckets *)row->private;
	if (!monitor->uses_counters)
		buckets_add(&buckets->latency, io_ns(io));
	/* Where a boundary was not seen, the raw-disk time is unknown, not short. */
	if (io->staged && !io->stage_ns[STAGE_UNATTRIBUTED] && !io_hides_device(io))
		buckets_add(&buckets->raw_disk, io->stage_ns[STAGE_DEVICE]);
	return io_ns(io) > monitor_slow_ns(monitor) ? slow_consider(monitor, io) : 0;
}

static int monitor_add(void *context, const struct io *io)
{
	struct monitor *monitor = context;
	struct io placed;

	if (monitor->places[io->disk_index] == io->disk_index)
		return monitor_take(monitor, io);
	placed = *io;
	placed.disk_index = monitor->places[io->disk_index];
	return monitor_take(monitor, &placed);
}

static int monitor_add_activity(void *context, const struct activity *activity)
{
	struct monitor *monitor = context;
	int err = 0;

	for (size_t i = 0; !err && activity->interrupts_task && i < activity->nr_served; i++) {
		struct io io = io_of_activity(activity, i, monitor->consumer.setup);

		err = monitor_add(monitor, &io);
	}
	return err;
}

static int monitor_add_incident(void *context, const struct incident *probed)
{
	struct monitor *monitor = context;
	struct incident placed = *probed, *incident = &placed;

	placed.disk = monitor->places[probed->disk];
	/* Each request that times out has a notice, by which it is counted. */
	if (placed.kind == INCIDENT_TIMEOUT)
		placed.requests = 0;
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
	const u64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

int monitor_look(void *context, const struct unfinished *probed)
{
	struct monitor *monitor = context;
	struct unfinished placed = *probed, *unfinished = &placed;
	u64 age_ns = time_since(unfinished->start, unfinished->now), *serial;
	bool is_hung;

	placed.disk = monitor->places[probed->disk];
	if (!selection_overlaps(&monitor->selection, monitor->setup, unfinished->disk,
				unfinished->start, unfinished->now))
		return 0;
	if (age_ns >= INCIDENT_STALL_NS && monitor_fold(monitor))
		return -ENOMEM;
	if (unfinished_add(&monitor->incidents, unfinished, &monitor->total, monitor->setup,
			   &is_hung))
		return -ENOMEM;
	if (!monitor->hanging || age_ns <= max(monitor->slower_than_ns, HANGING_NS))
		return 0;
	serial = array_add(&monitor->in_flight);
	if (!serial)
		return -ENOMEM;
	/* One that is found again in each slice has a new serial each time, but keeps its place. */
	*serial = !unfinished->bytes ? unfinished->serial :
				       ~(unfinished->sector * DPERF_MAX_DISKS + unfinished->disk);
	if (monitor->announced.count &&
	    bsearch(serial, monitor->announced.at, monitor->announced.count, sizeof(u64),
		    serial_compare))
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

/* A disk that is gone keeps its place, and its totals, until there is no other for a new one. */
static unsigned int place_make(struct monitor *monitor)
{
	struct disk_set *all = &monitor->setup->environment.disks;
	unsigned int place = 0;

	if (all->count < DPERF_MAX_DISKS)
		return all->count++;
	while (monitor->disks[place].state != DISK_GONE)
		place++;
	groups_drop(&monitor->interval, &dimensions[DIM_DISK], place);
	groups_drop(&monitor->total, &dimensions[DIM_DISK], place);
	groups_drop(&monitor->wanted_interval, &dimensions[DIM_DISK], place);
	groups_drop(&monitor->wanted_total, &dimensions[DIM_DISK], place);
	incidents_forget(&monitor->incidents, place);
	monitor->disks[place] = (struct watched_disk) {};
	return place;
}

unsigned int monitor_place(struct monitor *monitor, const struct disk *disk)
{
	struct disk_set *all = &monitor->setup->environment.disks;
	int place = disk_set_find(all, disk->name);

	if (place < 0) {
		place = place_make(monitor);
		monitor->disks[place].state = DISK_GONE;
	}
	all->at[place] = *disk;
	return place;
}

void monitor_attach(struct monitor *monitor, const struct setup *probed)
{
	const struct disk_set *stamped = &probed->environment.disks;

	monitor->consumer.setup = probed;
	monitor->announced.count = 0;
	for (unsigned int i = 0; i < stamped->count; i++)
		monitor->places[i] = disk_set_find(&monitor->setup->environment.disks,
						   stamped->at[i].name);
}

int monitor_init(struct monitor *monitor, struct setup *setup, const struct filter *filter)
{
	int err;

	*monitor = (struct monitor) {
		{ setup, .take = monitor_add }, setup,
		.disks = calloc(DPERF_MAX_DISKS, sizeof(*monitor->disks)),
		.rows = {
			.by = &filter->by, .fold = row_fold, .context = monitor,
			.private_bytes = sizeof(struct row_buckets),
		},
		.interval = { .by = BY_TWO(DIM_DISK, DIM_OP) },
		.total = { .by = BY_TWO(DIM_DISK, DIM_OP) },
		.wanted_interval = { filter->by, .limit = GROUP_ROWS_MAX },
		.wanted_total = { filter->by, .limit = GROUP_ROWS_MAX },
		.seen.filter = filter,
		.sees_timeouts = true,
		.duty = 1,
	};
	if (!monitor->disks)
		return error_nomem();
	for (unsigned int i = 0; i < setup->environment.disks.count; i++)
		monitor->disks[i].state = DISK_GONE;
	monitor_attach(monitor, setup);
	err = selection_make_live(&monitor->selection, filter, setup);
	monitor->uses_counters = monitor->selection.has_activities;
	return err;
}

struct timeline_sink monitor_sink(struct monitor *monitor)
{
	struct timeline_sink sink = io_sink(&monitor->consumer);

	sink.activity = monitor_add_activity;
	sink.incident = monitor_add_incident;
	return sink;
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
	seen_values_free(&monitor->seen);
	rows_free(&monitor->rows);
	free(monitor->disks);
}
