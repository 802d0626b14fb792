// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <inttypes.h>

#include "report/prometheus.h"
#include "system/text.h"

/* One metric of one row. */
struct sample {
	FILE *out;
	const char *name;
	const char *prefix;
	const struct grouping *by;
	const struct key *key;		/* NULL for the rest */
	const struct setup *setup;
};

/* Whether the text itself reads like what label_print() makes of a byte. */
static bool looks_escaped(const char *at)
{
	unsigned long byte;

	if (at[0] != '\\' || at[1] != 'x' || !isxdigit((u8)at[2]) || !isxdigit((u8)at[3]))
		return false;
	byte = strtoul((char []) { at[2], at[3], 0 }, NULL, 16);
	return byte < ' ' || byte >= 0x7f || byte == '\\';
}

/* Two texts never give one label: Prometheus refuses a file that has a series twice. */
static void label_print(FILE *out, char separator, const char *name, const char *text)
{
	__autofree char *valid = text_valid(text);
	bool is_valid = valid && !strcmp(valid, text ?: "");

	fprintf(out, "%c%s=\"", separator, name);
	for (const char *at = text ?: ""; *at; at++) {
		u8 byte = *at;

		if (byte < ' ' || (byte >= 0x7f && !is_valid) || looks_escaped(at))
			fprintf(out, "\\\\x%02x", byte);
		else if (byte == '"' || byte == '\\')
			fprintf(out, "\\%c", byte);
		else
			fputc(byte, out);
	}
	fputc('"', out);
}

/* All up to the value. @label is a further one, or NULL. */
static void sample_begin(const struct sample *sample, const char *suffix, const char *label,
			 const char *text)
{
	fprintf(sample->out, "dperf_%s%s%s", sample->prefix, sample->name, suffix);
	for (unsigned int i = 0; i < sample->by->count; i++) {
		const struct dimension *dimension = sample->by->at[i];
		struct quantity buffer;

		label_print(sample->out, i ? ',' : '{',
			    dimension == &dimensions[DIM_DISK] ? "device" : dimension->name,
			    key_word(dimension, sample->key ? &sample->key[i] : NULL, &buffer));
	}
	if (label)
		label_print(sample->out, ',', label, text);
	fputs("} ", sample->out);
}

static void seconds_print(FILE *out, u64 ns)
{
	fprintf(out, "%llu.%09llu\n", ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
}

/* Of the module's bounds, those from 10 µs to 10 s in steps of 1, 2.5 and 5. */
static bool is_published(u64 bound_ns)
{
	u64 step = bound_ns;

	while (step % 10 == 0)
		step /= 10;
	return bound_ns >= 10 * NSEC_PER_USEC && bound_ns <= 10 * NSEC_PER_SEC &&
	       (step == 1 || step == 25 || step == 5);
}

static void buckets_print(const struct sample *sample, const void *field)
{
	const struct buckets *buckets = field;
	u64 up_to = 0;

	for (int i = 0; i < DPERF_BUCKETS; i++) {
		char bound[32];

		up_to += buckets->within[i];
		if (!is_published(dperf_bucket_bound(i)))
			continue;
		snprintf(bound, sizeof(bound), "%g", (double)dperf_bucket_bound(i) / NSEC_PER_SEC);
		sample_begin(sample, "_bucket", "le", bound);
		fprintf(sample->out, "%" PRIu64 "\n", up_to);
	}
	sample_begin(sample, "_bucket", "le", "+Inf");
	fprintf(sample->out, "%" PRIu64 "\n", buckets->count);
	sample_begin(sample, "_sum", NULL, NULL);
	seconds_print(sample->out, buckets->sum_ns);
	sample_begin(sample, "_count", NULL, NULL);
	fprintf(sample->out, "%" PRIu64 "\n", buckets->count);
}

static void count_print(const struct sample *sample, const void *field)
{
	sample_begin(sample, "", NULL, NULL);
	fprintf(sample->out, "%" PRIu64 "\n", *(const u64 *)field);
}

static void fraction_print(const struct sample *sample, const void *field)
{
	sample_begin(sample, "", NULL, NULL);
	fprintf(sample->out, "%.3f\n", *(const double *)field);
}

static void time_print(const struct sample *sample, const void *field)
{
	sample_begin(sample, "", NULL, NULL);
	seconds_print(sample->out, *(const u64 *)field);
}

static void own_print(const struct sample *sample, const void *field)
{
	time_print(sample, &(u64) { driver_cost_own_ns(field) });
}

static void stages_print(const struct sample *sample, const void *field)
{
	const struct histogram *stages = field;

	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++) {
		if (!stage_is_measured(stage, sample->setup))
			continue;
		sample_begin(sample, "", "stage", stage_name(stage));
		seconds_print(sample->out, stages[stage].sum);
	}
}

