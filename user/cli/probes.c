// SPDX-License-Identifier: GPL-2.0-only
#include "cli/options.h"
#include "cli/probes.h"
#include "system/error.h"
#include "system/text.h"
#include "system/turn.h"
#include "workload/usage.h"

#define LOOK_NS		(100 * NSEC_PER_MSEC)
#define IDLE_POLL_NS	(100 * NSEC_PER_MSEC)
#define PRESENCE_NS	(500 * NSEC_PER_MSEC)
/* A hook gives way to a live patch, which needs a moment before the routine is hooked another way. */
#define RENEW_NS	(3 * NSEC_PER_SEC)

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
	if (!probes->live || !live_dead_probes(probes->live))
		return err;
	probes->dead = live_dead_probes(probes->live);
	if (probes->began_whole && !probes->renew_at)
		probes->renew_at = clock_now() + RENEW_NS;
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
	      monitor_fold(probes->monitor) ?: snapshot_consider(probes, true);
	live_free(probes->live);
	probes->live = NULL;
	probes->is_paused = false;
	probes->renew_at = 0;
	return err;
}

static int attach(struct probes *probes)
{
	struct monitor *monitor = probes->monitor;
	int err = 0;

	monitor->is_aside = probes->steps_aside && !turn_take(&probes->turn_fd);
	if (!monitor->is_aside)
		roster_choose(probes->roster, &probes->setup.environment.disks);
	monitor_attach(monitor, &probes->setup);
	if (!monitor->is_aside && probes->setup.environment.disks.count)
		err = live_start(&probes->live, &probes->setup, probes->ring_bytes, &probes->sink);
	if (!probes->live) {
		monitor->has_gaps = true;
		if (probes->steps_aside)
			turn_give_up(probes->turn_fd);
		return err;
	}
	probes->began_whole = !live_dead_probes(probes->live);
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
	if (err || !probes->live || duty >= 1)
		return err;
	/* The first slice too begins only if there is something to see. */
	probes->stamping_since = 0;
	probes->is_paused = true;
	return live_pause(probes->live);
}

/* What goes wrong now may pass, as when a disk goes again at once. It is tried until it works. */
static int reattach(struct probes *probes)
{
	int err = detach(probes);

	probes->monitor->has_gaps = true;
	if (err)
		return err;
	err = attach(probes);
	if (err && !probes->has_failed)
		text_line(stderr, "warning: there are only counts until the probes can be attached: %s",
			  error_last()->text);
	probes->has_failed = err;
	return 0;
}

static int disks_follow(struct probes *probes)
{
	bool has_changed;
	int err;

	probes->scanned = clock_now();
	/* A new disk may take the place of one whose stamps are still in the rows. */
	err = monitor_fold(probes->monitor) ?: roster_scan(probes->roster, &has_changed);
	if (err || roster_has_ended(probes->roster))
		return err;
	if (has_changed || probes->has_failed ||
	    (probes->renew_at && probes->scanned >= probes->renew_at))
		return reattach(probes);
	return 0;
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
			    "requests came faster than they could be analysed, so for some time only a part of them was stamped. Counts and latency are of all. Try --duty, or --detail light.");
}

static int analyse(struct probes *probes)
{
	u64 began = clock_now(), cpu_before = thread_cpu_now();
	int err = probes->live ? live_poll(probes->live) : 0;

	probes->duty.busy_ns += clock_now() - began;
	probes->duty.cpu_ns += thread_cpu_now() - cpu_before;
	return err;
}

static int slice_end(struct probes *probes)
{
	int err = in_flight_look(probes);

	stamping_count(probes, false);
	if (clock_now() >= probes->duty.slice_start)
		duty_end_slice(&probes->duty);
	probes->is_paused = true;
	probes->monitor->has_gaps = true;
	return err ?: live_pause(probes->live) ?: analyse(probes);
}

/* While the disks are idle a slice would only slow other programs down. */
static int slice_begin(struct probes *probes)
{
	bool is_busy = true;
	int err = probes->duty.share < 1 ? roster_is_busy(probes->roster, &is_busy) : 0;

	if (err)
		return err;
	if (!is_busy) {
		duty_end_slice(&probes->duty);
		return in_flight_look(probes);
	}
	err = live_resume(probes->live);
	/* If we come late, that is not to come out of the slice. */
	probes->duty.slice_end = clock_now() + probes->duty.slice_ns;
	probes->duty.round_end = max(probes->duty.round_end, probes->duty.slice_end);
	stamping_count(probes, true);
	probes->is_paused = false;
	return err;
}

static int duty_follow(struct probes *probes)
{
	int err = clock_now() >= probes->duty.round_end ? round_close(probes) : 0;

	if (err || !probes->live)
		return err;
	if (probes->is_paused)
		return duty_is_due(&probes->duty, clock_now()) ? slice_begin(probes) : 0;
	return duty_is_on(&probes->duty, clock_now()) ? 0 : slice_end(probes);
}

u64 probes_next_poll(const struct probes *probes)
{
	u64 now = clock_now();

	return min(now + (probes->stamping_since ? LIVE_POLL_NS : IDLE_POLL_NS),
		   duty_next_change(&probes->duty, now));
}

int probes_poll(struct probes *probes)
{
	int err = roster_poll(probes->roster) ?: analyse(probes) ?: duty_follow(probes);

	if (!err && probes->looks_often && probes->duty.share >= 1 &&
	    clock_now() - probes->looked >= LOOK_NS)
		err = in_flight_look(probes);
	err = err ?: snapshot_consider(probes, false);
	if (!err && clock_now() - probes->scanned >= PRESENCE_NS)
		err = disks_follow(probes);
	if (!err && probes->steps_aside && !roster_has_ended(probes->roster) &&
	    turn_is_wanted(probes->turn_fd) != probes->monitor->is_aside)
		err = reattach(probes);
	return err;
}

int probes_settle(struct probes *probes, struct losses *losses)
{
	stamping_count(probes, probes->stamping_since);
	/* In slices, it is the end of each that knows what is in flight. */
	return (probes->duty.share < 1 && probes->live ? 0 : in_flight_look(probes)) ?:
	       losses_count(probes, losses) ?: roster_poll(probes->roster) ?:
	       roster_read(probes->roster);
}

int probes_stop(struct probes *probes, struct losses *losses)
{
	int err;

	roster_note_vanished(probes->roster);
	err = (probes->live ? live_poll(probes->live) : 0) ?: probes_settle(probes, losses) ?:
	      detach(probes) ?: losses_count(probes, losses);
	if (probes->steps_aside)
		turn_give_up(probes->turn_fd);
	return err;
}

void probes_free(struct probes *probes)
{
	live_free(probes->live);
	close_fd(&probes->turn_fd);
}
