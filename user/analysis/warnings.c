// SPDX-License-Identifier: GPL-2.0-only
/* Warnings about a result's quality. Each gives the symptom, the cause and the cure. */
#include "analysis/collector.h"
#include "analysis/units.h"
#include "system/kernel_gap.h"
#include "system/memory.h"
#include "system/text.h"

#define UNATTRIBUTED_SHARE_LIMIT	0.10
#define SEGMENTS_TOLERANCE		0.97

static bool has_warning(const struct result *result, const char *code)
{
	array_for_each(warning, &result->notes.warnings)
		if (warning->code && !strcmp(warning->code, code))
			return true;
	return false;
}

/* The command that made the capture may have said it already, and knew more. */
#define warn(result, code, ...) \
	(has_warning(result, code) ? 0 : outcome_warn(&(result)->notes, code, __VA_ARGS__))

static int warn_of_no_module(struct result *result)
{
	const struct setup *setup = result->setup;

	if (setup->detail != DETAIL_NONE || !setup->detail_reason)
		return 0;
	return warn(result, setup->environment.disks.count ? "no_module" : "no_disk",
		    "only whole calls were timed: %s", setup->detail_reason);
}

static int warn_of_loss(struct result *result)
{
	if (!result->lost_events && !result->counts.gaps)
		return 0;
	return warn(result, "lost_events",
		    "%s events were lost: the rings filled faster than they were drained. Try a larger --ring-size, --detail light, or -o on a faster disk.",
		    result->lost_events ? units_count(result->lost_events).text : "some");
}

static const char *why_missing(const struct result *result)
{
	if (result->lost_events || result->counts.gaps)
		return "A ring was full. Try a larger --ring-size.";
	if (result->missed_probes)
		return "The kernel skipped probes; another tracer may be probing the same code.";
	return "No ring was full, and the cause is not known. 'dperf-probe check' tries each probe.";
}

static int warn_of_unmatched(struct result *result)
{
	if (!result->counts.unmatched)
		return 0;
	return warn(result, "unmatched_requests",
		    "%s of the %s requests that were seen are left out of the figures, because some of their events are missing. %s",
		    units_count(result->counts.unmatched).text,
		    units_count(result->counts.requests).text, why_missing(result));
}

static int warn_of_lost_requests(struct result *result)
{
	if (!(result->lost_requests > result->counts.unmatched))
		return 0;
	return warn(result, "lost_requests",
		    "by the kernel's own counters, %s requests are missing from the figures. %s",
		    units_count(result->lost_requests).text, why_missing(result));
}

static int warn_of_missed_probes(struct result *result)
{
	if (!result->missed_probes)
		return 0;
	if (result->setup->functions == FUNCTIONS_TRACE)
		return warn(result, "missed_probes",
			    "the kernel skipped %s probes, so some calls are missing and their time counts as their callers'. It does so where an interrupt strikes the tracer, or beside another tracer.",
			    units_count(result->missed_probes).text);
	return warn(result, "missed_probes",
		    "the kernel skipped %s probes on the driver's submit routine, so driver CPU is too low. Another tracer may be probing the same code: stop it, or try --detail light.",
		    units_count(result->missed_probes).text);
}

static int warn_of_foreign_io(struct result *result)
{
	const char *name = "other processes";

	if (!result->foreign_requests)
		return 0;
	array_for_each(process, &result->processes) {
		if (key_origin(process->key) == ORIGIN_PROCESS && process->key->text) {
			name = process->key->text;
			break;
		}
	}
	return warn(result, "foreign_io",
		    "%s of %s requests were not the test's (most came from %s), and competed with it for the disk. Run it again when the disk is quiet.",
		    units_count(result->foreign_requests).text,
		    units_count(result->all.counts.requests).text, name);
}

static double least_disk_read_share(const struct result *result)
{
	double least = result->disk_read_share;

	array_for_each(point, &result->sweep.points)
		least = fmin(least, point->disk_read_share);
	return least;
}

static int warn_of_memory(struct result *result)
{
	double share = least_disk_read_share(result);

	if (result_is_of_memory(result))
		return warn(result, "memory_measured",
			    "no I/O reached a disk, so memory was measured. The target is in memory, cached, or was never written. Try a folder on a disk, with --io direct.");
	if (!(share < DISK_READ_SHARE_LIMIT))
		return 0;
	return warn(result, "memory_measured",
		    "only %s of the bytes read came from the disk, so for reads memory was measured. They were cached, or never written. Try --io direct%s.",
		    units_percent(share).text,
		    result->setup->run.keep_cache ? ", without --keep-cache" : " on written data");
}

static int warn_of_errors(struct result *result)
{
	u64 errors = 0;

	/* A passthrough command often fails by design: it asks what the disk supports. */
	array_for_each(op, &result->ops)
		if (op->key->number != OP_PASSTHROUGH)
			errors += op->breakdown.counts.errors;
	if (!errors)
		return 0;
	return warn(result, "io_errors",
		    "%s request%s failed, and error handling is part of the times shown. The kernel's log (dmesg) says why.",
		    units_count(errors).text, units_plural(errors));
}

static const char *why_unattributed(const struct result *result)
{
	const struct breakdown *all = &result->all;
	u64 hidden = all->request.total.count - all->request.stages[STAGE_DEVICE].count;

	if (result->counts.submit_unseen > hidden / 2)
		return "no probe saw their submit routine return. 'dperf-probe check' says whether that probe works.";
	if (all->counts.polled > hidden / 2)
		return "they were polled, and the poll that found them was not seen. Try without polling.";
	return "dperf did not see when the disk began or ended. Why is not known: the driver may have lost its CPU before it returned, or may sleep for a fixed time or leave the work to another program. Only a less busy CPU can help.";
}

