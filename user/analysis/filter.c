// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/filter.h"
#include "system/error.h"
#include "system/text.h"

static void choose_with_members(const struct disk_set *disks, unsigned int disk, bool *chosen)
{
	if (chosen[disk])
		return;
	chosen[disk] = true;
	for (unsigned int i = 0; i < disks->count; i++)
		if (disk_has_member(&disks->at[disk], i))
			choose_with_members(disks, i, chosen);
}

static int choose_disk(const struct disk_set *disks, const char *name, bool *chosen)
{
	char known[ERROR_TEXT_MAX] = "";
	bool found = false;

	if (!strncmp(name, "/dev/", 5))
		name += 5;
	for (unsigned int i = 0; i < disks->count; i++) {
		if (!strcmp(name, disks->at[i].name) || !strcmp(name, disks->at[i].whole)) {
			choose_with_members(disks, i, chosen);
			found = true;
		}
		string_append(known, sizeof(known), ", ", disks->at[i].name);
	}
	return found ? 0 : error_usage("the capture has no disk '%s'; it has %s", name,
				       disks->count ? known : "none");
}

static u64 after(u64 origin, u64 ns)
{
	return origin + min(ns, UINT64_MAX - origin);
}

static int check_recorded(const struct dimension *dimension, const struct setup *setup)
{
	if (dimension->needs_calls && !setup->calls)
		return error_usage("only a capture by 'trace --calls' tells I/O by %s",
				   dimension->name);
	return 0;
}

int selection_make(struct selection *selection, const struct filter *filter,
		   const struct meta *meta)
{
	const struct disk_set *disks = &meta->setup.environment.disks;
	u64 origin = meta->windows.count ? meta->windows.at[0].start_ns : 0;
	bool chosen[DPERF_MAX_DISKS] = {};

	*selection = (struct selection) {
		.has_activities = true,
		.from = filter->from_ns ? after(origin, filter->from_ns) : 0,
		.to = filter->to_ns ? after(origin, filter->to_ns) : UINT64_MAX,
		.epoch = origin,
		.nr_windows = meta->windows.count,
	};
	for (unsigned int i = 0; i < filter->by.count; i++)
		if (check_recorded(filter->by.at[i], &meta->setup))
			return -EINVAL;
	array_for_each(condition, filter) {
		if (check_recorded(condition->dimension, &meta->setup))
			return -EINVAL;
		if (condition->dimension != &dimensions[DIM_DISK])
			selection->at[selection->count++] = *condition;
		else if (choose_disk(disks, condition->key.text, chosen))
			return -EINVAL;
		selection->has_activities &= !!(condition->dimension->kinds & KIND(ACTIVITY));
	}
	/* A call belongs to no one disk, so it stays in only if they all do. */
	if (!memchr(chosen, 0, disks->count))
		return 0;
	for (unsigned int i = 0; i < disks->count; i++)
		if (chosen[i])
			selection->at[selection->count++] = (struct condition) {
				&dimensions[DIM_DISK], .key = KEY(i, NULL)
			};
	return 0;
}

int selection_make_live(struct selection *selection, const struct filter *filter,
			const struct setup *setup)
{
	int err = selection_make(selection, filter, &(struct meta) { .setup = *setup });

	selection->nr_windows = SIZE_MAX;
	return err;
}

bool key_matches(const struct key *key, const struct key *wanted)
{
	if (!wanted->known)
		return !key->known || (key->task && key_origin(key) == ORIGIN_UNKNOWN);
	/* Write-back has no name of its own, and goes by that of its kind. */
	if (wanted->text && key->task && !key->text)
		return !strcmp(origin_names[key_origin(key)], wanted->text);
	if (wanted->text)
		return key->text && !strcmp(key->text, wanted->text);
	if (key->task)
		return wanted->number == key->task->pid || wanted->number == key->task->tid;
	return key->known && key->number == wanted->number;
}

bool selection_allows(const struct selection *selection, const struct dimension *dimension,
		      const struct io *io)
{
	struct key key = dimension->key_of(io);
	bool has_conditions = false;

	array_for_each(condition, selection) {
		if (condition->dimension == dimension && key_matches(&key, &condition->key))
			return true;
		has_conditions |= condition->dimension == dimension;
	}
	return !has_conditions;
}

bool selection_meets_conditions(const struct selection *selection, const struct io *io)
{
	array_for_each(condition, selection) {
		const struct dimension *dimension = condition->dimension;

		if (condition > selection->at && condition[-1].dimension == dimension)
			continue;
		if (io->kind == IO_ACTIVITY && !(dimension->kinds & KIND(ACTIVITY)))
			continue;
		if (!selection_allows(selection, dimension, io))
			return false;
	}
	return true;
}

bool selection_has_disk(const struct selection *selection, const struct setup *setup, u8 disk)
{
	const struct io io = { .disk = &setup->environment.disks.at[disk], .disk_index = disk };

	return selection_allows(selection, &dimensions[DIM_DISK], &io);
}

bool selection_overlaps(const struct selection *selection, const struct setup *setup, u8 disk,
			u64 start, u64 end)
{
	if (end < max(selection->from, selection->epoch) || start >= selection->to)
		return false;
	return !selection->count || selection_has_disk(selection, setup, disk);
}
