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

	if (!result->has_workload || filter_is_set(&result->filter))
		return false;
	if (!setup->environment.disks.count)
		return file_system_is_memory(setup->environment.file_system);
	return setup->detail != DETAIL_NONE && result->all.call.total.count &&
	       !result->all.counts.requests && !result_lost(result);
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
	if (result->incidents.unfinished.count)
		return "no request ended";
	if (filter_is_set(&result->filter))
		return "no request matches the filter";
	return result_lost(result) ? "no request was seen whole" : "no request reached a disk";
}

static const char *why_no_raw_disk(const struct result *result)
{
	const struct summary *stages = result->all.request.stages;

	if (result->no_stages)
		return result->no_stages;
	if (!result->all.request.measured[STAGE_DEVICE])
		return "light detail cannot tell driver from disk";
	if (!stages[STAGE_DEVICE].sum_ns && stages[STAGE_UNATTRIBUTED].sum_ns)
		return "the driver's boundary was not seen";
	return NULL;
}

struct time_split time_split_of(const struct result *result, const struct window_tally *window,
				const struct driver_cost *cost)
{
	bool traced = result->setup->detail != DETAIL_NONE &&
		      result->setup->environment.disks.count;
	double elapsed = window->end - window->start;
	double busy = traced ? fmin(window->outstanding.retired, elapsed) : NAN;
	double raw = result->no_raw_disk ? NAN : fmin(window->device.retired, busy);
	double not_hosts = result->no_stages ? busy : fmin(window_not_hosts_ns(window), busy);
	double unattributed = fmax(not_hosts - (result->no_raw_disk ? 0 : raw), 0);
	double costed = isnan(result->all.driver.cpu_ns) ? NAN : 1;

	return (struct time_split) {
		.elapsed_ns = elapsed,
		.raw_disk_ns = raw,
		.host_ns = busy - raw - unattributed,
		.unattributed_ns = traced ? unattributed : NAN,
		.idle_ns = elapsed - busy,
		.recovery_ns = stage_is_measured(STAGE_RECOVERY, result->setup) ?
			       (double)window->recovery.retired : NAN,
		.driver_cpu_ns = costed * cost->cpu_ns,
		.driver_own_ns = costed * driver_cost_own_ns(cost),
	};
}

/*
 * A call that waits for its transfer shows when it ran. With several in flight,
 * their threads' switches do, and the module adds what the driver did elsewhere.
 *
 * The kernel's account of the threads serves only if switches may have been lost.
 * It often, but not always, includes the rest of the interrupt that woke them.
 */
static double measured_cpu_ns(const struct result *result, const struct repeat *repeat,
			      const struct window_tally *window)
{
	double inside;

	if (!repeat->calls)
		return NAN;
	if (window->staged_calls)
		return (double)window->call_cpu_ns * repeat->calls / window->staged_calls +
		       window->cpu_ns;
	inside = quotient(window->inside_ns, (double)window->inside_ns + window->outside_ns);
	if (isnan(inside))
		return NAN;
	if (window->call_cpu_ns && !result->counts.gaps)
		return window->call_cpu_ns + window->outside_ns;
	return fmax(repeat->accounted_ns - inside * window->probe_cpu_ns, window->inside_ns) +
	       window->outside_ns;
}

void repeat_finish(const struct collector *c, size_t index)
{
	const struct window *window = &c->meta->windows.at[index];
	const struct result *result = c->result;
	struct repeat *repeat = &result->repeats.at[index];

	repeat->accounted_ns = repeat->measured_ns = repeat->soaked_ns = NAN;
	repeat->repeat = window->repeat;
	repeat->point = window->point;
	repeat->time = time_split_of(result, &c->windows[index], &repeat->cost);
	repeat->whole = c->windows[index].whole;
	if (!repeat->whole)
		return;
	repeat->transfers = window->transfers;
	repeat->transfer_bytes = window->bytes;
	repeat->accounted_ns = (double)window->user_ns + window->system_ns;
	if (window->soaked_ns >= 0)
		repeat->soaked_ns = window->soaked_ns;
	if (repeat_layer_transfers(result, repeat))
		repeat->measured_ns = repeat_layers_ns(repeat);
	else if (driver_is_measured(result->setup) && !result->setup->layers)
		repeat->measured_ns = measured_cpu_ns(result, repeat, &c->windows[index]);
}

static void time_finish(const struct collector *c, struct result *result)
{
	const struct breakdown *all = &result->all;
	struct window_tally sum = { .has_doubt = true };
	struct driver_cost cost = {};
	double seconds;

	result->lost_requests = result->counts.lost_known ? (double)result->counts.lost : NAN;
	result->no_stages = why_no_stages(result);
	result->no_raw_disk = why_no_raw_disk(result);
	for (size_t i = 0; i < c->meta->windows.count; i++) {
		sum.end += c->windows[i].end - c->windows[i].start;
		sum.device.retired += c->windows[i].device.retired;
		sum.not_hosts.retired += window_not_hosts_ns(&c->windows[i]);
		sum.recovery.retired += c->windows[i].recovery.retired;
		sum.issued.retired += c->windows[i].issued.retired;
		sum.outstanding.retired += c->windows[i].outstanding.retired;
		sum.issued_ns += c->windows[i].issued_ns;
	}
	array_for_each(repeat, &result->repeats)
		driver_cost_add(&cost, &repeat->cost);
	result->time = time_split_of(result, &sum, &cost);
	result->measured_ns = sum.end;
	result->mean_depth = quotient(sum.issued_ns, sum.issued.retired);

	seconds = isnan(result->time.idle_ns) ? NAN : result->measured_ns / NSEC_PER_SEC;
	result->iops = quotient(all->counts.requests, seconds);
	result->bytes_per_s = quotient(all->counts.data_bytes, seconds);
	result->cpu_percent_per_mb_s = cpu_percent_per_mb_s(all->driver.total_cpu_ns,
							    all->counts.data_bytes);
}

