// SPDX-License-Identifier: GPL-2.0-only
#include "report/disturbance.h"
#include "report/group.h"
#include "report/incident.h"
#include "report/registers.h"
#include "report/section.h"
#include "report/summary.h"
#include "system/text.h"

#define BAR_COLUMNS	10
#define HEADING_DISKS	4
#define BRIEF_VICTIMS	3
#define BRIEF_FINDINGS	4
#define BRIEF_ROWS	6

/* A line that is put together from parts, some of which may be missing. */
struct parts {
	char text[1024];
};

static void append(struct parts *line, const char *before, const char *part, const char *after)
{
	string_append(line->text, sizeof(line->text), before, part);
	if (part && *part)
		string_append(line->text, sizeof(line->text), "", after);
}

void warnings_print(FILE *out, const struct outcome *notes)
{
	array_for_each(warning, &notes->warnings)
		text_line(out, "warning: %s", warning->message);
}

static void print_disk(FILE *out, const struct disk *disk, const char *file_system)
{
	const char *const parts[] = {
		disk->name, disk->model, disk->driver,
		strcmp(disk->controller, disk->driver) ? disk->controller : NULL,
		disk->transfer_mode, disk->scheduler, disk->write_cache, file_system,
	};
	struct parts line = {};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		append(&line, "  ", parts[i], "");
	if (disk->iommu > IOMMU_OFF)
		append(&line, "  IOMMU ", iommu_mode_names[disk->iommu], "");
	text_paragraph(out, 2, "%s", line.text);
}

static void print_filter(FILE *out, const struct filter *filter)
{
	struct parts line = {};
	char words[256];

	array_for_each(condition, filter) {
		if (condition->value)
			snprintf(words, sizeof(words), "%s %s", condition->dimension->name,
				 condition->value);
		else
			snprintf(words, sizeof(words), "pid %u", key_pid(&condition->key));
		append(&line, ", ", condition->value ? words : condition->key.text ?: words, "");
	}
	if (filter->from_ns || filter->to_ns) {
		append(&line, ", ", units_time(filter->from_ns).text, "");
		append(&line, " to ", filter->to_ns ? units_time(filter->to_ns).text : "end", "");
	}
	text_paragraph(out, 2, "Only: %s", line.text);
}

static void append_counts(struct parts *line, const struct result *result)
{
	u64 requests = result->all.counts.requests;

	if (!result->all.traced)
		return;
	append(line, ", ", units_count(requests).text, requests == 1 ? " request" : " requests");
	if (result->incidents.hung)
		append(line, ", ", units_count(result->incidents.hung).text, " unfinished");
	if (result_lost(result))
		append(line, ", ", units_count(result_lost(result)).text, " lost");
	else if (result->lost_events)
		append(line, ", ", units_count(result->lost_events).text, " events lost");
	else
		append(line, ", ", result->truncated ? "cut short" : "none lost", "");
	if (result->setup->detail == DETAIL_LIGHT)
		append(line, ", ", "light detail", "");
	if (result->setup->functions == FUNCTIONS_TRACE)
		append(line, ", ", "times disturbed by --functions=trace", "");
}

void section_heading(FILE *out, const struct result *result, const char *workload)
{
	const struct environment *environment = &result->setup->environment;
	struct parts line = { "Linux" };
	size_t shown = 0;

	if (result->setup->label)
		text_line(out, "%s", result->setup->label);
	array_for_each(disk, &result->disks)
		if (shown++ < HEADING_DISKS)
			print_disk(out, &environment->disks.at[disk->key->number],
				   shown == 1 ? environment->file_system : NULL);
	if (shown > HEADING_DISKS)
		text_line(out, "and %zu more disks", shown - HEADING_DISKS);
	if (!shown)
		text_line(out, "%s  %s  no local disk", result->setup->target ?: "",
			  environment->file_system);

	append(&line, " ", environment->kernel, "");
	if (environment->cpus)
		append(&line, ", ", units_count(environment->cpus).text,
		       environment->cpus == 1 ? " CPU" : " CPUs");
	if (strcmp(environment->virtualisation, "none"))
		append(&line, ", in ", environment->virtualisation, "");
	append(&line, ", ", environment->clock_source, " clock");
	append(&line, ", ", environment->governor, " governor");
	text_paragraph(out, 2, "%s", line.text);

	line = (struct parts) {};
	append(&line, "", workload, "");
	append_counts(&line, result);
	text_paragraph(out, 2, "%s", line.text);
	if (filter_is_set(&result->filter))
		print_filter(out, &result->filter);
}

