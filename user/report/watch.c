// SPDX-License-Identifier: GPL-2.0-only
/* Lines come one at a time, so unlike a table's, these columns have fixed widths. */
#include "analysis/units.h"
#include "report/group.h"
#include "report/incident.h"
#include "report/watch.h"
#include "system/text.h"

#define LINES_PER_HEADING	40
/* A narrower terminal goes without the time, "other" and "irqs". */
#define WIDE_COLUMNS		102

static const char *const layer_names[LAYER_COUNT] = { "queue", "driver", "device", "other" };

/* By the wall clock as it is now, which may have been set since the start. */
static time_t wall_seconds(u64 time)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (now.tv_sec * NSEC_PER_SEC + now.tv_nsec - time_since(time, clock_now())) /
	       NSEC_PER_SEC;
}

static struct quantity time_of_day(u64 time)
{
	time_t seconds = wall_seconds(time);
	struct quantity result = {};
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(result.text, sizeof(result.text), "%T", &local);
	return result;
}

static bool is_wide(void)
{
	return !text_terminal()->columns || text_terminal()->columns >= WIDE_COLUMNS;
}

static int share_columns(const struct ticker *ticker)
{
	return ticker->verbose ? REQUEST_STAGE_COUNT : is_wide() ? LAYER_COUNT : LAYER_OTHER;
}

static u64 end_of(const struct reading *reading)
{
	return reading->epoch + reading->start_ns + reading->elapsed_ns;
}

static void line_begin(const struct ticker *ticker, const char *when, const char *name)
{
	const struct disk_set *disks = &ticker->monitor->setup->environment.disks;
	__autofree char *printable = text_printable(name);
	size_t width = strlen("disk");

	for (unsigned int i = 0; i < disks->count; i++)
		width = max(width, strlen(disks->at[i].name));
	if (is_wide())
		fprintf(ticker->out, "%-9s", when);
	fprintf(ticker->out, "%-*s", (int)width, printable ?: "");
}

static int share_width(const char *name)
{
	return max((int)strlen(name), (int)strlen("100%"));
}

static void heading_print(const struct ticker *ticker)
{
	line_begin(ticker, "time", "disk");
	fprintf(ticker->out, " %7s %6s %7s %7s", "IOPS", "MB/s", "mean_us", "p99_us");
	for (int i = 0; i < share_columns(ticker); i++) {
		const char *name = ticker->verbose ? stage_name(i) : layer_names[i];

		fprintf(ticker->out, " %*s", share_width(name), name);
	}
	fprintf(ticker->out, " cpu_us%s lost errs  tmo\n", is_wide() ? " irqs" : "");
}

static void line_print(const struct ticker *ticker, const struct reading *reading,
		       const struct disk_reading *line)
{
	const struct latency *latency = &line->breakdown.request;
	const struct driver_means *driver = &line->breakdown.driver;
	const double *shares = ticker->verbose ? latency->shares : line->layer_shares;

	line_begin(ticker, reading->is_total ? "total" : time_of_day(end_of(reading)).text,
		   line->disk->name);
	fprintf(ticker->out, " %7s %6s %7s %7s", units_number(line->iops).text,
		units_number(line->bytes_per_s / 1e6).text,
		units_micros(line->mean_ns).text, units_micros(line->p99_ns).text);
	for (int i = 0; i < share_columns(ticker); i++)
		fprintf(ticker->out, " %*s",
			share_width(ticker->verbose ? stage_name(i) : layer_names[i]),
			units_percent(shares[i]).text);
	fprintf(ticker->out, " %6s", units_micros(driver->own_ns).text);
	if (is_wide())
		fprintf(ticker->out, " %4s", units_number(driver->interrupts).text);
	fprintf(ticker->out, " %4s %4s %4s\n", units_count(reading->losses.lost_events).text,
		units_count(line->breakdown.errors).text, units_count(line->breakdown.timeouts).text);
}