/* Only libata says which mode a disk is in. For others, their requests have shown it. */
static int transfer_modes_add(struct result *result)
{
	struct setup *setup = malloc(sizeof(*setup));

	if (!setup)
		return error_nomem();
	*setup = *result->setup;
	result->setup = result->own_setup = setup;
	array_for_each(row, &result->disks) {
		struct disk *disk = &setup->environment.disks.at[row->key->number];
		const u64 *protocols = row->breakdown.counts.protocols;
		u64 pio = protocols[DPERF_PROTOCOL_PIO], dma = protocols[DPERF_PROTOCOL_DMA];

		if (!*disk->transfer_mode && (pio || dma))
			strcpy(disk->transfer_mode, pio > dma ? "PIO" : "DMA");
	}
	return 0;
}

static int analyse(struct collector *c, struct result *result)
{
	const struct time_split *time = &result->time;
	size_t len;
	FILE *out;
	int err;

	time_finish(c, result);
	result->all.driver.mapping_ns = result->profile.mapping_ns;
	err = seen_values_check(&c->seen);
	if (err && result->filter.lenient)
		err = outcome_warn(&result->notes, "unknown_value", "%s", error_last()->text);
	err = err ?: c->ops->finish(c, result) ?: warnings_add(result, &c->meta->outcome) ?:
	      layers_finish(result);
	if (err)
		return err;
	err = registers_finish(result, c->meta);
	if (err)
		return err;
	result->raw_disk_share = quotient(time->raw_disk_ns, time->elapsed_ns);
	out = open_memstream(&result->conclusion, &len);
	if (out) {
		c->ops->conclude(out, result);
		if (!fflush(out) && len && (result->profile.functions.count || result->layers.total_ns > 0))
			fputs(result->conclusion[len - 1] == '.' ? "" : ".", out);
		layers_conclude(out, result);
		profile_conclude(out, &result->profile);
	}
	return !out || fclose(out) ? error_nomem() : 0;
}

int result_make_with(struct result *result, const struct capture *capture,
		     const struct filter *filter, struct io_consumer *others,
		     typeof(timeline_replay) *replay)
{
	static const struct analysis_ops *const analyses[ARRAY_SIZE(command_names)] = {
		[COMMAND_RUN] = &run_analysis,
		[COMMAND_SWEEP] = &sweep_analysis,
		[COMMAND_TRACE] = &trace_analysis,
	};
	__cleanup(collector_free) struct collector c = {
		.consumer.next = others,
		.ops = analyses[capture->meta.setup.command],
	};

	*result = (struct result) {
		.setup = &capture->meta.setup,
		.has_workload = setup_has_workload(&capture->meta.setup),
		.filter = filter ? *filter : (struct filter) {},
		.lost_events = capture->meta.outcome.lost_events,
		.missed_probes = capture->meta.outcome.missed_probes,
		.truncated = capture->truncated,
		.disk_read_share = NAN,
	};
	if (!c.ops)
		return error_set(-EBADMSG, "the capture claims to come from watch, which saves none");
	return profile_init(&result->profile, &capture->meta) ?:
	       collector_run(&c, capture, result, replay) ?: profile_finish(&result->profile) ?:
	       transfer_modes_add(result) ?: analyse(&c, result);
}

int result_make(struct result *result, const struct capture *capture, const struct filter *filter)
{
	return result_make_with(result, capture, filter, NULL, timeline_replay);
}

void result_free(struct result *result)
{
	breakdown_free(&result->all);
	profile_free(&result->profile);
	registers_free(result);
	free(result->own_setup);
	group_list_free(&result->groups);
	group_list_free(&result->exact_ops);
	incidents_free(&result->incidents);
	handlers_free(&result->handlers);
	array_free(&result->outliers);
	group_list_free(&result->disks);
	group_list_free(&result->ops);
	group_list_free(&result->size_classes);
	group_list_free(&result->processes);
	group_list_free(&result->syscalls);
	group_list_free(&result->files);
	array_for_each(thread, &result->run.threads)
		for (int i = 0; i < DIRECTION_COUNT; i++)
			breakdown_free(&thread->phases[i].breakdown);
	array_for_each(point, &result->sweep.points)
		breakdown_free(&point->breakdown);
	array_for_each(fit, &result->fits) {
		array_free(&fit->points);
		array_free(&fit->repeats);
	}
	array_free(&result->request_sizes);
	array_free(&result->repeats);
	array_free(&result->fits);
	array_free(&result->run.threads);
	array_free(&result->sweep.points);
	array_free(&result->sweep.curves);
	free(result->conclusion);
	outcome_free(&result->notes);
	memset(result, 0, sizeof(*result));
}
