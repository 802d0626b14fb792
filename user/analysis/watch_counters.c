// SPDX-License-Identifier: GPL-2.0-only
/* What the monitor takes from the module's counters, and from their notices. */
#include <stdio.h>

#include "analysis/watch.h"
#include "system/error.h"

_Static_assert(DPERF_COUNTED_OPS == OP_COUNT, "the module counts each operation");

void monitor_count_from_zero(struct monitor *monitor, unsigned int place)
{
	struct watched_disk *watched = &monitor->disks[place];

	watched->state = DISK_COUNTED;
	watched->has_figures = true;
	watched->last = (struct dperf_disk_counts) {};
}

void monitor_count(struct monitor *monitor, unsigned int place, const struct dperf_disk_counts *now)
{
	struct watched_disk *watched = &monitor->disks[place];

	for (enum op op = 0; monitor->uses_counters && op < OP_COUNT; op++) {
		const struct io io = { .op = op };

		if (selection_has_disk(&monitor->selection, monitor->setup, place) &&
		    selection_allows(&monitor->selection, &dimensions[DIM_OP], &io))
			op_counts_add_gain(&watched->interval[op], &watched->last.ops[op],
					   &now->ops[op], op_moves_data(op));
	}
	watched->interval_resets += now->resets - watched->last.resets;
	watched->last = *now;
}

void monitor_begin(struct monitor *monitor, u64 now)
{
	monitor->epoch = now;
	monitor->interval_start = now;
	for (unsigned int i = 0; i < monitor->setup->environment.disks.count; i++) {
		memset(monitor->disks[i].interval, 0, sizeof(monitor->disks[i].interval));
		monitor->disks[i].interval_resets = 0;
	}
}

static struct io io_of_notice(const struct dperf_notice *notice, const struct disk *disk)
{
	struct io io = {
		.kind = disk->bio_based ? IO_BIO : IO_REQUEST,
		.op = notice->op,
		.exact_op = notice->exact_op,
		.bytes = notice->bytes,
		.origin.kind = !notice->tid ? ORIGIN_UNKNOWN :
			       notice->is_kernel_thread ? ORIGIN_KERNEL : ORIGIN_PROCESS,
		.origin.process = { notice->pid ?: notice->tid, notice->tid },
		.start = notice->start,
		.end = notice->end,
		.disk = disk,
		.disk_index = notice->disk,
		.sector = notice->bytes && notice->op != OP_PASSTHROUGH ?
			  notice->sector - disk->start_sector : 0,
		.error = notice->error,
		.queue = UNKNOWN, .irq = UNKNOWN, .cpu = UNKNOWN,
	};

	memcpy(io.origin.process.comm, notice->comm, sizeof(io.origin.process.comm) - 1);
	return io;
}

/* The bound of the bucket in which the median of its disk and operation lies, or NAN. */
static double usual_of(const struct monitor *monitor, const struct io *io)
{
	const struct watched_disk *watched = &monitor->disks[io->disk_index];
	struct buckets all = watched->total[io->op].latency;

	buckets_merge(&all, &watched->interval[io->op].latency);
	return all.count < MONITOR_MIN_LIKES ? NAN : buckets_percentile(&all, 0.5);
}

static int slow_take(struct monitor *monitor, const struct io *io)
{
	const struct incident stall = {
		.kind = INCIDENT_STALL, .disk = io->disk_index, .start = io->start, .end = io->end,
		.requests = 1,
	};
	struct cause cause = { .stage = STAGE_COUNT, .wait = WAIT_COUNT };
	char usual[96] = "";

	if (!selection_has(&monitor->selection, io))
		return 0;
	cause.usual_ns = usual_of(monitor, io);
	if (!isnan(cause.usual_ns)) {
		if (io->kind == IO_REQUEST && incidents_add_stall(&monitor->incidents, &stall,
								  STAGE_UNATTRIBUTED, io_ns(io),
								  cause.usual_ns))
			return -ENOMEM;
		snprintf(usual, sizeof(usual), "; up to %s is usual",
			 units_time(cause.usual_ns).text);
	}
	if (!monitor->slow || io_ns(io) <= monitor->slower_than_ns)
		return 0;
	snprintf(cause.sentence, sizeof(cause.sentence),
		 "%s%s%sIt was not stamped, so where the time went is not known%s.",
		 io->error ? "It failed: " : "", io->error ? strerror(io->error) : "",
		 io->error ? ". " : "", usual);
	return monitor->slow(monitor->context, io, &cause);
}

/* What a capture sees of the same trouble overlaps this, and the two become one incident. */
static int trouble_take(struct monitor *monitor, const struct dperf_notice *notice)
{
	bool is_reset = notice->kind == DPERF_NOTICE_RESET_BEGIN ||
			notice->kind == DPERF_NOTICE_RESET_END;
	const struct incident incident = {
		.kind = is_reset ? INCIDENT_RESET : INCIDENT_TIMEOUT,
		.disk = notice->disk,
		.start = notice->start,
		.end = notice->end,
		.requests = notice->kind == DPERF_NOTICE_TIMEOUT,
		.ongoing = notice->kind == DPERF_NOTICE_RESET_BEGIN,
	};

	if (!selection_has_disk(&monitor->selection, monitor->setup, notice->disk))
		return 0;
	return incidents_add(&monitor->incidents, &incident, STAGE_RECOVERY);
}

int monitor_notice(struct monitor *monitor, const struct dperf_notice *notice)
{
	struct io io;

	if (notice->end < monitor->epoch)
		return 0;
	if (notice->kind != DPERF_NOTICE_SLOW)
		return trouble_take(monitor, notice);
	io = io_of_notice(notice, &monitor->setup->environment.disks.at[notice->disk]);
	return slow_take(monitor, &io);
}
