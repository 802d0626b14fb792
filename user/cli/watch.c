// SPDX-License-Identifier: GPL-2.0-only
#include "capture/readiness.h"
#include "capture/hold_settings.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/present.h"
#include "cli/probes.h"
#include "report/prometheus.h"
#include "report/watch.h"
#include "report/summary.h"
#include "system/error.h"
#include "system/memory.h"
#include "system/number.h"
#include "system/output.h"
#include "system/signal.h"
#include "system/spool.h"
#include "system/text.h"
#include "uapi/version.h"

#define MIN_INTERVAL_NS	(50 * NSEC_PER_MSEC)
/* What may wait for a slow reader: this, or one part in so many of the available memory. */
#define SPOOL_BYTES	(16 * MIB)
#define SPOOL_PARTS	8
#define DAY_NS		(24 * 3600 * NSEC_PER_SEC)

/* Reading them takes a walk through all cgroups. */
#define SETTINGS_NS (10 * NSEC_PER_SEC)

struct watch {
	/* From the flags. */
	struct probe_options probe;
	struct filter filter;
	enum format format;
	const char *label, *metrics_path;
	u64 interval_ns, count, time_ns, slower_than_ns;
	double duty;
	bool verbose, quiet, shows_slow;

	struct setup setup;
	struct outcome outcome;
	struct monitor monitor;
	struct ticker ticker;
	struct snapshots snapshots;
	struct roster roster;
	struct probes probes;
	struct spool spool;
	u64 settings_read;
	bool metrics_fail;		/* the last attempt to write them has, and that was said */
	int idle_fd;
};

static const struct usage usage = {
	.command = "watch",
	.operands = "[DISK...]",
	.about = "Prints a line for each disk and interval: its load, its latency, and how that splits into queue, driver and device. With no DISK it shows all, as they come and go. It ends with the totals.",
	.example = "watch nvme0n1 --slower-than 10ms",
	.most = DPERF_MAX_DISKS,
};

static int metrics_write(const struct watch *watch)
{
	__cleanup(output_close) struct output output = OUTPUT_NONE;
	int err = output_open(&output, watch->metrics_path, OUTPUT_METRICS, NULL);
	FILE *out;

	if (err)
		return err;
	out = fdopen(dup(output.fd), "w");
	if (!out)
		return error_errno("cannot write %s", watch->metrics_path);
	prometheus_print(out, &watch->monitor);
	err = ferror(out);
	if (fclose(out) || err)
		return error_errno("cannot write %s", watch->metrics_path);
	/* To wait for a stalled disk would be to lose the very events that tell of it. */
	output.short_lived = true;
	return output_commit(&output);
}

/* Counters go on meanwhile, so the next file that is written lacks nothing. */
static void metrics_try(struct watch *watch)
{
	int err = watch->metrics_path ? metrics_write(watch) : 0;

	if (err && !watch->metrics_fail)
		text_line(stderr, "warning: the metrics were not written, which is tried again after each interval: %s",
			  error_last()->text);
	else if (!err && watch->metrics_fail)
		text_line(stderr, PROGRAM ": the metrics are written again");
	watch->metrics_fail = err;
}

/* Snapshots are saved with the probes' copy of the setup. */
static int settings_read(struct watch *watch)
{
	struct setup *setup = &watch->setup;
	int err;

	hold_settings_free(&setup->hold_settings);
	err = hold_settings_read(&setup->hold_settings, &setup->environment.disks, false);
	watch->probes.setup.hold_settings = setup->hold_settings;
	watch->settings_read = clock_now();
	return err;
}

/* Settings matter only while something is held. Reading them may block while a request hangs. */
static int settings_renew(struct watch *watch, const struct reading *reading)
{
	bool is_held = false;

	array_for_each(line, &reading->disks)
		is_held |= line->breakdown.request.holds.count;
	if (!is_held || reading->incidents->hung || clock_now() - watch->settings_read < SETTINGS_NS)
		return 0;
	return settings_read(watch);
}