static int warn_of_unattributed(struct result *result)
{
	double share = result->all.request.shares[STAGE_UNATTRIBUTED];

	if (!driver_is_measured(result->setup) || !(share > UNATTRIBUTED_SHARE_LIMIT))
		return 0;
	return warn(result, "unattributed",
		    "%s of the requests' time may be the driver's or the disk's: %s",
		    units_percent(share).text, why_unattributed(result));
}

static int warn_of_incidents(struct result *result)
{
	return incidents_warn(&result->notes, &result->incidents, result->setup);
}

/* Of direct transfers that are all of one size. */
static int warn_of_segments(struct result *result, enum buffer_layout layout,
			    const struct breakdown *transfers)
{
	const struct environment *environment = &result->setup->environment;
	struct quantity bytes = units_bytes(transfers->mean_bytes);
	double pages = quotient(transfers->mean_bytes, environment->page_bytes);
	double piece = huge_page_bytes(environment->page_bytes);

	for (unsigned int i = 0; i < environment->disks.count; i++)
		piece = fmin(piece, environment->disks.at[i].max_segment_bytes ?: piece);
	if (layout == BUFFER_SCATTERED && transfers->segments < SEGMENTS_TOLERANCE * pages)
		return warn(result, "buffer_layout",
			    "the buffer was to give each page a segment of its own, but requests of %s had %s segments, so the cost per page is too low. Either the kernel moved the pages, as compaction does, or a layer such as dm-crypt copied the data. Run it again, on the disk itself.",
			    bytes.text, units_number(transfers->segments).text);
	if (layout == BUFFER_CONTIGUOUS &&
	    transfers->segments > ceil(transfers->mean_bytes / piece) + 1)
		return warn(result, "buffer_layout",
			    "the buffer was to be contiguous, but requests of %s had %s segments, so the cost per page is too high. Either the kernel had no huge page to give, or a layer above the disk cut or copied the data. Try 'echo 1 >/proc/sys/vm/compact_memory', on a kernel with transparent huge pages.",
			    bytes.text, units_number(transfers->segments).text);
	return 0;
}

static int warn_of_buffer(struct result *result)
{
	const struct setup *setup = result->setup;
	int err = 0;

	array_for_each(point, &result->sweep.points)
		if (point->point.io == IO_DIRECT)
			err = err ?: warn_of_segments(result, setup->sweep.buffer,
						      &point->breakdown);
	array_for_each(thread, &result->run.threads)
		for (int i = 0; !err && setup->run.io == IO_DIRECT && i < DIRECTION_COUNT; i++)
			err = warn_of_segments(result, setup->run.buffer,
					       &thread->phases[i].breakdown);
	return err;
}

static int warn_of_bounces(struct result *result)
{
	if (!(result->all.driver.bounces > 0))
		return 0;
	return warn(result, "swiotlb",
		    "%s segments per request were copied through swiotlb, which counts as the driver's cost per page. It is forced, or the controller cannot reach all memory. Compare with a boot in which it is not needed.",
		    units_number(result->all.driver.bounces).text);
}

static int warn_of_slope(struct result *result)
{
	const struct run_result *run = &result->run;
	double slope = result->setup->run.slope;

	if (!run->slope_misfits)
		return 0;
	return warn(result, "slope_misfit",
		    "the slope does not fit this machine: %g times the CPU test's %s leaves nothing of the test's %s. Find this system's own with 'dperf-probe fit'.",
		    slope, units_time(run->cpu_test_ns).text,
		    units_time(result->time.elapsed_ns).text);
}

/* Whether a dm device is traced, and a worker of the kernel seems to have made requests itself. */
static bool has_orphans_below_dm(const struct result *result)
{
	const struct disk_set *disks = &result->setup->environment.disks;
	bool dm = false;

	for (unsigned int i = 0; i < disks->count; i++)
		dm |= !strncmp(disks->at[i].name, "dm-", 3);
	array_for_each(process, &result->processes) {
		if (dm && key_origin(process->key) == ORIGIN_KERNEL && process->key->text &&
		    text_matches(process->key->text, (const char *[]) { "kworker*", "dm*", NULL }))
			return true;
	}
	return false;
}

/* Only of those that leave something out of this result. */
static int warn_of_kernel_gaps(struct result *result)
{
	u32 felt = (result->setup->calls ? DPERF_LACKS_URING_CALLS | DPERF_LACKS_AIO_CALLS : 0) |
		   (result->all.counts.protocols[DPERF_PROTOCOL_PIO] ? DPERF_LACKS_PIO_COPIES : 0) |
		   (has_orphans_below_dm(result) ? DPERF_LACKS_LATE_REMAPS : 0);
	int err = 0;

	for (const struct kernel_gap *gap = kernel_gaps; !err && gap->lacks; gap++)
		if (result->setup->probe.hooks & felt & gap->lacks)
			err = warn(result, gap->code, "%s.", gap->text);
	return err;
}

int warnings_add(struct result *result, const struct outcome *outcome)
{
	static int (*const checks[])(struct result *result) = {
		warn_of_no_module, warn_of_memory, warn_of_loss, warn_of_unmatched,
		warn_of_lost_requests, warn_of_missed_probes, warn_of_incidents, warn_of_errors,
		warn_of_foreign_io, warn_of_unattributed, warn_of_buffer,
		warn_of_slope, warn_of_bounces, warn_of_kernel_gaps,
	};
	int err = 0;

	array_for_each(warning, &outcome->warnings)
		err = err ?: outcome_warn(&result->notes, warning->code ?: "", "%s",
					  warning->message ?: "");
	for (size_t i = 0; !err && i < ARRAY_SIZE(checks); i++)
		err = checks[i](result);
	return err;
}
