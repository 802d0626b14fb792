// SPDX-License-Identifier: GPL-2.0-only
#include "cli/options.h"
#include "cli/roster.h"
#include "system/error.h"
#include "system/sysfs.h"
#include "system/text.h"

/* The module's buckets have 32 bits, which no disk fills in this time. */
#define READ_NS (60 * NSEC_PER_SEC)

static bool is_watchable(const char *path)
{
	return sysfs_number("%s/size", path) && !sysfs_number("%s/hidden", path);
}

int disks_gather(struct disk_set *disks, struct outcome *notes)
{
	unsigned int left_out = 0;
	char names[256] = "";
	SYSFS_LIST(all);

	disks->count = 0;
	sysfs_list(&all, "/sys/block/*");
	sysfs_for_each(path, &all) {
		unsigned int before = disks->count;
		int err = is_watchable(path) ? disk_set_add(disks, basename(path), SCOPE_WHOLE) : 0;

		/* A stack comes whole or not at all, and one that has just gone is no error. */
		if (err)
			disks->count = before;
		if (err == -E2BIG && left_out++ < 8)
			string_append(names, sizeof(names), ", ", basename(path));
	}
	array_for_each(warning, &notes->warnings)
		if (!strcmp(warning->code, "too_many_disks"))
			return 0;
	if (!left_out)
		return 0;
	text_line(stderr, PROGRAM ": at most %d disks can be watched; left out: %s%s",
		  DPERF_MAX_DISKS, names, left_out > 8 ? " and more" : "");
	return outcome_warn(notes, "too_many_disks",
			    "%u disks were left out, since at most %d can be watched: %s%s. Name the ones that matter.",
			    left_out, DPERF_MAX_DISKS, names, left_out > 8 ? " and more" : "");
}

static u64 mix(u64 sum, u64 value)
{
	return sum * 0x9e3779b97f4a7c15ULL + value;
}

/* It changes when a disk comes or goes, also if another takes its name. */
static u64 fingerprint_take(const struct roster *roster)
{
	SYSFS_LIST(all);
	u64 sum = 1;

	if (!roster->takes_all) {
		array_for_each(disk, roster->named)
			sum = mix(sum, sysfs_inode(SYSFS_BLOCK "%s", disk->name));
		return sum;
	}
	sysfs_list(&all, "/sys/block/*");
	sysfs_for_each(path, &all) {
		if (sysfs_number("%s/size", path))
			sum = mix(sum, sysfs_inode("%s", path));
	}
	return sum;
}

static int present_gather(struct roster *roster)
{
	struct disk_set *present = roster->present;

	if (roster->takes_all)
		return disks_gather(present, roster->notes);
	present->count = 0;
	array_for_each(disk, roster->named) {
		unsigned int before = present->count;

		if (sysfs_exists(SYSFS_BLOCK "%s", disk->name) &&
		    disk_set_add(present, disk->name, SCOPE_PARTITION))
			present->count = before;
	}
	return 0;
}

static int disk_read(struct roster *roster, unsigned int place)
{
	struct dperf_disk_counts counts;
	int err;

	if (roster->monitor->disks[place].state != DISK_COUNTED)
		return 0;
	err = counting_read(roster->module, place, &counts);
	if (!err)
		monitor_count(roster->monitor, place, &counts);
	return err;
}

int roster_read(struct roster *roster)
{
	int err = 0;

	roster->read_at = clock_now();
	for (unsigned int i = 0; !err && i < roster->monitor->setup->environment.disks.count; i++)
		err = disk_read(roster, i);
	return err;
}

/* If even the quickest of the slow requests that were kept is to be printed, others were too. */
static int unlisted_warn(struct roster *roster)
{
	const struct monitor *monitor = roster->monitor;

	array_for_each(notice, &roster->notices.list)
		if (notice->kind == DPERF_NOTICE_SLOW &&
		    notice->end - notice->start <= monitor->slower_than_ns)
			return 0;
	if (!monitor->slow || roster->has_unlisted)
		return 0;
	roster->has_unlisted = true;
	return outcome_warn(roster->notes, "slow_unlisted",
			    "So many requests were slow between slices that only the slowest were printed. All are counted. Raise --slower-than.");
}

int roster_poll(struct roster *roster)
{
	u64 unlisted = roster->notices.unlisted;
	int err = counting_take_notices(roster->module, &roster->notices);
	struct disk_mask read = {};

	array_for_each(notice, &roster->notices.list) {
		if (!err && !disk_mask_has(&read, notice->disk))
			err = disk_read(roster, notice->disk);
		disk_mask_set(&read, notice->disk);
		err = err ?: monitor_notice(roster->monitor, notice);
	}
	if (!err && roster->notices.unlisted > unlisted)
		err = unlisted_warn(roster);
	return err ?: clock_now() - roster->read_at < READ_NS ? 0 : roster_read(roster);
}

int roster_is_busy(struct roster *roster, bool *is_busy)
{
	return counting_is_busy(roster->module, is_busy);
}

