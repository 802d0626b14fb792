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
	for (int i = 0; i < MONITOR_BOUNDS; i++) {
		if (ns <= monitor_bounds_ns[i]) {
			buckets->within[i]++;
			break;
		}
	}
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

static int monitor_take(struct monitor *monitor, const struct io *io)
{
	struct watched_disk *watched = &monitor->disks[io->disk_index];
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
	if (io->end > watched->read_at) {
		watched->since_read[io->op].requests++;
		watched->since_read[io->op].bytes += io->bytes;
	}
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
	while (!monitor->disks[place].is_gone)
		place++;
	groups_drop(&monitor->interval, &dimensions[DIM_DISK], place);
	groups_drop(&monitor->total, &dimensions[DIM_DISK], place);
	groups_drop(&monitor->wanted_interval, &dimensions[DIM_DISK], place);
	groups_drop(&monitor->wanted_total, &dimensions[DIM_DISK], place);
	incidents_forget(&monitor->incidents, place);
	monitor->disks[place] = (struct watched_disk) {};
	return place;
}

static int place_find(const struct disk_set *disks, const char *name)
{
	for (unsigned int i = 0; i < disks->count; i++)
		if (!strcmp(disks->at[i].name, name))
			return i;
	return -1;
}

void monitor_attach(struct monitor *monitor, const struct setup *probed)
{
	const struct disk_set *present = &probed->environment.disks;
	struct disk_set *all = &monitor->setup->environment.disks;

	monitor->consumer.setup = probed;
	monitor->announced.count = 0;
	for (unsigned int i = 0; i < all->count; i++)
		monitor->disks[i].is_gone = place_find(present, all->at[i].name) < 0;
	for (unsigned int i = 0; i < present->count; i++) {
		int found = place_find(all, present->at[i].name);
		unsigned int place = found < 0 ? place_make(monitor) : (unsigned int)found;

		all->at[place] = present->at[i];
		monitor->places[i] = place;
	}
}

/* A counter that has fallen was cleared as its disk went, or is a new disk's of the same name. */
static u64 gain(u64 last, u64 now, u64 stamped)
{
	return now >= last ? now - last : max(now, stamped);
}

void monitor_count(struct monitor *monitor, unsigned int disk, const struct iostat *now, u64 time)
{
	struct watched_disk *watched = &monitor->disks[disk];
	const struct iostat *last = &watched->last;

	for (int op = 0; now && op < IOSTAT_OPS; op++) {
		struct op_count gained = watched->since_read[op];

		if (watched->has_counters) {
			gained.requests = gain(last->requests[op], now->requests[op],
					       gained.requests);
			gained.bytes = gain(last->bytes[op], now->bytes[op], gained.bytes);
		}
		watched->until_read[op].requests += gained.requests;
		watched->until_read[op].bytes += gained.bytes;
	}
	watched->has_counters = now;
	if (!now)
		return;
	/* The operations that it has no counter for are among the kernel's writes. */
	memset(watched->since_read, 0, sizeof(watched->since_read));
	watched->last = *now;
	watched->read_at = time;
}

int monitor_init(struct monitor *monitor, struct setup *setup, const struct filter *filter)
{
	*monitor = (struct monitor) {
		{ setup, .take = monitor_add }, setup,
		.interval = { .by = BY_TWO(DIM_DISK, DIM_OP) },
		.total = { BY_TWO(DIM_DISK, DIM_OP), .private_bytes = sizeof(struct series) },
		.wanted_interval = { filter->by, .limit = GROUP_ROWS_MAX },
		.wanted_total = { filter->by, .limit = GROUP_ROWS_MAX },
		.census.filter = filter,
		.duty = 1,
	};
	monitor_attach(monitor, setup);
	return selection_make_live(&monitor->selection, filter, setup);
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
	census_free(&monitor->census);
}
