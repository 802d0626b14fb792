// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/compare/aspect.h"
#include "analysis/fit/cost.h"
#include "system/text.h"

static void of_machine(char *value, const struct result *result, const struct aspect *aspect)
{
	string_copy(value, ASPECT_TEXT_MAX, (const char *)&result->setup->environment + aspect->offset);
}

static void of_disks(char *value, const struct result *result, const struct aspect *aspect)
{
	const struct disk_set *disks = &result->setup->environment.disks;

	for (unsigned int i = 0; i < disks->count; i++) {
		const char *text = (const char *)&disks->at[i] + aspect->offset;

		if (*text && !strstr(value, text))
			string_append(value, ASPECT_TEXT_MAX, " + ", text);
	}
}

static void of_iommu(char *value, const struct result *result, const struct aspect *aspect)
{
	const struct disk_set *disks = &result->setup->environment.disks;

	for (unsigned int i = 0; i < disks->count; i++) {
		const char *mode = iommu_mode_names[disks->at[i].iommu];

		if (mode && !strstr(value, mode))
			string_append(value, ASPECT_TEXT_MAX, " + ", mode);
	}
}

/* Only the limits that held a request: a machine may have thousands. */
static void of_limits(char *value, const struct result *result, const struct aspect *aspect)
{
	array_for_each(row, &result->all.request.holds) {
		if (hold_is_cgroups(row->by))
			string_append(value, ASPECT_TEXT_MAX, ", ",
				      *row->setting ? row->setting : hold_kinds[row->by].name);
	}
}

static void of_buffer(char *value, const struct result *result, const struct aspect *aspect)
{
	enum buffer_layout layout = result->setup->run.buffer ?: result->setup->sweep.buffer;

	string_copy(value, ASPECT_TEXT_MAX, buffer_layout_names[layout] ?: "");
}

static void of_tool(char *value, const struct result *result, const struct aspect *aspect)
{
	const struct setup *setup = result->setup;

	snprintf(value, ASPECT_TEXT_MAX, "%s, %s detail%s%s%s%s", setup->version ?: "",
		 detail_names[setup->detail], setup->no_idle ? ", --no-idle" : "",
		 setup->layers ? ", --layers" : "", setup->functions ? ", --functions=" : "",
		 function_method_names[setup->functions] ?: "");
}

static void of_cache_mode(char *value, const struct result *result, const struct aspect *aspect)
{
	const struct setup *setup = result->setup;

	if (setup->run.records.count)
		snprintf(value, ASPECT_TEXT_MAX, "%s%s", io_mode_names[setup->run.io],
			 setup->run.keep_cache ? ", --keep-cache" : "");
	array_for_each(point, &setup->sweep.points)
		if (!strstr(value, io_mode_names[point->io]))
			string_append(value, ASPECT_TEXT_MAX, ", ", io_mode_names[point->io]);
}

static void of_workload(char *value, const struct result *result, const struct aspect *aspect)
{
	const struct setup *setup = result->setup;
	const struct sweep_point *points = setup->sweep.points.at;
	size_t count = setup->sweep.points.count;
	char part[64];

	if (setup->traced_command)
		string_copy(value, ASPECT_TEXT_MAX, setup->traced_command);
	if (setup->run.read_only)
		string_copy(value, ASPECT_TEXT_MAX, "reads of");
	array_for_each(records, &setup->run.records) {
		snprintf(part, sizeof(part), "%ux%llu", records->bytes,
			 (unsigned long long)records->count);
		string_append(value, ASPECT_TEXT_MAX, " ", part);
	}
	if (count)
		snprintf(value, ASPECT_TEXT_MAX, "%zu point%s from %.60s, %.12s to %.12s", count,
			 units_plural(count), series_name(points).text,
			 units_bytes(points->bytes).text,
			 units_bytes(points[count - 1].bytes).text);
}