static int interval_close(struct watch *watch, u64 end, const struct losses *losses)
{
	__cleanup(reading_free) struct reading reading = {};
	int err = monitor_read_interval(&watch->monitor, end, losses, &reading);

	if (!err)
		metrics_try(watch);
	if (!err && !watch->quiet && !spool_is_full(&watch->spool))
		err = ticker_print_reading(&watch->ticker, &reading, NULL);
	monitor_reported(&watch->monitor);
	return err ?: settings_renew(watch, &reading) ?: spool_flush(&watch->spool);
}

static bool watch_is_over(const struct watch *watch)
{
	return roster_has_ended(&watch->roster) || interrupt_signal() ||
	       (watch->time_ns && clock_now() - watch->monitor.epoch >= watch->time_ns);
}

static int poll_until(struct watch *watch, u64 end)
{
	int err = 0;

	while (!err && !watch_is_over(watch) && clock_now() < end) {
		u64 until = min(end, probes_next_poll(&watch->probes));

		usleep(time_since(clock_now(), until) / NSEC_PER_USEC + 1);
		err = probes_poll(&watch->probes) ?: spool_flush(&watch->spool);
	}
	return err;
}

/* The last interval is left open, for what is still in the rings. */
static int intervals_run(struct watch *watch)
{
	for (u64 done = 1;; done++) {
		/* Ends keep to a grid. One that we were stopped or held up for is skipped. */
		u64 now = clock_now(), into = (now - watch->monitor.epoch) % watch->interval_ns;
		int err = poll_until(watch, now - into + watch->interval_ns);
		struct losses losses;

		if (err || done == watch->count || watch_is_over(watch))
			return err;
		err = probes_settle(&watch->probes, &losses) ?:
		      interval_close(watch, clock_now(), &losses);
		if (err)
			return err;
	}
}

static int errors_warn(struct outcome *notes, const struct reading *reading)
{
	char disks[256] = "", one[DISK_NAME_MAX + 64];

	array_for_each(line, &reading->disks) {
		snprintf(one, sizeof(one), "%s on %s", units_count(line->all.errors).text,
			 line->disk->name);
		if (line->all.errors)
			string_append(disks, sizeof(disks), ", ", one);
	}
	return !*disks ? 0 : outcome_warn(notes, "io_errors",
					  "requests failed: %s. The kernel's log (dmesg) says why.",
					  disks);
}

static int totals_print(struct watch *watch)
{
	__cleanup(reading_free) struct reading reading = {};
	int err = monitor_read_total(&watch->monitor, &reading) ?:
		  roster_warn(&watch->roster, &watch->outcome) ?:
		  errors_warn(&watch->outcome, &reading);

	if (!err && seen_values_check(&watch->monitor.seen))
		err = outcome_warn(&watch->outcome, "unknown_value", "%s", error_last()->text);
	if (!err && watch->spool.has_lost)
		err = outcome_warn(&watch->outcome, "lines_left_out",
				   "Some lines were left out, since the output was not read or its file system was full. The totals lack nothing.");
	err = err ?: incidents_warn(&watch->outcome, reading.incidents, &watch->setup);
	if (!err && watch->probes.dead)
		err = outcome_warn(&watch->outcome, "dead_probes", "%s", watch->probes.dead);
	if (!err && reading.losses.lost_events)
		err = outcome_warn(&watch->outcome, "lost_events",
				   "Events came faster than they were read, so some requests are missing from the stages. Try a larger --ring-size, or --detail light.");
	if (err)
		return err;
	warnings_print(stderr, &watch->outcome);
	return watch->quiet ? 0 : ticker_print_reading(&watch->ticker, &reading, &watch->outcome);
}

