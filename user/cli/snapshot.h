/* SPDX-License-Identifier: GPL-2.0-only */
/* watch's flight recorder: keeps the last seconds of events, and saves them as a capture. */
#ifndef DPERF_CLI_SNAPSHOT_H
#define DPERF_CLI_SNAPSHOT_H

#include <sys/queue.h>

#include "timeline/live.h"

#define SNAPSHOT_FILES 20

/* All zeroes, but for @folder, is an empty one. */
struct snapshots {
	const char *folder;
	STAILQ_HEAD(, held_chunk) chunks;	/* the oldest first */
	u64 bytes, max_bytes;
	u64 whole_since;			/* the probes' start, or 0 once a chunk is dropped */

	u64 trigger, bytes_since;		/* of the snapshot that is due; 0 if none is */
	u64 not_before;
	char *files[SNAPSHOT_FILES];		/* the latest that this run has saved */
	size_t saved;
};

/* Makes the folder, if need be. */
int snapshots_open(struct snapshots *snapshots);
struct live_tap snapshots_tap(struct snapshots *snapshots);
/* Something has just happened that is worth keeping. */
void snapshots_trigger(struct snapshots *snapshots);
/*
 * Saves the snapshot that is due, if one is, and lends its name through @path. With
 * @is_last it is due at once, and the events are then forgotten: others will follow.
 */
int snapshots_save(struct snapshots *snapshots, const struct setup *setup, bool is_last,
		   const char **path);
void snapshots_free(struct snapshots *snapshots);

#endif /* DPERF_CLI_SNAPSHOT_H */
