/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The probes of watch. They are taken off and attached again whenever disks come
 * or go, and while another command has the module. The monitor outlives that.
 */
#ifndef DPERF_CLI_PROBES_H
#define DPERF_CLI_PROBES_H

#include "cli/duty.h"
#include "cli/snapshot.h"
#include "report/watch.h"

struct probes {
	/* The caller sets these. */
	struct monitor *monitor;
	struct ticker *ticker;
	struct snapshots *snapshots;	/* or NULL */
	struct outcome *notes;
	u64 ring_bytes;
	bool follows_disks;		/* all that there are, rather than those of the start */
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
	u64 fingerprint;		/* of the machine's disks */
	u64 scanned, looked, stamping_since;
	u64 incidents;			/* of which a snapshot has been asked for */
	bool has_failed;		/* the last attempt to attach them has, and that was said */
	const struct disk *vanished;	/* one of those that were named */
	const char *dead;		/* what to say of probes that do not fire, or NULL */
};

/* It changes when a disk comes or goes, also if another takes its name. */
u64 disks_fingerprint(void);
/* Every whole disk that is not empty, as far as there is room. A warning names the others. */
int disks_gather(struct disk_set *disks, struct outcome *notes);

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