static void holds_print(const struct sample *sample, const void *field)
{
	const struct stage_tally *tally = field;

	for_each_hold(by) {
		if (!hold_is_measured(by, sample->setup))
			continue;
		sample_begin(sample, "", "by", hold_kinds[by].name);
		seconds_print(sample->out, hold_tally_ns(tally->holds, by));
	}
}

/* Where a field lies in a tally of what was stamped, and in the counts of all requests. */
#define NOWHERE		SIZE_MAX
#define STAMPED(field)	offsetof(struct tally, field), NOWHERE
#define COUNTED(field)	NOWHERE, offsetof(struct op_counts, field)
#define BOTH(field)	offsetof(struct tally, counts.field), offsetof(struct op_counts, field)
#define RAW_DISK	NOWHERE, NOWHERE

static const struct metric {
	const char *name, *type;
	enum { NEEDS_NOTHING, NEEDS_REQUESTS, NEEDS_KPROBES, NEEDS_FULL_DETAIL } needs;
	void (*print)(const struct sample *sample, const void *field);
	size_t in_tally, in_counts;
	const char *help;
} metrics[] = {
	{ "requests_total", "counter", NEEDS_NOTHING, count_print, BOTH(requests),
	  "Requests completed; on a disk that has none, bios." },
	{ "transferred_bytes_total", "counter", NEEDS_NOTHING, count_print, BOTH(data_bytes),
	  "Bytes that those requests moved." },
	{ "request_bytes_total", "counter", NEEDS_NOTHING, count_print, BOTH(bytes),
	  "Bytes that they covered, discarded and zeroed ones included." },
	{ "errors_total", "counter", NEEDS_NOTHING, count_print, BOTH(errors),
	  "Requests that failed." },
	{ "requeues_total", "counter", NEEDS_REQUESTS, count_print, BOTH(requeues),
	  "Times that the driver sent a request back." },
	{ "timeouts_total", "counter", NEEDS_KPROBES, count_print, COUNTED(timeouts),
	  "Times that a request timed out." },
	{ "stamped_requests_total", "counter", NEEDS_REQUESTS, count_print, STAMPED(counts.requests),
	  "The requests that the stages, driver CPU and interrupts are of." },
	{ "stage_seconds_total", "counter", NEEDS_REQUESTS, stages_print, STAMPED(request.stages),
	  "Time that requests spent in each stage." },
	{ "held_seconds_total", "counter", NEEDS_REQUESTS, holds_print, STAMPED(request),
	  "The part of the stages throttle, block and queue in which something held requests." },
	{ "driver_cpu_seconds_total", "counter", NEEDS_FULL_DETAIL, time_print, STAMPED(cost.cpu_ns),
	  "CPU time of the driver's submit routine, handlers and threads." },
	{ "driver_own_cpu_seconds_total", "counter", NEEDS_FULL_DETAIL, own_print, STAMPED(cost),
	  "The same without the upper layers' callbacks and the wake-up." },
	{ "driver_poll_seconds_total", "counter", NEEDS_FULL_DETAIL, time_print,
	  STAMPED(cost.poll_ns), "The part in the driver's poll routine, empty polls included." },
	{ "interrupts_total", "counter", NEEDS_FULL_DETAIL, fraction_print, STAMPED(cost.interrupts),
	  "Interrupts, each divided among the requests that it served." },
	{ "request_duration_seconds", "histogram", NEEDS_NOTHING, buckets_print, COUNTED(latency),
	  "Time from submission to completion." },
	{ "raw_disk_duration_seconds", "histogram", NEEDS_FULL_DETAIL, buckets_print, RAW_DISK,
	  "Time in the device, without the driver's, of the requests that were stamped." },
};