static void incidents_print_text(const struct ticker *ticker, const struct reading *reading)
{
	array_for_each(row, &reading->incidents->list)
		if (row->is_new || reading->is_total)
			text_line(ticker->out, "%s incident: %s.",
				  time_of_day(row->what.start).text,
				  incident_describe(row, reading->setup).text);
}

static void holds_print_text(const struct ticker *ticker, const struct reading *reading)
{
	array_for_each(line, &reading->disks) {
		const struct hold_row *hold = hold_that_matters(&line->breakdown.request.holds,
								reading->duty * reading->elapsed_ns);

		if (hold)
			text_paragraph(ticker->out, 2, "On %s, %s held requests for %s of their time.",
				       line->disk->name, hold_phrase(hold).text,
				       units_percent(hold->share).text);
	}
}

/* The bios of a stack are its members' requests once more. */
static void totals_introduce(const struct ticker *ticker, const struct reading *reading)
{
	u64 requests = 0;

	array_for_each(line, &reading->disks)
		requests += disk_has_members(line->disk) ? 0 : line->all.requests;
	fputc('\n', ticker->out);
	text_line(ticker->out, "%s request%s in %s, %s lost", units_count(requests).text,
		  units_plural(requests), units_time(reading->elapsed_ns).text,
		  units_count(max(reading->losses.unmatched_requests,
				  reading->losses.lost_requests)).text);
	if (reading->duty >= 1)
		return;
	if (reading->uses_counters)
		text_paragraph(ticker->out, 0, "The shares and driver CPU are those of the %s stamped, in %s of the time.",
			       units_count(reading->requests).text, units_percent(reading->duty).text);
	else
		text_paragraph(ticker->out, 0, "Those are the ones that were stamped, in %s of the time.",
			       units_percent(reading->duty).text);
}

static int reading_print_text(struct ticker *ticker, const struct reading *reading)
{
	if (reading->is_total)
		totals_introduce(ticker, reading);
	else if (ticker->lines && (reading->disks.count > 1 || reading->groups.by.count))
		fputc('\n', ticker->out);
	if (reading->is_total || !ticker->lines || ticker->lines >= LINES_PER_HEADING) {
		heading_print(ticker);
		ticker->lines = 0;
	}
	array_for_each(line, &reading->disks)
		line_print(ticker, reading, line);
	ticker->lines += reading->disks.count;
	if (reading->is_total)
		holds_print_text(ticker, reading);
	incidents_print_text(ticker, reading);
	if (!reading->groups.count)
		return 0;
	/* After a table, the next lines need their heading again. */
	ticker->lines = LINES_PER_HEADING;
	return group_list_print_brief(ticker->out, &reading->groups, ticker->verbose);
}

static struct json_object *line_new(const struct setup *setup, const char *type, u64 time,
				    const struct outcome *notes)
{
	struct json_object *to = json_document(command_names[COMMAND_WATCH], setup->label, notes);

	json_put_text(to, "type", type);
	json_put_text(to, "started_at", units_date(setup->started_at).text);
	json_put_text(to, "time", units_date(wall_seconds(time)).text);
	return to;
}

static void put_latency(struct json_object *to, const struct buckets *latency)
{
	to = json_put_object(to, "latency");
	json_put_count(to, "count", latency->count);
	json_put_number(to, "mean_ns", quotient(latency->sum_ns, latency->count));
	json_put_number(to, "p50_at_most_ns", buckets_percentile(latency, 0.5));
	json_put_number(to, "p99_at_most_ns", buckets_percentile(latency, 0.99));
	json_put_number(to, "max_at_most_ns", buckets_percentile(latency, 1));
}