static void add_times(struct text_table *table, const struct summary *summary, double share)
{
	if (!summary->count) {
		table_more(table, "", "", "");
		return;
	}
	table_more(table, units_time(summary->mean_ns).text, units_time(summary->p99_ns).text,
		   isnan(share) ? "" : units_percent(share).text);
}

static struct quantity maximum_of(const struct latency *latency)
{
	return latency->total.count ? units_time(latency->total.max_ns) : (struct quantity) {};
}

static const char *owner_of(enum stage stage)
{
	if (stage_is_drivers(stage))
		return "driver";
	return stage == STAGE_DEVICE ? "disk" : stage == STAGE_PROBE ? "dperf" : "";
}

/* The driver's and the disk's stages are what the report is for, however small they are. */
static bool is_negligible(const struct breakdown *breakdown, enum stage stage)
{
	double share = fmax(breakdown->call.shares[stage], breakdown->request.shares[stage]);

	if (stage == STAGE_DEVICE)
		return isnan(share);
	return !(share > (stage_is_drivers(stage) ? 0 : LEAST_SHOWN_SHARE));
}

int section_stages(FILE *out, const char *title, const struct breakdown *breakdown,
		   bool verbose)
{
	const struct latency *call = &breakdown->call, *request = &breakdown->request;
	const struct summary *device = &request->stages[STAGE_DEVICE];
	struct text_table *table = table_new("llrRrLrRrL");
	int err;

	if (call->total.count || request->total.count)
		fputc('\n', out);
	table_add(table, title, "", "call", "p99", "share", "",
		  request->staged ? "request" : "bio", "p99", "share", "");
	for (int i = 0; i < STAGE_COUNT; i++) {
		enum stage stage = stage_at(i);
		const struct summary *of_call = &call->stages[stage];
		const struct summary *of_request = &request->stages[stage];

		if (verbose ? !of_call->count && !of_request->count :
			      is_negligible(breakdown, stage))
			continue;
		table_row(table);
		table_cell(table, "  %s", stage_name(stage));
		table_more(table, owner_of(stage));
		add_times(table, of_call, call->shares[stage]);
		table_more(table, table_bar(call->shares[stage], BAR_COLUMNS).text);
		add_times(table, of_request, request->shares[stage]);
		if (!call->staged)
			table_more(table, table_bar(request->shares[stage], BAR_COLUMNS).text);
	}
	if (call->total.count || request->total.count) {
		table_add(table, "  total", "");
		add_times(table, &call->total, NAN);
		table_more(table, "");
		add_times(table, &request->total, NAN);
		table_add(table, "  maximum", "", maximum_of(call).text, "", "", "",
			  maximum_of(request).text);
	}
	err = table_print(table, out);
	if (device->count && device->count < request->total.count)
		text_paragraph(out, 2, "  A request's device time is the mean of the %s in which it was seen.",
			       units_count(device->count).text);
	return err;
}

/* Whether --by asks for this very table, which section_wanted() prints. */
static bool is_wanted(const struct result *result, const struct group_list *list)
{
	return result->groups.by.count == 1 && result->groups.by.at[0] == list->by.at[0];
}

/* A table of one row would only repeat the totals. */
static int print_group(FILE *out, const struct result *result, const struct group_list *list,
		       bool verbose)
{
	if (is_wanted(result, list) || (list->count < 2 && !verbose))
		return 0;
	return group_list_print(out, list, verbose ? SIZE_MAX : BRIEF_ROWS, false);
}

int section_disks(FILE *out, const struct result *result)
{
	int err;

	if (result->disks.count < 2 || !result->all.traced)
		return 0;
	err = group_list_print(out, &result->disks, SIZE_MAX, true);
	array_for_each(disk, &result->disks)
		if (disk->breakdown.own.count)
			text_paragraph(out, 4, "  %s itself adds %s to each bio (p99 %s).",
				       disk->key->text,
				       units_time(disk->breakdown.own.mean_ns).text,
				       units_time(disk->breakdown.own.p99_ns).text);
	return err;
}

int section_groups(FILE *out, const struct result *result, bool verbose)
{
	int err;

	if (!result->all.counts.requests)
		return 0;
	err = print_group(out, result, result_ops(result), verbose);
	if (!err && verbose && result->size_classes.count > 1)
		err = print_group(out, result, &result->size_classes, verbose);
	return err ?: print_group(out, result, &result->processes, verbose);
}

int section_wanted(FILE *out, const struct result *result, bool verbose)
{
	if (!result->groups.by.count)
		return 0;
	if (result->all.counts.requests)
		return group_list_print_brief(out, &result->groups, verbose);
	fputc('\n', out);
	text_paragraph(out, 0, "There are no requests to group: %s.", result->no_stages);
	return 0;
}