static void family_begin(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP dperf_%s %s\n# TYPE dperf_%s %s\n", name, help, name, type);
}

/* increase() does not see a series begin, so those that alerts are about are there from zero. */
static bool has_series(const struct monitor *monitor, const struct metric *metric,
		       const struct io *io)
{
	const struct op_counts *counts = &monitor->disks[io->disk_index].total[io->op];
	bool is_trouble = metric->in_counts == offsetof(struct op_counts, errors) ||
			  metric->in_counts == offsetof(struct op_counts, timeouts);

	if (counts->requests || counts->errors || counts->timeouts)
		return true;
	return (io->op == OP_READ || io->op == OP_WRITE || (io->op == OP_FLUSH && is_trouble)) &&
	       selection_allows(&monitor->selection, &dimensions[DIM_DISK], io) &&
	       selection_allows(&monitor->selection, &dimensions[DIM_OP], io);
}

static void disks_print(struct sample sample, const struct metric *metric,
			const struct monitor *monitor)
{
	static const struct tally zeroes;
	const struct disk_set *disks = &monitor->setup->environment.disks;

	family_begin(sample.out, metric->name, metric->type, metric->help);
	for (unsigned int i = 0; i < disks->count; i++) {
		const struct watched_disk *watched = &monitor->disks[i];
		struct io io = { .disk = &disks->at[i], .disk_index = i };

		if (!watched->has_figures || (io.disk->bio_based && metric->needs != NEEDS_NOTHING))
			continue;
		for (io.op = 0; io.op < OP_COUNT; io.op++) {
			const struct key key[] = {
				NUMBERED_KEY(i, io.disk->name), NUMBERED_KEY(io.op, op_names[io.op])
			};
			const struct group *row = groups_find(&monitor->total, key);
			const void *field = &watched->raw_disk[io.op];

			if (metric->in_counts != NOWHERE)
				field = (const char *)&watched->total[io.op] + metric->in_counts;
			else if (metric->in_tally != NOWHERE)
				field = (const char *)(row ? &row->tally : &zeroes) + metric->in_tally;
			sample.key = key;
			if (has_series(monitor, metric, &io))
				metric->print(&sample, field);
		}
	}
}

/* A row that loses its place goes on in the rest, so no sum over the rows ever falls. */
static void groups_print(struct sample sample, const struct metric *metric,
			 const struct groups *groups)
{
	size_t in_tally = metric->in_tally;
	char name[64];

	if (!groups->by.count || in_tally == NOWHERE)
		return;
	sample.prefix = "group_";
	sample.by = &groups->by;
	snprintf(name, sizeof(name), "%s%s", sample.prefix, metric->name);
	family_begin(sample.out, name, metric->type, metric->help);
	if (groups->rest.counts.requests)
		metric->print(&sample, (const char *)&groups->rest + in_tally);
	array_for_each(row, &groups->rows) {
		sample.key = (*row)->key;
		if (metric->needs == NEEDS_NOTHING || (*row)->tally.request.total.count)
			metric->print(&sample, (const char *)&(*row)->tally + in_tally);
	}
}

static void metric_print(FILE *out, const struct metric *metric, const struct monitor *monitor)
{
	const struct sample sample = {
		out, metric->name, "", &monitor->total.by, .setup = monitor->setup
	};

	if (metric->needs == NEEDS_FULL_DETAIL && !driver_is_measured(sample.setup))
		return;
	if (metric->needs == NEEDS_KPROBES && !monitor->sees_timeouts)
		return;
	disks_print(sample, metric, monitor);
	groups_print(sample, metric, &monitor->wanted_total);
}

static void device_begin(FILE *out, const char *name, const struct disk *disk)
{
	fprintf(out, "dperf_%s", name);
	label_print(out, '{', "device", disk->name);
}

#define for_each_shown_disk(disk, place, monitor)					\
	for (unsigned int place = 0; place < (monitor)->setup->environment.disks.count; place++) \
		for (const struct disk *disk = &(monitor)->setup->environment.disks.at[place];	\
		     disk && (monitor)->disks[place].has_figures; disk = NULL)

