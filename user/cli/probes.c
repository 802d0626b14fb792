// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>

#include "cli/options.h"
#include "cli/probes.h"
#include "system/error.h"
#include "system/sysfs.h"
#include "system/text.h"
#include "system/turn.h"
#include "workload/usage.h"

#define LOOK_NS		(100 * NSEC_PER_MSEC)
#define IDLE_POLL_NS	(100 * NSEC_PER_MSEC)
#define PRESENCE_NS	(500 * NSEC_PER_MSEC)

static bool is_watchable(const char *path)
{
	return sysfs_number("%s/size", path) && !sysfs_number("%s/hidden", path);
}

u64 disks_fingerprint(void)
{
	SYSFS_LIST(all);
	u64 sum = 1;

	sysfs_list(&all, "/sys/block/*");
	sysfs_for_each(path, &all) {
		struct stat folder;

		if (!stat(path, &folder) && sysfs_number("%s/size", path))
			sum = sum * 0x9e3779b97f4a7c15ULL + folder.st_ino;
	}
	return sum;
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

static int in_flight_look(struct probes *probes)
{
	probes->looked = clock_now();
	monitor_look_begin(probes->monitor);
	return (!probes->live ? 0 :
		live_unfinished(probes->live, 0, monitor_look, probes->monitor)) ?:
	       monitor_look_end(probes->monitor);
}

static void stamping_count(struct probes *probes, bool goes_on)
{
	u64 now = clock_now();

	if (probes->stamping_since)
		probes->monitor->stamped_ns += now - probes->stamping_since;
	probes->stamping_since = goes_on ? now : 0;
}

static int losses_count(struct probes *probes, struct losses *losses)
{
	struct timeline_counts counts = { .lost_known = probes->past.knows_lost };
	struct outcome outcome = {};
	int err = probes->live ? live_count(probes->live, &counts, &outcome) : 0;

	*losses = (struct losses) {
		.unmatched_requests = probes->past.unmatched_requests + counts.unmatched,
		.lost_events = probes->past.lost_events + outcome.lost_events,
		.missed_probes = probes->past.missed_probes + outcome.missed_probes,
		.lost_requests = probes->past.lost_requests + (counts.lost_known ? counts.lost : 0),
		.knows_lost = counts.lost_known,
	};
	if (probes->live)
		probes->dead = live_dead_probes(probes->live);
	return err;
}

/* A snapshot that cannot be saved is no reason to stop watching. */
static int snapshot_consider(struct probes *probes, bool is_last)
{
	const char *path = NULL;
	u64 trigger;

	if (!probes->snapshots)
		return 0;
	if (probes->monitor->incidents.count != probes->incidents)
		snapshots_trigger(probes->snapshots);
	probes->incidents = probes->monitor->incidents.count;
	trigger = probes->snapshots->trigger;
	if (snapshots_save(probes->snapshots, &probes->setup, is_last, &path))
		text_line(stderr, "warning: a snapshot was not saved: %s", error_last()->text);
	return path ? ticker_print_snapshot(probes->ticker, path, trigger) : 0;
}

static int detach(struct probes *probes)
{
	int err;

	if (!probes->live)
		return 0;
	stamping_count(probes, false);
	err = live_stop(probes->live) ?: losses_count(probes, &probes->past) ?:
	      snapshot_consider(probes, true);
	live_free(probes->live);
	probes->live = NULL;
	probes->is_paused = false;
	return err;
}

static void counters_take(struct probes *probes, bool only_new)
{
	struct monitor *monitor = probes->monitor;
	const struct disk_set *disks = &monitor->setup->environment.disks;

	for (unsigned int i = 0; i < disks->count; i++) {
		const struct watched_disk *watched = &monitor->disks[i];
		struct iostat now;
		bool is_read;

		if (only_new && watched->has_counters && !watched->is_gone)
			continue;
		is_read = !watched->is_gone && iostat_read(&now, &disks->at[i]);
		monitor_count(monitor, i, is_read ? &now : NULL, clock_now());
	}
}

static int attach(struct probes *probes)
{
	struct monitor *monitor = probes->monitor;
	int err = 0;

	monitor->is_aside = probes->steps_aside && !turn_take(&probes->turn_fd);
	monitor_attach(monitor, &probes->setup);
	if (!monitor->is_aside && probes->setup.environment.disks.count)
		err = live_start(&probes->live, &probes->setup, probes->ring_bytes, &probes->sink);
	counters_take(probes, true);
	if (!probes->live) {
		monitor->has_gaps = true;
		if (probes->steps_aside)
			turn_give_up(probes->turn_fd);
		return err;
	}
	monitor->setup->probe = probes->setup.probe;
	if (probes->snapshots) {
		struct live_tap tap = snapshots_tap(probes->snapshots);

		live_set_tap(probes->live, &tap);
	}
	stamping_count(probes, true);
	return 0;
}

int probes_start(struct probes *probes, double duty, u64 interval_ns)
{
	int err;

	probes->setup = *probes->monitor->setup;
	probes->sink = monitor_sink(probes->monitor);
	probes->scanned = clock_now();
	probes->monitor->has_gaps = duty < 1;
	err = (probes->steps_aside ? 0 : turn_ask(&probes->turn_fd)) ?: attach(probes);
	duty_start(&probes->duty, duty, interval_ns, clock_now());
	return err;
}

/* What goes wrong now may pass, as when a disk goes again at once. It is tried until it works. */
static int reattach(struct probes *probes)
{
	int err = detach(probes);

	probes->monitor->has_gaps = true;
	if (!err && probes->follows_disks)
		err = disks_gather(&probes->setup.environment.disks, probes->notes);
	if (err)
		return err;
	err = attach(probes);
	if (err && !probes->has_failed)
		text_line(stderr, "warning: the probes are off until they can be attached: %s",
			  error_last()->text);
	probes->has_failed = err;
	return 0;
}

static int disks_follow(struct probes *probes)
{
	u64 before = probes->fingerprint;

	probes->scanned = clock_now();
	if (probes->follows_disks)
		probes->fingerprint = disks_fingerprint();
	else
		probes->vanished = disk_set_vanished(&probes->setup.environment.disks);
	if (probes->vanished || (before == probes->fingerprint && !probes->has_failed))
		return 0;
	return reattach(probes);
}

static int round_close(struct probes *probes)
{
	double before = probes->duty.share;
	struct losses losses;
	int err = losses_count(probes, &losses);

	duty_next_round(&probes->duty, losses.lost_events, clock_now());
	if (probes->duty.rest_ns && !probes->has_rested)
		text_line(stderr, PROGRAM ": slices come less often while the disks are this busy, to hold their cost to about %s of a CPU",
			  units_percent(duty_allowance(&probes->duty)).text);
	probes->has_rested |= probes->duty.rest_ns;
	if (err || probes->duty.share == before)
		return err;
	text_line(stderr, PROGRAM ": the analysis %s, so it now stamps %s of the time",
		  probes->duty.share < before ? "fell behind" : "keeps up again",
		  units_percent(probes->duty.share).text);
	if (probes->duty.share > before || probes->fell_behind)
		return 0;
	probes->fell_behind = true;
	return outcome_warn(probes->notes, "duty_lowered",
			    "requests came faster than they could be analysed, so for some time only a part of them was stamped. The counts are the kernel's. Try --duty, or --detail light.");
}

static int analyse(struct probes *probes)
{
	u64 began = clock_now(), cpu_before = thread_cpu_now();
	int err = probes->live ? live_poll(probes->live) : 0;

	probes->duty.busy_ns += clock_now() - began;
	probes->duty.cpu_ns += thread_cpu_now() - cpu_before;
	return err;
}

static int duty_follow(struct probes *probes)
{
	int err = clock_now() >= probes->duty.round_end ? round_close(probes) : 0;

	if (err || !probes->live || duty_is_on(&probes->duty, clock_now()) != probes->is_paused)
		return err;
	probes->monitor->has_gaps = true;
	if (probes->is_paused) {
		/* Attaching takes time, which is not to come out of the slice. */
		err = live_resume(probes->live);
		probes->duty.slice_end = clock_now() + probes->duty.slice_ns;
		probes->duty.round_end = max(probes->duty.round_end, probes->duty.slice_end);
	} else {
		err = in_flight_look(probes);
	}
	stamping_count(probes, probes->is_paused);
	probes->is_paused = !probes->is_paused;
	if (err || !probes->is_paused)
		return err;
	return live_pause(probes->live) ?: analyse(probes);
}

u64 probes_next_poll(const struct probes *probes)
{
	u64 now = clock_now();

	return min(now + (probes->stamping_since ? LIVE_POLL_NS : IDLE_POLL_NS),
		   duty_next_change(&probes->duty, now));
}

int probes_poll(struct probes *probes)
{
	int err = analyse(probes) ?: duty_follow(probes);

	if (!err && probes->looks_often && probes->duty.share >= 1 &&
	    clock_now() - probes->looked >= LOOK_NS)
		err = in_flight_look(probes);
	err = err ?: snapshot_consider(probes, false);
	if (!err && clock_now() - probes->scanned >= PRESENCE_NS)
		err = disks_follow(probes);
	if (!err && probes->steps_aside && !probes->vanished &&
	    turn_is_wanted(probes->turn_fd) != probes->monitor->is_aside)
		err = reattach(probes);
	return err;
}

int probes_settle(struct probes *probes, struct losses *losses)
{
	stamping_count(probes, probes->stamping_since);
	if (probes->monitor->has_gaps)
		counters_take(probes, false);
	/* In slices, it is the end of each that knows what is in flight. */
	return (probes->duty.share < 1 && probes->live ? 0 : in_flight_look(probes)) ?:
	       losses_count(probes, losses);
}

int probes_stop(struct probes *probes, struct losses *losses)
{
	if (!probes->follows_disks && !probes->vanished)
		probes->vanished = disk_set_vanished(&probes->setup.environment.disks);
	return (probes->live ? live_poll(probes->live) : 0) ?: probes_settle(probes, losses) ?:
	       detach(probes) ?: losses_count(probes, losses);
}

void probes_free(struct probes *probes)
{
	live_free(probes->live);
	close_fd(&probes->turn_fd);
}