/* Its counters and notices are read to the last. */
static int departures_settle(struct roster *roster, bool *has_changed)
{
	struct monitor *monitor = roster->monitor;
	const struct disk_set *known = &monitor->setup->environment.disks;

	for (unsigned int place = 0; place < known->count; place++) {
		struct watched_disk *watched = &monitor->disks[place];
		int found = disk_set_find(roster->present, known->at[place].name), err = 0;

		if (watched->state == DISK_GONE ||
		    (found >= 0 && roster->present->at[found].inode == known->at[place].inode))
			continue;
		if (watched->state == DISK_COUNTED)
			err = disk_read(roster, place) ?: counting_remove(roster->module, place);
		if (err)
			return err;
		watched->state = DISK_GONE;
		*has_changed = true;
	}
	return roster_poll(roster);
}

static int count_begin(struct roster *roster, const struct disk *disk, unsigned int place)
{
	struct monitor *monitor = roster->monitor;
	__autoclose int fd = disk_open(disk);
	int err = fd < 0 ? fd : counting_add(roster->module, place, disk, fd,
					     monitor_slow_ns(monitor), &monitor->sees_timeouts);

	if (!err)
		monitor_count_from_zero(monitor, place);
	return err;
}

static bool can_open(const struct disk *disk)
{
	__autoclose int fd = disk_open(disk);

	return fd >= 0;
}

/* Returns whether the disk is to be stamped from now on, and has not been so far. */
static bool disk_take_up(struct roster *roster, const struct disk *disk)
{
	struct monitor *monitor = roster->monitor;
	unsigned int place = monitor_place(monitor, disk);
	struct watched_disk *watched = &monitor->disks[place];
	enum disk_state before = watched->state;

	if (before == DISK_COUNTED) {
		if (!disk_mask_has(&roster->unstamped, place) || !can_open(disk))
			return false;
		disk_mask_clear(&roster->unstamped, place);
		return true;
	}
	if (count_begin(roster, disk, place)) {
		watched->state = DISK_LEFT_OUT;
		if (before == DISK_GONE)
			text_line(stderr, "warning: %s is left out until it works: %s", disk->name,
				  error_last()->text);
		return false;
	}
	if (before == DISK_LEFT_OUT)
		text_line(stderr, PROGRAM ": %s works, and is watched from now on", disk->name);
	disk_mask_clear(&roster->unstamped, place);
	return true;
}

int roster_start(struct roster *roster)
{
	const struct disk_set *disks = &roster->monitor->setup->environment.disks;
	bool counts_any = false;
	int err = module_open(&roster->module);

	if (err)
		return err;
	roster->named = malloc(sizeof(*disks));
	roster->present = malloc(sizeof(*disks));
	if (!roster->named || !roster->present)
		return error_nomem();
	/* The fingerprint stays 0, so the first scan finds whatever has changed since. */
	*roster->named = *disks;
	*roster->present = *disks;
	array_for_each(disk, roster->present)
		counts_any |= disk_take_up(roster, disk);
	if (disks->count && !counts_any && !roster->is_service)
		return error_set(-ENODEV, "none of the disks can be watched");
	return 0;
}

void roster_note_vanished(struct roster *roster)
{
	const struct disk *disk = roster->takes_all || *roster->vanished ? NULL :
				  disk_set_vanished(roster->named);

	if (disk)
		strcpy(roster->vanished, disk->name);
}

int roster_scan(struct roster *roster, bool *has_changed)
{
	u64 before = roster->fingerprint;
	int err = 0;

	*has_changed = false;
	roster->fingerprint = fingerprint_take(roster);
	if (roster->fingerprint != before) {
		roster_note_vanished(roster);
		if (roster_has_ended(roster))
			return 0;
		err = present_gather(roster) ?: departures_settle(roster, has_changed);
	}
	array_for_each(disk, roster->present)
		*has_changed |= !err && disk_take_up(roster, disk);
	return err;
}

void roster_choose(struct roster *roster, struct disk_set *disks)
{
	*disks = *roster->present;
	roster->unstamped = (struct disk_mask) {};
	for (unsigned int i = disks->count; i--;) {
		unsigned int place = monitor_place(roster->monitor, &disks->at[i]);

		if (roster->monitor->disks[place].state == DISK_COUNTED && can_open(&disks->at[i]))
			continue;
		disk_mask_set(&roster->unstamped, place);
		disk_set_remove(disks, i);
	}
}

int roster_warn(const struct roster *roster, struct outcome *notes)
{
	const struct disk_set *known = &roster->monitor->setup->environment.disks;
	char names[256] = "";
	int err = 0;

	if (*roster->vanished)
		err = outcome_warn(notes, "disk_vanished", "%s was removed%s.", roster->vanished,
				   roster->is_service ? " at some time" : ", so watching ended there");
	for (unsigned int i = 0; i < known->count; i++)
		if (roster->monitor->disks[i].state == DISK_LEFT_OUT)
			string_append(names, sizeof(names), ", ", known->at[i].name);
	return err ?: !*names ? 0 :
	       outcome_warn(notes, "disk_left_out", "Left out, since it cannot be opened: %s.", names);
}

void roster_free(struct roster *roster)
{
	module_close(roster->module);
	free(roster->named);
	free(roster->present);
	array_free(&roster->notices.list);
	roster->module = NULL;
	roster->named = NULL;
	roster->present = NULL;
}