static void info_print(FILE *out, const struct monitor *monitor)
{
	const struct setup *setup = monitor->setup;
	const struct disk_set *disks = &setup->environment.disks;

	family_begin(out, "info", "gauge", "How these figures are taken.");
	fputs("dperf_info", out);
	label_print(out, '{', "version", setup->version);
	label_print(out, ',', "detail", detail_names[setup->detail]);
	label_print(out, ',', "label", setup->label);
	fputs("} 1\n", out);

	family_begin(out, "disk_left_out", "gauge", "1 while a disk cannot be opened.");
	for (unsigned int i = 0; i < disks->count; i++) {
		if (monitor->disks[i].state == DISK_GONE)
			continue;
		device_begin(out, "disk_left_out", &disks->at[i]);
		fprintf(out, "} %d\n", monitor->disks[i].state == DISK_LEFT_OUT);
	}

	family_begin(out, "disk_info", "gauge", "Each disk, as it was when it came.");
	for_each_shown_disk(disk, i, monitor) {
		device_begin(out, "disk_info", disk);
		label_print(out, ',', "driver", disk->driver);
		label_print(out, ',', "model", disk->model);
		label_print(out, ',', "scheduler", disk->scheduler);
		fputs("} 1\n", out);
	}
}

static void loss_print(FILE *out, const char *name, u64 count, const char *help)
{
	family_begin(out, name, "counter", help);
	fprintf(out, "dperf_%s %" PRIu64 "\n", name, count);
}

static void incident_totals_print(FILE *out, const struct monitor *monitor, const char *name,
				  bool seconds, const char *help)
{
	family_begin(out, name, "counter", help);
	for_each_shown_disk(disk, i, monitor) {
		const struct disk_incidents *totals = &monitor->incidents.disks[i];

		for (enum incident_kind kind = 0; kind < INCIDENT_COUNT; kind++) {
			device_begin(out, name, disk);
			label_print(out, ',', "kind", incident_names[kind]);
			fputs("} ", out);
			if (seconds)
				seconds_print(out, totals->ns[kind]);
			else
				fprintf(out, "%" PRIu64 "\n", totals->count[kind]);
		}
	}
}

static void resets_print(FILE *out, const struct monitor *monitor)
{
	family_begin(out, "resets_total", "counter", "Resets, and other error handling that stops a disk.");
	for_each_shown_disk(disk, i, monitor) {
		if (disk->bio_based)
			continue;
		device_begin(out, "resets_total", disk);
		fprintf(out, "} %" PRIu64 "\n", monitor->disks[i].total_resets);
	}
}

static void trouble_print(FILE *out, const struct monitor *monitor)
{
	if (monitor->sees_timeouts)
		resets_print(out, monitor);
	incident_totals_print(out, monitor, "incidents_total", false,
			      "Time-outs, resets, stalls and hangs.");
	incident_totals_print(out, monitor, "incident_seconds_total", true,
			      "How long they lasted.");
	family_begin(out, "oldest_request_age_seconds", "gauge",
		     "The age of the oldest request in flight, or 0.");
	for_each_shown_disk(disk, i, monitor) {
		device_begin(out, "oldest_request_age_seconds", disk);
		fputs("} ", out);
		seconds_print(out, monitor->incidents.disks[i].oldest_ns);
	}
}

void prometheus_print(FILE *out, const struct monitor *monitor)
{
	info_print(out, monitor);
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		metric_print(out, &metrics[i], monitor);
	trouble_print(out, monitor);
	family_begin(out, "duty_ratio", "gauge",
		     "The share of the last interval in which requests were stamped.");
	fprintf(out, "dperf_duty_ratio %.4f\n", monitor->duty);
	family_begin(out, "paused", "gauge", "1 while another command has the capture, and only counts are taken.");
	fprintf(out, "dperf_paused %d\n", monitor->is_aside);
	if (monitor->losses.knows_lost)
		loss_print(out, "lost_requests_total", monitor->losses.lost_requests,
			   "Requests that the kernel counted, and that are missing from the stages.");
	loss_print(out, "lost_events_total", monitor->losses.lost_events,
		   "Events that found their ring full.");
	loss_print(out, "missed_probes_total", monitor->losses.missed_probes,
		   "Probes that could not run.");
	loss_print(out, "unmatched_requests_total", monitor->losses.unmatched_requests,
		   "Requests left out because some of their events were lost.");
}
