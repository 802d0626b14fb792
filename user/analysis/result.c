// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/collector.h"
#include "system/error.h"

const char *const direction_names[DIRECTION_COUNT] = { "write", "read" };
const char *const cpu_source_names[CPU_SOURCE_COUNT] = { "measured", "soaked", "accounted" };

static bool file_system_is_memory(const char *name)
{
	return !strcmp(name, "tmpfs") || !strcmp(name, "ramfs") || !strcmp(name, "rootfs");
}

bool result_is_of_memory(const struct result *result)
{
	const struct setup *setup = result->setup;

	if (setup->command == COMMAND_TRACE || filter_is_set(&result->filter))
		return false;
	if (!setup->environment.disks.count)
		return file_system_is_memory(setup->environment.file_system);
	return setup->detail != DETAIL_NONE && result->all.call.total.count &&
	       !result->all.counts.requests && !result->counts.unmatched;
}

static const char *why_no_stages(const struct result *result)
{
	if (result->all.request.staged)
		return NULL;
	if (!result->setup->environment.disks.count)
		return "there is no local disk";
	if (result->setup->detail == DETAIL_NONE)
		return "the module was not used";
	if (result->all.request.total.count)
		return "the disk is bio-based, and has no requests";
	if (filter_is_set(&result->filter))
		return "no request matches the filter";
	return result->counts.unmatched ? "no request was seen whole" : "no request reached a disk";
}

static const char *why_no_raw_disk(const struct result *result)
{
	const struct summary *stages = result->all.request.stages;

	if (result->no_stages)
		return result->no_stages;
	if (!stages[STAGE_DEVICE].count)
		return "light detail cannot tell driver from disk";
	if (!stages[STAGE_DEVICE].sum_ns && stages[STAGE_UNATTRIBUTED].sum_ns)
		return "the driver's boundary was not seen";
	return NULL;
}

static struct time_split split_of(const struct result *result, const struct window_tally *window,
				  u64 driver_ns)
{
	bool traced = result->setup->detail != DETAIL_NONE &&
		      result->setup->environment.disks.count;
	double elapsed = window->end - window->start;
	double busy = traced ? fmin(window->outstanding.retired, elapsed) : NAN;
	double raw = result->no_raw_disk ? NAN : fmin(window->device.retired, busy);

	return (struct time_split) {
		.elapsed_ns = elapsed,
		.raw_disk_ns = raw,
		.host_ns = busy - raw,
		.idle_ns = elapsed - busy,
		.driver_cpu_ns = isnan(result->all.driver.cpu_ns) ? NAN : (double)driver_ns,
	};
}

/*
 * A call that waits for its transfer shows when it ran. With several in flight
 * none does: the threads' time is then the kernel's account, less the probes
 * that fell in it, and the module adds what the driver did elsewhere.
 */
static double measured_cpu_ns(const struct block *block, const struct window_tally *window)
{
	double inside;

	if (!block->calls)
		return NAN;
	if (window->staged_calls)
		return (double)window->call_cpu_ns * block->calls / window->staged_calls +
		       window->cpu_ns;
	inside = quotient(window->inside_ns, (double)window->inside_ns + window->outside_ns);
	if (isnan(inside))
		return NAN;
	return fmax(block->accounted_ns - inside * window->probe_cpu_ns, window->inside_ns) +
	       window->outside_ns;
}

/*
 * Lost events leave some of a sweep's transfers without their requests, which
 * would pass for a cheaper driver. Those that were seen stand for them.
 */
static void make_up_for_loss(struct block *block, struct window_tally *window)
{
	double scale = quotient(block->transfer_bytes, window->bytes);

	if (!(scale > 1))
		return;
	block->own_driver_ns = fmin(block->own_driver_ns * scale, INT64_MAX);
	window->cpu_ns = fmin(window->cpu_ns * scale, INT64_MAX);
	window->interrupts *= scale;
}

static void block_finish(const struct collector *c, struct result *result, size_t index)
{
	struct block *block = &result->blocks.at[index];
	const struct window *window;

	block->accounted_ns = NAN;
	block->measured_ns = NAN;
	block->soaked_ns = NAN;
	if (c->slice_ns) {
		block->repeat = index;
		block->time = split_of(result, c->windows, block->driver_ns);
		block->time.elapsed_ns = c->slice_ns;
		block->time.raw_disk_ns = NAN;
		block->time.host_ns = NAN;
		block->time.idle_ns = NAN;
		return;
	}
	window = &c->meta->windows.at[index];
	block->repeat = window->repeat;
	block->point = window->point;
	block->time = split_of(result, &c->windows[index], block->driver_ns);
	block->whole = c->windows[index].whole;
	if (!block->whole)
		return;
	block->transfers = window->transfers;
	block->transfer_bytes = window->bytes;
	if (result->counts.unmatched && result->setup->command == COMMAND_SWEEP &&
	    result->setup->sweep.points.at[block->point].io == IO_DIRECT)
		make_up_for_loss(block, &c->windows[index]);
	block->accounted_ns = (double)window->user_ns + window->system_ns;
	if (window->soaked_ns >= 0)
		block->soaked_ns = window->soaked_ns;
	if (result->setup->detail == DETAIL_FULL)
		block->measured_ns = measured_cpu_ns(block, &c->windows[index]);
}

