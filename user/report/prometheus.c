// SPDX-License-Identifier: GPL-2.0-only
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

static void label_print(FILE *out, char separator, const char *name, const char *text)
{
	__autofree char *valid = text_valid(text);

	fprintf(out, "%c%s=\"", separator, name);
	for (const char *at = valid ?: ""; *at; at++) {
		if (*at == '"' || *at == '\\')
			fprintf(out, "\\%c", *at);
		else if ((u8)*at < ' ')
			fprintf(out, "\\\\x%02x", *at);
		else
			fputc(*at, out);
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

static void buckets_print(const struct sample *sample, const void *field)
{
	const struct buckets *buckets = field;
	u64 up_to = 0;

	for (int i = 0; i < MONITOR_BOUNDS; i++) {
		char bound[32];

		up_to += buckets->within[i];
		snprintf(bound, sizeof(bound), "%g", (double)monitor_bounds_ns[i] / NSEC_PER_SEC);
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

/* Where a field lies in a row of the totals. */
#define TALLY(field)	offsetof(struct group, tally.field)
#define SERIES(field)	(offsetof(struct group, private) + offsetof(struct series, field))

static const struct metric {
	const char *name, *type;
	enum { NEEDS_NOTHING, NEEDS_REQUESTS, NEEDS_FULL_DETAIL } needs;
	void (*print)(const struct sample *sample, const void *field);
	size_t offset;
	const char *help;
} metrics[] = {
	{ "requests_total", "counter", NEEDS_NOTHING, count_print, TALLY(counts.requests),
	  "Requests completed; on a disk that has none, bios." },
	{ "transferred_bytes_total", "counter", NEEDS_NOTHING, count_print,
	  TALLY(counts.data_bytes), "Bytes that those requests moved." },
	{ "request_bytes_total", "counter", NEEDS_NOTHING, count_print, TALLY(counts.bytes),
	  "Bytes that they covered, discarded and zeroed ones included." },
	{ "errors_total", "counter", NEEDS_NOTHING, count_print, TALLY(counts.errors),
	  "Requests that failed." },
	{ "requeues_total", "counter", NEEDS_REQUESTS, count_print, TALLY(counts.requeues),
	  "Times that the driver sent a request back." },
	{ "stage_seconds_total", "counter", NEEDS_REQUESTS, stages_print, TALLY(request.stages),
	  "Time that requests spent in each stage." },
	{ "driver_cpu_seconds_total", "counter", NEEDS_FULL_DETAIL, time_print, TALLY(cost.cpu_ns),
	  "CPU time of the driver's submit routine, handlers and threads." },
	{ "driver_own_cpu_seconds_total", "counter", NEEDS_FULL_DETAIL, own_print, TALLY(cost),
	  "The same without the upper layers' callbacks and the wake-up." },
	{ "driver_poll_seconds_total", "counter", NEEDS_FULL_DETAIL, time_print, TALLY(cost.poll_ns),
	  "The part in the driver's poll routine, empty polls included." },
	{ "interrupts_total", "counter", NEEDS_FULL_DETAIL, fraction_print, TALLY(cost.interrupts),
	  "Interrupts, each divided among the requests that it served." },
	{ "request_duration_seconds", "histogram", NEEDS_NOTHING, buckets_print, SERIES(latency),
	  "Time from submission to completion." },
	{ "raw_disk_duration_seconds", "histogram", NEEDS_FULL_DETAIL, buckets_print,
	  SERIES(raw_disk), "Time in the device, without the driver's." },
};

static void family_begin(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP dperf_%s %s\n# TYPE dperf_%s %s\n", name, help, name, type);
}

static void disks_print(struct sample sample, const struct metric *metric,
			const struct monitor *monitor)
{
	static const struct tally zeroes;	/* larger than any field */
	size_t in_counts = metric->offset - TALLY(counts);
	const struct disk_set *disks = &monitor->setup->environment.disks;

	family_begin(sample.out, metric->name, metric->type, metric->help);
	for (unsigned int i = 0; i < disks->count; i++) {
		struct io io = { .disk = &disks->at[i], .disk_index = i };

		if (io.disk->bio_based && metric->needs != NEEDS_NOTHING)
			continue;
		for (io.op = 0; io.op < OP_COUNT; io.op++) {
			const struct key key[] = {
				NUMBERED_KEY(i, io.disk->name), NUMBERED_KEY(io.op, op_names[io.op])
			};
			const struct group *row = groups_find(&monitor->total, key);
			const struct request_counts *counts = &monitor->disks[i].reported[io.op];

			sample.key = key;
			if (counts->requests && in_counts < sizeof(*counts))
				metric->print(&sample, (const char *)counts + in_counts);
			else if (row && row->tally.counts.requests)
				metric->print(&sample, (const char *)row + metric->offset);
			else if ((io.op == OP_READ || io.op == OP_WRITE) &&
				 selection_allows(&monitor->selection, sample.by->at[0], &io) &&
				 selection_allows(&monitor->selection, sample.by->at[1], &io))
				metric->print(&sample, &zeroes);
		}
	}
}

/* A row that loses its place goes on in the rest, so no sum over the rows ever falls. */
static void groups_print(struct sample sample, const struct metric *metric,
			 const struct groups *groups)
{
	size_t in_tally = metric->offset - offsetof(struct group, tally);
	char name[64];

	if (!groups->by.count || in_tally >= sizeof(struct tally))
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

	if (metric->needs == NEEDS_FULL_DETAIL && sample.setup->detail != DETAIL_FULL)
		return;
	disks_print(sample, metric, monitor);
	groups_print(sample, metric, &monitor->wanted_total);
}

static void info_print(FILE *out, const struct setup *setup)
{
	const struct disk_set *disks = &setup->environment.disks;

	family_begin(out, "info", "gauge", "How these figures are taken.");
	fputs("dperf_info", out);
	label_print(out, '{', "version", setup->version);
	label_print(out, ',', "detail", detail_names[setup->detail]);
	label_print(out, ',', "label", setup->label);
	fputs("} 1\n", out);

	family_begin(out, "disk_info", "gauge", "Each disk, as it was at the start.");
	for (const struct disk *disk = disks->at; disk < disks->at + disks->count; disk++) {
		fputs("dperf_disk_info", out);
		label_print(out, '{', "device", disk->name);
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
	const struct disk_set *disks = &monitor->setup->environment.disks;

	family_begin(out, name, "counter", help);
	for (unsigned int i = 0; i < disks->count; i++) {
		const struct disk_incidents *totals = &monitor->incidents.disks[i];

		for (enum incident_kind kind = 0; kind < INCIDENT_COUNT; kind++) {
			fprintf(out, "dperf_%s", name);
			label_print(out, '{', "device", disks->at[i].name);
			label_print(out, ',', "kind", incident_names[kind]);
			fputs("} ", out);
			if (seconds)
				seconds_print(out, totals->ns[kind]);
			else
				fprintf(out, "%" PRIu64 "\n", totals->count[kind]);
		}
	}
}

static void trouble_print(FILE *out, const struct monitor *monitor)
{
	const struct disk_set *disks = &monitor->setup->environment.disks;

	incident_totals_print(out, monitor, "incidents_total", false,
			      "Time-outs, resets, stalls and hangs.");
	incident_totals_print(out, monitor, "incident_seconds_total", true,
			      "How long they lasted.");
	family_begin(out, "oldest_request_age_seconds", "gauge",
		     "The age of the oldest request in flight, or 0.");
	for (unsigned int i = 0; i < disks->count; i++) {
		fputs("dperf_oldest_request_age_seconds", out);
		label_print(out, '{', "device", disks->at[i].name);
		fputs("} ", out);
		seconds_print(out, monitor->incidents.disks[i].oldest_ns);
	}
}

void prometheus_print(FILE *out, const struct monitor *monitor)
{
	info_print(out, monitor->setup);
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		metric_print(out, &metrics[i], monitor);
	trouble_print(out, monitor);
	family_begin(out, "duty_ratio", "gauge",
		     "The share of the last interval in which requests were stamped.");
	fprintf(out, "dperf_duty_ratio %.4f\n", monitor->duty);
	family_begin(out, "paused", "gauge", "1 while another capture has the module.");
	fprintf(out, "dperf_paused %d\n", monitor->is_aside);
	if (monitor->losses.knows_lost)
		loss_print(out, "lost_requests_total", monitor->losses.lost_requests,
			   "Requests that the kernel counted, and that are missing here.");
	loss_print(out, "lost_events_total", monitor->losses.lost_events,
		   "Events that found their ring full.");
	loss_print(out, "missed_probes_total", monitor->losses.missed_probes,
		   "Probes that could not run.");
	loss_print(out, "unmatched_requests_total", monitor->losses.unmatched_requests,
		   "Requests left out because some of their events were lost.");
}