static void of_soaker(char *value, const struct result *result, const struct aspect *aspect)
{
	string_copy(value, ASPECT_TEXT_MAX, soak_names[result->setup->sweep.soak]);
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

static double breakdown_field(const struct breakdown *breakdown, size_t offset)
{
	double value;

	memcpy(&value, (const char *)breakdown + offset, sizeof(value));
	return value;
}

/* A double in a breakdown. Each point of a sweep counts once, as it does in the figures. */
static double breakdown_mean(const struct result *result, size_t offset)
{
	double sum = 0;

	if (!result->sweep.points.count)
		return breakdown_field(&result->all, offset);
	array_for_each(point, &result->sweep.points)
		sum += breakdown_field(&point->breakdown, offset);
	return sum / result->sweep.points.count;
}

static double request_bytes(const struct result *result)
{
	return breakdown_mean(result, offsetof(struct breakdown, mean_bytes));
}

static double segments(const struct result *result)
{
	return breakdown_mean(result, offsetof(struct breakdown, segments));
}

static double bounces(const struct result *result)
{
	return breakdown_mean(result, offsetof(struct breakdown, driver.bounces));
}

/* Over time, a sweep's depth would say only which of its points the disk was slowest at. */
static double depth(const struct result *result)
{
	if (result->sweep.points.count)
		return breakdown_mean(result, offsetof(struct breakdown, depth_at_issue));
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

#define MACHINE(field, title, ...) \
	{ #field, title, of_machine, .offset = offsetof(struct environment, field), __VA_ARGS__ }
#define DISKS(field, title, ...) \
	{ #field, title, of_disks, .offset = offsetof(struct disk, field), __VA_ARGS__ }
#define LIST(key, field, title, ...)							\
	{ key, title, .offset = offsetof(struct environment, field), .is_list = true,	\
	  .since_format_2 = true, __VA_ARGS__ }
#define AMOUNT(key, title, amount_, tolerance_, format_) \
	{ key, title, .amount = amount_, .tolerance = tolerance_, .format = format_ }

const struct aspect aspects[] = {
	DISKS(driver, "driver"),
	DISKS(controller, "controller", .since_format_2 = true),
	LIST("module_version", modules, "module"),
	LIST("module_parameter", parameters, "parameter"),
	{ "iommu", "IOMMU", .describe = of_iommu, .since_format_2 = true },
	AMOUNT("bounces_per_request", "bounces", bounces, 1.05, units_number),
	DISKS(model, "disk model"),
	DISKS(transfer_mode, "transfer mode"),
	DISKS(scheduler, "scheduler"),
	LIST("queue_setting", queue_settings, "queue setting", .since_format_3 = true),
	{ "cgroup_limit", "cgroup limit", .describe = of_limits, .since_format_3 = true },
	DISKS(write_cache, "write cache"),
	AMOUNT("disks", "disks", disk_count, 1, units_count),
	AMOUNT("sector_bytes", "sector size", sector_bytes, 1, units_bytes),
	MACHINE(file_system, "file system"),
	{ "io", "cache mode", .describe = of_cache_mode },
	{ "workload", "workload", .describe = of_workload },
	AMOUNT("mean_request_bytes", "request size", request_bytes, 1.05, units_bytes),
	{ "buffer", "buffer", .describe = of_buffer, .since_format_2 = true },
	AMOUNT("segments_per_request", "segments", segments, 1.05, units_number),
	AMOUNT("mean_depth", "mean depth", depth, 1.25, units_number),
	AMOUNT("foreign_requests", "foreign I/O", foreign, 1.25, units_count),
	AMOUNT("errors", "errors", errors, 1.25, units_count),
	MACHINE(kernel, "kernel"),
	LIST("kernel_argument", kernel_arguments, "kernel argument", .since_format_3 = true,
	     .absence_counts = true),
	MACHINE(architecture, "architecture"),
	MACHINE(cpu, "CPU"),
	AMOUNT("cpus", "CPUs", cpus, 1, units_count),
	AMOUNT("cpu_mhz", "CPU MHz", cpu_mhz, 1.02, units_count),
	AMOUNT("cpu_test_ns", "CPU test", cpu_test, 1.1, units_time),
	MACHINE(governor, "governor"),
	MACHINE(idle_states, "idle states"),
	MACHINE(huge_pages, "huge pages", .since_format_2 = true),
	LIST("mitigations", mitigations, "mitigation"),
	MACHINE(clock_source, "clock source"),
	MACHINE(virtualisation, "virtualisation"),
	{ "soak", "soaker", .describe = of_soaker },
	{ "tool", "dperf", .describe = of_tool },
	{}
};