static void put_disk(struct json_object *to, const struct disk_reading *line)
{
	struct json_object *array;

	json_put_text(to, "name", line->disk->name);
	json_put_bool(to, "bio_based", line->disk->bio_based);
	json_put_number(to, "requests_per_s", line->iops);
	json_put_number(to, "bytes_per_s", line->bytes_per_s);
	json_put_count(to, "oldest_request_age_ns", line->oldest_ns);
	json_put_breakdown(to, &line->breakdown);
	json_put_number(to, "resets", line->resets);
	put_latency(to, &line->all.latency);
	array = json_put_array(to, "ops");
	for (enum op op = 0; op < OP_COUNT; op++) {
		struct json_object *object;

		if (!line->ops[op].requests)
			continue;
		object = json_put_object(array, NULL);
		json_put_text(object, "op", op_names[op]);
		json_put_count(object, "requests", line->ops[op].requests);
		json_put_count(object, "request_bytes", line->ops[op].bytes);
		json_put_count(object, "errors", line->ops[op].errors);
	}
}

int ticker_print_reading(struct ticker *ticker, const struct reading *reading,
			 const struct outcome *notes)
{
	struct json_object *to, *object;

	if (!ticker->json)
		return reading_print_text(ticker, reading);
	to = line_new(reading->setup, reading->is_total ? "total" : "interval", end_of(reading),
		      notes);
	json_put_count(to, "start_ns", reading->start_ns);
	json_put_count(to, "elapsed_ns", reading->elapsed_ns);
	json_put_number(to, "duty", reading->duty);
	json_put_text(to, "counts_from", reading->uses_counters ? "kernel" : "events");
	object = json_put_object(to, "capture");
	json_put_count(object, "requests", reading->requests);
	json_put_count(object, "unmatched_requests", reading->losses.unmatched_requests);
	json_put_number(object, "lost_requests",
			reading->losses.knows_lost ? (double)reading->losses.lost_requests : NAN);
	json_put_count(object, "lost_events", reading->losses.lost_events);
	json_put_count(object, "missed_probes", reading->losses.missed_probes);
	object = json_put_array(to, "disks");
	array_for_each(line, &reading->disks)
		put_disk(json_put_object(object, NULL), line);
	json_put_groups(to, &reading->groups);
	json_put_incidents(to, reading->incidents, reading->setup, reading->epoch,
			   !reading->is_total);
	return json_print_line(ticker->out, to);
}

int ticker_print_slow(void *context, const struct io *io, const struct cause *cause)
{
	const struct ticker *ticker = context;
	const struct monitor *monitor = ticker->monitor;
	struct json_object *to;

	if (!ticker->json) {
		text_line(ticker->out, "%s slow: %s, %s. %s",
			  time_of_day(io->end).text,
			  units_time(io_ns(io)).text, io_phrase(io).text, cause->sentence);
		return 0;
	}
	to = line_new(monitor->setup, "slow", io->end, NULL);
	json_put_io(to, io, monitor->epoch);
	json_put_cause(to, io, cause, monitor->setup);
	if (io->kind == IO_REQUEST && !io->staged) {
		json_put_null(to, "depth");
		json_put_null(to, "requeues");
	}
	return json_print_line(ticker->out, to);
}

int ticker_print_hanging(void *context, const struct unfinished *unfinished)
{
	const struct ticker *ticker = context;
	const struct setup *setup = ticker->monitor->setup;
	u64 epoch = ticker->monitor->epoch;
	struct json_object *to;

	if (!ticker->json) {
		text_line(ticker->out, "%s unfinished: %s.",
			  time_of_day(unfinished->now).text,
			  unfinished_phrase(unfinished, setup).text);
		return 0;
	}
	to = line_new(setup, "unfinished", unfinished->now, NULL);
	json_put_unfinished(to, unfinished, setup, epoch);
	return json_print_line(ticker->out, to);
}

int ticker_print_snapshot(const struct ticker *ticker, const char *path, u64 at)
{
	const struct setup *setup = ticker->monitor->setup;
	u64 since_ns = time_since(ticker->monitor->epoch, at);
	struct json_object *to;

	if (!ticker->json) {
		text_line(ticker->out, "%s snapshot: %s", time_of_day(at).text, path);
		return 0;
	}
	to = line_new(setup, "snapshot", at, NULL);
	json_put_text(to, "file", path);
	json_put_count(to, "start_ns", since_ns);
	return json_print_line(ticker->out, to);
}
