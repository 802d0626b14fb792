// SPDX-License-Identifier: GPL-2.0-only
/* The one plain sentence that closes a report. It rests on the figures per request. */
#include "analysis/collector.h"
#include "analysis/units.h"

/* Nearer than the first, two times are about equal; beyond the second, one is negligible. */
#define RATIO_EQUAL	1.2
#define RATIO_ALL	100
#define DEPTH_QUEUED	1.5

static struct quantity factor(double ratio)
{
	struct quantity result;

	snprintf(result.text, sizeof(result.text), "%.*f times", ratio < 9.95, ratio);
	return result;
}

static void say_drivers_cause(FILE *out, const struct breakdown *all)
{
	const struct summary *stages = all->request.stages;
	enum stage most = STAGE_SUBMIT;

	if (all->counts.protocols[DPERF_PROTOCOL_PIO] > all->counts.requests / 2) {
		fprintf(out, ": it copies the data with the CPU (PIO), in %.3g interrupt%s per request",
			all->driver.interrupts, units_plural(all->driver.interrupts));
		return;
	}
	for (enum stage stage = STAGE_SUBMIT; stage_is_drivers(stage); stage++)
		if (stages[stage].sum_ns > stages[most].sum_ns)
			most = stage;
	fprintf(out, ", most in %s", stage_table[most].place);
}

static void say_split(FILE *out, const struct result *result, double driver, double disk)
{
	struct quantity driver_time = units_time(driver), disk_time = units_time(disk);

	if (driver > RATIO_ALL * disk) {
		fprintf(out, "The driver takes %s per request and the disk next to nothing",
			driver_time.text);
	} else if (driver > RATIO_EQUAL * disk) {
		fprintf(out, "The driver takes %s as long as the disk (%s against %s per request)",
			factor(driver / disk).text, driver_time.text, disk_time.text);
	} else if (disk > RATIO_ALL * driver) {
		fprintf(out, "The disk takes %s per request and the driver only %s",
			disk_time.text, driver_time.text);
	} else if (disk > RATIO_EQUAL * driver) {
		fprintf(out, "The disk takes %s as long as the driver (%s against %s per request)",
			factor(disk / driver).text, disk_time.text, driver_time.text);
	} else {
		fprintf(out, "Driver and disk take about equally long (%s and %s per request)",
			driver_time.text, disk_time.text);
	}
	if (driver > RATIO_EQUAL * disk)
		say_drivers_cause(out, &result->all);
	else if (disk > RATIO_EQUAL * driver && result->mean_depth > DEPTH_QUEUED)
		fprintf(out, ", with %.1f requests in it at once", result->mean_depth);
}

static void say_requests(FILE *out, const struct result *result)
{
	const struct latency *request = &result->all.request;
	const struct summary *stages = request->stages;
	double waiting = stages[STAGE_BLOCK].mean_ns + stages[STAGE_QUEUE].mean_ns;
	double unseen = stages[STAGE_UNATTRIBUTED].mean_ns, disk = stages[STAGE_DEVICE].mean_ns;
	double driver = 0;

	for (enum stage stage = STAGE_SUBMIT; stage_is_drivers(stage); stage++)
		driver += stages[stage].mean_ns;
	if (isnan(disk) || unseen > disk) {
		fprintf(out, "A request takes %s, of which %s cannot be split between driver and disk%s.",
			units_time(request->total.mean_ns).text, units_time(unseen).text,
			isnan(disk) ? " without --detail full" : "");
		return;
	}
	say_split(out, result, driver, disk);
	if (waiting > driver + disk)
		fputs("; queueing takes longer still", out);
	fputc('.', out);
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
}
