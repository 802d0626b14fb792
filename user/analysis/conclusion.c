// SPDX-License-Identifier: GPL-2.0-only
/* The plain words that close a report. They rest on the usual request. */
#include "analysis/collector.h"
#include "analysis/units.h"

/* Nearer than the first, two times are about equal; beyond the second, one is negligible. */
#define RATIO_EQUAL	1.2
#define RATIO_ALL	100
#define DEPTH_QUEUED	1.5
#define NEARLY_ALL	0.95

static const char *noun(const struct result *result)
{
	return result->stall.requests ? "usual request" : "request";
}

static struct quantity factor(double ratio)
{
	struct quantity result;

	snprintf(result.text, sizeof(result.text), "%.*f times", ratio < 9.95, ratio);
	return result;
}

static void say_drivers_cause(FILE *out, const struct result *result)
{
	const struct breakdown *all = &result->all;
	const double *stage_ns = result->usual.stage_ns;
	enum stage most = STAGE_SUBMIT;

	if (all->counts.protocols[DPERF_PROTOCOL_PIO] > all->counts.requests / 2) {
		fprintf(out, ": it copies the data with the CPU (PIO), in %.3g interrupt%s per request",
			all->driver.interrupts, units_plural(all->driver.interrupts));
		return;
	}
	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		if (stage_is_drivers(stage) && stage_ns[stage] > stage_ns[most])
			most = stage;
	fprintf(out, ", most in %s", stage_table[most].place);
}

static void say_split(FILE *out, const struct result *result, double driver, double disk)
{
	struct quantity driver_time = units_time(driver), disk_time = units_time(disk);

	if (driver > RATIO_ALL * disk) {
		fprintf(out, "The disk takes next to nothing, and the driver %s per %s",
			driver_time.text, noun(result));
	} else if (driver > RATIO_EQUAL * disk) {
		fprintf(out, "The driver takes %s as long as the disk (%s against %s per %s)",
			factor(driver / disk).text, driver_time.text, disk_time.text, noun(result));
	} else if (disk > RATIO_ALL * driver) {
		fprintf(out, "The disk takes %s per %s and the driver only %s",
			disk_time.text, noun(result), driver_time.text);
	} else if (disk > RATIO_EQUAL * driver) {
		fprintf(out, "The disk takes %s as long as the driver (%s against %s per %s)",
			factor(disk / driver).text, disk_time.text, driver_time.text, noun(result));
	} else {
		fprintf(out, "Driver and disk take about equally long (%s and %s per %s)",
			driver_time.text, disk_time.text, noun(result));
	}
	if (driver > RATIO_EQUAL * disk)
		say_drivers_cause(out, result);
	else if (disk > RATIO_EQUAL * driver && result->mean_depth > DEPTH_QUEUED)
		fprintf(out, ", with %.1f requests in it at once", result->mean_depth);
}

/* All that the usual request spent with one owner. */
static double owned_ns(const struct usual *usual, enum stage_owner owner)
{
	double ns = 0;

	for (enum stage stage = 0; stage < REQUEST_STAGE_COUNT; stage++)
		if (stage_table[stage].owner == owner && !isnan(usual->stage_ns[stage]))
			ns += usual->stage_ns[stage];
	return ns;
}

static const struct hold_row *main_hold(const struct result *result)
{
	return hold_that_matters(&result->all.request.holds, result->measured_ns);
}

static void say_usual(FILE *out, const struct result *result)
{
	const struct usual *usual = &result->usual;
	double driver = owned_ns(usual, OWNER_DRIVER), disk = owned_ns(usual, OWNER_DISK);

	if (!usual->is_split) {
		fprintf(out, "A %s takes %s, of which %s cannot be split between driver and disk%s",
			noun(result), units_time(usual->total_ns).text,
			units_time(usual->stage_ns[STAGE_UNATTRIBUTED]).text,
			result->setup->detail == DETAIL_LIGHT ? " without --detail full" : "");
		return;
	}
	say_split(out, result, driver, disk);
	if (usual->share < NEARLY_ALL)
		fprintf(out, ", in the %s of requests that could be split",
			units_percent(usual->share).text);
	if (usual->stage_ns[STAGE_THROTTLE] > driver + disk && !main_hold(result))
		fprintf(out, "; but first its cgroup's limit holds it back for %s",
			units_time(usual->stage_ns[STAGE_THROTTLE]).text);
	else if (owned_ns(usual, OWNER_BLOCK_LAYER) > driver + disk)
		fputs("; queueing takes longer still", out);
}

/* A report has two figures for the driver: what a request waits for it, and its CPU time. */
static void say_why_cpu_differs(FILE *out, const struct result *result)
{
	double waited = owned_ns(&result->usual, OWNER_DRIVER), cpu = result->all.driver.own_ns;

	if (!result->usual.is_split || result->usual.share < NEARLY_ALL ||
	    result->usual.commands || result->stall.requests)
		return;
	if (cpu < NEARLY_ALL * waited)
		fputs(" Driver CPU is less than that, since a request also waits through work for other requests, and for deferred work to start.",
		      out);
	else if (waited < NEARLY_ALL * cpu)
		fputs(" Driver CPU is more than that, since it includes work for which no request waits.",
		      out);
}

/* The hold lies in the stage in which the requests stalled, and has most of their time. */
static bool explains_stall(const struct hold_row *hold, const struct stall *stall)
{
	return hold && hold_kinds[hold->by].stages & 1U << stall->stage &&
	       hold->share >= stall->share / 2;
}

static void say_requests(FILE *out, const struct result *result)
{
	const struct usual *usual = &result->usual;
	const struct stall *stall = &result->stall;

	say_usual(out, result);
	fputc('.', out);
	say_why_cpu_differs(out, result);
	if (usual->commands)
		fprintf(out, " That leaves out %s passthrough command%s without data, of %s%s.",
			units_count(usual->commands).text, units_plural(usual->commands),
			units_time(usual->command_ns).text, usual->commands > 1 ? " on average" : "");
	if (stall->requests && !explains_stall(main_hold(result), stall))
		fprintf(out, " Apart from those, %s stalled for %s%s %s.",
			units_count(stall->requests).text, stall->requests > 1 ? "up to " : "",
			units_time(stall->max_ns).text, stage_table[stall->stage].phrase);
	holds_say(out, &result->all.request.holds, result->all.request.total.count - usual->commands,
		  result->measured_ns);
}

static void say_hung(FILE *out, const struct result *result)
{
	const struct incident_row *oldest = NULL;

	array_for_each(row, &result->incidents.list)
		if (!oldest && row->what.kind == INCIDENT_UNFINISHED)
			oldest = row;
	if (oldest)
		fprintf(out, " %s.", incident_describe(oldest, result->setup).text);
}

void conclude_breakdown(FILE *out, const struct result *result)
{
	const struct breakdown *all = &result->all;

	if (all->request.staged)
		say_requests(out, result);
	else if (result_is_of_memory(result))
		fprintf(out, "No I/O reached a disk: the %s that a call takes is memory's time.",
			units_time(all->call.total.mean_ns).text);
	else if (all->request.total.count || all->call.total.count)
		fprintf(out, "A %s takes %s, which cannot be split between driver and disk: %s.",
			all->request.total.count ? "bio" : "call",
			units_time(all->request.total.count ? all->request.total.mean_ns :
				   all->call.total.mean_ns).text, result->no_stages);
	else
		fprintf(out, "There is nothing to show: %s.", result->no_stages);
	say_hung(out, result);
}
