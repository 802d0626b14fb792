// SPDX-License-Identifier: GPL-2.0-only
/* Whatever else is not the same in all captures, since that may be the real cause. */
#include <stdio.h>

#include "analysis/compare/compare.h"
#include "analysis/fit/cost.h"
#include "system/error.h"
#include "system/text.h"

#define VALUE_MAX ENVIRONMENT_TEXT_MAX

struct aspect {
	const char *key, *title;
	void (*describe)(char *value, const struct result *result, const struct aspect *aspect);
	size_t offset;
	/* For what always varies a little: the amount, and the ratio that counts as different. */
	double (*amount)(const struct result *result);
	double tolerance;
	struct quantity (*format)(double amount);
};

static void of_machine(char *value, const struct result *result, const struct aspect *aspect)
{
	string_copy(value, VALUE_MAX, (const char *)&result->setup->environment + aspect->offset);
}

static void of_disks(char *value, const struct result *result, const struct aspect *aspect)
{
	const struct disk_set *disks = &result->setup->environment.disks;

	for (unsigned int i = 0; i < disks->count; i++) {
		const char *text = (const char *)&disks->at[i] + aspect->offset;

		if (*text && !strstr(value, text))
			string_append(value, VALUE_MAX, " + ", text);
	}
}

static void of_tool(char *value, const struct result *result, const struct aspect *aspect)
{
	const struct setup *setup = result->setup;

	snprintf(value, VALUE_MAX, "%s, %s detail%s", setup->version ?: "",
		 detail_names[setup->detail], setup->no_idle ? ", --no-idle" : "");
}

static void of_cache_mode(char *value, const struct result *result, const struct aspect *aspect)
{
	const struct setup *setup = result->setup;

	if (setup->run.records.count)
		snprintf(value, VALUE_MAX, "%s%s", io_mode_names[setup->run.io],
			 setup->run.keep_cache ? ", --keep-cache" : "");
	array_for_each(point, &setup->sweep.points)
		if (!strstr(value, io_mode_names[point->io]))
			string_append(value, VALUE_MAX, ", ", io_mode_names[point->io]);
}

static void of_workload(char *value, const struct result *result, const struct aspect *aspect)
{
	const struct setup *setup = result->setup;
	const struct sweep_point *points = setup->sweep.points.at;
	size_t count = setup->sweep.points.count;
	char part[64];

	if (setup->traced_command)
		string_copy(value, VALUE_MAX, setup->traced_command);
	if (setup->run.read_only)
		string_copy(value, VALUE_MAX, "reads of");
	array_for_each(records, &setup->run.records) {
		snprintf(part, sizeof(part), "%ux%llu", records->bytes,
			 (unsigned long long)records->count);
		string_append(value, VALUE_MAX, " ", part);
	}
	if (count)
		snprintf(value, VALUE_MAX, "%zu point%s from %.60s, %.12s to %.12s", count,
			 units_plural(count), series_name(points).text,
			 units_bytes(points->bytes).text,
			 units_bytes(points[count - 1].bytes).text);
}

static void of_soaker(char *value, const struct result *result, const struct aspect *aspect)
{
	string_copy(value, VALUE_MAX, soak_names[result->setup->sweep.soak]);
}

static double cpus(const struct result *result)
{
	return result->setup->environment.cpus;
}

static double cpu_mhz(const struct result *result)
{
	return result->setup->environment.cpu_hz / 1e6;
}

static double cpu_test(const struct result *result)
{
	return result->setup->run.cpu_test_ns;
}

static double disk_count(const struct result *result)
{
	return result->setup->environment.disks.count;
}

static double sector_bytes(const struct result *result)
{
	return result->setup->environment.disks.at[0].sector_bytes;
}

static double request_bytes(const struct result *result)
{
	double sum = 0;

	if (!result->sweep.points.count)
		return result->all.mean_bytes;
	array_for_each(point, &result->sweep.points)
		sum += point->breakdown.mean_bytes;
	return sum / result->sweep.points.count;
}

static double depth(const struct result *result)
{
	return result->mean_depth;
}

static double foreign(const struct result *result)
{
	return result->foreign_requests;
}

static double errors(const struct result *result)
{
	return result->all.counts.errors;
}

#define MACHINE(field, title) \
	{ #field, title, of_machine, .offset = offsetof(struct environment, field) }
#define DISKS(field, title) \
	{ #field, title, of_disks, .offset = offsetof(struct disk, field) }
#define AMOUNT(key, title, amount, tolerance, format) \
	{ key, title, NULL, 0, amount, tolerance, format }

static const struct aspect aspects[] = {
	DISKS(driver, "driver"),
	DISKS(model, "disk model"),
	DISKS(transfer_mode, "transfer mode"),
	DISKS(scheduler, "scheduler"),
	DISKS(write_cache, "write cache"),
	AMOUNT("disks", "disks", disk_count, 1, units_count),
	AMOUNT("sector_bytes", "sector size", sector_bytes, 1, units_bytes),
	MACHINE(file_system, "file system"),
	{ "io", "cache mode", .describe = of_cache_mode },
	{ "workload", "workload", .describe = of_workload },
	AMOUNT("mean_request_bytes", "request size", request_bytes, 1.05, units_bytes),
	AMOUNT("mean_depth", "mean depth", depth, 1.25, units_number),
	AMOUNT("foreign_requests", "foreign I/O", foreign, 1.25, units_count),
	AMOUNT("errors", "errors", errors, 1.25, units_count),
	MACHINE(kernel, "kernel"),
	MACHINE(architecture, "architecture"),
	MACHINE(cpu, "CPU"),
	AMOUNT("cpus", "CPUs", cpus, 1, units_count),
	AMOUNT("cpu_mhz", "CPU MHz", cpu_mhz, 1.02, units_count),
	AMOUNT("cpu_test_ns", "CPU test", cpu_test, 1.1, units_time),
	MACHINE(governor, "governor"),
	MACHINE(idle_states, "idle states"),
	MACHINE(clock_source, "clock source"),
	MACHINE(virtualisation, "virtualisation"),
	{ "soak", "soaker", .describe = of_soaker },
	{ "tool", "dperf", .describe = of_tool },
};

static bool aspect_differs(const struct comparison *comparison, const struct aspect *aspect,
			   struct difference *difference)
{
	double least = NAN, most = NAN;
	bool differs = false;

	for (size_t i = 0; i < comparison->count; i++) {
		const struct result *result = &comparison->sides[i].result;
		char *value = difference->values[i];

		if (aspect->amount) {
			least = fmin(least, aspect->amount(result));
			most = fmax(most, aspect->amount(result));
			string_copy(value, VALUE_MAX, aspect->format(aspect->amount(result)).text);
		} else {
			aspect->describe(value, result, aspect);
		}
		differs |= strcmp(value, difference->values[0]) != 0;
	}
	return aspect->amount ? most > least * aspect->tolerance : differs;
}

int differences_add(struct comparison *comparison)
{
	for (size_t i = 0; i < ARRAY_SIZE(aspects); i++) {
		struct difference *difference = array_add(&comparison->differences);

		if (!difference)
			return -ENOMEM;
		difference->key = aspects[i].key;
		difference->title = aspects[i].title;
		if (!aspect_differs(comparison, &aspects[i], difference))
			comparison->differences.count--;
	}
	return 0;
}
