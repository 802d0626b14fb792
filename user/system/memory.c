// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "system/memory.h"
#include "system/mount.h"
#include "system/sysfs.h"

/* What a version of the memory controller calls its files, and the page cache in memory.stat. */
static const struct controller {
	const char *limits[2], *usage, *page_cache[2];
} version_1 = {
	{ "memory.limit_in_bytes" }, "memory.usage_in_bytes",
	{ "total_active_file", "total_inactive_file" },
}, version_2 = {
	{ "memory.max", "memory.high" }, "memory.current", { "active_file", "inactive_file" },
};

static const struct controller *controller;	/* NULL if none is in sight */
static char own_cgroup[PATH_MAX];		/* its folder */

/* A line of /proc/self/cgroup is "ID:CONTROLLERS:PATH". Only version 1 names its controllers. */
static void own_cgroup_find(void)
{
	__autofclose FILE *file = sysfs_open("/proc/self/cgroup");
	__autofree char *line = NULL;
	size_t size;

	while (file && controller != &version_1 && getline(&line, &size, file) > 0) {
		char *rest = line;
		/* The line is ID:CONTROLLERS:PATH. */
		const char *names = strsep(&rest, ":") ? strsep(&rest, ":") : NULL;

		if (!rest || (*names && !strstr(names, "memory")))
			continue;
		if (mount_cgroup_folder(own_cgroup, *names ? "memory" : NULL, strsep(&rest, "\n")))
			controller = *names ? &version_1 : &version_2;
	}
}

static u64 page_cache_bytes(const char *cgroup)
{
	__autofclose FILE *file = sysfs_open("%s/memory.stat", cgroup);
	u64 bytes, sum = 0;
	char key[64];

	while (file && fscanf(file, "%63s %" SCNu64, key, &bytes) == 2) {
		for (size_t i = 0; i < ARRAY_SIZE(controller->page_cache); i++)
			sum += strcmp(key, controller->page_cache[i]) ? 0 : bytes;
	}
	return sum;
}

/* The page cache counts as free, since the kernel reclaims it. Files on tmpfs are not in it. */
static u64 cgroup_available(const char *cgroup)
{
	u64 limit = UINT64_MAX, used;

	/* No limit is written "max", which reads as 0. */
	for (size_t i = 0; i < ARRAY_SIZE(controller->limits) && controller->limits[i]; i++)
		limit = min(limit, sysfs_number("%s/%s", cgroup, controller->limits[i]) ?: limit);
	if (limit == UINT64_MAX)
		return limit;
	used = sysfs_number("%s/%s", cgroup, controller->usage);
	used -= min(used, page_cache_bytes(cgroup));
	return limit - min(limit, used);
}

u64 memory_available(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	u64 available = UINT64_MAX;
	char text[PATH_MAX];

	if (sysfs_field(text, sizeof(text), "/proc/meminfo", "MemAvailable"))
		available = strtoull(text, NULL, 10) << 10;
	pthread_once(&once, own_cgroup_find);
	strcpy(text, own_cgroup);
	for (; controller && sysfs_exists("%s/cgroup.procs", text); *strrchr(text, '/') = '\0')
		available = min(available, cgroup_available(text));
	return available;
}