void section_findings(FILE *out, const struct result *result)
{
	const struct stall *stall = &result->stall;
	size_t shown = 0;

	incidents_print(out, result);
	if (stall->requests && stall->stage != STAGE_RECOVERY)
		text_paragraph(out, FACT_INDENT, FACT "%s of %s requests took over %d times as long as usual, and %s of all the time. The longest stall began at %.3f s; 'report --slowest 1' explains it.",
			       "Stall", units_count(stall->requests).text,
			       units_count(result->all.request.total.count).text, STALL_RATIO,
			       units_percent(stall->share).text,
			       (double)time_since(result->epoch, stall->start) / NSEC_PER_SEC);
	array_for_each(outlier, &result->outliers)
		if (*outlier->sentence && shown++ < BRIEF_FINDINGS)
			text_paragraph(out, FACT_INDENT, FACT "%s", shown > 1 ? "" : "Uneven",
				       outlier->sentence);
	if (shown > BRIEF_FINDINGS)
		text_line(out, FACT "and %zu more, which --json lists", "", shown - BRIEF_FINDINGS);
}

void section_driver(FILE *out, const struct result *result, bool verbose)
{
	const struct driver_means *driver = &result->all.driver;
	const u64 *protocols = result->all.counts.protocols;

	if (isnan(driver->cpu_ns)) {
		text_paragraph(out, FACT_INDENT, FACT "n/a: %s", "Driver CPU",
			       result->no_stages ?: "light detail does not see the driver");
		registers_print_fact(out, result);
		return;
	}
	text_paragraph(out, FACT_INDENT,
		       FACT "%s and %s interrupts per request", "Driver CPU",
		       units_time_within(driver->own_ns, driver->own_range_ns).text,
		       units_number(driver->interrupts).text);
	disturbance_print(out, result, "", verbose);
	if (verbose)
		text_paragraph(out, FACT_INDENT, FACT "upper layers and the wake-up add %s", "",
			       units_time(driver->after_completion_ns).text);
	registers_print_fact(out, result);
	if (driver->poll_ns > 0)
		text_paragraph(out, FACT_INDENT, FACT "%s of CPU per request, empty polls included",
			       "Polling", units_time(driver->poll_ns).text);
	if (protocols[DPERF_PROTOCOL_PIO])
		text_paragraph(out, FACT_INDENT, FACT "%s request%s; the CPU copies %s%s%s",
			       "PIO", units_count(protocols[DPERF_PROTOCOL_PIO]).text,
			       units_plural(protocols[DPERF_PROTOCOL_PIO]),
			       isnan(driver->copy_ns) ? "their data" : "for ",
			       isnan(driver->copy_ns) ? "" : units_time(driver->copy_ns).text,
			       isnan(driver->copy_ns) ? "" : " per request");
}

void section_elapsed(FILE *out, const struct result *result, bool verbose)
{
	const struct time_split *time = &result->time;
	struct parts line = {};

	if (result->no_raw_disk)
		text_paragraph(out, FACT_INDENT, FACT "%s; raw disk n/a: %s", "Elapsed",
			       units_time(time->elapsed_ns).text, result->no_raw_disk);
	else if (result->run.from_slope)
		text_paragraph(out, FACT_INDENT, FACT "%s = raw disk %s (%s) + host %s, by the slope",
			       "Elapsed", units_time(time->elapsed_ns).text,
			       units_time(time->raw_disk_ns).text,
			       units_percent(result->raw_disk_share).text,
			       units_time(time->host_ns).text);
	else
		text_paragraph(out, FACT_INDENT, FACT "%s = raw disk %s (%s) + host %s + idle %s",
			       "Elapsed", units_time(time->elapsed_ns).text,
			       units_time(time->raw_disk_ns).text,
			       units_percent(result->raw_disk_share).text,
			       units_time(time->host_ns).text, units_time(time->idle_ns).text);
	if (!result->no_raw_disk &&
	    time->unattributed_ns > (verbose ? 0 : LEAST_SHOWN_SHARE * time->elapsed_ns))
		text_paragraph(out, FACT_INDENT, FACT "+ unattributed %s%s%s", "",
			       units_time(time->unattributed_ns).text,
			       time->recovery_ns > 0 ? ", with recovery for " : "",
			       time->recovery_ns > 0 ? units_time(time->recovery_ns).text : "");

	if (verbose && !isnan(time->driver_own_ns))
		append(&line, "", units_time(time->driver_own_ns).text, " of driver CPU");
	if (!isnan(result->mean_depth)) {
		append(&line, ", ", "mean depth", "");
		append(&line, " ", units_number(result->mean_depth).text, "");
	}
	if (!isnan(result->disk_read_share))
		append(&line, ", ", units_percent(result->disk_read_share).text,
		       " read from disk");
	if (*line.text)
		text_paragraph(out, FACT_INDENT, FACT "%s", "", line.text);
}

