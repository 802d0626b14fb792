/* SPDX-License-Identifier: GPL-2.0-only */
/* The disks that watch is to cover, as they come, die, go and return, and their counters. */
#ifndef DPERF_CLI_ROSTER_H
#define DPERF_CLI_ROSTER_H

#include "analysis/watch.h"
#include "capture/counting.h"

struct roster {
	/* The caller sets these. The monitor's setup has the disks of the start. */
	struct monitor *monitor;
	struct outcome *notes;
	bool takes_all;			/* disks that there are, rather than those names alone */
	bool is_service;		/* it goes on when a disk of those names goes */

	struct module *module;
	struct disk_set *named;		/* the disks of the start */
	struct disk_set *present;	/* those that are to be covered, and are there */
	struct disk_mask unstamped;	/* by place: counted, but dead when the capture started */
	u64 fingerprint;		/* of what @present was gathered from */
	u64 read_at;
	struct notices notices;
	bool has_unlisted;
	char vanished[DISK_NAME_MAX];	/* the first of the names that has gone */
};

/* Every whole disk that is not empty, as far as there is room. A warning names the others. */
int disks_gather(struct disk_set *disks, struct outcome *notes);

/* Begins to count. A disk that cannot be opened is left out, and said to be. */
int roster_start(struct roster *roster);
/* Looks for changes. After any, a capture is to be started anew. */
int roster_scan(struct roster *roster, bool *has_changed);
/* The disks on which a capture can be started now. */
void roster_choose(struct roster *roster, struct disk_set *disks);
/* Gives the monitor the notices that have come; all disks' counters. */
int roster_poll(struct roster *roster);
int roster_read(struct roster *roster);
/* Whether a request is in flight, or one has ended since the last call. */
int roster_is_busy(struct roster *roster, bool *is_busy);
void roster_note_vanished(struct roster *roster);
int roster_warn(const struct roster *roster, struct outcome *notes);
/* Stops counting. It may be repeated, and roster_warn() still works. */
void roster_free(struct roster *roster);

static inline bool roster_has_ended(const struct roster *roster)
{
	return *roster->vanished && !roster->is_service;
}

#endif /* DPERF_CLI_ROSTER_H */