/* The module is free for others by the time that a slow reader is waited for. */
static int watch_finish(struct watch *watch)
{
	u64 end = clock_now();
	struct losses losses;
	int err = probes_stop(&watch->probes, &losses) ?: interval_close(watch, end, &losses);

	roster_free(&watch->roster);
	interrupt_release();
	watch->ticker.out = stdout;
	return err ?: spool_close(&watch->spool) ?: totals_print(watch);
}

static bool names_disks(const struct filter *filter)
{
	array_for_each(condition, filter)
		if (condition->dimension == &dimensions[DIM_DISK])
			return true;
	return false;
}

/* Counts and errors are worth having with any clock. */
static int detail_fit_clock(struct watch *watch)
{
	int err = clock_require(&watch->setup.environment);

	if (!err || (watch->probe.detail_given && watch->probe.detail == DETAIL_FULL))
		return err;
	watch->setup.detail = DETAIL_LIGHT;
	return outcome_warn(&watch->outcome, "coarse_clock",
			    "The driver's time is n/a, and latencies are in whole ticks: %s.",
			    error_last()->text);
}

static int watch_prepare(struct watch *watch, const struct operands *words)
{
	struct setup *setup = &watch->setup;
	struct disk_set *disks = &setup->environment.disks;
	int err = 0;

	if (watch->probe.detail == DETAIL_NONE)
		return error_usage("--detail none leaves nothing to watch");
	if (watch->quiet && !watch->metrics_path && !watch->shows_slow && !watch->snapshots.folder)
		return error_usage("--quiet leaves nothing to show without --prometheus, --slower-than or --snapshot");
	if (watch->metrics_path)
		err = output_check_usable(watch->metrics_path, OUTPUT_METRICS,
					  (const char *const *)words->at);
	for (unsigned int i = 0; !err && i < words->count; i++)
		err = disk_set_add(disks, words->at[i], SCOPE_PARTITION);
	if (!err && !words->count)
		err = disks_gather(disks, &watch->outcome);
	watch->roster.takes_all = !words->count && !names_disks(&watch->filter);

	setup->command = COMMAND_WATCH;
	setup->detail = watch->probe.detail;
	setup->no_idle = watch->probe.no_idle;
	environment_read(&setup->environment);
	return err ?: detail_fit_clock(watch) ?: text_keep(&setup->version, DPERF_VERSION) ?:
	       text_keep(&setup->label, watch->label) ?: settings_read(watch) ?:
	       monitor_init(&watch->monitor, setup, &watch->filter) ?: module_require(NULL);
}

static int slow_take(void *context, const struct io *io, const struct cause *cause)
{
	struct watch *watch = context;

	/* A snapshot would not have one that was not stamped. */
	if (io->request)
		snapshots_trigger(&watch->snapshots);
	return spool_is_full(&watch->spool) ? 0 : ticker_print_slow(&watch->ticker, io, cause);
}

static int hanging_take(void *context, const struct unfinished *unfinished)
{
	struct watch *watch = context;

	snapshots_trigger(&watch->snapshots);
	return spool_is_full(&watch->spool) ? 0 : ticker_print_hanging(&watch->ticker, unfinished);
}