/* The one operation, or the one process, that has no table. */
static void print_only_ones(FILE *out, const struct result *result)
{
	const struct group_list *ops = result_ops(result), *processes = &result->processes;
	struct quantity buffer;
	struct parts line = {};

	if (ops->count == 1)
		append(&line, "", "all ", key_label(ops->by.at[0], ops->at[0].key, &buffer));
	if (processes->count == 1 && processes->at[0].key->text) {
		append(&line, ", ", "from ", processes->at[0].key->text);
		snprintf(line.text + strlen(line.text), sizeof(line.text) - strlen(line.text),
			 " (pid %u)", key_pid(processes->at[0].key));
	}
	if (*line.text)
		text_paragraph(out, FACT_INDENT, FACT "%s", "Requests", line.text);
}

static void print_events(FILE *out, const struct request_counts *counts, bool verbose)
{
	const struct { const char *name; u64 count; } events[] = {
		{ "merges ", counts->merges }, { "splits ", counts->splits },
		{ "flushes ", counts->flushes }, { "requeues ", counts->requeues },
		{ "errors ", counts->errors },
	};
	struct parts line = {};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (verbose || events[i].count)
			append(&line, ", ", events[i].name, units_count(events[i].count).text);
	if (*line.text)
		text_paragraph(out, FACT_INDENT, FACT "%s", "Events", line.text);
}

void section_counts(FILE *out, const struct result *result, bool verbose)
{
	const struct request_counts *counts = &result->all.counts;
	struct parts sizes = {}, batch = {};

	if (!counts->requests)
		return;
	text_paragraph(out, FACT_INDENT, FACT "%s, %s requests/s, %s in all", "Throughput",
		       units_rate(result->bytes_per_s).text, units_number(result->iops).text,
		       units_bytes(counts->data_bytes).text);
	if (!verbose)
		print_only_ones(out, result);
	for (size_t i = 0; i < result->request_sizes.count && i < 4; i++) {
		append(&sizes, ", ", units_bytes(result->request_sizes.at[i].bytes).text, "");
		append(&sizes, " (", units_percent(result->request_sizes.at[i].share).text, ")");
	}
	if (verbose && *sizes.text && !isnan(result->all.segments))
		append(&sizes, "; ", units_number(result->all.segments).text, " segments each");
	if (*sizes.text)
		text_paragraph(out, FACT_INDENT, FACT "%s", "Sizes", sizes.text);
	if (!result->all.request.staged)
		return;
	if (!isnan(result->all.requests_per_submit))
		append(&batch, "", units_number(result->all.requests_per_submit).text,
		       " requests per batch");
	if (verbose || result->all.max_depth > 1)
		text_paragraph(out, FACT_INDENT, FACT "%s at issue, at most %s%s%s", "Queue depth",
			       units_number(result->all.depth_at_issue).text,
			       units_count(result->all.max_depth).text, *batch.text ? "; " : "",
			       batch.text);
	print_events(out, counts, verbose);
}

void section_interrupted(FILE *out, const struct result *result, bool verbose)
{
	const struct victims *victims = &result->all.interrupted;
	size_t shown = 0;

	if (!result->all.knows_interrupted)
		return;
	array_for_each(victim, &victims->list) {
		if (!verbose && (shown == BRIEF_VICTIMS ||
				 victim->irq_ns < LEAST_SHOWN_SHARE * result->time.elapsed_ns))
			break;
		text_paragraph(out, FACT_INDENT, FACT "%s (%u) lost %s",
			       shown++ ? "" : "Interrupted", victim->process.comm,
			       victim->process.pid, units_time(victim->irq_ns).text);
	}
}

struct quantity section_interval(double ns, double ci95_ns)
{
	struct quantity result = units_micros(ns);
	size_t len = strlen(result.text);

	if (isfinite(ci95_ns))
		snprintf(result.text + len, sizeof(result.text) - len, " ± %.16s",
			 units_micros(ci95_ns).text);
	return result;
}

void section_closing(FILE *out, const struct result *result)
{
	section_findings(out, result);
	fputc('\n', out);
	text_paragraph(out, 0, "%s", result->conclusion);
}
