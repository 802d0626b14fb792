/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The capture of watch, which gives the stages. It is started anew whenever disks come or go, and
 * after another command has had its turn. The monitor and the counters outlive that.
 */
#ifndef DPERF_CLI_PROBES_H
#define DPERF_CLI_PROBES_H

#include "cli/duty.h"
#include "cli/roster.h"
#include "cli/snapshot.h"
#include "report/watch.h"

struct probes {
	/* The caller sets these. */
	struct monitor *monitor;
	struct roster *roster;
	struct ticker *ticker;
	struct snapshots *snapshots;	/* or NULL */
	struct outcome *notes;
	u64 ring_bytes;
	bool steps_aside;
	bool looks_often;		/* at what is in flight, and not just once an interval */

	struct setup setup;		/* shares all but its disks with the monitor's */
	struct timeline_sink sink;
	struct live *live;		/* NULL while they are off */
	bool is_paused;			/* between two slices */
	struct duty duty;
	bool fell_behind, has_rested;
	struct losses past;		/* up to the last time that they were taken off */
	int turn_fd;
	u64 scanned, looked, stamping_since;
	u64 incidents;			/* of which a snapshot has been asked for */
	bool has_failed;		/* the last attempt to attach them has, and that was said */
	const char *dead;		/* what to say of probes that did not fire, or NULL */
	bool began_whole;		/* all fired when they were last attached */
	u64 renew_at;			/* since one has stopped; or 0 */
};

int probes_start(struct probes *probes, double duty, u64 interval_ns);
int probes_poll(struct probes *probes);
/* When that is to be called again. */
u64 probes_next_poll(const struct probes *probes);
/* At the end of an interval: looks at what is in flight, and counts. */
int probes_settle(struct probes *probes, struct losses *losses);
/* The same for the last time. */
int probes_stop(struct probes *probes, struct losses *losses);
void probes_free(struct probes *probes);

#endif /* DPERF_CLI_PROBES_H */
