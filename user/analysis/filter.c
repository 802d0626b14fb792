// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/filter.h"
#include "system/error.h"
#include "system/text.h"

bool filter_is_set(const struct filter *filter)
{
	return filter->nr_disks || filter->ops || filter->pid || filter->from_ns || filter->to_ns;
}

static u64 with_members(const struct disk_set *disks, u64 chosen)
{
	u64 before;

	do {
		before = chosen;
		for (unsigned int i = 0; i < disks->count; i++)
			if (chosen >> i & 1)
				chosen |= disks->at[i].members;
	} while (chosen != before);
	return chosen;
}

static int choose_disk(const struct disk_set *disks, const char *name, u64 *chosen)
{
	char known[DPERF_MAX_DISKS * (DISK_NAME_MAX + 2)] = "";
	u64 found = 0;

	if (!strncmp(name, "/dev/", 5))
		name += 5;
	for (unsigned int i = 0; i < disks->count; i++) {
		if (!strcmp(name, disks->at[i].name) || !strcmp(name, disks->at[i].whole))
			found |= 1ULL << i;
		string_append(known, sizeof(known), ", ", disks->at[i].name);
	}
	if (!found)
		return error_usage("the capture has no disk '%s'; it has %s", name,
				   disks->count ? known : "none");
	*chosen |= with_members(disks, found);
	return 0;
}

static u64 after(u64 origin, u64 ns)
{
	return origin + min(ns, UINT64_MAX - origin);
}

int selection_make(struct selection *selection, const struct filter *filter,
		   const struct meta *meta)
{
	const struct disk_set *disks = &meta->setup.environment.disks;
	u64 origin = meta->windows.count ? meta->windows.at[0].start_ns : 0;
	u64 all = 0, chosen = 0;

	for (unsigned int i = 0; i < disks->count; i++)
		all |= 1ULL << i;
	for (unsigned int i = 0; i < filter->nr_disks; i++) {
		int err = choose_disk(disks, filter->disks[i], &chosen);

		if (err)
			return err;
	}
	*selection = (struct selection) {
		.disks = filter->nr_disks ? chosen & all : all,
		.ops = filter->ops ?: UINT32_MAX,
		.pid = filter->pid,
		.from = filter->from_ns ? after(origin, filter->from_ns) : 0,
		.to = filter->to_ns ? after(origin, filter->to_ns) : UINT64_MAX,
		.epoch = origin,
		.nr_windows = meta->windows.count,
	};
	/* A call belongs to no one disk of several. */
	selection->calls = selection->disks == all &&
			   (!filter->pid || filter->pid == meta->setup.probe.pid);
	return 0;
}