static void time_finish(const struct collector *c, struct result *result)
{
	const struct breakdown *all = &result->all;
	struct window_tally sum = {};
	double seconds;

	result->no_stages = why_no_stages(result);
	result->no_raw_disk = why_no_raw_disk(result);
	for (size_t i = 0; i < result->blocks.count; i++)
		block_finish(c, result, i);
	for (size_t i = 0; i < c->meta->windows.count; i++) {
		sum.end += c->windows[i].end - c->windows[i].start;
		sum.device.retired += c->windows[i].device.retired;
		sum.issued.retired += c->windows[i].issued.retired;
		sum.outstanding.retired += c->windows[i].outstanding.retired;
		sum.issued_ns += c->windows[i].issued_ns;
	}
	result->time = split_of(result, &sum, 0);
	result->time.driver_cpu_ns = all->driver.total_cpu_ns;
	result->measured_ns = sum.end;
	result->mean_depth = quotient(sum.issued_ns, sum.issued.retired);

	seconds = isnan(result->time.idle_ns) ? NAN : result->measured_ns / NSEC_PER_SEC;
	result->iops = quotient(all->counts.requests, seconds);
	result->bytes_per_s = quotient(all->counts.bytes, seconds);
	result->cpu_percent_per_mb_s = cpu_percent_per_mb_s(all->driver.total_cpu_ns,
							    all->counts.bytes);
}

static int analyse(struct collector *c, struct result *result, const struct capture *capture)
{
	const struct time_split *time = &result->time;
	int err = collector_run(c, capture, result) ?: groups_finish(c, result);

	if (err)
		return err;
	time_finish(c, result);
	if (result->setup->command == COMMAND_RUN)
		err = record_test_finish(c, result);
	else if (result->setup->command == COMMAND_SWEEP)
		err = sweep_finish(c, result);
	result->raw_disk_share = quotient(time->raw_disk_ns, time->elapsed_ns);
	result->host_share = quotient(time->host_ns, time->elapsed_ns);
	result->idle_share = quotient(time->idle_ns, time->elapsed_ns);
	return err ?: warnings_add(result, &capture->meta.outcome) ?: conclusion_add(result);
}

int result_make_with(struct result *result, const struct capture *capture,
		     const struct filter *filter, typeof(timeline_replay) *replay)
{
	__autofree struct collector *collector = calloc(1, sizeof(*collector));
	int err;

	*result = (struct result) {
		.setup = &capture->meta.setup,
		.lost_events = capture->meta.outcome.lost_events,
		.missed_probes = capture->meta.outcome.missed_probes,
		.truncated = capture->truncated,
	};
	if (!collector)
		return error_nomem();
	if (result->setup->command == COMMAND_WATCH)
		return error_set(-EBADMSG, "the capture claims to come from watch, which saves none");
	if (filter)
		result->filter = *filter;
	collector->replay = replay;
	err = analyse(collector, result, capture);
	collector_free(collector);
	return err;
}

int result_make(struct result *result, const struct capture *capture, const struct filter *filter)
{
	return result_make_with(result, capture, filter, timeline_replay);
}

void result_free(struct result *result)
{
	breakdown_free(&result->all);
	histogram_free(&result->request_latency);
	histogram_free(&result->call_latency);
	array_for_each(disk, &result->disks)
		breakdown_free(&disk->breakdown);
	array_for_each(op, &result->ops)
		breakdown_free(&op->breakdown);
	array_for_each(class, &result->size_classes)
		breakdown_free(&class->breakdown);
	array_for_each(process, &result->processes)
		breakdown_free(&process->breakdown);
	array_for_each(thread, &result->run.threads)
		for (int i = 0; i < DIRECTION_COUNT; i++)
			breakdown_free(&thread->phases[i].breakdown);
	array_for_each(point, &result->sweep.points)
		breakdown_free(&point->breakdown);
	array_for_each(fit, &result->fits) {
		array_free(&fit->points);
		array_free(&fit->repeats);
	}
	array_free(&result->disks);
	array_free(&result->ops);
	array_free(&result->size_classes);
	array_free(&result->request_sizes);
	array_free(&result->processes);
	array_free(&result->blocks);
	array_free(&result->fits);
	array_free(&result->run.threads);
	array_free(&result->sweep.points);
	free(result->conclusion);
	outcome_free(&result->notes);
	memset(result, 0, sizeof(*result));
}