static int watch_start(struct watch *watch)
{
	struct probes *probes = &watch->probes;
	int err;

	watch->spool = (struct spool) {
		stdout, min_t(u64, SPOOL_BYTES, memory_available() / SPOOL_PARTS), watch->metrics_path
	};
	err = spool_open(&watch->spool);
	if (err)
		return err;
	watch->ticker = (struct ticker) {
		.out = watch->spool.out,
		.json = watch->format == FORMAT_JSON,
		.verbose = watch->verbose,
		.monitor = &watch->monitor,
	};
	watch->monitor.slow = watch->shows_slow ? slow_take : NULL;
	watch->monitor.hanging = watch->shows_slow ? hanging_take : NULL;
	watch->monitor.slower_than_ns = watch->slower_than_ns;
	watch->monitor.context = watch;
	watch->roster.monitor = &watch->monitor;
	watch->roster.notes = &watch->outcome;
	watch->roster.is_service = watch->metrics_path;
	probes->roster = &watch->roster;
	probes->monitor = &watch->monitor;
	probes->ticker = &watch->ticker;
	probes->snapshots = watch->snapshots.folder ? &watch->snapshots : NULL;
	probes->notes = &watch->outcome;
	probes->ring_bytes = watch->probe.ring_bytes;
	probes->steps_aside = watch->metrics_path;
	probes->looks_often = watch->shows_slow || probes->snapshots;
	if (watch->probe.no_idle) {
		watch->idle_fd = idle_states_forbid();
		if (watch->idle_fd < 0)
			return watch->idle_fd;
	}
	interrupt_catch();
	err = (probes->snapshots ? snapshots_open(probes->snapshots) : 0) ?:
	      roster_start(&watch->roster) ?:
	      probes_start(probes, watch->duty / 100, watch->interval_ns) ?:
	      roster_read(&watch->roster);
	if (err)
		return err;
	watch->setup.started_at = time(NULL);
	monitor_begin(&watch->monitor, clock_now());
	/* Counters are seen to start at zero. */
	metrics_try(watch);
	return 0;
}

static void watch_free(struct watch *watch)
{
	probes_free(&watch->probes);
	roster_free(&watch->roster);
	spool_close(&watch->spool);
	snapshots_free(&watch->snapshots);
	close_fd(&watch->idle_fd);
	monitor_free(&watch->monitor);
	outcome_free(&watch->outcome);
	setup_free(&watch->setup);
}

int watch_command(int argc, char **argv)
{
	__cleanup(watch_free) struct watch watch = {
		.probe = PROBE_OPTIONS_DEFAULT,
		.interval_ns = NSEC_PER_SEC,
		.duty = 100,
		.probes.turn_fd = -1,
		.idle_fd = -1,
	};
	const struct flag flags[] = {
		FLAG_TIME("interval", "TIME", &watch.interval_ns, MIN_INTERVAL_NS, DAY_NS,
			  "how long each line covers (default 1s)", .letter = 'i'),
		FLAG_COUNT("count", "N", &watch.count, 1, UINT32_MAX, "stop after N intervals"),
		FLAG_TIME("time", "TIME", &watch.time_ns, NSEC_PER_MSEC, 365 * DAY_NS,
			  "stop after this long"),
		FLAG_TIME("slower-than", "TIME", &watch.slower_than_ns, 0, DAY_NS,
			  "print each request that takes longer, such as 10ms, with its cause",
			  .given = &watch.shows_slow),
		FLAG_TEXT("prometheus", "FILE", &watch.metrics_path,
			  "keep metrics in FILE, for node_exporter's textfile collector"),
		FLAG_REAL("duty", "PERCENT", &watch.duty, 1, 100,
			  "stamp only this share of the time; counts and latency stay exact"),
		FLAG_TEXT("snapshot", "FOLDER", &watch.snapshots.folder,
			  "save a capture of the seconds around each incident or slow request"),
		FLAG_BOOL("quiet", &watch.quiet, "print no intervals and no totals", .letter = 'q'),
		FLAGS_FORMAT(&watch.format, text_or_json,
			     "text (default), or json: an object on each line"),
		FLAG_BOOL("verbose", &watch.verbose, "give each stage a column", .letter = 'v'),
		FLAG_TEXT("label", "TEXT", &watch.label, "put this name in the JSON and the metrics"),
		FLAGS_SELECTION(&watch.filter),
		FLAGS_PROBE(&watch.probe),
		{}
	};
	struct operands words;

	return options_parse(&usage, flags, argc, argv, &words) ?: watch_prepare(&watch, &words) ?:
	       watch_start(&watch) ?: intervals_run(&watch) ?: watch_finish(&watch);
}
